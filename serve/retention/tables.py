"""The tables as this database has them. All that differs between SQLite and PostgreSQL is here."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.exc import NoSuchTableError
from sqlalchemy.sql.operators import custom_op

from index.errors import SheafError

Expression = sa.ColumnElement[Any]
Condition = sa.ColumnElement[bool]
# As strings, because SQLAlchemy 2.0 takes other type arguments than 2.1.
Row: TypeAlias = "sa.Row[*tuple[Any, ...]]"
Query: TypeAlias = "sa.Select[*tuple[Any, ...]]"

# Outside these, a date is a placeholder such as 0001-01-01 or 9999-12-31.
EARLIEST = date(1000, 1, 1)
LATEST = date(9000, 1, 1)

_REAL_DAY = (
    "^([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
    "|([0-9]{2}(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)-02-29)($|[ T])"
)


@dataclass(frozen=True)
class DateColumn:
    """A column that should hold dates, but may hold timestamps, blanks or anything else."""

    stored: Expression
    day: Expression
    is_real: Condition
    is_text: bool

    def bound(self, day: date) -> str | date:
        return day.isoformat() if self.is_text else day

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


@dataclass(frozen=True)
class Table:
    """Columns by their lower-case names."""

    clause: sa.TableClause
    columns: dict[str, Expression]

    def __getitem__(self, name: str) -> Expression:
        return self.columns[name.lower()]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.columns


class Tables:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._inspector = sa.inspect(connection)
        self._is_sqlite = connection.dialect.name == "sqlite"

    def exists(self, name: str) -> bool:
        return self._inspector.has_table(name)

    def require(self, name: str, columns: Iterable[str]) -> Table:
        try:
            found = self._inspector.get_columns(name)
        except NoSuchTableError:
            raise SheafError(
                f"The records database has no table {name}. "
                "Check SHEAF_RECORDS_DATABASE_URL, or add a view of that name."
            ) from None
        clause = sa.table(name, *(sa.column(each["name"], each["type"]) for each in found))
        table = Table(clause, {column.name.lower(): column for column in clause.c})
        if missing := [column for column in columns if column not in table]:
            raise SheafError(
                f"The table {name} has no column {', '.join(missing)}. "
                f"Its columns are {', '.join(table.columns)}."
            )
        return table

    def needs_steering_to_index(self, table: Table, first: str, second: str) -> bool:
        """Whether SQLite has an index on these columns. It uses one only for a plain range."""
        if not self._is_sqlite:
            return False
        question = sa.text(
            "SELECT 1 FROM pragma_index_list(:name) AS list, pragma_index_info(list.name) AS a, "
            "pragma_index_info(list.name) AS b WHERE NOT list.partial AND a.seqno = 0 "
            "AND b.seqno = 1 AND lower(a.name) = lower(:first) AND lower(b.name) = lower(:second)"
        )
        names = {"name": table.clause.name, "first": first, "second": second}
        return self._connection.scalar(question, names) is not None

    def dates(self, column: Expression, *, through_index: bool = False) -> DateColumn:
        if self._is_sqlite:
            stored = untyped(column)
            if not through_index:
                # Without the plus, SQLite tries to read a DATE as a number at each comparison.
                stored = sa.UnaryExpression(stored, operator=custom_op("+"))
            day = sa.func.substr(stored, 1, 10)
            # SQLite reads 02-30 as a date. Only a round trip shows that, and it is slow.
            is_real = sa.and_(
                sa.func.julianday(stored).is_not(None),
                sa.or_(
                    sa.func.substr(stored, 8, 3).between("-01", "-28"),
                    sa.func.date(day, "+0 days") == day,
                ),
            )
            return DateColumn(stored, day, is_real, is_text=True)
        if isinstance(column.type, sa.Date | sa.DateTime):
            day_of = sa.cast(column, sa.Date)
            return DateColumn(column, day_of, sa.true(), is_text=False)
        text = sa.cast(column, sa.Text).collate("C")
        return DateColumn(text, sa.func.left(text, 10), text.regexp_match(_REAL_DAY), is_text=True)

    def text(self, column: Expression) -> Expression:
        """A column to compare with strings, though it be an enum, a UUID or a number."""
        if isinstance(column.type, sa.String) and not isinstance(column.type, sa.Enum | sa.CHAR):
            return column
        if isinstance(column.type, sa.Float):
            # Importers turn a column of ids with blanks in it into 12.0.
            column = sa.cast(column, sa.BigInteger)
        return sa.cast(column, sa.Text)

    def folded(self, value: Expression) -> Expression:
        """Lower case in any script, with single spaces, and '' for null."""
        text = sa.func.coalesce(self.text(value), "")
        if self._is_sqlite:
            # SQLite's own lower() knows only ASCII, but costs far less than a call into Python.
            is_plain = sa.and_(
                sa.func.length(text) == sa.func.length(sa.cast(text, sa.LargeBinary)),
                sa.func.instr(text, "  ") == 0,
            )
            plain = sa.func.lower(sa.func.trim(text, " \t\r\n"))
            return sa.case((is_plain, plain), else_=sa.func.fold(text, type_=sa.Text))
        spaced = sa.func.btrim(
            sa.func.regexp_replace(text, "[\\s\u00a0]+", " ", "g"), type_=sa.Text
        )
        return sa.func.lower(spaced.collate("und-x-icu") if self._has_icu else spaced)

    @cached_property
    def _has_icu(self) -> bool:
        """Under the C locale, PostgreSQL's lower() too knows only ASCII, unless told to use ICU."""
        question = sa.select(sa.func.to_regcollation('"und-x-icu"').is_not(None))
        return bool(self._connection.scalar(question))


def not_true(condition: Condition) -> Condition:
    """False or null. The keyword, unlike SQLAlchemy's 1, lets SQLite skip needless operands."""
    return condition.is_not(sa.literal_column("TRUE"))


def untyped(column: Expression) -> Expression:
    """Values as the driver gives them: SQLAlchemy would raise on a malformed date or number."""
    return sa.type_coerce(column, sa.types.NullType())
