"""Reading dates in SQL from a column that may hold timestamps, blanks or anything else."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.sql.operators import custom_op

Expression = sa.ColumnElement[Any]
Condition = sa.ColumnElement[bool]

Form = Literal["tidied", "as stored", "indexed"]
"""Only `tidied` reads 2019/03/04 and stray spaces. The others are faster and agree on the rest."""

# Outside these, a date is a placeholder such as 0001-01-01 or 9999-12-31.
EARLIEST = date(1000, 1, 1)
LATEST = date(9000, 1, 1)

_REAL_DAY = (
    "^([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)($|[ T])"
)
_SPACES = " \t\r\n\u00a0"


@dataclass(frozen=True, eq=False)
class DateColumn:
    stored: Expression
    day: Expression
    is_real: Condition
    is_text: bool

    def bound(self, day: date) -> str | date:
        return day.isoformat() if self.is_text else day

    def parameter(self, name: str) -> Expression:
        """A place for a `bound`."""
        return sa.bindparam(name, type_=sa.Text() if self.is_text else sa.Date())

    def before(self, day: date) -> Condition:
        return self.stored < self.bound(day)

    def since(self, day: date) -> Condition:
        return self.stored >= self.bound(day)

    @cached_property
    def usable(self) -> Condition:
        """Null, rather than false, for some values that are not."""
        return sa.and_(self.since(EARLIEST), self.before(LATEST), self.is_real)

    @cached_property
    def usable_day(self) -> Expression:
        return sa.case((self.usable, self.day))


@lru_cache(maxsize=64)
def in_sqlite(column: Expression, form: Form) -> DateColumn:
    stored = untyped(column)
    if form == "tidied":
        stored = sa.func.replace(sa.func.trim(stored, _SPACES), "/", "-")
    elif form == "as stored":
        # Without the plus, SQLite tries to read a DATE as a number at each comparison.
        stored = sa.UnaryExpression(stored, operator=custom_op("+"))
    day = sa.func.substr(stored, 1, 10)
    # SQLite takes 02-30 for a date, and refuses a time that ends in +00 or AM. The last test gets
    # both right, but it is slow. The first passes a bare day, and the second most timestamps.
    is_real = sa.or_(
        sa.func.date(sa.func.julianday(stored)) == stored,
        sa.and_(
            sa.func.julianday(stored).is_not(None),
            sa.func.substr(stored, 8, 3).between("-01", "-28"),
        ),
        sa.and_(
            sa.func.date(day, "+0 days") == day, sa.func.substr(stored, 11, 1).in_(["", " ", "T"])
        ),
    )
    return DateColumn(stored, day, is_real, is_text=True)


@lru_cache(maxsize=64)
def in_postgres(column: Expression, form: Form) -> DateColumn:
    if isinstance(column.type, sa.Date | sa.DateTime):
        return DateColumn(column, sa.cast(column, sa.Date), sa.true(), is_text=False)
    text: Expression = sa.cast(column, sa.Text)
    if form == "tidied":
        text = sa.func.replace(sa.func.btrim(text, _SPACES), "/", "-", type_=sa.Text)
    text = text.collate("C")
    return DateColumn(text, sa.func.left(text, 10), text.regexp_match(_REAL_DAY), is_text=True)


def untyped(column: Expression) -> Expression:
    """Values as the driver gives them: SQLAlchemy would raise on a malformed date or number."""
    return sa.type_coerce(column, sa.types.NullType())
