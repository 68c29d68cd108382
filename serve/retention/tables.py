"""The tables as this database has them. With `dates`, it holds all that differs by database."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import sqlalchemy as sa

from index.errors import SheafError
from serve.retention.dates import Condition, Expression, in_postgres, in_sqlite

type Row = sa.Row[*tuple[Any, ...]]
type Query = sa.Select[*tuple[Any, ...]]

LARGE_TABLE = 40_000
"""From about this many rows, most share their type and date with another."""

# SQLAlchemy's inspector asks far more, which on a new connection outlasts a small question.
_SQLITE_COLUMNS = sa.text("SELECT name, type FROM pragma_table_xinfo(:name)")
_POSTGRES_COLUMNS = sa.text(
    "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute WHERE attnum > 0 "
    "AND NOT attisdropped AND attrelid = to_regclass(quote_ident(:name)) ORDER BY attnum"
)
_HAS_ICU = sa.text("""SELECT to_regcollation('"und-x-icu"') IS NOT NULL""")
# Any other type is read through a cast to text.
_TYPES: dict[str, type[sa.types.TypeEngine[Any]]] = {
    **dict.fromkeys(["text", "varchar", "nvarchar", "character varying"], sa.Text),
    **dict.fromkeys(["int", "integer", "smallint", "bigint"], sa.Integer),
    **dict.fromkeys(["real", "float", "double", "double precision"], sa.Float),
    **dict.fromkeys(["timestamp without time zone", "timestamp with time zone"], sa.DateTime),
    "date": sa.Date,
}
_SQLITE_INDEX = sa.text(
    "SELECT 1 FROM pragma_index_list(:name) AS list, pragma_index_info(list.name) AS a, "
    "pragma_index_info(list.name) AS b WHERE NOT list.partial AND a.seqno = 0 "
    "AND b.seqno = 1 AND lower(a.name) = lower(:first) AND lower(b.name) = lower(:second)"
)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns by their lower-case names."""

    clause: sa.TableClause | sa.Subquery
    columns: dict[str, Expression]

    def __getitem__(self, name: str) -> Expression:
        return self.columns[name.lower()]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.columns

    @cached_property
    def has_more_than(self) -> Query:
        """True if the table has more rows than the parameter `rows`."""
        return sa.select(sa.true()).select_from(self.clause).offset(sa.bindparam("rows")).limit(1)


class Tables:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._is_sqlite = connection.dialect.name == "sqlite"
        self.dates = in_sqlite if self._is_sqlite else in_postgres

    def find(self, name: str) -> Table | None:
        question = _SQLITE_COLUMNS if self._is_sqlite else _POSTGRES_COLUMNS
        columns = self._connection.execute(question, {"name": name}).all()
        return _table(name, tuple(map(tuple, columns))) if columns else None

    def require(self, name: str, columns: Iterable[str]) -> Table:
        if (table := self.find(name)) is None:
            raise SheafError(
                f"The records database has no table {name}. "
                "Check SHEAF_RECORDS_DATABASE_URL, or add a view of that name."
            )
        if missing := [column for column in columns if column not in table]:
            raise SheafError(
                f"The table {name} has no column {', '.join(missing)}. "
                f"Its columns are {', '.join(table.columns)}."
            )
        return table

    def needs_steering_to_index(self, table: Table, first: str, second: str) -> bool:
        """Whether SQLite has an index on these columns, and rows enough to repay using it."""
        if not self._is_sqlite:
            return False
        names = {"name": table.clause.name, "first": first, "second": second}
        ask = self._connection.scalar
        return bool(ask(_SQLITE_INDEX, names) and ask(table.has_more_than, {"rows": LARGE_TABLE}))

    @cached_property
    def folded(self) -> Callable[[Expression], Expression]:
        """Gives a value in lower case in any script, with single spaces, and '' for null."""
        if self._is_sqlite:
            return _folded_in_sqlite
        # Under the C locale, PostgreSQL's lower() too knows only ASCII, unless told to use ICU.
        return _folded_by_icu if self._connection.scalar(_HAS_ICU) else _folded_by_locale


def _folded_in_sqlite(value: Expression) -> Expression:
    text = sa.func.coalesce(textual(value), "")
    # SQLite's own lower() knows only ASCII, but costs far less than a call into Python.
    is_plain = sa.and_(
        sa.func.length(text) == sa.func.length(sa.cast(text, sa.LargeBinary)),
        sa.func.instr(text, "  ") == 0,
    )
    plain = sa.func.lower(sa.func.trim(text, " \t\r\n"))
    return sa.case((is_plain, plain), else_=sa.func.fold(text, type_=sa.Text))


def _folded_by_locale(value: Expression) -> Expression:
    return sa.func.lower(_single_spaced(value))


def _folded_by_icu(value: Expression) -> Expression:
    return sa.func.lower(_single_spaced(value).collate("und-x-icu"))


def _single_spaced(value: Expression) -> Expression:
    text = sa.func.coalesce(textual(value), "")
    return sa.func.btrim(sa.func.regexp_replace(text, "[\\s\u00a0]+", " ", "g"), type_=sa.Text)


def textual(column: Expression) -> Expression:
    """A column to compare with strings, though it be an enum, a UUID or a number."""
    if isinstance(column.type, sa.Text):
        return column
    if isinstance(column.type, sa.Float):
        # Importers turn a column of ids with blanks in it into 12.0.
        column = sa.cast(column, sa.BigInteger)
    return sa.cast(column, sa.Text)


def not_true(condition: Condition) -> Condition:
    """False or null. The keyword, unlike SQLAlchemy's 1, lets SQLite skip needless operands."""
    return condition.is_not(sa.literal_column("TRUE"))


@lru_cache(maxsize=64)
def _table(name: str, declared: tuple[tuple[str, str], ...]) -> Table:
    """The same objects while a table keeps its columns, so that what is built on them is reused."""
    columns = (
        sa.column(column, _TYPES.get(kind.partition("(")[0].strip().lower()))
        for column, kind in declared
    )
    clause = sa.table(name, *columns)
    return Table(clause, {column.name.lower(): column for column in clause.c})
