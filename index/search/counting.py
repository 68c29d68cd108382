"""Count the facet values of a Tantivy query's matches, exactly."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tantivy

from index.search.compiling import Compiler
from index.search.engine import Counts
from index.search.layout import FACET_KEY_DIGITS, Layout

VALUES_PER_SEGMENT = 65_000
"""A segment reports only so many of its commonest values, which bounds the memory taken."""

_THREADS = ThreadPoolExecutor(thread_name_prefix="facets")


class FacetCounter:
    def __init__(self, searcher: tantivy.Searcher, compiler: Compiler, layout: Layout) -> None:
        self._searcher = searcher
        self._slowest = layout.slowest_facet
        self._spellings = compiler.spellings

    def start(self, query: tantivy.Query, sizes: Mapping[str, int]) -> Callable[[], Counts]:
        """Begin on another core, while the caller ranks. The function given back finishes."""
        aside = {
            name: size
            for name, size in sizes.items()
            if name == self._slowest or self._slowest not in sizes
        }
        rest = {name: size for name, size in sizes.items() if name not in aside}
        begun = _THREADS.submit(self._searcher.aggregate, query, _commonest(aside))

        def finish() -> Counts:
            answers = self._searcher.aggregate(query, _commonest(rest)) if rest else {}
            answers |= begun.result()
            return {name: self._labelled(query, name, answers[name]) for name in sizes}

        return finish

    def _labelled(
        self, query: tantivy.Query, facet: str, answer: dict[str, Any]
    ) -> list[tuple[str, int]]:
        counts = {bucket["key"]: bucket["doc_count"] for bucket in answer["buckets"]}
        if answer.get("doc_count_error_upper_bound"):
            counts = self._recount(query, facet, sorted(counts))
        labelled = [(self._spellings(key)[0][FACET_KEY_DIGITS:], n) for key, n in counts.items()]
        return sorted(labelled, key=lambda pair: (-pair[1], pair[0]))

    def _recount(self, query: tantivy.Query, facet: str, keys: list[int]) -> dict[int, int]:
        """Count each value as a range of one number, of which no segment can leave any out."""
        ranges = [{"key": str(key), "from": key, "to": key + 1} for key in keys]
        request = {facet: {"range": {"field": facet, "ranges": ranges}}}
        buckets = self._searcher.aggregate(query, request)[facet]["buckets"]
        exact = {bucket["key"]: bucket["doc_count"] for bucket in buckets}
        return {key: exact[str(key)] for key in keys}


def _commonest(sizes: Mapping[str, int]) -> dict[str, Any]:
    return {
        name: {"terms": {"field": name, "size": size, "segment_size": VALUES_PER_SEGMENT}}
        for name, size in sizes.items()
    }
