"""Laying out a search's decades as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from index.reading.search_results import FacetValue

MOST_BARS = 24
MOST_LABELS = 6


class Bar(NamedTuple):
    year: int
    value: str
    """The decade facet's value. Empty if no record is dated in it."""
    records: int
    height: int
    """In hundredths of the tallest."""
    labelled: bool


class Histogram(NamedTuple):
    bars: list[Bar]
    earlier: bool
    later: bool


def _first_year(decade: str) -> int:
    return -int(decade.partition("–")[0]) if decade.endswith("BC") else int(decade.rstrip("s"))


def histogram(
    decades: Sequence[FacetValue], from_year: int | None, to_year: int | None
) -> Histogram:
    """Show the fullest run of decades, so that one misdated record cannot flatten the rest."""
    found = {
        year: decade
        for decade in decades
        for year in [_first_year(decade.value)]
        if (from_year is None or year + 9 >= from_year) and (to_year is None or year <= to_year)
    }
    if not found:
        return Histogram([], False, False)

    def run_from(start: int) -> list[int]:
        return [year for year in range(start, start + MOST_BARS * 10, 10) if year in found]

    run = max(map(run_from, sorted(found)), key=lambda run: sum(found[y].count for y in run))
    years = range(run[0], run[-1] + 1, 10)
    tallest = max(found[year].count for year in run)
    step = next(step for step in (10, 20, 50) if len(years) * 10 <= MOST_LABELS * step)
    bars = []
    for year in years:
        value, records = (found[year].value, found[year].count) if year in found else ("", 0)
        height = max(round(100 * records / tallest), 3) if records else 0
        bars.append(Bar(year, value, records, height, year % step == 0))
    return Histogram(bars, min(found) < run[0], max(found) > run[-1])
