"""The two ways to use a database, reading and writing, whichever engine holds it."""

import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import batched, chain
from typing import Any, Literal, Self

from sqlalchemy import Connection, Engine, Row, Table

from index.errors import SheafError

Part = Literal["mirror", "private"]

BUSY_SECONDS = 600
"""A writer may have to wait while another process compacts a large mirror."""

VALUES_PER_QUERY = 1000
_ROWS_PER_INSERT = 100


class StorageError(SheafError):
    """The disk is full, or a database is damaged, out of reach or cannot be written."""


class LockLostError(SheafError):
    pass


class Lock:
    def check(self, connection: Connection | None = None) -> None:
        """Raise `LockLostError` if it has been lost, as only a lock on a server can be."""


class Database(ABC):
    def __init__(self, engine: Engine, label: str) -> None:
        self.engine = engine
        self.label = label
        # SQLite's own waiting polls, which lets one busy thread starve the others.
        self._turn = threading.Lock()
        # SQLite folds its log into the file when the last connection closes, so one file is whole.
        weakref.finalize(self, engine.dispose)

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """Each statement sees the latest commit, and never waits for a writer."""

    def rows(self, query: str, among: Sequence[object] | None = None) -> Sequence[Sequence[Any]]:
        """One read, as cheaply as the engine allows. With `among`, the SQL ends in `IN`."""
        with self.reading() as connection:
            if among is None:
                return connection.exec_driver_sql(query).all()
            return rows_among(connection, query, among)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, committed whole or not at all, with no other writer on any node."""
        with self._turn, self.reading() as connection:
            self._begin(connection)
            yield connection
            connection.commit()

    @abstractmethod
    def _begin(self, connection: Connection) -> None: ...

    @abstractmethod
    def upgrading(self) -> AbstractContextManager[Connection]:
        """`writing`, on a database that may be new."""

    @abstractmethod
    def lock(self, name: str, *, wait: bool = False) -> AbstractContextManager[Lock | None]:
        """Keep out all who use this database and this name. Gives None if another holds it.

        The lock of a process that dies is freed. The name must be fit for a file.
        """

    @abstractmethod
    def is_locked(self, name: str) -> bool: ...

    def fenced(self, lock: Lock) -> Self:
        """This database, but refusing to write once the lock is lost."""
        return self

    @abstractmethod
    def is_quick_to_rewrite(self) -> bool: ...

    @abstractmethod
    def scrub(self, *, rewrite: bool) -> bool:
        """Clear away deleted content. Returns False if a long read was in the way."""

    def close(self) -> None:
        self.engine.dispose()


def chunks[T](values: Sequence[T], size: int = VALUES_PER_QUERY) -> Iterator[list[T]]:
    """Split values so that each `IN (...)` stays within the database's limit."""
    return map(list, batched(values, size, strict=False))


def rows_among(connection: Connection, query: str, values: Sequence[object]) -> list[Row[Any]]:
    """Run SQL that ends in `IN`, without SQLAlchemy's cost for each statement and parameter."""
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    rows: list[Row[Any]] = []
    for chunk in chunks(values):
        marks = ",".join([mark] * len(chunk))
        rows += connection.exec_driver_sql(f"{query} ({marks})", tuple(chunk)).all()
    return rows


def insert_rows(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert whole rows, in column order, without SQLAlchemy's cost for each parameter."""
    if not rows:
        return
    if connection.dialect.name == "sqlite":
        _insert_into_sqlite(connection, table, rows)
        return
    target = f"{table.name} ({', '.join(table.columns.keys())})"
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _insert_into_sqlite(
    connection: Connection, table: Table, rows: Sequence[Sequence[Any]]
) -> None:
    """The driver is slow to bind None, and lets other threads cut in after every statement."""
    columns = zip(table.columns.keys(), zip(*rows, strict=True), strict=True)
    filled = {name: v for name, v in columns if v[0] is not None or v.count(None) < len(v)}
    insert = f"INSERT INTO {table.name} ({', '.join(filled)}) VALUES "
    marks = f"({','.join('?' * len(filled))})"
    for chunk in chunks(list(zip(*filled.values(), strict=True)), _ROWS_PER_INSERT):
        if len(chunk) == _ROWS_PER_INSERT:
            connection.exec_driver_sql(insert + ",".join([marks] * len(chunk)), (*chain(*chunk),))
        else:
            connection.exec_driver_sql(insert + marks, chunk)
