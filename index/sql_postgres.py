"""Running a user's SQL on a cluster, as a role that is first shown to reach nothing private."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain
from math import ceil

import psycopg
from msgspec import json
from psycopg import errors
from psycopg.types.string import TextLoader

from index.errors import SheafError, UsageError
from index.sql import ONLY_READS, Rows, too_slow
from index.store.postgres import SCHEMAS
from index.store.postgres_connections import connect, explained

SETTING = "SHEAF_DATABASE_READER_URL"
ROWS_AT_ONCE = 1000
LONGEST_TIMEOUT_MS = 2**31 - 1

# A query can switch to any role that its login belongs to, so all of those count.
_REACHES_PRIVATE = f"""
SELECT EXISTS (
    SELECT FROM pg_roles AS role, pg_namespace AS schema
    WHERE pg_has_role(session_user, role.oid, 'MEMBER') AND nspname = '{SCHEMAS["private"]}' AND (
        rolsuper OR has_schema_privilege(role.oid, schema.oid, 'USAGE')
        OR rolname IN ('pg_read_server_files', 'pg_execute_server_program', 'pg_read_all_stats')
    )
)"""


@contextmanager
def run_query(url: str, sql: str, *, seconds: float) -> Iterator[Rows]:
    """Run one statement and stream its rows. The private schema must already exist."""
    with closing(connect(url, SCHEMAS["mirror"], SETTING)) as connection:
        for name in ("json", "jsonb"):
            connection.adapters.register_loader(name, TextLoader)
        # Only a single query can be declared as a cursor.
        with connection.cursor("answer") as cursor:
            clock = _Clock(connection, seconds)
            with clock.running():
                if connection.execute(_REACHES_PRIVATE).fetchone() != (False,):
                    raise UsageError(
                        f"The role in {SETTING} can reach private data. Give it only SELECT on "
                        "the schema sheaf, as docs/cluster.md shows."
                    )
                connection.execute("SET idle_in_transaction_session_timeout = 0; BEGIN READ ONLY")
            with clock.running():
                cursor.execute(sql.encode())

            def fetch() -> list[tuple[object, ...]]:
                with clock.running():
                    return [tuple(map(_plain, row)) for row in cursor.fetchmany(ROWS_AT_ONCE)]

            columns = [column.name for column in cursor.description or ()]
            yield Rows(columns, chain(fetch(), chain.from_iterable(iter(fetch, []))))


class _Clock:
    """A slow reader of the rows, such as a pager, uses up none of the time."""

    def __init__(self, connection: psycopg.Connection, seconds: float) -> None:
        self._connection = connection
        self._seconds = self._left = seconds

    @contextmanager
    def running(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            allowed = ceil(min(max(self._left * 1000, 1), LONGEST_TIMEOUT_MS))
            self._connection.execute(f"SET statement_timeout = {allowed}")
            yield
        except UnicodeError:
            raise UsageError("Cannot run that query: it is not valid Unicode.") from None
        except psycopg.Error as error:
            raise self._explained(error) from None
        self._left -= time.monotonic() - started

    def _explained(self, error: psycopg.Error) -> SheafError:
        if isinstance(error, errors.QueryCanceled):
            return too_slow(self._seconds)
        if isinstance(error, errors.ReadOnlySqlTransaction):
            return UsageError(ONLY_READS)
        if isinstance(error, psycopg.OperationalError) or not error.diag.message_primary:
            return explained(error)
        return UsageError(
            f"Cannot run that query: {error.diag.message_primary}. Give one PostgreSQL SELECT, "
            "starting from `records` or `authorities`."
        )


def _plain(value: object) -> object:
    """The kinds of value that SQLite would give."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, list | tuple):
        return json.encode(value, enc_hook=str).decode()
    return value.hex() if isinstance(value, bytes) else str(value)
