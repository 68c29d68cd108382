"""The embedded database: one SQLite file, shared by the processes of one machine."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, PoolProxiedConnection, create_engine, event, exc
lazy from filelock import FileLock, Timeout

from index.store.database import BUSY_SECONDS, Database, Lock, Part, StorageError, chunks
from index.store.migrate import upgrade

QUICK_REWRITE_BYTES = 64 * 2**20

PRAGMAS = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 8000;
PRAGMA cache_size = -16000;
"""


class SqliteDatabase(Database):
    def __init__(self, home: Path, part: Part) -> None:
        self.path = path = home / f"{part}.db"
        # SQLite gives its log the same permissions as the database.
        if part == "private" and not path.exists():
            path.touch(mode=0o600)
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            # The driver starts no transactions of its own; `writing` does.
            connect_args={"isolation_level": None, "timeout": BUSY_SECONDS},
            pool_size=8,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(engine, "connect", _configure)
        super().__init__(engine, str(path))
        # One connection stays out of the pool. A dict, since taking and putting back are atomic.
        self._spare: dict[str, PoolProxiedConnection] = {}
        event.listen(engine, "engine_disposed", partial(_close_spare, self._spare))
        upgrade(self, part)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.DatabaseError as error:
            if type(error) not in (exc.OperationalError, exc.DatabaseError):
                raise
            raise StorageError(f"Cannot use {self.path.name}: {error.orig}.") from error

    def rows(self, query: str, among: Sequence[object] | None = None) -> Sequence[Sequence[Any]]:
        # Every search makes two such reads, and SQLAlchemy's pool alone would cost more.
        try:
            pooled = self._spare.pop("rows", None) or self.engine.raw_connection()
            run = cast("sqlite3.Connection", pooled.dbapi_connection).execute
            try:
                if among is None:
                    return run(query).fetchall()
                marked = ((f"{query} ({','.join('?' * len(c))})", c) for c in chunks(among))
                return [row for statement in marked for row in run(*statement)]
            finally:
                if self._spare.setdefault("rows", pooled) is not pooled:
                    pooled.close()
        except sqlite3.DatabaseError as error:
            raise StorageError(f"Cannot use {self.path.name}: {error}.") from error

    def _begin(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    @contextmanager
    def upgrading(self) -> Iterator[Connection]:
        # A change of journal mode does not wait for other processes.
        with FileLock(self.path.with_name("upgrade.lock")):
            with self.reading() as connection:
                # Larger pages halve a harvest's writes. Only a new file can choose.
                connection.exec_driver_sql("PRAGMA page_size = 8192")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing() as connection:
                yield connection

    @contextmanager
    def lock(self, name: str, *, wait: bool = False) -> Iterator[Lock | None]:
        file = FileLock(self.path.with_name("locks") / f"{name}.lock")
        with ExitStack() as stack:
            held = None
            with suppress(Timeout):
                # `is_locked` holds it for a moment, which must not turn a harvest away.
                stack.enter_context(file.acquire(timeout=-1 if wait else 0.2))
                held = Lock()
            yield held

    def is_locked(self, name: str) -> bool:
        with self.lock(name) as held:
            return held is None

    def is_quick_to_rewrite(self) -> bool:
        return self.path.stat().st_size < QUICK_REWRITE_BYTES

    def scrub(self, *, rewrite: bool) -> bool:
        """Clear deleted content from the log and, with `rewrite`, from the file's slack.

        `secure_delete` zeroes a row where it lies, but not the copies that earlier page splits
        left behind.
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


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(PRAGMAS)


def _close_spare(spare: dict[str, PoolProxiedConnection], _engine: object) -> None:
    if pooled := spare.pop("rows", None):
        pooled.invalidate()
