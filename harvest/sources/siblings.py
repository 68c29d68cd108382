"""Archival order, which platforms tell by parent and never with the record itself."""

from collections.abc import Callable, Sequence

from harvest.source import Check
from index.records import Item, Record

_LOWEST_LEVELS = frozenset({"", "file", "item", "part", "record", "record part"})


class Siblings:
    def __init__(self, children_of: Callable[[str], Sequence[str]]) -> None:
        self.finds_children = False
        """Whether to look below records that are held too, where no listing would show more."""
        self._children_of = children_of
        self._places: dict[str, dict[str, int]] = {}

    def place(self, record: Record, held: Record | None) -> Check:
        """Admit a public record at its position. Each parent is asked for once a run."""
        siblings = self._learn(record.parent, start=0) if record.parent else []
        if places := self._places.get(record.parent):
            # A search index can lag, so a record that it lacks comes last.
            record.position = places.get(record.upstream_id, next(reversed(places.values())) + 1)
        children = []
        # Children that were public before it could not be put in order until now.
        if (held is None or self.finds_children) and record.level.lower() not in _LOWEST_LEVELS:
            children = self._learn(record.upstream_id, start=len(siblings))
        relatives = [record.parent, *siblings] if siblings else []
        return Check.public(Item(record), relatives + children, order=siblings + children)

    def _learn(self, parent: str, start: int) -> list[str]:
        if parent in self._places:
            return []
        children = list(self._children_of(parent))
        self._places[parent] = {child: place for place, child in enumerate(children, start)}
        return children
