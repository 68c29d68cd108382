"""The schedule as SQL on the active records.

Building a statement takes longer than running it on ten thousand rows. So days are parameters,
and a statement is kept for as long as the columns, types, filters and holds in it are the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache

import sqlalchemy as sa

from serve.retention.dates import EARLIEST, Condition, DateColumn, Expression, Form
from serve.retention.sifting import Sieve
from serve.retention.tables import Query, Table, textual

Bound = str | date | Expression

UNTIDY = date.min
"""Stands for a trigger date that can be read, but not in the form asked for."""

_FEW_TYPES = 12
"""Up to here, comparing a type with each name beats looking it up in a set for each period."""


@dataclass(frozen=True)
class Queries:
    table: Table
    trigger_column: str
    dates: Callable[[Expression, Form], DateColumn]
    form: Form
    periods: tuple[tuple[str, ...], ...]
    """For each period, its types as they are spelt. Bounds come in the same order."""
    permanent: tuple[str, ...]
    filters: tuple[Condition, ...]
    held: Condition | None

    @cached_property
    def type(self) -> Expression:
        return textual(self.table["document_type"])

    @cached_property
    def trigger(self) -> DateColumn:
        return self.dates(self.table[self.trigger_column], self.form)

    @cached_property
    def sieve(self) -> Sieve:
        """Counts the records before the bounds `due`, and passes over those from `later` on.

        It groups the rest by type, trigger day and hold. The day is null where none is due.
        """
        if self.form != "indexed":
            return self._sieve(weight=None)
        # The index has equal dates side by side, so there each need be judged only once.
        names = "document_type", self.trigger_column.lower()
        keys = [self.table[name] for name in names]
        days = sa.select(*keys, sa.func.count()).group_by(*keys).subquery()
        *columns, records = days.c
        table = Table(days, dict(zip(names, columns, strict=True)))
        return replace(self, table=table, form="as stored")._sieve(weight=records)

    def _sieve(self, weight: Expression | None) -> Sieve:
        trigger, stored = self.trigger, self.trigger.stored
        verdicts = [
            sa.case((stored < due, sa.true()), (stored >= later, sa.false()))
            for due, later in zip(self._bounds("due"), self._bounds("later"), strict=True)
        ]
        verdict = sa.case((trigger.usable, self._by_type(verdicts, sa.false())))
        tidied = self.dates(self.table[self.trigger_column], "tidied")
        day = sa.case(
            (trigger.usable, self._by_type([trigger.day] * len(verdicts), sa.null())),
            (tidied.usable, trigger.bound(UNTIDY)),
        )
        keys = [self.type, day, sa.false() if self.held is None else self.held]
        return Sieve(self.table, self.filters, verdict, self._before_due, keys, self.held, weight)

    def _bounds(self, name: str) -> list[Expression]:
        return [self.trigger.parameter(f"{name}_{n}") for n in range(len(self.periods))]

    def parameters(self, name: str, days: Sequence[date]) -> dict[str, object]:
        named = {f"{name}_{n}": self.trigger.bound(day) for n, day in enumerate(days)}
        return {**named, f"last_{name}": self.trigger.bound(max(days, default=EARLIEST))}

    def _by_type(self, values: Sequence[Bound], permanent: Expression | None = None) -> Expression:
        """The value for a record's period; null for a type that has none."""
        groups = list(zip(self.periods, values, strict=True))
        if self.permanent and permanent is not None:
            groups.append((self.permanent, permanent))
        if not groups:
            return sa.null()
        if sum(len(names) for names, _ in groups) > _FEW_TYPES:
            return sa.case(*((self.type.in_(names), value) for names, value in groups))
        return sa.case({name: value for names, value in groups for name in names}, value=self.type)

    def triggered(
        self, ends: Sequence[Bound], last: Bound, starts: Sequence[Bound] | None = None
    ) -> Condition:
        """Records with a trigger between the bounds for their period."""
        if not self.periods:
            return sa.false()
        trigger = self.trigger
        return sa.and_(
            # Redundant, but it turns many rows away with a single comparison.
            trigger.stored < last,
            trigger.stored < self._by_type(ends),
            trigger.stored >= self._by_type(starts) if starts else trigger.since(EARLIEST),
            trigger.is_real,
        )

    @cached_property
    def _before_due(self) -> Condition:
        return self.triggered(self._bounds("due"), self.trigger.parameter("last_due"))

    def due(self, on_hold: bool) -> list[Condition]:
        holds = [] if self.held is None else [self.held if on_hold else ~self.held]
        return [*self.filters, self._before_due, *holds]


@lru_cache(maxsize=32)
def kept(queries: Queries) -> Queries:
    """The first of equal `Queries`, which may have built its statements already."""
    return queries


@lru_cache(maxsize=32)
def sample(queries: Queries, on_hold: bool) -> Query:
    """The type and trigger day of any `size` records before the bounds `due`."""
    # The name is not in the index, in whose order all would be of one type.
    columns = queries.type, queries.trigger.day, queries.table["employee_name"].is_(None)
    return sa.select(*columns).where(*queries.due(on_hold)).limit(sa.bindparam("size"))


@lru_cache(maxsize=32)
def oldest(queries: Queries, on_hold: bool, columns: tuple[sa.Label[object], ...]) -> Query:
    """The `size` oldest records of each type before the bounds `due`, with their `rank`."""
    trigger = queries.trigger
    rank = sa.func.row_number().over(
        partition_by=queries.type, order_by=[trigger.stored, queries.table["record_id"]]
    )
    # These dates are known to be usable, which spares testing each again.
    shown = (trigger.day.label("day") if each.name == "day" else each for each in columns)
    rows = sa.select(*shown, rank.label("rank")).where(*queries.due(on_hold))
    if queries.form == "indexed" or not trigger.is_text:
        # Redundant, but an index that starts with the type needs it.
        names = [sa.literal(name) for names in queries.periods for name in names]
        rows = rows.where(queries.type.in_(names))
    ranked = rows.subquery()
    return sa.select(ranked).where(ranked.c.rank <= sa.bindparam("size"))
