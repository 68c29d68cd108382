"""Choosing between the embedded database and the shared one."""

from contextlib import closing
from pathlib import Path

from index.errors import SheafError, UsageError
from index.store.database import Database, Part
from index.store.entries import Store
from index.store.sqlite import SqliteDatabase

NODE_MARK = "cluster-node"


def open_public(home: Path, url: str | None) -> Database:
    """A home has one store. A harvest into another would ignore its takedowns, and empty files/."""
    mark, has_file = home / NODE_MARK, (home / "mirror.db").exists()
    if url is None:
        if not has_file and mark.exists():
            raise UsageError(
                f"{home} belongs to a cluster. Set SHEAF_DATABASE_URL or, to start an empty "
                f"mirror here, delete the file {NODE_MARK}."
            )
        return SqliteDatabase(home, "mirror")
    if has_file:
        with closing(SqliteDatabase(home, "mirror")) as embedded:
            if Store(embedded).head().sequence:
                raise UsageError(
                    f"SHEAF_DATABASE_URL is set, but {home} holds a mirror of its own. "
                    "Move it into PostgreSQL with `sheaf migrate`, or choose another SHEAF_HOME."
                )
    database = open_shared(url, "mirror")
    if not mark.exists():
        mark.touch()
    return database


def open_private(home: Path, url: str | None) -> Database:
    return SqliteDatabase(home, "private") if url is None else open_shared(url, "private")


def open_shared(url: str, part: Part) -> Database:
    try:
        from index.store.postgres import PostgresDatabase
    except ImportError:
        raise SheafError(
            "SHEAF_DATABASE_URL needs the PostgreSQL driver. In a clone: pip install '.[cluster]'."
        ) from None
    return PostgresDatabase(url, part)
