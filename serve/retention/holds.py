"""Legal holds: each covers the records that match all of the scope columns that it fills in."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cached_property, lru_cache

import sqlalchemy as sa

from serve.retention.dates import Condition, DateColumn, Expression, untyped
from serve.retention.results import Hold
from serve.retention.tables import Query, Table, Tables, not_true, textual

DEFAULT_TABLE = "legal_holds"
SCOPE = ("record_id", "employee_name", "department", "document_type")
_MOST_SHOWN = 3

Shape = tuple[str, ...]
"""The scope columns that a hold fills in."""
Shortlist = tuple[str, tuple[str, ...]]
"""A column, and those of its values among the records that some hold names."""


class Holds:
    def __init__(self, connection: sa.Connection, tables: Tables, name: str, today: date) -> None:
        self._connection = connection
        table = tables.require(name, ["hold_id", *SCOPE, "reason", "owner", "released_at"])
        release = tables.dates(table["released_at"], "tidied")
        self._queries = _kept_queries(table, release, tables.folded, today)

    @cached_property
    def _shapes(self) -> list[Shape]:
        return sorted(
            tuple(column for column, used in zip(SCOPE, row, strict=True) if used)
            for row in self._connection.execute(self._queries.shapes)
        )

    def cover(self, records: Table) -> Condition | None:
        """True for the held rows of `records`; None when no hold is in force."""
        if not self._shapes:
            return None
        if () in self._shapes:
            return sa.true()
        shortlisted = tuple((shape, self._shortlist(records, shape)) for shape in self._shapes)
        return _covering(self._queries, records, shortlisted)

    def _shortlist(self, records: Table, shape: Shape) -> Shortlist | None:
        if not self._queries.has_whole_ids(records, shape):
            for column in "department", "document_type":
                if column in shape:
                    names = self._connection.scalars(_named(self._queries, records, column))
                    return column, tuple(sorted(names, key=str))
        return None

    def on(self, *scope: str | None) -> list[Hold]:
        """The first few holds on a record, given its values for `SCOPE`."""
        if not self._shapes:
            return []
        rows = self._connection.execute(self._queries.on_one, dict(zip(SCOPE, scope, strict=True)))
        return [Hold.model_validate(dict(row)) for row in rows.mappings()]


class _Queries:
    """They hold no rows, so they serve every question of one day."""

    def __init__(
        self,
        table: Table,
        release: DateColumn,
        folded: Callable[[Expression], Expression],
        today: date,
    ) -> None:
        self.table = table
        self.folded = folded
        self.scope = {column: folded(table[column]) for column in SCOPE}
        # A release date that cannot be read releases nothing.
        self.in_force = not_true(sa.and_(release.usable, release.before(today + timedelta(days=1))))
        filled = (value != "" for value in self.scope.values())
        self.shapes: Query = sa.select(*filled).where(self.in_force).distinct()

    @cached_property
    def on_one(self) -> Query:
        matches = (
            sa.or_(held == "", held == self.folded(sa.bindparam(column, type_=sa.Text)))
            for column, held in self.scope.items()
        )
        shown = [untyped(self.table[name]).label(name) for name in Hold.model_fields]
        query = sa.select(*shown).where(self.in_force, *matches)
        return query.order_by(self.table["hold_id"]).limit(_MOST_SHOWN)

    def has_whole_ids(self, records: Table, shape: Shape) -> bool:
        ids = records["record_id"], self.table["record_id"]
        return "record_id" in shape and all(isinstance(each.type, sa.Integer) for each in ids)

    def lookup(self, records: Table, shape: Shape) -> Condition:
        """Holds that fill in the same columns share one lookup, so many cost no more than one."""
        scopes = sa.select(*(self.scope[column] for column in shape)).where(
            self.in_force,
            *(held != "" if column in shape else held == "" for column, held in self.scope.items()),
        )
        return sa.tuple_(*(self.folded(records[column]) for column in shape)).in_(scopes)

    def screen(self, records: Table, shape: Shape, shortlist: Shortlist | None) -> Condition:
        """A cheap test that all records under such holds pass, to spare folding every row."""
        if shortlist:
            column, names = shortlist
            return textual(records[column]).in_(names)
        if not self.has_whole_ids(records, shape):
            return sa.true()
        # SQLite lets an integer column hold text. The casts let all of that through.
        held = self.table["record_id"]
        ids = sa.select(sa.cast(held, sa.BigInteger)).where(held.is_not(None))
        return sa.cast(records["record_id"], sa.BigInteger).in_(ids)


_kept_queries = lru_cache(maxsize=8)(_Queries)


@lru_cache(maxsize=16)
def _named(queries: _Queries, records: Table, column: str) -> Query:
    named = sa.select(queries.scope[column]).where(queries.in_force)
    value = textual(records[column]).label("name")
    # The limit keeps the database from applying the test before the DISTINCT.
    each = sa.select(value).distinct().limit(2**31 - 1).subquery().c.name
    return sa.select(each).where(each != "", queries.folded(each).in_(named))


@lru_cache(maxsize=16)
def _covering(
    queries: _Queries, records: Table, shapes: tuple[tuple[Shape, Shortlist | None], ...]
) -> Condition:
    """The same object for holds of the same shapes, so that statements built on it are reused."""
    return sa.or_(
        *(
            sa.and_(queries.screen(records, shape, shortlist), queries.lookup(records, shape))
            for shape, shortlist in shapes
        )
    )
