"""Connecting to PostgreSQL, and wording its failures without any part of the URL."""

import psycopg
from psycopg.adapt import Dumper
from psycopg.conninfo import conninfo_to_dict

from index.store.database import BUSY_SECONDS, StorageError

OLDEST_VERSION = 14

_UNLESS_IN_URL = {
    "application_name": "sheaf",
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}

# The timeouts free the writer's turn of a node that has vanished or frozen in mid-transaction.
_SESSION = f"""
SET lock_timeout = '{BUSY_SECONDS}s';
SET idle_in_transaction_session_timeout = '{BUSY_SECONDS // 2}s';
SET tcp_keepalives_idle = 20;
SET tcp_keepalives_interval = 10;
SET tcp_keepalives_count = 3;
SET jit = off;
"""

# libpq's own messages quote the host and the user, and what it could not parse.
_REFUSALS = {
    "password": "it refused the user or the password",
    "pg_hba.conf": "its pg_hba.conf does not admit this node",
    "does not exist": "that database or user does not exist",
    "too many": "it has no connection to spare",
    "certificate": "its certificate could not be verified",
    "SSL": "TLS could not be agreed",
}


class _TextDumper(Dumper):
    """PostgreSQL's text cannot hold NUL, which a PDF or a visitor's request may."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode()


def connect(url: str, schema: str, setting: str = "SHEAF_DATABASE_URL") -> psycopg.Connection:
    """The driver starts no transactions of its own."""
    try:
        given = conninfo_to_dict(f"postgresql:{url.partition(':')[2]}")
        options = _UNLESS_IN_URL | given | {"client_encoding": "UTF8"}
        connection = psycopg.connect(autocommit=True, **options)  # type: ignore[arg-type]
        connection.execute(f"{_SESSION} SET search_path = {schema}")
    except psycopg.ProgrammingError, UnicodeError:
        raise StorageError(
            f"{setting} is not a valid PostgreSQL URL. Check its spelling."
        ) from None
    except psycopg.Error as error:
        reasons = (reason for sign, reason in _REFUSALS.items() if sign in str(error))
        raise StorageError(
            f"Cannot connect to PostgreSQL: {next(reasons, 'it is down or out of reach')}. "
            f"Check the server and {setting}."
        ) from None
    server = connection.info
    is_utf8 = server.parameter_status("server_encoding") == "UTF8"
    if not is_utf8 or server.server_version < OLDEST_VERSION * 10_000:
        connection.close()
        raise StorageError(
            f"Sheaf needs PostgreSQL {OLDEST_VERSION} or later, and a database made with "
            "ENCODING 'UTF8'."
        )
    connection.adapters.register_dumper(str, _TextDumper)
    return connection


def explained(error: BaseException) -> StorageError:
    """The server's first line only: its details quote rows."""
    said = error.diag.message_primary if isinstance(error, psycopg.Error) else None
    if said:
        return StorageError(f"Cannot use PostgreSQL: {said}.")
    if isinstance(error, psycopg.OperationalError):
        return StorageError("The connection to PostgreSQL was lost. Check the server.")
    return StorageError(f"Cannot use PostgreSQL: {type(error).__name__} in its driver.")
