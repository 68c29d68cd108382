"""The search index of pages. It follows the same feed of changes as the index of records."""

import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import exists, select

from index.dates import read_years
from index.files import queries
from index.files.model import File
from index.files.tables import files
from index.mirror import Mirror
from index.query.tree import Between, Has, Node, Not, all_of
from index.search.derived import DerivedIndex, View
from index.search.documents import OPEN_YEAR, languages_of
from index.search.engine import Batch, Order
from index.search.engines import engine_for
from index.search.layout import KEY, Layout, TextField, add_facet
from index.store.entries import SELECT_ENTRIES, Entry
from index.store.tables import entries
from index.text.folding import searchable
from index.text.stemming import stemmer_for

ENTRIES_A_BATCH = 50
PLACE_BITS = 14
"""Room for a page's number, and again for its file's position, in one sortable integer."""
LAST_PLACE = 2**PLACE_BITS - 1
ISO_DAY = re.compile(r"\d{4}-\d\d(-\d\d)?")


class PageMatch(NamedTuple):
    entry: int
    content: int
    page: int


class FoundPages(NamedTuple):
    matches: list[PageMatch]
    total: int
    behind: bool


def content_key(file: File) -> int:
    """Stands for one file with one set of bytes."""
    return int.from_bytes(blake2b(f"{file.id}{file.sha256}".encode(), digest_size=7).digest())


class PageIndex(DerivedIndex):
    version = 1
    layout = Layout(
        texts={"text": TextField(1.0)},
        keys=("below", "content"),
        numbers=("content", "place", "year_from", "year_to"),
        sort_texts=("date_order",),
        facets=("catalogue",),
        part="place",
    )

    def batch_after(self, sequence: int) -> Batch:
        head = self.store.head().sequence
        has_text = exists().where(files.c.entry == entries.c.number, files.c.sha256.is_not(None))
        due = (
            select(entries.c.number, entries.c.sequence)
            .where(entries.c.sequence > sequence, entries.c.sequence <= head, has_text)
            .order_by(entries.c.sequence)
        )
        with self.store.database.reading() as connection:
            rows = connection.execute(due.limit(ENTRIES_A_BATCH)).all()
        reached = rows[-1].sequence if len(rows) == ENTRIES_A_BATCH else head
        numbers = [row.number for row in rows]
        stale = {
            *self.store.removed_between(sequence, reached),
            *self._changed_between(sequence, reached),
            *numbers,
        }
        held = self.store.select(SELECT_ENTRIES.where(entries.c.number.in_(numbers)))
        return Batch(stale, self._documents(held), reached)

    def find(self, query: Node, order: Order | None, offset: int, limit: int) -> FoundPages:
        def search(view: View) -> FoundPages:
            held, fields = self._still_held(query, view), (KEY, "content", "place")
            rows, total = view.searcher.rows(held, order, offset, limit, fields)
            matches = [PageMatch(key, content, place & LAST_PLACE) for key, content, place in rows]
            return FoundPages(matches, total, view.reached < view.head)

        return self.read(search)

    def _changed_between(self, after: int, upto: int) -> Sequence[int]:
        changed = select(entries.c.number).where(entries.c.sequence.between(after + 1, upto))
        with self.store.database.reading() as connection:
            return connection.scalars(changed).all()

    def _still_held(self, query: Node, view: View) -> Node:
        """Leave out the pages of records and files that have left since."""
        if view.reached == view.head:
            return query
        removed = self.store.removed_between(view.reached, view.head)
        changed = [n for n in self._changed_between(view.reached, view.head) if n <= view.reached]
        listed = queries.files_of(self.store.database, changed).values()
        kept = tuple(content_key(file) for each in listed for file in each if file.sha256)
        left = all_of([Has(KEY, (*removed, *changed)), Not(Has("content", kept))])
        # An index can hold more than it has published, and those records were not looked at.
        return all_of([query, Not(left), Between(KEY, high=view.reached)])

    def _documents(self, held: Sequence[Entry]) -> Iterator[dict[str, Any]]:
        database = self.store.database
        ancestors = self.store.ancestors(held)
        listed = queries.files_of(database, [entry.number for entry in held])
        for entry in held:
            above = ancestors[entry.number]
            shared = _shared_fields(entry, above)
            day = shared.pop("date_order", None)
            shared["stemmer"] = stemmer_for(languages_of(entry, above))
            # A record can list the same bytes at two addresses.
            distinct = {file.sha256: file for file in reversed(listed.get(entry.number, []))}
            for sha256, file in distinct.items():
                if sha256 is None:
                    continue
                first = (entry.number << PLACE_BITS | min(file.position, LAST_PLACE)) << PLACE_BITS
                shared["content"] = content_key(file)
                for page in queries.stream_pages(database, sha256):
                    if not page.text:
                        continue
                    place = first | page.page
                    document = {**shared, "place": place, "text": searchable(page.text)}
                    if day:
                        document["date_order"] = f"{day} {place:016x}"
                    yield document


def _shared_fields(entry: Entry, ancestors: Sequence[Entry]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        KEY: entry.number,
        "below": [entry.number, *(ancestor.number for ancestor in ancestors)],
    }
    add_facet(fields, "catalogue", [entry.catalogue])
    if entry.record.date and (years := read_years(entry.record.date)):
        start, end = years
        fields["year_from"] = -OPEN_YEAR if start is None else start
        fields["year_to"] = OPEN_YEAR if end is None else end
        day = ISO_DAY.match(entry.record.date)
        fields["date_order"] = f"{(start or end or 0) + OPEN_YEAR:06}{day[0] if day else ''}"
    return fields


_indexes: WeakKeyDictionary[Mirror, PageIndex] = WeakKeyDictionary()


def page_index(mirror: Mirror) -> PageIndex:
    if mirror not in _indexes:
        _indexes.setdefault(mirror, PageIndex(engine_for(mirror, "pages"), mirror.store))
    return _indexes[mirror]
