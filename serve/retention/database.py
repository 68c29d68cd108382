"""Read-only connections to the records database, and failures that never repeat its URL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from index.errors import SheafError, UsageError
from index.sqlite_uri import sqlite_uri
from serve.retention.rules import fold
from serve.retention.settings import RetentionSettings

_SETTING = "SHEAF_RECORDS_DATABASE_URL"
_FORMS = "sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME"
# Long enough for a hosted database to wake from idle.
_CONNECT_SECONDS = 20
_STEPS_BETWEEN_CLOCK_CHECKS = 1_000_000
_QUERY_CANCELED = "57014"

# libpq's messages quote parts of the URL, and carry no code, so only their gist is passed on.
_CONNECTION_FAULTS = {
    "password": "the server refused the user or password",
    "does not exist": "the server has no such user or database",
    "pg_hba.conf": "the server does not admit this user from this machine",
    "timeout": "the server did not answer in time",
    "resolve host": "the host name is unknown",
    "refused": "nothing is listening at that address",
    "too many": "the server has no free connections",
    "ssl": "the TLS handshake failed",
    "unable to open": "the file is missing or cannot be read",
}


@contextmanager
def read_only(settings: RetentionSettings) -> Iterator[Connection]:
    """One transaction that cannot write and sees one state of the database throughout."""
    with _connect(settings) as connection:
        try:
            _begin(connection, settings.retention_timeout)
            yield connection
        except DBAPIError as error:
            raise SheafError(_query_fault(error, settings.retention_timeout)) from None


def _connect(settings: RetentionSettings) -> Connection:
    secret = settings.records_database_url
    address = secret.get_secret_value().strip() if secret else ""
    if not address:
        raise UsageError(
            f"No records database is set up. Set {_SETTING} to {_FORMS}, "
            "or run `sheaf retention demo` for a synthetic one."
        )
    try:
        return _engine(address).connect()
    except DBAPIError as error:
        said = str(error.orig).lower()
        fault = next(
            (gist for words, gist in _CONNECTION_FAULTS.items() if words in said),
            "the connection failed",
        )
        raise SheafError(f"Cannot open the records database: {fault}. Check {_SETTING}.") from None
    except ArgumentError, ValueError:
        raise UsageError(
            f"{_SETTING} must be {_FORMS}, with characters such as @ in a password percent-encoded."
        ) from None
    except ImportError:
        raise UsageError(
            "PostgreSQL needs its driver. Install Sheaf with the `postgres` extra."
        ) from None


@lru_cache(maxsize=8)
def _engine(address: str) -> Engine:
    """Engines pool nothing, so there is no idle connection for a server or firewall to drop."""
    # With "=" it is a libpq keyword string, which would be no use as a file name.
    is_path = "://" not in address and "password=" not in address
    url = URL.create("sqlite", database=address) if is_path else make_url(address)
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite" and url.database:
        uri = sqlite_uri(Path(url.database).expanduser().absolute())
        return create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool
        )
    if backend not in {"postgres", "postgresql"}:
        raise ArgumentError
    defaults = {"connect_timeout": str(_CONNECT_SECONDS), "application_name": "sheaf"}
    return create_engine(
        url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
        poolclass=NullPool,
        isolation_level="REPEATABLE READ",
        execution_options={"postgresql_readonly": True},
        connect_args={"client_encoding": "utf8"},
    )


def _begin(connection: Connection, timeout: float) -> None:
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection):
        deadline = time.monotonic() + timeout
        driver.set_progress_handler(
            lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCK_CHECKS
        )
        driver.create_function("fold", 1, fold, deterministic=True)
        connection.exec_driver_sql("PRAGMA query_only = ON")
        connection.exec_driver_sql("BEGIN")
    else:
        # Local to the transaction, so that they are safe behind a connection pooler.
        connection.execute(
            select(
                func.set_config("statement_timeout", str(max(1, round(timeout * 1000))), True),
                # Compiling a single scan takes longer than running it.
                func.set_config("jit", "off", True),
                # The driver reads no other style of a time with a zone, and nor does `dates`.
                func.set_config("datestyle", "ISO", True),
            )
        )


def _query_fault(error: DBAPIError, timeout: float) -> str:
    cause = error.orig
    if getattr(cause, "sqlstate", None) == _QUERY_CANCELED or str(cause) == "interrupted":
        return (
            f"The records database took over {timeout:g} s. "
            "Narrow the question or raise SHEAF_RETENTION_TIMEOUT."
        )
    if error.connection_invalidated:
        return "The records database closed the connection. Try again."
    said = str(cause).partition("\n")[0]
    return f"Cannot read the records database: {said}. Check {_SETTING} and its user's rights."
