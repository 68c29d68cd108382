"""The index of records and authorities: the embedded `Engine`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from index.files.queries import text_of, with_files
from index.query.tree import Has, Node, Not, all_of
from index.search.derived import Batch, DerivedIndex, View
from index.search.documents import FACETS, Document, documents, locator_key
from index.search.engine import Engine, Found, Order
from index.search.layout import KEY, Layout, TextField, add_facets
from index.store.entries import Entry, Store

_ENTRIES_A_BATCH = 1000
_FIRST_BATCH = 1000
_LARGEST_BATCH = 100_000
_MAX_LOCATED = 100


class RecordIndex(DerivedIndex, Engine):
    version = 1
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
        numbers=("year", "year_from", "year_to"),
        sort_texts=("title_order",),
        facets=(*FACETS, "authority"),
    )

    def __init__(self, folder: Path, store: Store) -> None:
        super().__init__(folder / "records", store)

    def batch_after(self, sequence: int) -> Batch:
        entries, removed, reached = self.store.changes_after(sequence, _ENTRIES_A_BATCH)
        numbers = [entry.number for entry in entries]
        return Batch([*removed, *numbers], self._documents(entries), reached)

    def _documents(self, entries: Sequence[Entry]) -> Iterator[Document]:
        # Siblings share their ancestors, so one of them stands for the rest.
        eldest = {entry.parent_id: entry for entry in reversed(entries) if entry.parent_id}
        ancestors = self.store.ancestors(list(eldest.values()))
        database = self.store.database
        has_text = with_files(database, [entry.number for entry in entries])

        def pages_of(number: int) -> Sequence[str] | None:
            if number not in has_text:
                return None
            return text_of(database, number) if has_text[number] else ()

        for document, labels in documents(entries, ancestors, pages_of):
            add_facets(document, labels)
            yield document

    def find(
        self,
        query: Node,
        *,
        order: Order | None = None,
        offset: int = 0,
        limit: int = 10,
        facets: Mapping[str, int] | None = None,
    ) -> Found:
        def search(view: View) -> Found:
            held = self._still_held(query, view)
            page = view.page(held, order, offset, limit, tuple((facets or {}).items()))
            return Found(*page, behind=view.reached < view.head)

        return self.read(search)

    def find_all(self, query: Node, order: Order | None = None) -> Iterator[list[int]]:
        view = self.view()
        compiled = view.searcher.compiler.compile(self._still_held(query, view))
        offset, limit = 0, _FIRST_BATCH
        while numbers := view.searcher.values(view.searcher.hits(compiled, order, offset, limit)):
            yield numbers
            # Each batch costs a whole search, so they grow.
            offset, limit = offset + limit, min(limit * 4, _LARGEST_BATCH)

    def frequencies(self, words: Sequence[str]) -> list[int]:
        return self.read(lambda view: [view.searcher.compiler.frequency(word) for word in words])

    def locate(self, text: str) -> list[int]:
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
