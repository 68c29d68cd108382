"""What to try when a query finds nothing: near spellings, then fewer words.

Near spellings are read from matching records as the store holds them now, never from the index's
vocabulary, so a withdrawn record cannot suggest one.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from whoosh.lang.stopwords import stoplists

from index.query.tree import AnyOf, Fuzzy, Node, Not, Word, all_of, any_of, required_parts
from index.text.folding import UNSPACED
from index.text.snippets import is_near

STOP_WORDS = frozenset().union(*(stoplists[code] for code in ("en", "de", "fr", "es")))

_MAX_RESPELT = 12
_MAX_SPELLINGS = 4
_SHORTEST_RESPELT = 3
_SHORTEST_WITH_TWO_SLIPS = 7


class Probe(NamedTuple):
    """How to look at the records that the search's filters allow."""

    finds: Callable[[Node], bool]
    words_of_best: Callable[[Node], Counter[str]]
    """The folded words of the best few matches, weighed by how well their records match."""


class Relaxed(NamedTuple):
    query: Node
    spellings: dict[str, list[str]]
    """For each word that was respelt, what was searched in its place."""
    fewer_words: bool = False


def relax(query: Node, probe: Probe) -> Relaxed | None:
    """Give the closest query that finds something. Phrases and exclusions stay as typed."""
    parts = required_parts(query)
    words = [part for part in parts if isinstance(part, Word)]
    unknown = [word for word in words if not probe.finds(word)]
    for suspects, slips in _suspicions(words, unknown):
        if respelt := _respell(parts, suspects, slips, probe):
            return respelt
    return _with_fewer_words(parts, unknown, probe)


def _suspicions(words: list[Word], unknown: list[Word]) -> Iterator[tuple[list[Word], int]]:
    """Words that nothing holds are the likeliest slips, but a slip can also make a real word."""
    suspects = [word for word in words if _can_respell(word)]
    if not set(unknown) <= set(suspects) or len(unknown) > _MAX_RESPELT:
        return
    if unknown:
        yield unknown, 1
    if any(len(word.text) >= _SHORTEST_WITH_TWO_SLIPS for word in unknown):
        yield unknown, 2
    if len(unknown) < len(suspects) <= _MAX_RESPELT:
        yield suspects, 1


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
    exclusions = [part for part in parts if isinstance(part, Not)]
    telling = [part for part in parts if not isinstance(part, Not) and not _is_stop_word(part)]
    if len(parts) - len(exclusions) < 2:
        return None
    spellings: dict[str, list[str]] = {}
    kept: list[Node] = [part for part in telling if part not in unknown]
    for word in [word for word in unknown if word in telling][:_MAX_RESPELT]:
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
    return Relaxed(with_at_least(best), spellings, fewer_words=True) if best else None


def _is_stop_word(part: Node) -> bool:
    if not isinstance(part, Word) or UNSPACED.match(part.text):
        return False
    return part.text in STOP_WORDS or len(part.text) == 1
