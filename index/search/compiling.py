"""Turn the query tree into a Tantivy query.

Clauses for terms that the index lacks are left out, since each costs a lookup in every segment.
None stands for a query that can match nothing.
"""

import re
from collections.abc import Iterable, Sequence
from math import log
from typing import NamedTuple

import tantivy
from tantivy import FieldType, Occur, Query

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
    Word,
)
from index.search.layout import FACET_KEY_DIGITS, FACET_LABELS, STEMS, Layout, facet_term
from index.text.stemming import LATIN_STEMMERS, UNSTEMMED, possible_stems, shared_beginning

_EXPANDED_WORD_RARITY = 3.0
"""`word*` and `word~` stand for many words, so each is scored as a middling one."""


class _Clause(NamedTuple):
    alternatives: list[Query]
    """A document matches if any of these does."""
    bonuses: Sequence[Query] = ()
    """These only add to the score of a match."""


class Compiler:
    def __init__(self, searcher: tantivy.Searcher, schema: tantivy.Schema, layout: Layout) -> None:
        self._searcher = searcher
        self._schema = schema
        self._layout = layout
        self._documents = searcher.num_docs
        self._searched = [name for name in layout.texts if name != layout.supporting]

    def compile(self, node: Node) -> Query:
        return _whole(self._clause(node)) or Query.empty_query()

    def frequency(self, word: str) -> int:
        return sum(self._stem_frequencies(word).values())

    def spellings(self, facet_key: int) -> list[str]:
        """The terms of `FACET_LABELS` for one facet value, commonest first."""
        prefix = f"{facet_key:0{FACET_KEY_DIGITS}x}"
        return [term for term, _ in self._searcher.terms_with_prefix(FACET_LABELS, prefix)]

    def _clause(self, node: Node) -> _Clause:
        match node:
            case Word(text, None):
                return self._word(text)
            case Word(text, str(field)):
                return self._word_in(text, field)
            case Phrase() | Prefix() | Fuzzy():
                fields = [node.field] if node.field else self._searched
                known = [field for field in fields if field in self._layout.texts]
                return _Clause(_present(self._text_in(node, field) for field in known))
            case AllOf(parts):
                return self._all(parts)
            case Not():
                return self._all([node])
            case AnyOf(parts, at_least):
                return self._any(parts, at_least)
            case Has():
                return _Clause(_present([self._has(node)]))
            case Between(field, low, high):
                between = Query.range_query(self._schema, field, FieldType.Integer, low, high)
                return _Clause([Query.const_score_query(between, 0.0)])
        raise TypeError(node)

    def _all(self, parts: Sequence[Node]) -> _Clause:
        wanted = {part: self._clause(part) for part in parts if not isinstance(part, Not)}
        unwanted = [self._clause(part.part) for part in parts if isinstance(part, Not)]
        words = [part for part in wanted if isinstance(part, Word) and part.field is None]
        required = self._with_support(wanted, words) if len(words) > 1 else list(wanted.values())
        if not all(clause.alternatives for clause in required):
            return _Clause([])
        excluded = [query for clause in unwanted for query in clause.alternatives]
        bonuses = [bonus for clause in required for bonus in clause.bonuses]
        if len(words) > 1 and (headline := self._layout.headline):
            in_order = self._text_in(Phrase(tuple(word.text for word in words)), headline)
            bonuses += [Query.boost_query(in_order, 0.3)] if in_order else []
        if len(required) == 1 and not excluded:
            return required[0]
        musts = [_union(clause.alternatives) for clause in required] or [Query.all_query()]
        clauses = [(Occur.Must, query) for query in musts]
        clauses += [(Occur.MustNot, query) for query in excluded]
        return _Clause([Query.boolean_query(clauses) if len(clauses) > 1 else musts[0]], bonuses)

    def _with_support(self, wanted: dict[Node, _Clause], words: list[Word]) -> list[_Clause]:
        """Let the supporting field supply any of the words, so long as it is not all of them."""
        field = self._layout.supporting
        support = {w: q for w in words if field and (q := self._text_in(Phrase((w.text,)), field))}
        required = [
            _Clause([*clause.alternatives, support[part]], clause.bonuses)
            if isinstance(part, Word) and part in support
            else clause
            for part, clause in wanted.items()
        ]
        if len(support) == len(words):
            own = [query for word in words for query in wanted[word].alternatives]
            required.append(_Clause([Query.const_score_query(_union(own), 0.0)] if own else []))
        return required

    def _any(self, parts: Sequence[Node], at_least: int) -> _Clause:
        queries = _present(_whole(self._clause(part)) for part in parts)
        if at_least == 1:
            return _Clause(queries)
        if len(queries) < at_least:
            return _Clause([])
        return _Clause([Query.boolean_query([(Occur.Should, q) for q in queries], at_least)])

    def _word(self, text: str) -> _Clause:
        """Any form of the word matches, and the form that was typed earns its fields' weights."""
        stems = self._stem_frequencies(text)
        exact = {field: self._searcher.doc_freq(field, text) for field in self._searched}
        rarity = self._rarity(max(sum(stems.values()), *exact.values()))
        weight = self._layout.stems_weight * rarity
        clause = _Clause(
            [self._scored(STEMS, stem, count, weight) for stem, count in stems.items()], []
        )
        bonuses: list[Query] = []
        for field, count in exact.items():
            if count:
                kind = self._layout.texts[field]
                query = self._term_in(field, text, count, rarity)
                (bonuses if kind.stemmed else clause.alternatives).append(query)
        return _Clause(clause.alternatives, bonuses)

    def _word_in(self, text: str, field: str) -> _Clause:
        """One field has no stems of its own, so look through its words for other forms."""
        if field not in self._layout.texts:
            return _Clause([])
        queries = _present([self._text_in(Phrase((text,)), field)])
        for stem in self._stem_frequencies(text):
            stemmer = stem.partition(":")[0]
            if stemmer == UNSTEMMED:
                continue
            latin = [stemmer if stemmer in LATIN_STEMMERS else UNSTEMMED]
            alike = self._searcher.terms_with_prefix(field, shared_beginning(stem), limit=2000)
            if forms := [word for word, _ in alike if stem in possible_stems(word, latin)]:
                both = [
                    (Occur.Must, Query.term_set_query(self._schema, field, forms)),
                    (Occur.Must, Query.term_query(self._schema, STEMS, stem, "basic")),
                ]
                queries.append(Query.boolean_query(both))
        return _Clause(queries)

    def _text_in(self, node: Phrase | Prefix | Fuzzy, field: str) -> Query | None:
        weight = self._layout.texts[field].weight
        match node:
            case Prefix(text):
                query = Query.regex_query(self._schema, field, re.escape(text) + ".*")
            case Fuzzy(text, _, distance):
                query = Query.fuzzy_term_query(self._schema, field, text, distance)
            case Phrase((text,)):
                count = self._searcher.doc_freq(field, text)
                rarity = self._rarity(max(count, self.frequency(text))) if count else 0
                return self._term_in(field, text, count, rarity) if count else None
            case Phrase(words, _, slop):
                if not all(self._searcher.doc_freq(field, word) for word in words):
                    return None
                phrase = Query.phrase_query(self._schema, field, list(words), slop)
                return Query.boost_query(phrase, weight)
        return Query.const_score_query(query, weight * _EXPANDED_WORD_RARITY)

    def _term_in(self, field: str, text: str, count: int, rarity: float) -> Query:
        kind = self._layout.texts[field]
        if kind.by_length:
            return self._scored(field, text, count, kind.weight * rarity)
        term = Query.term_query(self._schema, field, text, "basic")
        return Query.const_score_query(term, kind.weight * rarity)

    def _scored(self, field: str, term: str, count: int, weight: float) -> Query:
        # Tantivy judges rarity field by field, which would favour a word wherever it is unusual.
        query = Query.term_query(self._schema, field, term, "freq")
        return Query.boost_query(query, weight / self._rarity(count))

    def _has(self, node: Has) -> Query | None:
        field = node.field
        values: Sequence[str | int] = node.values
        if field in self._layout.facets:
            keys = [facet_term(field, str(value))[0] for value in values]
            field, values = FACET_LABELS, [term for key in keys for term in self.spellings(key)]
        elif len(values) < 10:
            values = [value for value in values if self._searcher.doc_freq(field, value)]
        if not values:
            return None
        if len(values) < 10:
            query = _union([Query.term_query(self._schema, field, v, "basic") for v in values])
        else:
            query = Query.term_set_query(self._schema, field, values)
        return Query.const_score_query(query, node.score)

    def _stem_frequencies(self, word: str) -> dict[str, int]:
        stems = sorted(possible_stems(word))
        return {stem: count for stem in stems if (count := self._searcher.doc_freq(STEMS, stem))}

    def _rarity(self, count: int) -> float:
        """BM25's inverse document frequency. Counts include deleted documents, so may be high."""
        return log(1 + (max(self._documents - count, 0) + 0.5) / (count + 0.5))


def _present(queries: Iterable[Query | None]) -> list[Query]:
    return [query for query in queries if query is not None]


def _union(queries: Sequence[Query]) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _whole(clause: _Clause) -> Query | None:
    if not clause.alternatives:
        return None
    match = _union(clause.alternatives)
    if not clause.bonuses:
        return match
    return Query.boolean_query([(Occur.Must, match), *((Occur.Should, q) for q in clause.bonuses)])
