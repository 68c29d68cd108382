"""What to try when a query finds nothing: years as dates, near spellings, then fewer words.

Near spellings are read from matching records as the store holds them now, never from the index's
vocabulary, so a withdrawn record cannot suggest one.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from whoosh.lang.stopwords import stoplists

from index.query.tree import (
    AnyOf,
    Between,
    Fuzzy,
    Node,
    Not,
    Phrase,
    Word,
    all_of,
    any_of,
    dated,
    required_parts,
)
from index.text.folding import UNSPACED
from index.text.snippets import is_near

# These say little in one of the languages, but much in English: "war memorial", "Sean's will".
_TELLING = frozenset(
    ["era", "eras", "hat", "hay", "man", "sea", "sean", "seas", "sin", "son", "ton", "war", "will"]
)
STOP_WORDS = frozenset().union(*(stoplists[code] for code in ("en", "de", "fr", "es"))) - _TELLING

_YEARS = re.compile("([12][0-9]{3})(?:(?<=0) ?(s)| ([0-9]{1,2}|[12][0-9]{3}))?")

_MAX_RESPELT = 12
_MAX_JOINED = 5
_MAX_SPELLINGS = 4
_SHORTEST_RESPELT = 3
_SHORTEST_WITH_TWO_SLIPS = 7

Loosening = Literal["dates", "near_spellings", "fewer_words"]


class Probe(NamedTuple):
    """How to look at the records that the search's filters allow."""

    finds: Callable[[Node], bool]
    words_of_best: Callable[[Node], Counter[str]]
    """The folded words of the best few matches, weighed by how well their records match."""


class Relaxed(NamedTuple):
    query: Node
    spellings: dict[str, list[str]]
    """For each word that was respelt, what was searched in its place."""
    left_out: Sequence[str] = ()
    """The words that were not searched at all."""
    at_least: tuple[int, int] | None = None
    """How many of the other words a match has, and of how many, if not all."""
    as_dates: Sequence[str] = ()
    """The years that a record's date may cover, without being written so."""

    @property
    def how(self) -> Loosening:
        if self.left_out or self.at_least:
            return "fewer_words"
        return "near_spellings" if self.spellings else "dates"


def relax(query: Node, probe: Probe) -> Relaxed | None:
    """Give the closest query that finds something. Phrases and exclusions stay as typed."""
    typed = required_parts(query)
    years = {part: span for part in typed if (span := _years_in(part))}
    parts = [any_of([part, dated(*years[part])]) if part in years else part for part in typed]
    if years and probe.finds(all_of(parts)):
        relaxed: Relaxed | None = Relaxed(all_of(parts), {})
    else:
        relaxed = _with_other_words(parts, probe)
    return relaxed and relaxed._replace(as_dates=[_wording(part, "-") for part in years])


def _years_in(part: Node) -> tuple[int, int] | None:
    """Read `1842`, `1840s`, `1819-1821` and `1914-18`."""
    is_loose = isinstance(part, Word | Phrase) and part.field is None
    found = _YEARS.fullmatch(_wording(part, " ")) if is_loose else None
    if not found:
        return None
    first, decade, end = found.groups("")
    last = int(first) + 9 if decade else int(first[: 4 - len(end)] + end)
    return (int(first), last) if int(first) <= last else None


def _wording(part: Node, between: str) -> str:
    if isinstance(part, Phrase):
        return between.join(part.words)
    return part.text if isinstance(part, Word) else ""


def _with_other_words(parts: Sequence[Node], probe: Probe) -> Relaxed | None:
    words = [part for part in parts if isinstance(part, Word) and not _is_stop_word(part)]
    unknown = [word for word in words if not probe.finds(word)]
    if not all(map(_can_respell, unknown)) or len(unknown) > _MAX_RESPELT:
        return _joined(parts, probe) or _with_fewer_words(parts, unknown, probe)
    is_long = any(len(word.text) >= _SHORTEST_WITH_TWO_SLIPS for word in unknown)
    return (
        (_respell(parts, unknown, 1, probe) if unknown else None)
        or (_respell(parts, unknown, 2, probe) if is_long else None)
        or _joined(parts, probe)
        or _with_a_real_word_respelt(parts, unknown, probe)
        or _with_fewer_words(parts, unknown, probe)
    )


