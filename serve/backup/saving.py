"""Copying a home while it is served and harvested."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from index.errors import SheafError, UsageError
from index.reading.common import timestamp
from index.store.integrity import connect
from serve.app import App
from serve.backup.folder import (
    DATABASES,
    MANIFEST,
    Manifest,
    copy_privately,
    documents_in,
    flush,
    plain_files,
    refuse_cluster,
    sha256_of,
)


class Backup(BaseModel):
    folder: str
    made_at: str
    records: int
    documents: int
    takedowns: int
    notes: list[str]


def back_up(app: App, folder: Path, *, documents: bool = True) -> Backup:
    """The folder appears whole or not at all."""
    refuse_cluster(app)
    if not (app.home / "mirror.db").exists():
        raise UsageError(f"There is no mirror in {app.home}. Set SHEAF_HOME to yours.")
    if folder.exists():
        raise UsageError(f"{folder} already exists. Name a new folder for each backup.")
    # Opening them brings both to this version's layout.
    app.mirror.private.close()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".part", f".{folder.name}.", folder.parent) as temporary:
        aside = Path(temporary) / "backup"
        aside.mkdir(mode=0o700)
        backup = _fill(aside, app, documents=documents)
        aside.rename(folder)
    return backup.model_copy(update={"folder": str(folder)})


def _fill(folder: Path, app: App, *, documents: bool) -> Backup:
    made_at = time.time()
    # A takedown is noted before its record goes, so the later copy has all that the earlier needs.
    for name in DATABASES:
        _copy_database(app.home / name, folder / name)
    with connect(folder / "mirror.db") as mirror, connect(folder / "private.db") as private:
        (records,) = mirror.execute("SELECT total(records) FROM catalogues").fetchone()
        (takedowns,) = private.execute("SELECT count(*) FROM takedowns").fetchone()
        held = {sha256 for (sha256,) in mirror.execute("SELECT sha256 FROM documents")}
    wanted = [path for path in documents_in(app.home) if documents and path.parent.name in held]
    for path in (*plain_files(app.home), *wanted):
        # The cache may drop a document at any time. Its text is in the database.
        with suppress(FileNotFoundError):
            copy_privately(app.home / path, folder / path)
    names = [*DATABASES, *(path.as_posix() for path in plain_files(folder))]
    manifest = Manifest(made_at=made_at, sha256={name: sha256_of(folder / name) for name in names})
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    flush(folder / MANIFEST)
    return Backup(
        folder=str(folder),
        made_at=timestamp(made_at),
        records=records,
        documents=len(documents_in(folder)),
        takedowns=takedowns,
        notes=_notes(app),
    )


def _copy_database(source: Path, target: Path) -> None:
    """One read transaction. Unlike a copy of pages, it carries no remains of removed rows."""
    target.touch(mode=0o600)
    try:
        with connect(source) as connection:
            connection.execute("VACUUM INTO ?", [str(target)])
        with connect(target) as copy:
            copy.execute("PRAGMA journal_mode = WAL")
    except sqlite3.DatabaseError as error:
        raise SheafError(f"Cannot copy {source.name}: {error}. No backup was made.") from error
    flush(target)


def _notes(app: App) -> list[str]:
    if app.settings.auth_secret is None:
        return []
    return ["A secret that comes from SHEAF_AUTH_SECRET is in no backup. Keep a copy of your own."]
