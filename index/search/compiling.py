"""Turn the query tree into a Tantivy query.

Clauses for terms that the index lacks are left out, since each costs a lookup in every segment.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log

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
    Text,
    Word,
)
from index.search.forms import Forms, Vocabulary
from index.search.layout import FACET_KEY_DIGITS, FACET_LABELS, STEMMER, Layout, facet_term

_EXPANDED_WORD_RARITY = 3.0
"""`word*` and `word~` stand for many words, so each is scored as a middling one."""


_OTHER_FORM_SHARE = 0.35
"""What another form of a word earns, of the weight of the form that was typed."""
_TERMS_IN_A_UNION = 16
_LONGEST_PREFIX = 100
"""Tantivy refuses a pattern of over 1,000 states, and takes one for each byte."""

Alternatives = list[Query]
"""A document matches if any of these does, so an empty list matches nothing."""


class Compiler:
    def __init__(self, searcher: tantivy.Searcher, schema: tantivy.Schema, layout: Layout) -> None:
        self._searcher = searcher
        self._schema = schema
        self._layout = layout
        self._documents = searcher.num_docs
        self._other_forms = lru_cache(maxsize=5000)(Vocabulary(searcher, layout).other_forms)
        self._searched = [name for name in layout.texts if name != layout.supporting]

    def compile(self, node: Node) -> Query:
        alternatives = self._alternatives(node)
        return _union(alternatives) if alternatives else Query.empty_query()

    def frequency(self, word: str) -> int:
        """How many documents hold the word in the field where it is commonest."""
        return max((self._searcher.doc_freq(field, word) for field in self._searched), default=0)

    def spellings(self, facet_key: int) -> list[str]:
        """The terms of `FACET_LABELS` for one facet value, commonest first."""
        prefix = f"{facet_key:0{FACET_KEY_DIGITS}x}"
        return [term for term, _ in self._searcher.terms_with_prefix(FACET_LABELS, prefix)]

    def _alternatives(self, node: Node) -> Alternatives:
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
                possible = filter(None, map(self._alternatives, parts))
                clauses = [(Occur.Should, _union(alternatives)) for alternatives in possible]
                return [Query.boolean_query(clauses, at_least)] if len(clauses) >= at_least else []
            case Has():
                return _present([self._has(node)])
            case Between(field, low, high):
                between = Query.range_query(self._schema, field, FieldType.Integer, low, high)
                return [Query.const_score_query(between, 0.0)]

    def _fields(self, node: Text) -> list[str]:
        return [field for field in self._searched if node.field in (None, field)]

    def _all(self, parts: Sequence[Node]) -> Alternatives:
        wanted: dict[Node, Alternatives] = {
            part: self._alternatives(part) for part in parts if not isinstance(part, Not)
        }
        excluded = [q for p in parts if isinstance(p, Not) for q in self._alternatives(p.part)]
        words = [part for part in wanted if isinstance(part, Word) and part.field is None]
        required = self._with_support(wanted, words) if len(words) > 1 else list(wanted.values())
        if not all(required):
            return []
        if len(required) == 1 and not excluded:
            return required[0]
        clauses = [(Occur.Must, _union(each)) for each in required or [[Query.all_query()]]]
        clauses += [(Occur.MustNot, query) for query in excluded]
        if len(words) > 1 and (headline := self._layout.headline):
            in_order = self._text_in(Phrase(tuple(word.text for word in words)), headline)
            clauses += [(Occur.Should, Query.boost_query(in_order, 0.3))] if in_order else []
        return [Query.boolean_query(clauses)]

    def _with_support(
        self, wanted: dict[Node, Alternatives], words: list[Word]
    ) -> list[Alternatives]:
        """Let the supporting field supply any of the words, so long as it is not all of them."""
        field = self._layout.supporting
        if field is None:
            return list(wanted.values())
        support: dict[Node, Alternatives] = {word: self._word(word.text, [field]) for word in words}
        required = [own + support.get(part, []) for part, own in wanted.items()]
        if all(support.values()):
            own = [query for word in words for query in wanted[word]]
            required.append([Query.const_score_query(_union(own), 0.0)] if own else [])
        return required

    def _word(self, text: str, fields: Sequence[str]) -> Alternatives:
        counts = {field: self._searcher.doc_freq(field, text) for field in fields}
        stemmed = [field for field in fields if self._layout.texts[field].stemmed]
        groups, commonest = self._other_forms(text) if stemmed else Forms({}, 0)
        rarity = self._rarity(max([*counts.values(), commonest]))
        queries = [self._term(field, text, n, rarity) for field, n in counts.items() if n]
        for (stemmers, excluded), held in groups.items():
            forms = [
                Query.const_score_query(
                    self._any_term(field, held[field]),
                    self._layout.texts[field].weight * rarity * _OTHER_FORM_SHARE,
                )
                for field in stemmed
                if field in held
            ]
            if forms and stemmers:
                language = Query.const_score_query(self._any_term(STEMMER, stemmers), 0.0)
                occur = Occur.MustNot if excluded else Occur.Must
                forms = [Query.boolean_query([(Occur.Must, _union(forms)), (occur, language)])]
            queries += forms
        return queries

    def _text_in(self, node: Phrase | Prefix | Fuzzy, field: str) -> Query | None:
        weight = self._layout.texts[field].weight
        match node:
            case Prefix(text):
                query = Query.regex_query(
                    self._schema, field, re.escape(text[:_LONGEST_PREFIX]) + ".*"
                )
            case Fuzzy(text, _, distance):
                query = Query.fuzzy_term_query(self._schema, field, text, distance)
            case Phrase(words, _, slop):
                counts = [self._searcher.doc_freq(field, word) for word in words]
                if not all(counts):
                    return None
                if len(words) == 1:
                    rarity = self._rarity(self.frequency(words[0]))
                    return self._term(field, words[0], counts[0], rarity)
                phrase = Query.phrase_query(self._schema, field, list(words), slop)
                return Query.boost_query(phrase, weight)
        return Query.const_score_query(query, weight * _EXPANDED_WORD_RARITY)

    def _term(self, field: str, text: str, count: int, rarity: float) -> Query:
        kind = self._layout.texts[field]
        if not kind.by_length:
            return Query.const_score_query(self._any_term(field, [text]), kind.weight * rarity)
        # Tantivy judges rarity field by field, which would favour a word wherever it is unusual.
        query = Query.term_query(self._schema, field, text, "freq")
        return Query.boost_query(query, kind.weight * rarity / self._rarity(count))

    def _any_term(self, field: str, terms: Sequence[str | int]) -> Query:
        if len(terms) > _TERMS_IN_A_UNION:
            return Query.term_set_query(self._schema, field, terms)
        return _union([Query.term_query(self._schema, field, term, "basic") for term in terms])

    def _has(self, node: Has) -> Query | None:
        field = node.field
        values: Sequence[str | int] = node.values
        if field in self._layout.facets:
            keys = [facet_term(field, str(value))[0] for value in values]
            field, values = FACET_LABELS, [term for key in keys for term in self.spellings(key)]
        elif len(values) <= _TERMS_IN_A_UNION:
            values = [value for value in values if self._searcher.doc_freq(field, value)]
        return (
            Query.const_score_query(self._any_term(field, values), node.score) if values else None
        )

    def _rarity(self, count: int) -> float:
        """BM25's inverse document frequency. Counts include deleted documents, so may be high."""
        return log(1 + (max(self._documents - count, 0) + 0.5) / (count + 0.5))


def _present(queries: Iterable[Query | None]) -> list[Query]:
    return [query for query in queries if query is not None]


def _union(queries: Sequence[Query]) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries])
