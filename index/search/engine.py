"""All that an index asks of a search engine. `index.search.engines` chooses the engine."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from index.errors import SheafError
from index.query.tree import Node
from index.search.folder import State
from index.search.layout import Layout

Counts = dict[str, list[tuple[str, int]]]
Page = tuple[list[int], int, Counts]


class SearchUnavailableError(SheafError):
    """The search server is out of reach, or refuses. Nothing is lost by trying later."""


class GenerationGoneError(SearchUnavailableError):
    """What was being read has been replaced or deleted. A new view will do."""


class Order(NamedTuple):
    """A field to sort by. Documents that lack it come last."""

    field: str
    descending: bool = False


class Found(NamedTuple):
    numbers: list[int]
    total: int
    facets: Counts
    """Each facet's commonest values, with their counts."""
    behind: bool
    """The store holds changes that are still being indexed."""


class Batch(NamedTuple):
    stale: Iterable[int]
    """Keys whose documents go first: all that were removed, and all that come in this batch."""
    documents: Iterable[dict[str, Any]]
    reached: int


class Reader(Protocol):
    """Searches one generation, as it was when it was opened or later. Best first unless ordered."""

    def page(
        self,
        node: Node,
        order: Order | None,
        offset: int,
        limit: int,
        facets: tuple[tuple[str, int], ...],
    ) -> Page:
        """Give one page of keys, the total, and so many of each facet's commonest values."""

    def rows(
        self, node: Node, order: Order | None, offset: int, limit: int, fields: tuple[str, ...]
    ) -> tuple[list[tuple[int, ...]], int]:
        """Give one page of these numbers, which every document must have, and the total."""

    def stream(self, node: Node, order: Order | None) -> Iterator[list[int]]:
        """Give the key of every match of one moment, in batches."""

    def frequencies(self, words: Iterable[str]) -> list[int]:
        """Roughly how many documents hold each folded word."""


class Writer(Protocol):
    def apply(self, batch: Batch) -> None: ...

    def commit(self) -> None:
        """Make all that was applied durable and searchable."""

    def close(self) -> None: ...


class Engine(Protocol):
    """Holds one index as generations, of which one is published. A rebuild fills another."""

    version: str
    turn_seconds: float
    """How long a follower keeps the writer's lock before it lets others have a turn."""

    def exists(self) -> bool:
        """Whether this index was ever made, even if it cannot be used now."""

    def state(self) -> State | None: ...

    def publish(self, state: State) -> None:
        """Switch every reader to this state at once."""

    def writing(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Say whether the one writer's lock was taken. Failures inside become a `SheafError`."""

    def create(self, layout: Layout) -> str:
        """Make an empty generation, and give its name."""

    def keep_only(self, generation: str | None) -> None: ...

    def reader(self, generation: str, layout: Layout) -> Reader | None:
        """Give None if it is too damaged to open."""

    def writer(self, generation: str, layout: Layout) -> Writer: ...

    def is_intact(self, generation: str) -> bool: ...

    def calls_for_rebuild(self, error: BaseException) -> bool:
        """Whether a search failed because the published generation is damaged."""

    def has_residue(self, generation: str) -> bool:
        """Whether its files hold words of deleted documents."""

    def size(self, generation: str) -> int:
        """In bytes."""
