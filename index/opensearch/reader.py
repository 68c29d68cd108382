"""Run the query tree on one generation in OpenSearch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from zlib import crc32

from msgspec import json

from index.opensearch.compiling import Compiler, Statistics, terms_to_count
from index.opensearch.server import Json, Server, lines
from index.query.tree import Node
from index.search.engine import Counts, Order, Page, SearchUnavailableError
from index.search.layout import FACET_KEY_DIGITS, FACET_LABELS, KEY, Layout

WINDOW = 10_000
"""OpenSearch gives no more hits at once, and skips no more."""
FACET_VALUES_PER_SHARD = 3000
_SCROLL_BATCH = 5000
_SCROLL_KEPT = "2m"
_DOCUMENTS_READ_FOR_A_LABEL = 200
_LABELS_REMEMBERED = 50_000
_WANTED = "_scroll_id,_shards,timed_out,hits.total,hits.hits.fields,hits.hits.sort,aggregations"


class OpenSearchReader:
    def __init__(self, server: Server, index: str, layout: Layout) -> None:
        self._server = server
        self._index = index
        self._layout = layout
        self._labels: dict[int, str] = {}
        self._compile = lru_cache(maxsize=64)(self._compile_afresh)

    def page(
        self,
        node: Node,
        order: Order | None,
        offset: int,
        limit: int,
        facets: tuple[tuple[str, int], ...],
    ) -> Page:
        query = self._compile(node)
        terms = {"shard_size": FACET_VALUES_PER_SHARD, "show_term_doc_count_error": True}
        counting = {name: {"terms": {**terms, "field": name, "size": n}} for name, n in facets}
        answer = self._slice(self._request(query, order), offset, limit, counting)
        counts = self._counts(query, answer["aggregations"]) if facets else {}
        return _keys(answer), _total(answer), counts

    def rows(
        self, node: Node, order: Order | None, offset: int, limit: int, fields: tuple[str, ...]
    ) -> tuple[list[tuple[int, ...]], int]:
        answer = self._slice(self._request(self._compile(node), order, fields), offset, limit, {})
        rows = [tuple(hit["fields"][field][0] for field in fields) for hit in _hits(answer)]
        return rows, _total(answer)

    def stream(self, node: Node, order: Order | None) -> Iterator[list[int]]:
        request = self._request(self._compile(node), order)
        answer = self._search({**request, "size": _SCROLL_BATCH}, scroll=_SCROLL_KEPT)
        try:
            while keys := _keys(answer):
                yield keys
                more = {"scroll_id": answer["_scroll_id"], "scroll": _SCROLL_KEPT}
                answer = self._server.require_every_shard(
                    self._server.ask("POST", "/_search/scroll", more, filter_path=_WANTED)
                )
        finally:
            with suppress(SearchUnavailableError, KeyError):
                self._server.ask("DELETE", "/_search/scroll", {"scroll_id": answer["_scroll_id"]})

    def frequencies(self, words: Iterable[str]) -> list[int]:
        words = list(words)
        statistics = self._statistics((field, w) for field in self._layout.texts for w in words)
        return list(map(Compiler(self._layout, statistics).frequency, words))

    def _compile_afresh(self, node: Node) -> Json:
        statistics = self._statistics(terms_to_count(node, self._layout))
        return Compiler(self._layout, statistics).compile(node)

    @cached_property
    def _documents_and_shards(self) -> tuple[int, int]:
        answer = self._search({"size": 0, "track_total_hits": True})
        return _total(answer), answer["_shards"]["total"]

    def _statistics(self, wanted: Iterable[tuple[str, str]]) -> Statistics:
        """OpenSearch tells how common the terms of a made-up document are, a shard at a time."""
        document: dict[str, list[str]] = defaultdict(list)
        for field, term in dict.fromkeys(wanted):
            document[field].append(term)
        with_field: Counter[str] = Counter()
        with_term: Counter[tuple[str, str]] = Counter()
        if not document:
            return Statistics(0, with_field, with_term)
        documents, shards = self._documents_and_shards
        request = {
            "doc": {field: " ".join(terms) for field, terms in document.items()},
            "term_statistics": True,
            "positions": False,
            "offsets": False,
        }
        for shard in range(shards):
            path = f"/{self._index}/_termvectors"
            answer = self._server.ask("POST", path, request, preference=f"_shards:{shard}")
            for field, vector in answer.get("term_vectors", {}).items():
                with_field[field] += max(vector.get("field_statistics", {}).get("doc_count", 0), 0)
                for term, found in vector["terms"].items():
                    with_term[field, term] += max(found.get("doc_freq", 0), 0)
        return Statistics(documents, with_field, with_term)

    def _request(self, query: Json, order: Order | None, fields: tuple[str, ...] = (KEY,)) -> Json:
        first = "_score" if order is None else {order.field: "desc" if order.descending else "asc"}
        # Ties must fall the same way on every page.
        sort = [first, self._layout.part or KEY]
        return {"query": query, "sort": sort, "stored_fields": "_none_", "docvalue_fields": fields}

    def _slice(self, request: Json, offset: int, limit: int, counting: Json) -> Json:
        """Give the total, the counts, and the hits at any depth."""
        counted = {**request, "track_total_hits": True, "aggs": counting}
        if offset + limit <= WINDOW:
            return self._search({**counted, "from": offset, "size": limit})
        answer = self._search({**counted, "size": 0})
        end = min(offset + limit, _total(answer))
        hits: list[Json] = []
        for start in range(0, end if offset < end else 0, WINDOW):
            step = {**request, "track_total_hits": False, "size": min(WINDOW, end - start)}
            if not (found := _hits(self._search(step))):
                break
            hits += found[max(offset - start, 0) :]
            request = {**request, "search_after": found[-1]["sort"]}
        answer["hits"]["hits"] = hits
        return answer

    def _search(self, request: Json, **parameters: Any) -> Json:
        answer = self._server.ask(
            "POST",
            f"/{self._index}/_search",
            request,
            filter_path=_WANTED,
            allow_partial_search_results="false",
            # Replicas score a little differently, so one query's pages go to the same ones.
            preference=str(crc32(json.encode(request.get("query")))),
            **parameters,
        )
        return self._server.require_every_shard(answer)

    def _counts(self, query: Json, aggregations: Json) -> Counts:
        buckets = {
            (name, bucket["key"]): bucket
            for name, answer in aggregations.items()
            for bucket in answer["buckets"]
        }
        # A shard reports only its commonest values, and OpenSearch says when that lost some.
        doubtful = [pair for pair, each in buckets.items() if each["doc_count_error_upper_bound"]]
        if doubtful:
            filters = {"filters": {"filters": [{"term": {name: key}} for name, key in doubtful]}}
            again = self._search({"query": query, "size": 0, "aggs": {"each": filters}})
            buckets.update(zip(doubtful, again["aggregations"]["each"]["buckets"], strict=True))
        labels = self._labels_of(buckets)
        counts: Counts = {name: [] for name in aggregations}
        for (name, key), bucket in buckets.items():
            if key in labels:
                counts[name].append((labels[key], bucket["doc_count"]))
        return {name: sorted(pairs, key=lambda p: (-p[1], p[0])) for name, pairs in counts.items()}

    def _labels_of(self, values: Iterable[tuple[str, int]]) -> dict[int, str]:
        """Give each facet value's commonest spelling, among the first documents that hold it."""
        if len(self._labels) > _LABELS_REMEMBERED:
            self._labels = {}
        labels = self._labels
        unknown = [(name, key) for name, key in values if key not in labels]
        if unknown:
            body = lines(*(line for name, key in unknown for line in ({}, _spelling(name, key))))
            answers = self._server.ask("POST", f"/{self._index}/_msearch", body)["responses"]
            for (_, key), answer in zip(unknown, answers, strict=True):
                found = self._server.require_every_shard(answer)["aggregations"]["label"]
                for bucket in found["buckets"]:
                    labels[key] = bucket["key"][FACET_KEY_DIGITS:]
        return labels


def _spelling(facet: str, key: int) -> Json:
    pattern = f"{key:0{FACET_KEY_DIGITS}x}.*"
    terms = {"field": FACET_LABELS, "include": pattern, "size": 1, "execution_hint": "map"}
    return {
        "query": {"term": {facet: key}},
        "size": 0,
        "terminate_after": _DOCUMENTS_READ_FOR_A_LABEL,
        "aggs": {"label": {"terms": terms}},
    }


def _hits(answer: Json) -> list[Json]:
    return list(answer.get("hits", {}).get("hits", ()))


def _keys(answer: Json) -> list[int]:
    return [hit["fields"][KEY][0] for hit in _hits(answer)]


def _total(answer: Json) -> int:
    return int(answer["hits"]["total"]["value"])
