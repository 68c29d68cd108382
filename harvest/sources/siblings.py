"""Archival order, which platforms tell by parent and never with the record itself."""

from collections.abc import Callable, Sequence

from harvest.source import Check
from index.records import Item, Record


class Siblings:
    def __init__(self, children_of: Callable[[str], Sequence[str]]) -> None:
        self._children_of = children_of
        self._places: dict[str, dict[str, int]] = {}

    def place(self, record: Record, held: Record | None) -> Check:
        """Admit a public record at its position. Each parent is asked for once a run."""
        order: Sequence[str] = ()
        if parent := record.parent:
            if parent not in self._places:
                order = self._children_of(parent)
                self._places[parent] = {child: place for place, child in enumerate(order)}
            places = self._places[parent]
            # The order is untold below a hidden parent, and a search index can lag.
            record.position = places.get(record.upstream_id, held.position if held else len(places))
        relatives = [record.parent, *order] if order else []
        return Check.public(Item(record), relatives, order)
