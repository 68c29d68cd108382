"""Checks of one home. They ask no catalogue, and show no key."""

import difflib
import os
import shutil
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from sqlalchemy import select

from harvest.sources.atom_ahg.api import service_key
from index.errors import SheafError
from index.mirror import DAY
from index.reading.search import search_records
from index.store.integrity import damage_in
from index.store.tables import state
from render.errors import OcrMissingError
from render.ocr import Tesseract
from schedules.timetable import timetable_of
from serve.app import App
from serve.auth.settings import is_private_channel
from serve.doctor.findings import Diagnosis, Outcome, diagnose
from serve.settings import FILE_NAME, Settings, variable_for
from serve.status import status
from serve.web.links import local_origin

GIB = 2**30
SPARE_BYTES = 100 * 2**20
OWNER_ONLY = ("private.db", "private.db-wal", "secret.key", "keys.env", "audit")
SECRET_SETTINGS = ("auth_secret", "oidc_client_secret", "database_url", "search_url")


def examine_home(home: Path) -> Diagnosis:
    this = _Installation(home)
    checks = {
        "home": this.folder,
        "settings": this.settings,
        "permissions": this.permissions,
        "disk": this.disk,
        "keys": this.keys,
        "tesseract": this.tesseract,
        "serving": this.serving,
        "databases": this.databases,
        "index": this.index,
        "freshness": this.freshness,
    }
    return diagnose(str(home), checks, vital=("home", "settings", "databases"))


