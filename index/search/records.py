"""The index of records and authorities."""

from array import array
from collections.abc import Iterator, Mapping, Sequence

from index.files.queries import text_of, with_files
from index.query.tree import Has, Node, Not, all_of
from index.search.derived import REBUILDS_OUTLIVED, DerivedIndex, View
from index.search.documents import FACETS, Document, documents, locator_key
from index.search.engine import Batch, Found, GenerationGoneError, Order
from index.search.layout import KEY, Layout, TextField
from index.store.entries import Change

_ENTRIES_A_BATCH = 1000
_MAX_LOCATED = 100


class RecordIndex(DerivedIndex):
    """Removed entries are never found or counted, however far the index lags."""

    version = 2
    layout = Layout(
        texts={
            "title": TextField(5.0),
            "names": TextField(3.5, by_length=False, stemmed=False),
            "reference": TextField(3.5, by_length=False, stemmed=False),
            "subjects": TextField(2.0, by_length=False),
            "description": TextField(0.7),
            "files": TextField(0.4),
            "collections": TextField(0.4, by_length=False, stemmed=False),
            "ancestors": TextField(0.3, by_length=False, stemmed=False),
        },
        supporting="ancestors",
        headline="title",
        keys=("exact", "below"),
        numbers=("day", "year_from", "year_to"),
        sort_texts=("title_order",),
        facets=(*FACETS, "authority"),
        slowest_facet="subject",
    )

    def batch_after(self, sequence: int) -> Batch:
        entries, removed, reached = self.store.changes_after(sequence, _ENTRIES_A_BATCH)
        numbers = [entry.number for entry in entries]
        return Batch([*removed, *numbers], self._documents(entries), reached)

    def _documents(self, entries: Sequence[Change]) -> Iterator[Document]:
        # Siblings share their ancestors, so one of them stands for the rest.
        eldest = {entry.parent_id: entry for entry in reversed(entries) if entry.parent_id}
        ancestors = self.store.ancestors(list(eldest.values()))
        database = self.store.database
        has_text = with_files(database, [entry.number for entry in entries])
        return documents(
            entries, ancestors, has_text, lambda n: text_of(database, n) if has_text[n] else ()
        )

    def find(
        self,
        query: Node,
        *,
        order: Order | None = None,
        offset: int = 0,
        limit: int = 10,
        facets: Mapping[str, int] | None = None,
    ) -> Found:
        """One page of matches, best first unless ordered. `facets`: how many values of each."""

        def search(view: View) -> Found:
            held = self._still_held(query, view)
            page = view.page(held, order, offset, limit, tuple((facets or {}).items()))
            return Found(*page, behind=view.reached < view.head)

        return self.read(search)

    def find_all(self, query: Node, order: Order | None = None) -> Iterator[list[int]]:
        """Every match, once, in batches."""
        given = array("q")
        for chances_left in range(REBUILDS_OUTLIVED, -1, -1):
            view, seen = self.view(), set(given)
            try:
                for numbers in view.searcher.stream(self._still_held(query, view), order):
                    new = [number for number in numbers if number not in seen] if seen else numbers
                    given.extend(new)
                    yield new
                return
            except GenerationGoneError:
                if not chances_left:
                    raise

    def frequencies(self, words: Sequence[str]) -> list[int]:
        """Roughly how many entries hold each folded word."""
        return self.read(lambda view: view.searcher.frequencies(words))

    def locate(self, text: str) -> list[int]:
        """The entries that have this URL, handle or DOI."""
        # A fragment names a component of a finding aid, or else only a place on a record's page.
        for address in dict.fromkeys([text, text.partition("#")[0]]):
            if key := locator_key(address):
                found = self.find(Has("exact", (key,)), order=Order(KEY), limit=_MAX_LOCATED)
                if found.numbers:
                    return found.numbers
        return []

    def _still_held(self, query: Node, view: View) -> Node:
        """Leave out what has been removed since, and what is indexed under its title."""
        if view.reached == view.head:
            return query
        removed = tuple(self.store.removed_between(view.reached, view.head))
        return all_of([query, Not(Has(KEY, removed)), Not(Has("below", removed))])
