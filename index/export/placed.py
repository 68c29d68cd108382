"""A record with the context that an export needs: where it sits, and in whose catalogue."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from index.mirror import Mirror
from index.records import Record
from index.store.entries import Entry

BATCH = 500


class Placed(NamedTuple):
    entry: Entry
    ancestors: Sequence[Record]
    """From the top down. Only those that are public now."""
    catalogue_title: str

    @property
    def part_of(self) -> list[str]:
        return [ancestor.title for ancestor in self.ancestors if ancestor.title]


def place(mirror: Mirror, entries: Iterable[Entry]) -> Iterator[Placed]:
    titles = {name: state.title for name, state in mirror.catalogues().items()}
    for batch in batched(entries, BATCH, strict=False):
        ancestors = mirror.store.ancestors(batch)
        for entry in batch:
            above = [ancestor.record for ancestor in ancestors[entry.number]]
            yield Placed(entry, above, titles.get(entry.catalogue) or entry.catalogue)
