"""Spell the planner's clauses as Tantivy queries."""

import re
from collections.abc import Sequence
from functools import lru_cache

import tantivy
from tantivy import FieldType, Occur, Query

from index.query.tree import Between, Fuzzy, Has, Phrase, Prefix
from index.search.forms import Forms, Vocabulary
from index.search.layout import FACET_KEY_DIGITS, FACET_LABELS, STEMMER, Layout, facet_term
from index.search.planning import LONGEST_PREFIX, OTHER_FORM_SHARE, Planner

_TERMS_IN_A_UNION = 16


class Compiler(Planner[Query]):
    def __init__(self, searcher: tantivy.Searcher, schema: tantivy.Schema, layout: Layout) -> None:
        super().__init__(layout, searcher.num_docs)
        self._searcher = searcher
        self._schema = schema
        self._other_forms = lru_cache(maxsize=5000)(Vocabulary(searcher, layout).other_forms)
        self.spellings = lru_cache(maxsize=10_000)(self._spellings)
        self._frequency = lru_cache(maxsize=1000)(searcher.doc_freq)

    def _spellings(self, facet_key: int) -> list[str]:
        """The terms of `FACET_LABELS` for one facet value, commonest first."""
        prefix = f"{facet_key:0{FACET_KEY_DIGITS}x}"
        return [term for term, _ in self._searcher.terms_with_prefix(FACET_LABELS, prefix)]

    def _count(self, field: str, word: str) -> int:
        return self._frequency(field, word)

    def _word(self, text: str, fields: Sequence[str]) -> list[Query]:
        counts = {field: self._frequency(field, text) for field in fields}
        stemmed = [field for field in fields if self._layout.texts[field].stemmed]
        groups, commonest = self._other_forms(text) if stemmed else Forms({}, 0)
        rarity = self._rarity(max([*counts.values(), commonest]))
        queries = [self._term(field, text, n, rarity) for field, n in counts.items() if n]
        for (stemmers, excluded), held in groups.items():
            forms = [
                Query.const_score_query(
                    self._any_term(field, held[field]),
                    self._layout.texts[field].weight * rarity * OTHER_FORM_SHARE,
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

    def _phrase(self, field: str, node: Phrase) -> Query:
        return Query.phrase_query(self._schema, field, list(node.words), node.slop)

    def _expanded(self, field: str, node: Prefix | Fuzzy) -> Query:
        if isinstance(node, Fuzzy):
            return Query.fuzzy_term_query(self._schema, field, node.text, node.distance)
        pattern = re.escape(node.text[:LONGEST_PREFIX]) + node.ending_pattern
        return Query.regex_query(self._schema, field, pattern)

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

    def _between(self, node: Between) -> Query:
        return Query.range_query(self._schema, node.field, FieldType.Integer, node.low, node.high)

    def _any(self, queries: Sequence[Query], at_least: int = 1) -> Query:
        if at_least != 1:
            return Query.boolean_query([(Occur.Should, query) for query in queries], at_least)
        return _union(queries) if queries else Query.empty_query()

    def _every(
        self, required: Sequence[Query], excluded: Sequence[Query], favoured: Sequence[Query]
    ) -> Query:
        clauses = [(Occur.Must, query) for query in required or [Query.all_query()]]
        clauses += [(Occur.MustNot, query) for query in excluded]
        clauses += [(Occur.Should, query) for query in favoured]
        return Query.boolean_query(clauses)

    def _scoring(self, query: Query, score: float) -> Query:
        return Query.const_score_query(query, score)

    def _boosted(self, query: Query, factor: float) -> Query:
        return Query.boost_query(query, factor)


def _union(queries: Sequence[Query]) -> Query:
    if len(queries) == 1:
        return queries[0]
    return Query.boolean_query([(Occur.Should, query) for query in queries])
