"""Opening a database, and the two ways to use one: reading and writing."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Table, create_engine, event, exc

from index.errors import SheafError
from index.store.migrate import upgrade

T = TypeVar("T")

BUSY_SECONDS = 600
"""A writer may have to wait while another process compacts a large mirror."""

VALUES_PER_QUERY = 1000

PRAGMAS = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 8000;
PRAGMA cache_size = -16000;
"""


class StorageError(SheafError):
    """The disk is full, or a database is damaged or cannot be written."""


class Database:
    def __init__(self, path: Path, migrations: str) -> None:
        self.path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver starts no transactions of its own; `writing` does.
            connect_args={"isolation_level": None, "timeout": BUSY_SECONDS},
            pool_size=8,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        # SQLite's own waiting polls, which lets one busy thread starve the others.
        self._turn = threading.Lock()
        upgrade(self, migrations)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees the latest commit, and never waits for a writer."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.DatabaseError as error:
            if type(error) not in (exc.OperationalError, exc.DatabaseError):
                raise
            raise StorageError(f"Cannot use {self.path.name}: {error.orig}.") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, committed whole or not at all."""
        with self._turn, self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def scrub(self, *, rewrite: bool) -> bool:
        """Clear deleted content from the log and, with `rewrite`, from the file's slack.

        `secure_delete` zeroes a row where it lies, but not the copies that earlier page splits
        left behind. Returns False if a long read kept the log from being emptied.
        """
        with self._turn, self.reading() as connection:
            if rewrite:
                connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA busy_timeout = 15000")
            try:
                busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        return not busy

    def close(self) -> None:
        self.engine.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(PRAGMAS)


def chunks(values: Sequence[T], size: int = VALUES_PER_QUERY) -> Iterator[list[T]]:
    """Split values so that each `IN (...)` stays within the database's limit."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk


def insert_rows(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    """Insert whole rows, in column order, without SQLAlchemy's cost for each parameter."""
    if rows:
        mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
        columns = ", ".join(table.columns.keys())
        marks = ", ".join([mark] * len(table.columns))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", rows)
