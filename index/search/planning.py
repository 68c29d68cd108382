"""What a query tree means and how it ranks, for any engine. A subclass spells the clauses.

Clauses for terms that the index lacks are left out, since each costs a lookup in every segment.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from math import log

from index.query.tree import (
    AllOf,
    AnyOf,
    Between,
    Fuzzy,
    Has,
    Node,
    Not,
    Phrase,
    Prefix,
    Text,
    Word,
)
from index.search.layout import Layout

OTHER_FORM_SHARE = 0.35
"""What another form of a word earns, of the weight of the form that was typed."""
LONGEST_PREFIX = 100
"""Tantivy refuses a pattern of over 1,000 states, and takes one for each byte."""
_EXPANDED_WORD_RARITY = 3.0
"""`word*` and `word~` stand for many words, so each is scored as a middling one."""
_IN_ORDER_SHARE = 0.3


class Planner[Q](ABC):
    """A list of queries stands for alternatives: any may match, so an empty one matches nothing."""

    def __init__(self, layout: Layout, documents: int) -> None:
        self._layout = layout
        self._documents = documents
        self._searched = [name for name in layout.texts if name != layout.supporting]

    @abstractmethod
    def _count(self, field: str, word: str) -> int:
        """How many documents hold the word in this field, deleted ones included."""

    @abstractmethod
    def _word(self, text: str, fields: Sequence[str]) -> list[Q]:
        """The word as typed, and its other forms."""

    @abstractmethod
    def _term(self, field: str, text: str, count: int, rarity: float) -> Q: ...

    @abstractmethod
    def _phrase(self, field: str, node: Phrase) -> Q: ...

    @abstractmethod
    def _expanded(self, field: str, node: Prefix | Fuzzy) -> Q: ...

    @abstractmethod
    def _has(self, node: Has) -> Q | None: ...

    @abstractmethod
    def _between(self, node: Between) -> Q: ...

    @abstractmethod
    def _any(self, queries: Sequence[Q], at_least: int = 1) -> Q:
        """With no queries, it matches nothing."""

    @abstractmethod
    def _every(self, required: Sequence[Q], excluded: Sequence[Q], favoured: Sequence[Q]) -> Q:
        """With nothing required, it matches all that is not excluded."""

    @abstractmethod
    def _scoring(self, query: Q, score: float) -> Q: ...

    @abstractmethod
    def _boosted(self, query: Q, factor: float) -> Q: ...

    def compile(self, node: Node) -> Q:
        return self._any(self._alternatives(node))

    def frequency(self, word: str) -> int:
        """How many documents hold the word in the field where it is commonest."""
        return max((self._count(field, word) for field in self._searched), default=0)

    def _alternatives(self, node: Node) -> list[Q]:
        match node:
            case Word():
                return self._word(node.text, self._fields(node))
            case Phrase() | Prefix() | Fuzzy():
                return _present(self._text_in(node, field) for field in self._fields(node))
            case AllOf(parts):
                return self._all(parts)
            case Not():
                return self._all([node])
            case AnyOf(parts, 1):
                return [query for part in parts for query in self._alternatives(part)]
            case AnyOf(parts, at_least):
                possible = list(map(self._any, filter(None, map(self._alternatives, parts))))
                return [self._any(possible, at_least)] if len(possible) >= at_least else []
            case Has():
                return _present([self._has(node)])
            case Between():
                return [self._scoring(self._between(node), 0.0)]

    def _fields(self, node: Text) -> list[str]:
        return [field for field in self._searched if node.field in (None, field)]

    def _all(self, parts: Sequence[Node]) -> list[Q]:
        wanted: dict[Node, list[Q]] = {
            part: self._alternatives(part) for part in parts if not isinstance(part, Not)
        }
        excluded = [q for p in parts if isinstance(p, Not) for q in self._alternatives(p.part)]
        words = [part for part in wanted if isinstance(part, Word) and part.field is None]
        required = self._with_support(wanted, words) if len(words) > 1 else list(wanted.values())
        if not all(required):
            return []
        if len(required) == 1 and not excluded:
            return required[0]
        favoured = []
        if len(words) > 1 and (headline := self._layout.headline):
            in_order = self._text_in(Phrase(tuple(word.text for word in words)), headline)
            favoured = [self._boosted(in_order, _IN_ORDER_SHARE)] if in_order else []
        return [self._every(list(map(self._any, required)), excluded, favoured)]

    def _with_support(self, wanted: dict[Node, list[Q]], words: list[Word]) -> list[list[Q]]:
        """Let the supporting field supply any of the words, so long as it is not all of them."""
        field = self._layout.supporting
        if field is None:
            return list(wanted.values())
        support: dict[Node, list[Q]] = {word: self._word(word.text, [field]) for word in words}
        required = [own + support.get(part, []) for part, own in wanted.items()]
        if all(support.values()):
            own = [query for word in words for query in wanted[word]]
            required.append([self._scoring(self._any(own), 0.0)] if own else [])
        return required

    def _text_in(self, node: Phrase | Prefix | Fuzzy, field: str) -> Q | None:
        weight = self._layout.texts[field].weight
        if not isinstance(node, Phrase):
            return self._scoring(self._expanded(field, node), weight * _EXPANDED_WORD_RARITY)
        counts = [self._count(field, word) for word in node.words]
        if not all(counts):
            return None
        if len(counts) == 1:
            [word] = node.words
            return self._term(field, word, counts[0], self._rarity(self.frequency(word)))
        return self._boosted(self._phrase(field, node), weight)

    def _rarity(self, count: int) -> float:
        return rarity_among(self._documents, count)


def rarity_among(documents: int, count: int) -> float:
    """BM25's inverse document frequency. Counts include deleted documents, so may be high."""
    return log(1 + (max(documents - count, 0) + 0.5) / (count + 0.5))


def _present[Q](queries: Iterable[Q | None]) -> list[Q]:
    return [query for query in queries if query is not None]
