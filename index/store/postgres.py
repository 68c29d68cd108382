"""The shared database: PostgreSQL, with one schema for public data and one for private."""

import copy
import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from hashlib import blake2b
from typing import Self

import psycopg
from sqlalchemy import Connection, Integer, create_engine, exc

from index.store.database import Database, Lock, LockLostError, Part
from index.store.migrate import upgrade
from index.store.postgres_connections import connect, explained

SCHEMAS: dict[Part, str] = {"mirror": "sheaf", "private": "sheaf_private"}

LEASE_SECONDS = 60
"""A node that is frozen or cut off loses its named locks after this long."""

_IS_LOCKED = """
SELECT EXISTS (
    SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
    AND (classid::bigint << 32 | objid::bigint) = %s
)"""


def _key(name: str) -> int:
    return int.from_bytes(blake2b(f"sheaf {name}".encode(), digest_size=7).digest())


class _SessionLock(Lock):
    """Held by a connection of its own, which also holds a random key to be recognised by."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._name = name
        self.token = secrets.randbits(63)

    def check(self, connection: Connection | None = None) -> None:
        if connection is None:
            with self._database.reading() as own:
                return self.check(own)
        is_free = f"SELECT pg_try_advisory_xact_lock_shared({self.token})"
        if connection.exec_driver_sql(is_free).scalar():
            raise LockLostError(
                f"This node lost its lock on {self._name} in PostgreSQL, so it stopped writing. "
                "Nothing is lost: the next run carries on."
            )
        return None


class PostgresDatabase(Database):
    def __init__(self, url: str, part: Part) -> None:
        self.schema = SCHEMAS[part]
        self._connect = partial(connect, url, self.schema)
        self._fence: Lock | None = None
        engine = create_engine(
            # The engine never sees the URL, so it cannot log it.
            "postgresql+psycopg://",
            creator=self._connect,
            use_native_hstore=False,
            pool_size=8,
            max_overflow=16,
            pool_use_lifo=True,
            pool_pre_ping=True,
            hide_parameters=True,
        )
        # Its cast to INTEGER would make an error of any offset or page number over 32 bits.
        engine.dialect.colspecs = {**engine.dialect.colspecs, Integer: Integer}
        super().__init__(engine, "The PostgreSQL database")
        upgrade(self, part)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, psycopg.Error) as error:
            raise explained(getattr(error, "orig", error)) from None

    def _begin(self, connection: Connection) -> None:
        # The lock lasts until the commit shows, so changes show in the order of their numbers.
        turn = _key(f"writer of {self.schema}")
        connection.exec_driver_sql(
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({turn})"
        )
        # A lock's next holder starts with a write, and so after any that passed this check.
        if self._fence:
            self._fence.check(connection)

    @contextmanager
    def upgrading(self) -> Iterator[Connection]:
        with self.writing() as connection:
            # Not current_schema(), whose cache misses what another node made during our wait.
            made = "SELECT count(*) FROM pg_namespace WHERE nspname = %s"
            if not connection.exec_driver_sql(made, (self.schema,)).scalar():
                connection.exec_driver_sql(f"CREATE SCHEMA {self.schema}")
            yield connection

    @contextmanager
    def lock(self, name: str, *, wait: bool = False) -> Iterator[Lock | None]:
        held, released = _SessionLock(self, name), threading.Event()
        with closing(self._connect()) as session:
            if not _take(session, _key(name), held.token, wait=wait):
                yield None
                return
            renewing = threading.Thread(target=_renew, args=[session, released], daemon=True)
            renewing.start()
            try:
                yield held
            finally:
                released.set()
                renewing.join()
                # Closing frees it too, but only once the server gets round to that.
                with suppress(psycopg.Error):
                    session.execute("SELECT pg_advisory_unlock_all()")

    def is_locked(self, name: str) -> bool:
        with self.reading() as connection:
            return bool(connection.exec_driver_sql(_IS_LOCKED, (_key(name),)).scalar())

    def fenced(self, lock: Lock) -> Self:
        twin = copy.copy(self)
        twin._fence = lock
        return twin

    def is_quick_to_rewrite(self) -> bool:
        return False

    def scrub(self, *, rewrite: bool) -> bool:
        """Renew the planner's samples, in which a reader could still find deleted rows.

        Their space is left to autovacuum. Only VACUUM FULL would clear it, and readers would wait.
        """
        if rewrite:
            with self.reading() as connection:
                ours = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
                tables = ", ".join(connection.exec_driver_sql(ours).scalars())
                connection.exec_driver_sql(f"ANALYZE {tables}")
        return True


def _take(session: psycopg.Connection, key: int, token: int, *, wait: bool) -> bool:
    try:
        session.execute(f"SET idle_session_timeout = '{LEASE_SECONDS}s'; SET lock_timeout = 0")
        if wait:
            session.execute(f"SELECT pg_advisory_lock({key})")
        elif session.execute(f"SELECT pg_try_advisory_lock({key})").fetchone() != (True,):
            return False
        session.execute(f"SELECT pg_advisory_lock({token})")
    except psycopg.Error as error:
        raise explained(error) from None
    return True


def _renew(session: psycopg.Connection, released: threading.Event) -> None:
    with suppress(psycopg.Error):
        while not released.wait(LEASE_SECONDS / 6):
            session.execute("SELECT 1")
