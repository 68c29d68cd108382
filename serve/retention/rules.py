"""When a record falls due. `due_on` is the only statement of the rule."""

import math
from bisect import bisect_right
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from unicodedata import normalize

YearEnd = tuple[int, int]
"""The month and day on which a records year ends."""

_LAST_DAY = date.max.toordinal()
_LONGEST_PERIOD = 10_000


def due_on(trigger: date, years: float, year_end: YearEnd | None = None) -> date:
    """The first day on which a record may be archived, or `date.max` if the calendar ends first."""
    if year_end is None:
        # Rounding down would be a day early unless the years divide by four.
        return date.fromordinal(min(trigger.toordinal() + math.ceil(years * 365.25), _LAST_DAY))
    month, day = year_end
    # A year that ends with February includes the leap day.
    day = 29 if year_end == (2, 28) else day
    closing_year = trigger.year + ((trigger.month, trigger.day) > (month, day))
    if day >= monthrange(2000, month)[1]:
        day = 31
    last_kept = _day_in_month(closing_year * 12 + month - 1 + math.ceil(years * 12), day)
    return last_kept if last_kept == date.max else last_kept + timedelta(days=1)


@lru_cache(maxsize=1024)
def first_trigger_due_after(day: date, years: float, year_end: YearEnd | None) -> date:
    """The bound for SQL: exactly the records with an earlier trigger are due by `day`.

    A later trigger never falls due sooner, so searching `due_on` inverts it.
    """
    due = bisect_right(
        range(1, _LAST_DAY), day, key=lambda n: due_on(date.fromordinal(n), years, year_end)
    )
    return date.fromordinal(due + 1)


def months_after(day: date, months: int) -> date:
    return _day_in_month(day.year * 12 + day.month - 1 + months, day.day)


def _day_in_month(months_since_year_zero: int, day: int) -> date:
    year, month = divmod(months_since_year_zero, 12)
    if year > date.max.year:
        return date.max
    return date(year, month + 1, min(day, monthrange(year, month + 1)[1]))


def fold(name: object) -> str:
    """What the spellings of one name have in common."""
    return "" if name is None else normalize("NFC", " ".join(str(name).split()).casefold())


@dataclass(frozen=True)
class Schedule:
    """The policy table with the operator's settings. Document types are folded."""

    years: dict[str, float]
    permanent: frozenset[str]
    year_end: YearEnd | None

    @classmethod
    def from_policy(
        cls, policy: Iterable[tuple[object, object]], permanent: Iterable[str], year_end: str | None
    ) -> Schedule:
        """Where two rows name one type, the longer period wins."""
        kept = {fold(name) for name in permanent}
        years: dict[str, float] = {}
        for name, period in policy:
            if fold(period) == "permanent":
                kept.add(fold(name))
            elif (number := _years(period)) is not None:
                years[fold(name)] = max(number, years.get(fold(name), 0))
        kept.discard("")
        return cls(
            {name: number for name, number in years.items() if name and name not in kept},
            frozenset(kept),
            (int(year_end[:2]), int(year_end[3:])) if year_end else None,
        )


def _years(period: object) -> float | None:
    try:
        number = float(str(period))
    except ValueError:
        return None
    return min(number, _LONGEST_PERIOD) if number >= 0 else None
