"""Legal holds: each covers the records that match all of the scope columns that it fills in."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property

import sqlalchemy as sa

from serve.retention.dates import Condition, untyped
from serve.retention.results import Hold
from serve.retention.tables import Query, Table, Tables, not_true, textual

DEFAULT_TABLE = "legal_holds"
SCOPE = ("record_id", "employee_name", "department", "document_type")
_MOST_SHOWN = 3


class Holds:
    def __init__(self, connection: sa.Connection, tables: Tables, name: str, today: date) -> None:
        self._connection = connection
        self._tables = tables
        self._table = tables.require(name, ["hold_id", *SCOPE, "reason", "owner", "released_at"])
        self._scope = {column: tables.folded(self._table[column]) for column in SCOPE}
        self._filled = [value != "" for value in self._scope.values()]
        release = tables.dates(self._table["released_at"], "tidied")
        # A release date that cannot be read releases nothing.
        released = sa.and_(release.usable, release.before(today + timedelta(days=1)))
        self._in_force = not_true(released)

    @cached_property
    def _shapes(self) -> Sequence[Sequence[bool]]:
        """Which scope columns the holds in force fill in: each combination once."""
        query = sa.select(*self._filled).where(self._in_force).distinct()
        return self._connection.execute(query).all()

    def cover(self, records: Table) -> Condition | None:
        """True for the held rows of `records`; None when no hold is in force.

        Holds that fill in the same columns share one set lookup, so many cost no more than one.
        """
        lookups: list[Condition] = []
        for shape in self._shapes:
            columns = [column for column, used in zip(SCOPE, shape, strict=True) if used]
            if not columns:
                return sa.true()
            scopes = sa.select(*(self._scope[column] for column in columns)).where(
                self._in_force,
                *(test if used else ~test for test, used in zip(self._filled, shape, strict=True)),
            )
            values = sa.tuple_(*(self._tables.folded(records[column]) for column in columns))
            shortlist = self._shortlist(records, columns)
            lookups.append(sa.and_(shortlist, values.in_(scopes)))
        return sa.or_(*lookups) if lookups else None

    def _shortlist(self, records: Table, columns: list[str]) -> Condition:
        """A cheap test that all records under such holds pass, to spare folding every row."""
        ids = records["record_id"], self._table["record_id"]
        if "record_id" in columns and all(isinstance(each.type, sa.Integer) for each in ids):
            # SQLite lets an integer column hold text. The casts let all of that through.
            held = sa.select(sa.cast(ids[1], sa.BigInteger)).where(ids[1].is_not(None))
            return sa.cast(ids[0], sa.BigInteger).in_(held)
        for column in "department", "document_type":
            if column in columns:
                value = textual(records[column])
                named = sa.select(self._scope[column]).where(self._in_force)
                # The limit keeps the database from applying the test before the DISTINCT.
                each = sa.select(value.label("name")).distinct().limit(2**31 - 1).subquery().c.name
                query = sa.select(each).where(each != "", self._tables.folded(each).in_(named))
                return value.in_(self._connection.scalars(query).all())
        return sa.true()

    def on(self, *scope: str | None) -> list[Hold]:
        """The first few holds on a record, given its values for `SCOPE`."""
        if not self._shapes:
            return []
        rows = self._connection.execute(self._on_one, dict(zip(SCOPE, scope, strict=True)))
        return [Hold.model_validate(dict(row)) for row in rows.mappings()]

    @cached_property
    def _on_one(self) -> Query:
        matches = (
            sa.or_(held == "", held == self._tables.folded(sa.bindparam(column, type_=sa.Text)))
            for column, held in self._scope.items()
        )
        shown = [untyped(self._table[name]).label(name) for name in Hold.model_fields]
        query = sa.select(*shown).where(self._in_force, *matches)
        return query.order_by(self._table["hold_id"]).limit(_MOST_SHOWN)
