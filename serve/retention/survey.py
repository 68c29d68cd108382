"""The schedule as SQL conditions on the active records."""

from collections import Counter, defaultdict
from datetime import date
from functools import cached_property

import sqlalchemy as sa

from serve.retention.dates import EARLIEST, LATEST, Condition, Expression
from serve.retention.reading import Reading
from serve.retention.results import Status, Unscheduled
from serve.retention.rules import first_trigger_due_after, fold
from serve.retention.tables import not_true

_MOST_TYPES_NAMED = 10
_FEW_TYPES = 12
"""Up to here, comparing a type with each name beats looking it up in a set for each period."""


class Survey:
    """Finds the irregular records in one scan, so that later queries can be plain ranges.

    Irregular means a type that is not spelt as in the policy, or a date not usable as stored.
    """

    def __init__(self, reading: Reading, filters: list[Condition]) -> None:
        self._reading = reading
        self._filters = filters
        self._schedule = reading.schedule
        self.type = reading.tables.text(reading.active["document_type"])
        name = reading.settings.retention_trigger_column
        self._column = reading.active[name]
        # Filters and holds would send SQLite from the index to each row, slower than a scan.
        index_suffices = not filters and reading.held is None
        self._indexed = index_suffices and reading.tables.needs_steering_to_index(
            reading.active, "document_type", name
        )
        self.trigger = reading.tables.dates(
            self._column, "indexed" if self._indexed else "as stored"
        )
        self._spellings = {name for name, _ in reading.policy if self._has_policy(name)}
        self._no_policy: Counter[str | None] = Counter()
        self._undated = 0
        self._has_malformed_dates = self._has_untidy_dates = False
        self._scan()
        if self._has_untidy_dates:
            self.trigger = reading.tables.dates(self._column)
            self._indexed, self._has_malformed_dates = False, True

    def _has_policy(self, name: object) -> bool:
        return fold(name) in self._schedule.years or fold(name) in self._schedule.permanent

    def _scan(self) -> None:
        # The index has equal dates side by side, so there each need be checked only once.
        date_of = sa.func.min(self._column) if self._indexed else self._column
        trigger = self._reading.tables.dates(date_of, "as stored")
        tidied = self._reading.tables.dates(date_of)
        irregular = not_true(sa.and_(self.type.in_(sorted(self._spellings)), trigger.usable))
        rows = sa.select(
            self.type.label("type"),
            (sa.func.count() if self._indexed else sa.literal(1)).label("records"),
            trigger.in_range.label("in_range"),
            trigger.usable.label("tidy"),
            sa.case((trigger.usable, sa.true()), else_=tidied.usable).label("usable"),
        )
        if self._indexed:
            found = rows.group_by(self.type, self._column).having(irregular).subquery().c
        else:
            found = rows.where(*self._filters, irregular).subquery().c
        sums = (
            sa.func.coalesce(sa.func.sum(found.records).filter(test), 0)
            for test in (sa.true(), found.in_range, found.tidy, found.usable)
        )
        query = sa.select(found.type, *sums).group_by(found.type)
        for name, records, ranged, tidy, dated in self._reading.connection.execute(query):
            if not self._has_policy(name):
                self._no_policy[name] += records
                continue
            self._spellings.add(name)
            if fold(name) in self._schedule.years:
                self._undated += records - dated
                self._has_malformed_dates |= ranged > tidy
                self._has_untidy_dates |= dated > tidy

    @property
    def unscheduled(self) -> Unscheduled:
        named = (name for name, _ in self._no_policy.most_common() if fold(name))
        return Unscheduled(
            total=self._no_policy.total() + self._undated,
            no_policy=self._no_policy.total(),
            no_usable_date=self._undated,
            types_without_policy=list(named)[:_MOST_TYPES_NAMED],
        )

    @cached_property
    def already_due(self) -> list[Condition]:
        return self.falling_due(through=self._reading.today)

    def falling_due(
        self, *, after: date | None = None, through: date | None = None
    ) -> list[Condition]:
        """Records that pass the filters and fall due in this time, whether held or not.

        No record meets two of the conditions. Querying them one at a time is the quickest way.
        """
        types: dict[float, list[str]] = defaultdict(list)
        for name in sorted(self._spellings):
            if fold(name) in self._schedule.years:
                types[self._schedule.years[fold(name)]].append(name)
        if not types:
            return [sa.false()]
        groups = [self.type.in_(names) for names in types.values()]
        starts = [self._bound(after, years) if after else EARLIEST for years in types]
        ends = [self._bound(through, years) if through else LATEST for years in types]
        trigger = self.trigger
        real = [trigger.is_real] if self._has_malformed_dates else []
        if self._indexed:
            return [
                sa.and_(group, trigger.since(start), trigger.before(end), *real)
                for group, start, end in zip(groups, starts, ends, strict=True)
            ]

        def by_type(days: list[date]) -> Expression:
            bounds = [trigger.bound(day) for day in days]
            if len(self._spellings) > _FEW_TYPES:
                return sa.case(*zip(groups, bounds, strict=True))
            pairs = zip(types.values(), bounds, strict=True)
            return sa.case({name: day for names, day in pairs for name in names}, value=self.type)

        return [
            sa.and_(
                *self._filters,
                # Redundant, but it turns many rows away with a single comparison.
                trigger.before(max(ends)),
                trigger.stored < by_type(ends),
                trigger.stored >= by_type(starts) if after else trigger.since(EARLIEST),
                *real,
            )
        ]

    def _bound(self, day: date, years: float) -> date:
        first = first_trigger_due_after(day, years, self._schedule.year_end)
        return min(max(first, EARLIEST), LATEST)

    def having(self, status: Status) -> Condition:
        """The active records whose verdict has this status."""
        today, held = self._reading.today, self._reading.held
        free = sa.true() if held is None else ~held
        kept = [name for name in self._spellings if fold(name) in self._schedule.permanent]
        match status:
            case "due":
                return sa.and_(sa.or_(*self.already_due), free)
            case "upcoming":
                return sa.and_(sa.or_(*self.falling_due(after=today)), free)
            case "held":
                return sa.and_(sa.or_(*self.falling_due()), ~free)
            case "permanent":
                return sa.and_(*self._filters, self.type.in_(kept))
            case "unscheduled":
                scheduled = sa.or_(*self.falling_due(), self.type.in_(kept))
                return sa.and_(*self._filters, not_true(scheduled))
            case "archived":
                return sa.false()
