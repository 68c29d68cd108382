"""Run the query tree on one moment of a Tantivy index."""

from typing import Any, NamedTuple, cast

import tantivy

from index.query.tree import EVERYTHING, Between, Node
from index.search.compiling import Compiler
from index.search.counting import FacetCounter
from index.search.engine import Order, Page
from index.search.layout import KEY, OPENING, Layout

_SHALLOW = 200
_COUNTS_REMEMBERED = 2000


class Hits(NamedTuple):
    total: int
    addresses: list[tantivy.DocAddress]


class Searcher:
    def __init__(self, index: tantivy.Index, layout: Layout) -> None:
        self.tantivy = index.searcher()
        self.compiler = Compiler(self.tantivy, index.schema, layout)
        self._sort_texts = layout.sort_texts
        self._counter = FacetCounter(self.tantivy, self.compiler, layout)
        self._counted: dict[tuple[Node, str, int], list[tuple[str, int]]] = {}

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
        # A search's further pages and other orders have the same counts.
        known = {name: self._counted.get((node, name, size)) for name, size in facets}
        sizes = {name: size for name, size in facets if known[name] is None}
        finish_counting = self._counter.start(query, sizes) if sizes else dict
        hits = self.hits(query, order, offset, limit)
        keys, counted = self.values(hits), finish_counting()
        if len(self._counted) >= _COUNTS_REMEMBERED:
            self._counted.clear()
        self._counted |= {(node, name, sizes[name]): counts for name, counts in counted.items()}
        return keys, hits.total, {name: counts or [] for name, counts in (known | counted).items()}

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
