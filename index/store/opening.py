"""Choosing between the embedded database and the shared one."""

from pathlib import Path

from index.errors import SheafError
from index.store.database import Database, Part
from index.store.sqlite import SqliteDatabase


def open_database(home: Path, url: str | None, part: Part) -> Database:
    if url is None:
        return SqliteDatabase(home, part)
    try:
        from index.store.postgres import PostgresDatabase
    except ImportError:
        raise SheafError(
            "SHEAF_DATABASE_URL needs the PostgreSQL driver. Install sheaf-mirror[cluster]."
        ) from None
    return PostgresDatabase(url, part)
