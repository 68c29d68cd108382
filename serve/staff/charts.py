"""Counts as stacked bars, measured in per cent of the chart."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple, get_args

from serve.usage.trail import Outcome

OUTCOMES: tuple[str, ...] = get_args(Outcome)


class Part(NamedTuple):
    kind: str
    start: float
    length: float


class Bar(NamedTuple):
    label: str
    counts: Counter[str]
    parts: list[Part]


def axis_top(highest: int) -> int:
    """A round number, at least `highest`, whose half is whole."""
    steps: Iterator[int] = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    return next(top for top in steps if top >= highest)


def bars(rows: Mapping[str, Counter[str]], top: int) -> list[Bar]:
    return [Bar(label, counts, _parts(counts, top)) for label, counts in rows.items()]


def ranked(rows: Mapping[str, Counter[str]], most: int = 15) -> list[Bar]:
    """The largest first, and all those past `most` added together."""
    ordered = sorted(rows.items(), key=lambda row: (-row[1].total(), row[0]))
    shown = dict(ordered)
    if len(ordered) > most + 1:
        rest = sum((counts for _, counts in ordered[most:]), Counter[str]())
        shown = {**dict(ordered[:most]), f"{len(ordered) - most:,} others": rest}
    return bars(shown, max((counts.total() for counts in shown.values()), default=1))


def _parts(counts: Counter[str], top: int) -> list[Part]:
    parts, start = [], 0.0
    for kind in (*OUTCOMES, *sorted(counts.keys() - OUTCOMES)):
        if counts[kind]:
            length = 100 * counts[kind] / top
            parts.append(Part(kind, round(start, 2), round(length, 2)))
            start += length
    return parts
