"""All that the read operations ask of a search engine."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from index.query.tree import Node


class Order(NamedTuple):
    """A field to sort by. Documents that lack it come last."""

    field: str
    descending: bool = False


class Found(NamedTuple):
    numbers: list[int]
    total: int
    facets: dict[str, list[tuple[str, int]]]
    """Each facet's commonest values, with their counts."""
    behind: bool
    """The store holds changes that are still being indexed."""


class Engine(Protocol):
    """Removed entries are never found or counted, however far the index lags."""

    def find(
        self,
        query: Node,
        *,
        order: Order | None = None,
        offset: int = 0,
        limit: int = 10,
        facets: Mapping[str, int] | None = None,
    ) -> Found:
        """One page of matches, best first unless ordered. `facets` says how many values of each."""

    def find_all(self, query: Node, order: Order | None = None) -> Iterator[list[int]]:
        """Every match of one moment, in batches."""

    def frequencies(self, words: Sequence[str]) -> list[int]:
        """Roughly how many entries hold each folded word."""

    def locate(self, text: str) -> list[int]:
        """The entries that have this URL, handle or DOI."""
