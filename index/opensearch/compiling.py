"""Spell the planner's clauses in OpenSearch's query language."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from index.opensearch.mapping import FORMS, all_terms, stem_terms
from index.opensearch.server import Json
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
from index.search.layout import Layout, facet_term
from index.search.planning import LONGEST_PREFIX, OTHER_FORM_SHARE, Planner, rarity_among
from index.store.database import chunks

MOST_TERMS = 65_536
"""In one `terms` query, by OpenSearch's default."""
_WORDS_RANKED_BY_FIELD = 35
"""OpenSearch allows 1,024 clauses, and a word that is ranked field by field takes up to 23."""


class Statistics(NamedTuple):
    documents: int
    with_field: Mapping[str, int]
    with_term: Mapping[tuple[str, str], int]


def terms_to_count(node: Node, layout: Layout) -> Iterator[tuple[str, str]]:
    """The fields and terms whose statistics a `Compiler` needs for this query."""
    texts = list(_texts(node))
    for text in texts:
        if isinstance(text, Phrase):
            yield from ((field, word) for field in layout.texts for word in text.words)
        elif isinstance(text, Word):
            for field in layout.texts:
                yield field, text.text
                if len(texts) <= _WORDS_RANKED_BY_FIELD:
                    yield from ((FORMS, term) for term in stem_terms(text.text, field, layout))


def _texts(node: Node) -> Iterator[Text]:
    if isinstance(node, AllOf | AnyOf):
        for part in node.parts:
            yield from _texts(part)
    elif isinstance(node, Not):
        yield from _texts(node.part)
    elif isinstance(node, Text):
        yield node


class Compiler(Planner[Json]):
    def __init__(self, layout: Layout, statistics: Statistics) -> None:
        super().__init__(layout, statistics.documents)
        self._statistics = statistics
        self._is_long = False

    def compile(self, node: Node) -> Json:
        self._is_long = len(list(_texts(node))) > _WORDS_RANKED_BY_FIELD
        return super().compile(node)

    def _count(self, field: str, word: str) -> int:
        return self._statistics.with_term.get((field, word), 0)

    def _word(self, text: str, fields: Sequence[str]) -> list[Json]:
        layout = self._layout
        counts = {field: self._count(field, text) for field in fields}
        if self._is_long:
            terms = [term for field in fields for term in all_terms(text, field, layout)]
            weight = max((layout.texts[field].weight for field in fields), default=0)
            score = weight * self._rarity(max(counts.values(), default=0))
            return [self._scoring({"terms": {FORMS: terms}}, score)]
        stems = {
            field: {t: n for t in stem_terms(text, field, layout) if (n := self._count(FORMS, t))}
            for field in fields
        }
        rarity = self._rarity(
            max([0, *counts.values(), *map(sum, map(dict.values, stems.values()))])
        )
        queries: list[Json] = []
        for field in fields:
            # A stem is found in the typed form too, where it must add nothing to the score.
            ways = [self._term(field, text, counts[field], rarity)] if counts[field] else []
            if stems[field]:
                score = layout.texts[field].weight * rarity * OTHER_FORM_SHARE
                ways.append(self._scoring({"terms": {FORMS: list(stems[field])}}, score))
            queries += [{"dis_max": {"queries": ways, "tie_breaker": 0.01}}] if ways[1:] else ways
        return queries

    def _term(self, field: str, text: str, count: int, rarity: float) -> Json:
        kind = self._layout.texts[field]
        if not kind.by_length:
            return self._scoring({"term": {field: text}}, kind.weight * rarity)
        # Lucene judges rarity among the documents that have the field.
        own = rarity_among(self._statistics.with_field[field], count)
        return {"term": {field: {"value": text, "boost": kind.weight * rarity / own}}}

    def _phrase(self, field: str, node: Phrase) -> Json:
        return {"match_phrase": {field: {"query": " ".join(node.words), "slop": node.slop}}}

    def _expanded(self, field: str, node: Prefix | Fuzzy) -> Json:
        if isinstance(node, Prefix) and node.ending != "*":
            return {"wildcard": {field: node.text + node.ending}}
        if isinstance(node, Prefix):
            return {"prefix": {field: node.text[:LONGEST_PREFIX]}}
        # By default only the 50 nearest words would be searched.
        near = {"value": node.text, "fuzziness": node.distance, "rewrite": "constant_score"}
        return {"fuzzy": {field: near}}

    def _has(self, node: Has) -> Json | None:
        values: Sequence[str | int] = node.values
        if node.field in self._layout.facets:
            values = [facet_term(node.field, str(value))[0] for value in values]
        sets = [{"terms": {node.field: some}} for some in chunks(values, MOST_TERMS)]
        return self._scoring(self._any(sets), node.score) if sets else None

    def _between(self, node: Between) -> Json:
        return {"range": {node.field: {"gte": node.low, "lte": node.high}}}

    def _any(self, queries: Sequence[Json], at_least: int = 1) -> Json:
        if len(queries) <= 1:
            return queries[0] if queries else {"match_none": {}}
        return {"bool": {"should": queries, "minimum_should_match": at_least}}

    def _every(
        self, required: Sequence[Json], excluded: Sequence[Json], favoured: Sequence[Json]
    ) -> Json:
        must = required or [{"match_all": {}}]
        return {"bool": {"must": must, "must_not": excluded, "should": favoured}}

    def _scoring(self, query: Json, score: float) -> Json:
        return {"constant_score": {"filter": query, "boost": score}}

    def _boosted(self, query: Json, factor: float) -> Json:
        return {"bool": {"must": query, "boost": factor}}
