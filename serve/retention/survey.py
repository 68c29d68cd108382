"""How the active records stand against the schedule."""

import heapq
from collections import Counter, defaultdict
from datetime import date
from functools import cache
from math import isqrt

import sqlalchemy as sa

from serve.retention.dates import EARLIEST, LATEST, Condition, Form
from serve.retention.paging import Page
from serve.retention.queries import UNTIDY, Queries, kept, oldest, sample
from serve.retention.reading import Reading, as_date
from serve.retention.results import Status, Unscheduled
from serve.retention.rules import due_on, first_trigger_due_after, fold
from serve.retention.tables import Row, not_true

_MOST_TYPES_NAMED = 10


class Survey:
    """Counts the records that are due, unscheduled, or will fall due by `through`.

    It first takes types to be spelt as in the policy and dates to be tidy, which is quickest.
    If it meets others, it counts again with those allowed for.
    """

    def __init__(
        self,
        reading: Reading,
        filters: list[Condition],
        through: date | None = None,
        *,
        count_held: bool = True,
    ) -> None:
        self._reading = reading
        self._filters = tuple(filters)
        self._schedule = reading.schedule
        self._held = reading.held if count_held else None
        self._through = through or reading.today
        # Filters and holds would send SQLite from the index to each row, slower than a scan.
        index_suffices = not filters and reading.held is None
        indexed = index_suffices and reading.tables.needs_steering_to_index(
            reading.active, "document_type", reading.settings.retention_trigger_column
        )
        self._form: Form = "indexed" if indexed else "as stored"
        years = reading.schedule.years
        # A column's collation may match spellings that were never learnt.
        self._years_of = cache(lambda name: years[fold(name)])
        self._years: dict[str, float] = {}
        self._permanent: set[str] = set()
        for name, _ in reading.policy:
            self._learn(name)
        if self._count():
            self._count()

    def _learn(self, name: str) -> bool:
        """Whether this is a new spelling of a type in the schedule."""
        if name in self._years or name in self._permanent:
            return False
        if fold(name) in self._schedule.years:
            self._years[name] = self._schedule.years[fold(name)]
        elif fold(name) in self._schedule.permanent:
            self._permanent.add(name)
        else:
            return False
        return True

    def _prepare(self) -> None:
        reading = self._reading
        types: dict[float, list[str]] = defaultdict(list)
        for name, years in sorted(self._years.items()):
            types[years].append(name)
        self._periods = list(types)
        self._queries = kept(
            Queries(
                reading.active,
                reading.settings.retention_trigger_column,
                reading.tables.dates,
                self._form,
                tuple(map(tuple, types.values())),
                tuple(sorted(self._permanent)),
                self._filters,
                self._held,
            )
        )

    def _count(self) -> bool:
        """Whether it met spellings or dates that call for another count."""
        self._prepare()
        bounds = self._parameters("due", self._reading.today)
        bounds |= self._parameters("later", self._through)
        due, self.due_but_held, others = self._queries.sieve.run(self._reading.connection, bounds)
        self.due = due - self.due_but_held
        self.upcoming: Counter[date] = Counter()
        self.upcoming_but_held = self._undated = 0
        self._no_policy: Counter[str | None] = Counter()
        learnt = False
        untidy = self._queries.trigger.bound(UNTIDY)
        for (name, day, is_held), records in others.items():
            if day is None or day == untidy:
                learnt |= self._learn(name)
                if name in self._years:
                    self._undated += records
                    if day == untidy:
                        self._form, learnt = "tidied", True
                elif name not in self._permanent:
                    self._no_policy[name] += records
            elif is_held:
                self.upcoming_but_held += records
            else:
                self.upcoming[self._due_on(name, day)] += records
        return learnt

    def _due_on(self, name: str, day: str | date) -> date:
        return due_on(as_date(day), self._years_of(name), self._schedule.year_end)

    def _bounds(self, day: date) -> list[date]:
        """For each period, exactly the records with an earlier trigger are due by `day`."""
        year_end = self._schedule.year_end
        firsts = (first_trigger_due_after(day, years, year_end) for years in self._periods)
        return [min(max(first, EARLIEST), LATEST) for first in firsts]

    def _parameters(self, name: str, day: date) -> dict[str, object]:
        return self._queries.parameters(name, self._bounds(day))

    @property
    def unscheduled(self) -> Unscheduled:
        counts = self._no_policy
        commonest = sorted(filter(fold, counts), key=lambda name: (-counts[name], str(name)))
        return Unscheduled(
            total=counts.total() + self._undated,
            no_policy=counts.total(),
            no_usable_date=self._undated,
            types_without_policy=commonest[:_MOST_TYPES_NAMED],
        )

    def most_overdue(self, page: Page, *, on_hold: bool) -> list[Row]:
        """Within a type the oldest trigger is the most overdue, so SQL ranks and Python merges."""
        reading, queries = self._reading, self._queries
        total = self.due_but_held if on_hold else self.due
        if page.offset >= total:
            return []
        # Any `page.end` due records bound the page's due dates, which spares SQL sorting the
        # rest. At this size, about as many records are sampled as are left to sort.
        size = max(isqrt(total * page.end), page.end)
        values = {**self._parameters("due", reading.today), "size": size}
        some = reading.connection.execute(sample(queries, on_hold), values).all()
        latest = heapq.nsmallest(page.end, (self._due_on(name, day) for name, day, _ in some))[-1]
        values = {**self._parameters("due", latest), "size": page.end}
        ranked = oldest(queries, on_hold, reading.columns(reading.active))
        first = heapq.nsmallest(
            page.end,
            reading.connection.execute(ranked, values),
            key=lambda row: (self._due_on(row.document_type, row.day), row.rank, row.document_type),
        )
        return first[page.offset :]

    def _falling_due(self, *, after: date | None = None, through: date | None = None) -> Condition:
        """Records that pass the filters and fall due in this time, whether held or not."""
        bound = self._queries.trigger.bound
        ends = self._bounds(through) if through else [LATEST] * len(self._periods)
        starts = list(map(bound, self._bounds(after))) if after else None
        last = bound(max(ends, default=LATEST))
        return sa.and_(
            *self._filters, self._queries.triggered(list(map(bound, ends)), last, starts)
        )

    def having(self, status: Status) -> Condition:
        """The active records whose verdict has this status."""
        today, held = self._reading.today, self._reading.held
        free = sa.true() if held is None else ~held
        permanent = self._queries.type.in_(self._queries.permanent)
        match status:
            case "due":
                return sa.and_(self._falling_due(through=today), free)
            case "upcoming":
                return sa.and_(self._falling_due(after=today), free)
            case "held":
                return sa.and_(self._falling_due(), ~free)
            case "permanent":
                return sa.and_(*self._filters, permanent)
            case "unscheduled":
                return sa.and_(*self._filters, not_true(sa.or_(self._falling_due(), permanent)))
            case "archived":
                return sa.false()
