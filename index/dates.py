"""Read a date, as a catalogue spells it, as a range of years."""

import re
from functools import lru_cache
from typing import NamedTuple

# Compiling the patterns would slow the start of commands that read no date.
lazy from index.date_spellings import read_span

_LONGEST_CACHED = 200
_ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d(?:T[\d:.+Z-]*)?")


class Years(NamedTuple):
    """An inclusive range. An open end is None, and years before the common era are negative."""

    start: int | None
    end: int | None


def read_years(text: str) -> Years | None:
    """Give the years that a catalogue's date covers, or None when it names none."""
    if len(text) >= 10 and text[7] == "-" and _ISO_DAY.fullmatch(text):
        # Days and timestamps seldom repeat, but their years do.
        return _read_cached(text[:4])
    return _read_cached(text) if len(text) <= _LONGEST_CACHED else _read(text)


def _read(text: str) -> Years | None:
    span = read_span(text)
    return Years(*span) if span else None


_read_cached = lru_cache(maxsize=32_768)(_read)
