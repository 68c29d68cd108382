"""Looking at an SQLite file as it lies, without migrating it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from index.sqlite_uri import sqlite_uri
from index.store.database import BUSY_SECONDS


def connect(path: Path, timeout: float = BUSY_SECONDS) -> closing[sqlite3.Connection]:
    """Never creates the file."""
    address = sqlite_uri(path.absolute(), "rw")
    return closing(sqlite3.connect(address, timeout=timeout, isolation_level=None, uri=True))


def damage_in(path: Path) -> str | None:
    """The first fault that SQLite finds in the file's structure. It reads the whole file."""
    try:
        with connect(path) as connection:
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())
