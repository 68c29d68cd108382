"""Moving an embedded mirror into PostgreSQL, row for row."""

from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, MetaData, delete, insert, select

from index.errors import SheafError, UsageError
from index.store.cluster import installation
from index.store.database import Database, Part, insert_rows
from index.store.opening import NODE_MARK, open_shared
from index.store.sqlite import SqliteDatabase
from index.store.tables import state

LEFT_IN = "migrated"
ROWS_AT_ONCE = 2000
_PARTS: tuple[Part, ...] = ("mirror", "private")
_VIEWS = ("records", "authorities")


def move_to_cluster(home: Path, url: str, secret: str | None) -> dict[str, int]:
    """Returns the rows of each table and view. A failure leaves the embedded mirror in use."""
    _check_movable(home)
    with ExitStack() as stack:

        def transaction(database: Database) -> Connection:
            stack.callback(database.close)
            return stack.enter_context(database.writing())

        old, old_private = (transaction(SqliteDatabase(home, part)) for part in _PARTS)
        # The private one commits first, so that no record is ever there without the takedowns.
        new, new_private = (transaction(open_shared(url, part)) for part in _PARTS)
        for each in (new, new_private):
            # Each waits, perhaps for an hour, while the other is filled.
            each.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        if new.scalar(select(state.c.sequence)):
            raise UsageError(
                "That PostgreSQL database already holds a mirror, and two cannot be merged. "
                "Name an empty database in SHEAF_DATABASE_URL."
            )
        counts = _copy(old_private, new_private) | _copy(old, new)
        counts |= {view: _checked_count(old, new, view) for view in _VIEWS}
        if secret:
            new_private.execute(insert(installation), {"secret": secret})
    (home / NODE_MARK).touch()
    (home / LEFT_IN).mkdir(mode=0o700, exist_ok=True)
    for path in [path for part in _PARTS for path in home.glob(f"{part}.db*")]:
        path.replace(home / LEFT_IN / path.name)
    return counts


def _check_movable(home: Path) -> None:
    if not (home / "mirror.db").exists():
        raise UsageError(f"{home} holds no embedded mirror to move. Check SHEAF_HOME.")
    # The last connection to close removes the log.
    with closing(SqliteDatabase(home, "mirror")):
        pass
    if (home / "mirror.db-wal").exists():
        raise SheafError(
            "Another program has mirror.db open, and what it wrote later would be lost. "
            "Stop `sheaf serve`, `sheaf mcp` and any harvest first."
        )


def _copy(old: Connection, new: Connection) -> dict[str, int]:
    layout = MetaData()
    layout.reflect(new, only=lambda name, _: name != "alembic_version")
    for table in reversed(layout.sorted_tables):
        new.execute(delete(table))
    for table in layout.sorted_tables:
        rows = old.exec_driver_sql(f"SELECT {', '.join(table.columns.keys())} FROM {table.name}")
        while some := rows.fetchmany(ROWS_AT_ONCE):
            insert_rows(new, table, some)
        new.exec_driver_sql(f"ANALYZE {table.name}")
    return {name: _checked_count(old, new, name) for name in layout.tables}


def _checked_count(old: Connection, new: Connection, table: str) -> int:
    query = f"SELECT count(*) FROM {table}"
    before, after = (int(each.exec_driver_sql(query).scalar_one()) for each in (old, new))
    if before != after:
        raise SheafError(
            f"PostgreSQL took {after:,} of the {before:,} rows of {table}, so nothing was moved."
        )
    return after
