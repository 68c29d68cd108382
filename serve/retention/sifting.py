"""Counting most rows and grouping the rest, in as few scans as each database can."""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from serve.retention.dates import Condition, Expression
from serve.retention.tables import Query, Table

Groups = Counter[tuple[Any, ...]]


@dataclass(frozen=True)
class Sieve:
    """Counts the rows whose verdict is true, and groups by `keys` those whose verdict is null."""

    table: Table
    filters: Sequence[Condition]
    verdict: Expression
    counted: Condition
    """The same as a true verdict, for when there is no need to tell false from null."""
    keys: Sequence[Expression]
    apart: Condition | None
    """Picks out some of the counted rows, to be counted again."""
    weight: Expression | None
    """How many a row counts for, if not one. Only for SQLite."""

    def run(self, connection: sa.Connection, values: Mapping[str, Any]) -> tuple[int, int, Groups]:
        groups: Groups = Counter()

        def note(records: int, *key: object) -> None:
            groups[key] = groups.get(key, 0) + records

        driver = connection.connection.driver_connection
        if isinstance(driver, sqlite3.Connection):
            # SQLite groups only by sorting. A call for each of the few saves that, and a scan.
            driver.create_function("note", -1, note)
            counted, apart = connection.execute(self._counting_and_noting, values).one()
        else:
            counted, apart = connection.execute(self._counting, values).one()
            groups.update({row[:-1]: row[-1] for row in connection.execute(self._grouping, values)})
        return counted, apart, groups

    def _select(self, *columns: Expression) -> Query:
        return sa.select(*columns).select_from(self.table.clause).where(*self.filters)

    def _count(self, *among: Expression) -> Expression:
        total = sa.func.count() if self.weight is None else sa.func.sum(self.weight)
        return sa.func.coalesce(total.filter(*among) if among else total, 0)

    def _count_apart(self, *among: Expression) -> Expression:
        return sa.literal(0) if self.apart is None else self._count(*among, self.apart)

    @cached_property
    def _counting_and_noting(self) -> Query:
        note = sa.func.note(1 if self.weight is None else self.weight, *self.keys)
        # In an aggregate it is called once for a row. In WHERE, a view's join could change that.
        counted = self._count(sa.func.coalesce(self.verdict, note))
        return self._select(counted, self._count_apart(self.counted))

    @cached_property
    def _counting(self) -> Query:
        return self._select(self._count(), self._count_apart()).where(self.counted)

    @cached_property
    def _grouping(self) -> Query:
        keys = (key.label(f"key_{n}") for n, key in enumerate(self.keys))
        # From a bare IS NULL, PostgreSQL expects so few rows that it sorts instead of hashing.
        undecided = sa.case((self.verdict.is_(None), sa.true()), else_=sa.false())
        found = self._select(*keys).where(undecided).subquery().c
        return sa.select(*found, sa.func.count()).group_by(*found)