def _joined(parts: Sequence[Node], probe: Probe) -> Relaxed | None:
    """Try `Mc Donald` and `light house` as one word."""
    for place, (first, second) in enumerate(pairwise(parts[:_MAX_JOINED])):
        if isinstance(first, Word) and isinstance(second, Word):
            joined = Word(first.text + second.text, first.field)
            query = all_of([*parts[:place], joined, *parts[place + 2 :]])
            if joined.text.isalpha() and probe.finds(query):
                return Relaxed(query, {f"{first.text} {second.text}": [joined.text]})
    return None


def _with_a_real_word_respelt(
    parts: Sequence[Node], unknown: list[Word], probe: Probe
) -> Relaxed | None:
    """A slip can make a real word. With two such words changed, it is another question."""
    suspects = [part for part in parts if isinstance(part, Word) and _can_respell(part)]
    if not len(unknown) < len(suspects) <= _MAX_RESPELT:
        return None
    respelt = _respell(parts, suspects, 1, probe)
    changed = respelt.spellings if respelt else {}
    real = [word for word in suspects if word.text in changed and word not in unknown]
    if len(real) <= 1:
        return respelt
    each = (_respell(parts, [*unknown, word], 1, probe) for word in real)
    return next(filter(None, each), None)


def _can_respell(word: Word) -> bool:
    """A year or a code that is one digit off is another thing, not another spelling."""
    text = word.text
    return len(text) >= _SHORTEST_RESPELT and not any(map(str.isdigit, text))


def _respell(
    parts: Sequence[Node], suspects: list[Word], slips: int, probe: Probe
) -> Relaxed | None:
    near: dict[Node, Fuzzy] = {
        word: Fuzzy(
            word.text, word.field, slips if len(word.text) >= _SHORTEST_WITH_TWO_SLIPS else 1
        )
        for word in suspects
    }
    # The word itself stays in the running, in all its forms.
    loosened = all_of(any_of([part, near[part]]) if part in near else part for part in parts)
    seen = [word for word, _ in probe.words_of_best(loosened).most_common()]
    if not seen:
        return None
    spellings: dict[str, list[str]] = {}
    replaced: dict[Node, Node] = {}
    for word, fuzzy in near.items():
        found = [text for text in seen if is_near(text, fuzzy.text, fuzzy.distance)]
        if found and found[0] != fuzzy.text:
            chosen = spellings[fuzzy.text] = found[:_MAX_SPELLINGS]
            replaced[word] = any_of(Word(text, fuzzy.field) for text in chosen)
    query = all_of(replaced.get(part, part) for part in parts)
    return Relaxed(query, spellings) if spellings and probe.finds(query) else None


def _with_fewer_words(parts: Sequence[Node], unknown: list[Word], probe: Probe) -> Relaxed | None:
    exclusions = [part for part in parts if isinstance(part, Not | Between)]
    telling = [part for part in parts if part not in exclusions and not _is_stop_word(part)]
    if len(parts) - len(exclusions) < 2:
        return None
    spellings: dict[str, list[str]] = {}
    kept: list[Node] = [part for part in telling if part not in unknown]
    for word in unknown[:_MAX_RESPELT]:
        if _can_respell(word) and (respelt := _respell([word], [word], 1, probe)):
            spellings |= respelt.spellings
            kept.append(respelt.query)

    def with_at_least(count: int) -> Node:
        return all_of([AnyOf(tuple(kept), count), *exclusions])

    # Under half of the words is another question, not a looser one.
    low, high, best = max((len(telling) + 1) // 2, 1), len(kept), 0
    while low <= high:
        middle = (low + high + 1) // 2
        if probe.finds(with_at_least(middle)):
            best, low = middle, middle + 1
        else:
            high = middle - 1
    if not best:
        return None
    unsought = [part for part in parts if _is_stop_word(part) or part in unknown]
    left_out = [text for part in unsought if (text := _wording(part, " ")) not in spellings]
    at_least = (best, len(kept)) if best < len(kept) else None
    return Relaxed(with_at_least(best), spellings, left_out, at_least)


def _is_stop_word(part: Node) -> bool:
    if not isinstance(part, Word) or UNSPACED.match(part.text):
        return False
    return part.text in STOP_WORDS or len(part.text) == 1
