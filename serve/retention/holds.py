"""Legal holds: each covers the records that match all of the scope columns that it fills in."""

from datetime import date, timedelta

import sqlalchemy as sa

from serve.retention.results import Hold
from serve.retention.tables import Condition, Table, Tables, not_true, untyped

DEFAULT_TABLE = "legal_holds"
SCOPE = ("record_id", "employee_name", "department", "document_type")
_MOST_SHOWN = 3


class Holds:
    def __init__(self, connection: sa.Connection, tables: Tables, name: str, today: date) -> None:
        self._connection = connection
        self._tables = tables
        self._table = tables.require(name, ["hold_id", *SCOPE, "reason", "owner", "released_at"])
        self._scope = {column: tables.folded(self._table[column]) for column in SCOPE}
        release = tables.dates(self._table["released_at"])
        # A release date that cannot be read releases nothing.
        released = sa.and_(release.usable, release.before(today + timedelta(days=1)))
        self._in_force = not_true(released)

    def cover(self, records: Table) -> Condition | None:
        """True for the held rows of `records`; None when no hold is in force.

        Holds that fill in the same columns share one set lookup, so many cost no more than one.
        """
        filled = [value != "" for value in self._scope.values()]
        shapes = self._connection.execute(sa.select(*filled).where(self._in_force).distinct())
        lookups: list[Condition] = []
        for shape in shapes.all():
            columns = [column for column, used in zip(SCOPE, shape, strict=True) if used]
            if not columns:
                return sa.true()
            scopes = sa.select(*(self._scope[column] for column in columns)).where(
                self._in_force,
                *(test if used else ~test for test, used in zip(filled, shape, strict=True)),
            )
            values = sa.tuple_(*(self._tables.folded(records[column]) for column in columns))
            lookups.append(values.in_(scopes))
        return sa.or_(*lookups) if lookups else None

    def on(self, *scope: object) -> list[Hold]:
        """The first few holds on a record, given its values for `SCOPE`."""
        matches = (
            sa.or_(held == "", held == self._tables.folded(sa.literal(_as_text(value), sa.Text)))
            for held, value in zip(self._scope.values(), scope, strict=True)
        )
        shown = [untyped(self._table[name]).label(name) for name in Hold.model_fields]
        query = sa.select(*shown).where(self._in_force, *matches).order_by(self._table["hold_id"])
        rows = self._connection.execute(query.limit(_MOST_SHOWN)).mappings()
        return [Hold.model_validate(dict(row)) for row in rows]


def _as_text(value: object) -> str:
    return "" if value is None else str(value)
