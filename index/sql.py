"""Running a user's SQL on the mirror, with no way to write or to reach another file."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from index.errors import SheafError, UsageError
from index.sqlite_uri import sqlite_uri

LONGEST_VALUE_BYTES = 64 * 2**20

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
_READS |= {sqlite3.SQLITE_RECURSIVE}
_SCHEMA_PRAGMAS = {"table_info", "table_xinfo", "table_list", "foreign_key_list"}
_SCHEMA_PRAGMAS |= {"index_list", "index_info", "index_xinfo"}
ONLY_READS = "Only a query that reads the mirror is allowed. For a copy of your own to change, "
ONLY_READS += "run `sheaf snapshot FILE`."


class Rows(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[object, ...]]
    """Blobs come as hexadecimal text."""


def too_slow(seconds: float) -> SheafError:
    return SheafError(f"The query ran for over {seconds:g} s. Narrow it, or raise --timeout.")


class _Guard:
    """Refuses everything but reading, and counts the time that SQLite itself spends."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.left = seconds
        self.deadline = 0.0
        self.refused = False

    def authorise(self, action: int, subject: str | None, *_: str | None) -> int:
        allowed = (
            action in _READS
            or (action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _SCHEMA_PRAGMAS)
            # SQLite asks this when it first sets up json_each. The file is open read-only.
            or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
        )
        self.refused |= not allowed
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    @contextmanager
    def running(self) -> Iterator[None]:
        """A slow reader of the rows, such as a pager, uses up none of the time."""
        self.deadline = time.monotonic() + self.left
        try:
            yield
        except (sqlite3.Error, UnicodeEncodeError) as error:
            raise self._explained(error) from None
        self.left = self.deadline - time.monotonic()

    def _explained(self, error: Exception) -> BaseException:
        message = str(error).rstrip(".")
        if message == "interrupted":
            # SQLite swallows a Ctrl-C that arrives in `is_late`.
            return too_slow(self.seconds) if self.is_late() else KeyboardInterrupt()
        if self.refused or "because it is a view" in message:
            return UsageError(ONLY_READS)
        hint = " Start from `records` or `authorities`." if "no such table" in message else ""
        if "no such column" in message:
            hint = " List the columns with: PRAGMA table_info(records)"
        return UsageError(f"Cannot run that query: {message}.{hint}")


@contextmanager
def run_query(path: Path, sql: str, *, seconds: float) -> Iterator[Rows]:
    """Run one statement and stream its rows."""
    guard = _Guard(seconds)
    address = sqlite_uri(path.absolute())
    with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
        database = Database(connection, execute_plugins=False)
        # ATTACH and VACUUM INTO both work on a read-only connection, and both need this.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE_BYTES)
        connection.set_authorizer(guard.authorise)
        connection.set_progress_handler(guard.is_late, 1000)
        with guard.running():
            cursor = database.execute(sql)
        if cursor.description is None:
            raise UsageError('Give a query, such as "SELECT id, title FROM records LIMIT 5".')
        yield Rows([column[0] for column in cursor.description], _rows(cursor, guard))


def _rows(cursor: sqlite3.Cursor, guard: _Guard) -> Iterator[tuple[object, ...]]:
    while True:
        with guard.running():
            row = cursor.fetchone()
        if row is None:
            return
        yield tuple(value.hex() if isinstance(value, bytes) else value for value in row)