class _Installation:
    def __init__(self, home: Path) -> None:
        self.home = home

    @cached_property
    def app(self) -> App:
        return App(self.home)

    def folder(self) -> Iterator[Outcome]:
        if not self.home.is_dir():
            advice = "Run `sheaf add URL` to start a mirror here, or set SHEAF_HOME to yours."
            yield Outcome("failed", f"There is no folder {self.home}.", advice)
        elif not os.access(self.home, os.R_OK | os.W_OK | os.X_OK):
            yield Outcome("failed", "This user cannot write to it.", "Run Sheaf as its owner.")
        else:
            yield Outcome("ok", "It exists, and this user can write to it.")

    def settings(self) -> Iterator[Outcome]:
        catalogues = self.app.catalogues().values()
        for catalogue in catalogues:
            timetable_of(catalogue)
        yield Outcome("ok", f"{FILE_NAME} and the SHEAF_* variables are valid.")
        known = {"SHEAF_HOME", *map(variable_for, Settings.model_fields)}
        for name in sorted(os.environ.keys() - known - {c.key_env for c in catalogues}):
            if name.startswith("SHEAF_") and not name.startswith("SHEAF_STAFF_KEY_"):
                near = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
                advice = f"Did you mean {near[0]}?" if near else "Unset it."
                yield Outcome("warning", f"{name} is set, but is no setting.", advice)

    def permissions(self) -> Iterator[Outcome]:
        if os.name == "nt":
            yield Outcome("skipped", "On Windows, the folder's own access list decides.")
            return
        private = [self.home / name for name in OWNER_ONLY]
        settings = self.app.settings
        if any(getattr(settings, k) and variable_for(k) not in os.environ for k in SECRET_SETTINGS):
            private.append(self.home / FILE_NAME)
        exposed = [path for path in private if path.exists() and path.stat().st_mode & 0o077]
        for path in exposed:
            yield Outcome("failed", f"Other users can open {path.name}.", f"chmod go= {path}")
        owner = self.home.stat().st_uid
        paths = [*self.home.glob("*"), *self.home.glob("search/*/*"), *self.home.glob("locks/*")]
        if strays := [p for p in paths if not p.is_symlink() and p.stat().st_uid != owner]:
            yield Outcome(
                "warning",
                f"{strays[0].relative_to(self.home)} belongs to another user than the home does.",
                f"Run Sheaf only as the home's owner, and: chown -R {owner} {self.home}",
            )
        elif not exposed:
            yield Outcome("ok", "Only the owner can open the private files.")

    def disk(self) -> Iterator[Outcome]:
        free = shutil.disk_usage(self.home).free
        # Erasing a withdrawn record rewrites mirror.db, through a copy and a log.
        needed = SPARE_BYTES + 2 * sum(path.stat().st_size for path in self.home.glob("mirror.db"))
        cached = sum(path.stat().st_size for path in self.home.glob("files/??/*/*"))
        growth = max(self.app.settings.cache_bytes - cached, 0)
        found = f"{free / GIB:,.1f} GiB is free"
        if free < needed:
            reason = f"{found}, and a harvest needs {needed / GIB:,.1f} GiB."
            yield Outcome("failed", reason, "Free some space, or lower cache_gb.")
        elif free < needed + growth:
            reason = f"{found}, and the file cache may grow by {growth / GIB:,.1f} GiB."
            yield Outcome("warning", reason, "Lower cache_gb, or free some space.")
        else:
            yield Outcome("ok", f"{found}.")

    def keys(self) -> Iterator[Outcome]:
        keyed = [c for c in self.app.catalogues().values() if c.key_env or c.kind == "atom-ahg"]
        for catalogue in keyed:
            try:
                service_key(catalogue.key_env)
                yield Outcome("ok", f"{catalogue.name}: {catalogue.key_env} is set.")
            except SheafError as error:
                yield Outcome("failed", f"{catalogue.name}: {error}")
        if not keyed:
            yield Outcome("skipped", "No catalogue needs a service key.")

    def tesseract(self) -> Iterator[Outcome]:
        settings = self.app.settings
        try:
            installed = Tesseract().languages
        except OcrMissingError as error:
            optional = Outcome("skipped", "It is not installed. Only OCR needs it.")
            yield Outcome("failed", str(error)) if settings.ocr else optional
            return
        if missing := [name for name in settings.ocr_languages if name not in installed]:
            yield Outcome(
                "failed" if settings.ocr else "warning",
                f"It lacks these of ocr_languages: {', '.join(missing)}.",
                f"On Debian: apt install tesseract-ocr-{missing[0].replace('_', '-')}",
            )
        else:
            yield Outcome("ok", f"It reads {', '.join(sorted(installed))}.")

    def serving(self) -> Iterator[Outcome]:
        settings = self.app.settings
        address = settings.public_url or local_origin(settings.host, settings.port)
        listens_widely = not settings.public_url and settings.host in ("", "0.0.0.0", "::")
        if settings.require_sign_in and settings.auth == "off":
            advice = "Set auth to catalogue-key or oidc."
            yield Outcome("failed", "require_sign_in is on, but nobody can sign in.", advice)
        elif listens_widely or not is_private_channel(address):
            yield Outcome(
                "warning" if settings.auth == "off" else "failed",
                "`sheaf serve` would be reached without TLS.",
                "Put it behind a proxy with TLS, and set public_url to the https address.",
            )
        else:
            yield Outcome("ok", f"Check a running server with `sheaf doctor {address}`.")

    def databases(self) -> Iterator[Outcome]:
        embedded = self.app.settings.database_url is None
        for path in (self.home / "mirror.db", self.home / "private.db"):
            if embedded and path.exists() and (damage := damage_in(path)):
                advice = "Put a backup back with `sheaf restore FOLDER`."
                if path.name == "mirror.db":
                    advice += " Or delete it and its -wal file, and run `sheaf harvest`."
                yield Outcome("failed", f"{path.name} is damaged: {damage}.", advice)
                return
        mirror = self.app.mirror
        with mirror.private.reading(), mirror.database.reading() as connection:
            unscrubbed = connection.scalar(select(state.c.unscrubbed))
        sound = "mirror.db and private.db are sound." if embedded else "PostgreSQL answers."
        yield Outcome("ok", sound)
        if unscrubbed:
            found = "Removed records are not served, but are not yet overwritten."
            yield Outcome("warning", found, "The next `sheaf harvest` to finish does that.")

    def index(self) -> Iterator[Outcome]:
        mirror = self.app.mirror
        engine = "OpenSearch" if mirror.search_url else "The search index"
        before = mirror.store.head()
        held = sum(catalogue.records for catalogue in mirror.catalogues().values())
        found = search_records(mirror, "", limit=1).total
        if found == held:
            yield Outcome("ok", f"{engine} finds all {held:,} records.")
        elif before != mirror.store.head() or any(c.running for c in status(self.app).catalogues):
            yield Outcome("skipped", f"{engine} is following a harvest.")
        else:
            found_fewer = f"{engine} finds {found:,} records, but {held:,} are held."
            yield Outcome("failed", found_fewer, "Run `sheaf reindex`.")

    def freshness(self) -> Iterator[Outcome]:
        settings, states = self.app.settings, status(self.app).catalogues
        if not states:
            yield Outcome("warning", "There is no catalogue.", "Run `sheaf add URL`.")
        for catalogue in states:
            name, harvest = catalogue.name, f"Run `sheaf harvest {catalogue.name}`."
            verified_at = self.app.mirror.catalogue(name).verified_at
            days = (time.time() - (verified_at or 0)) / DAY
            error = f" {catalogue.last_error}" if catalogue.last_error else ""
            if not catalogue.configured:
                advice = f"Put it back, or run `sheaf remove {name}`."
                yield Outcome("warning", f"{name} is held, but is not in {FILE_NAME}.", advice)
            elif verified_at is None:
                yield Outcome("warning", f"{name} has never been harvested.{error}", harvest)
            elif catalogue.withheld:
                found = f"{name} is unverified, so `sheaf serve` withholds it.{error}"
                yield Outcome("failed", found, harvest)
            elif error or days * 24 > settings.stale_after_hours:
                found = f"{name} was verified {days:.1f} days ago.{error}"
                yield Outcome("warning", found, f"{harvest} See also `sheaf schedule`.")
            else:
                yield Outcome("ok", f"{name} was verified {days * 24:.1f} hours ago.")
