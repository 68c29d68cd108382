"""What a search's answer says about how its query was read."""

import re
from collections.abc import Iterator

from index.query.tree import EVERYTHING, Between
from index.reading.selection import Selection
from index.search.relaxing import Relaxed

_WORDS_NAMED = 12
_LONGEST_HINTED = 5
"""A longer query with "or" in it is likelier a pasted title."""
_SMALL_OPERATOR = re.compile(r'[^"]*\S (or|not) \S[^"]*')
_LEADING_STAR = re.compile(r"(?<!\S)\*\w")


def notes_on(selection: Selection, relaxed: Relaxed | None, total: int) -> list[str]:
    notes = list(_loosening(relaxed)) if relaxed else []
    if relaxed or not total:
        notes += _beyond_the_filters(selection)
    return [*notes, *_hints(selection.typed)]


def _loosening(relaxed: Relaxed) -> Iterator[str]:
    yield "Nothing matched the query as typed."
    if relaxed.as_dates:
        yield f"Records whose dates cover {' and '.join(relaxed.as_dates)} were taken too."
    if relaxed.spellings:
        swaps = [f"{' or '.join(near)} for {typed}" for typed, near in relaxed.spellings.items()]
        yield f"Near spellings were searched instead: {', '.join(swaps)}."
    if relaxed.left_out:
        more = ", …" if len(relaxed.left_out) > _WORDS_NAMED else ""
        named = ", ".join(relaxed.left_out[:_WORDS_NAMED]) + more
        yield f"These results match fewer words than you gave, leaving out: {named}."
    if relaxed.at_least:
        held, sought = relaxed.at_least
        yield f"Each result has only {held} of the {sought} words that were searched."


def _beyond_the_filters(selection: Selection) -> Iterator[str]:
    """Or a filter that is still in force would pass for a gap in the archive."""
    if not selection.narrowing:
        return
    if selection.parsed != EVERYTHING:
        unfiltered = selection._replace(narrowing=()).as_typed()
        if total := selection.mirror.index.find(unfiltered, limit=0).total:
            yield f"Without the filters, it has {total:,} match{'es' * (total != 1)}."
    if any(isinstance(part, Between) for part in selection.narrowing):
        yield "A range of years leaves out undated records."


def _hints(typed: str) -> Iterator[str]:
    if len(typed.split()) <= _LONGEST_HINTED and (found := _SMALL_OPERATOR.fullmatch(typed)):
        yield f'"{found[1]}" was searched as a word. As an operator, it is {found[1].upper()}.'
    if "*" in typed and _LEADING_STAR.search(typed):
        yield "A * at the start of a word is ignored."
