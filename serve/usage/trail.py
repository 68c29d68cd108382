"""The audit trail: a JSON line for each call, in a file for each day (UTC)."""

import json
import logging
import os
import time
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal

from msgspec.json import encode

from index.errors import SheafError
from serve.app import App
from serve.auth.caller import Caller, key_in_environment, keys_used, person_of
from serve.auth.secret import derived_key

log = logging.getLogger(__name__)

Outcome = Literal["ok", "error", "denied", "cancelled"]

FOLDER = "audit"
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


def day_files(home: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((home / FOLDER).glob("????-??-??.jsonl"))}


def first_day(days: int) -> date:
    """Of a period that ends today."""
    return datetime.now(UTC).date() - timedelta(days - 1)


def delete_old_days(app: App) -> None:
    oldest = first_day(app.settings.audit_days).isoformat()
    for day, path in day_files(app.home).items():
        if day < oldest:
            path.unlink(missing_ok=True)


class Trail:
    def __init__(self, app: App) -> None:
        self._app = app
        self._day = self._path = ""
        self._failing = False

    def label(self, text: str) -> str:
        """Keyed, so that nobody who holds only the trail can test a guess against it."""
        data = text.encode(errors="surrogatepass")
        return blake2b(data, key=self._key, digest_size=8).hexdigest()

    def note(
        self,
        caller: Caller | None,
        method: str,
        name: str,
        arguments: Mapping[str, Any],
        outcome: Outcome,
        seconds: float,
    ) -> None:
        """`name` and the names of `arguments` must be our own words, never the caller's."""
        now = datetime.fromtimestamp(time.time(), UTC).isoformat(timespec="milliseconds")
        catalogue = self._catalogue(arguments)
        try:
            line = {
                "at": now,
                "via": "stdio" if caller is None else "http",
                "who": self._who(caller, catalogue),
                "method": method,
                "tool": name,
                "catalogue": catalogue,
                "outcome": outcome,
                "ms": round(seconds * 1000, 1),
                "arguments": {key: self._masked(key, value) for key, value in arguments.items()},
            }
            self._append(now[:10], encode(line) + b"\n")
            self._failing = False
        except (OSError, SheafError) as error:
            # The call has already happened, so failing it would only invite a repeat.
            if not self._failing:
                log.error("The audit trail cannot be written: %s", error)
            self._day, self._failing = "", True

    @cached_property
    def _key(self) -> bytes:
        return derived_key(self._app, "audit trail")

    def _who(self, caller: Caller | None, catalogue: str | None) -> str:
        if caller is not None:
            return self.label(caller.person) if caller.person else "anonymous"
        key = catalogue and key_in_environment(catalogue)
        return self.label(person_of(key)) if key else "local"

    def _catalogue(self, arguments: Mapping[str, Any]) -> str | None:
        if len(used := keys_used.get(set())) == 1:
            return next(iter(used))
        for key, value in arguments.items():
            if key in ("catalogue", "id", "within") or key.endswith("_id"):
                name = value.partition(":")[0] if isinstance(value, str) else ""
                if name in self._app.catalogues():
                    return name
        return None

    def _masked(self, key: str, value: object) -> object:
        """Ids are masked too: one may name a record that is later withdrawn, or an employee's."""
        is_count = isinstance(value, int) and abs(value) < 10_000 and not key.endswith("id")
        if value is None or is_count:
            return value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return {"length": len(text), "hash": self.label(text)}

    def _append(self, day: str, line: bytes) -> None:
        if day != self._day:
            folder = self._app.home / FOLDER
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            delete_old_days(self._app)
            self._day, self._path = day, str(folder / f"{day}.jsonl")
        # One write in append mode, so that the lines of several processes never mix.
        descriptor = os.open(self._path, APPEND, 0o600)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)
