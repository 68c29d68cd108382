"""Run the query tree on one moment of a Tantivy index."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple, cast

import tantivy

from index.query.tree import EVERYTHING, Between, Node
from index.search.compiling import Compiler
from index.search.engine import Counts, Order, Page
from index.search.layout import FACET_KEY_DIGITS, KEY, OPENING, Layout

_FACET_VALUES_PER_SEGMENT = 500
_SHALLOW = 200
_COUNTERS = ThreadPoolExecutor(thread_name_prefix="facets")


class Hits(NamedTuple):
    total: int
    addresses: list[tantivy.DocAddress]


class Searcher:
    def __init__(self, index: tantivy.Index, layout: Layout) -> None:
        self.tantivy = index.searcher()
        self.compiler = Compiler(self.tantivy, index.schema, layout)
        self._sort_texts = layout.sort_texts
        self._spellings = lru_cache(maxsize=10_000)(self.compiler.spellings)

    def page(
        self,
        node: Node,
        order: Order | None,
        offset: int,
        limit: int,
        facets: tuple[tuple[str, int], ...],
    ) -> Page:
        """Give one page of keys, the total, and the commonest values of each facet."""
        query = self.compiler.compile(node)
        terms = {"segment_size": _FACET_VALUES_PER_SEGMENT}
        request = {name: {"terms": {**terms, "field": name, "size": size}} for name, size in facets}
        # Ranking and counting are two passes over the matches, and neither holds Python's lock.
        counting = _COUNTERS.submit(self.tantivy.aggregate, query, request) if facets else None
        hits = self.hits(query, order, offset, limit)
        keys = self.values(hits)
        return keys, hits.total, self._counts(query, counting.result()) if counting else {}

    def hits(
        self, query: tantivy.Query, order: Order | None = None, offset: int = 0, limit: int = 10
    ) -> Hits:
        """`query` comes from `self.compiler.compile`."""
        # Tantivy refuses a limit of 0, and sets aside room for every hit that it is to skip.
        if not limit or offset >= self.tantivy.num_docs:
            counted = self.tantivy.search(query, 1, order_by_field=KEY)
            return Hits(counted.count, [])  # type: ignore[attr-defined]
        if order and order.field in self._sort_texts and offset > _SHALLOW:
            return self._deep_in_text_order(query, order, offset, limit)
        total, found = self._search(query, order, offset, limit)
        return Hits(total, [address for _, address in found])

    def _search(
        self, query: tantivy.Query, order: Order | None, offset: int, limit: int
    ) -> tuple[int, list[tuple[Any, tantivy.DocAddress]]]:
        result = self.tantivy.search(
            query,
            limit,
            offset=offset,
            order_by_field=order.field if order else None,
            order=tantivy.Order.Asc if order and not order.descending else tantivy.Order.Desc,
        )
        return result.count, result.hits  # type: ignore[attr-defined]

    def _deep_in_text_order(
        self, query: tantivy.Query, order: Order, offset: int, limit: int
    ) -> Hits:
        """Tantivy reads the text of every hit that it skips, so skip most by their openings."""
        opening = order.field + OPENING
        total, rough = self._search(query, order._replace(field=opening), offset, limit)
        if not rough:
            return Hits(total, [])

        def ahead_of(value: int | None, further: int = 0) -> tantivy.Query:
            if value is None:
                return self.compiler.compile(Between(opening, low=0))
            if order.descending:
                return self.compiler.compile(Between(opening, low=value + 1 - further))
            return self.compiler.compile(Between(opening, high=value - 1 + further))

        first, last = rough[0][0], rough[-1][0]
        skipped = self.hits(query.and_must_match(ahead_of(first)), limit=0).total
        near = query.and_must_not_match(ahead_of(first))
        if last is not None:
            near = near.and_must_match(ahead_of(last, further=1))
        _, found = self._search(near, order, offset - skipped, limit)
        return Hits(total, [address for _, address in found])

    def values(self, hits: Hits, field: str = KEY) -> list[int]:
        """Read back `KEY`, or one of the layout's `numbers` that every document has."""
        return cast("list[int]", self.tantivy.fast_field_values(field, hits.addresses))

    def highest_key(self) -> int:
        last = self.hits(self.compiler.compile(EVERYTHING), Order(KEY, descending=True), limit=1)
        return max(self.values(last), default=-1)

    def _counts(self, query: tantivy.Query, aggregations: dict[str, Any]) -> Counts:
        counts = {
            name: {bucket["key"]: bucket["doc_count"] for bucket in answer["buckets"]}
            for name, answer in aggregations.items()
        }
        # A segment reports only its commonest values. When Tantivy says that this may have lost
        # some matches, the values to be shown are counted again, each as a range of one number.
        recount = {
            name: {"range": {"field": name, "ranges": [_only(key) for key in sorted(counts[name])]}}
            for name, answer in aggregations.items()
            if answer.get("doc_count_error_upper_bound")
        }
        for name, answer in self.tantivy.aggregate(query, recount).items() if recount else ():
            exact = {bucket["key"]: bucket["doc_count"] for bucket in answer["buckets"]}
            counts[name] = {key: exact[str(key)] for key in counts[name]}
        return {
            name: sorted(
                ((self._label(key), count) for key, count in values.items()),
                key=lambda pair: (-pair[1], pair[0]),
            )
            for name, values in counts.items()
        }

    def _label(self, key: int) -> str:
        return self._spellings(key)[0][FACET_KEY_DIGITS:]


def _only(key: int) -> dict[str, object]:
    return {"key": str(key), "from": key, "to": key + 1}
