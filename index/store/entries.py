"""Reading the store: entries by id or number, their place in a tree, and the feed of changes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

from msgspec import Struct, json
from sqlalchemy import ColumnElement, Select, and_, bindparam, func, select, tuple_

from index.records import Record
from index.store.database import Database, chunks
from index.store.tables import authority_links, catalogues, entries, removals, state

MAX_DEPTH = 64
"""Ancestors are followed this far, which also ends a loop in a catalogue's own data."""

PICKED_OUT_BELOW = 100_000
"""So few entries are found sooner by their ids than by walking past other catalogues'."""

decode_record = json.Decoder(Record).decode


class Entry(Struct, gc=False):
    """A held record or authority. Its `record` has no `parent`, `position` or `files`."""

    number: int
    id: str
    catalogue: str
    parent_id: str | None
    """Set only while the parent is held."""
    position: int
    part_of: str | None
    added_at: float
    changed_at: float
    checked_at: float
    """When it was last read or asked for by itself."""
    verified_at: float
    """When a visitor could last see it, by itself or in a complete listing."""
    record: Record


class Change(Struct, gc=False):
    """The part of an entry that is indexed, which is quicker to read than the whole."""

    number: int
    id: str
    catalogue: str
    parent_id: str | None
    year_from: int | None
    year_to: int | None
    body: str
    """For `decode_record`. Decoded one at a time, records stay in the processor's cache."""
    sequence: int


class Changes(NamedTuple):
    entries: list[Change]
    """New or changed. One whose `number` is past the sequence number asked for is new."""
    removed: list[int]
    reached: int


class Head(NamedTuple):
    identity: str
    sequence: int


def in_catalogue(name: str, column: ColumnElement[str] = entries.c.id) -> ColumnElement[bool]:
    """Match a catalogue's entries through the index of ids: `;` sorts right after `:`."""
    return and_(column > f"{name}:", column < f"{name};")


SELECT_ENTRIES = select(
    *entries.c["number", "id", "catalogue", "parent_id", "position", "part_of", "added_at"],
    *entries.c["changed_at", "verified_at", "doubted_at"],
    catalogues.c.verified_at,
    entries.c.body,
).join_from(entries, catalogues, entries.c.catalogue == catalogues.c.name, isouter=True)

_BY_NUMBER = f"{SELECT_ENTRIES} WHERE entries.number IN"
_BY_ID = f"{SELECT_ENTRIES} WHERE entries.id IN"
_CHANGED = (
    "SELECT number, id, catalogue, parent_id, year_from, year_to, body, sequence FROM entries "
    "WHERE sequence > {after:d} AND sequence <= {upto:d} ORDER BY sequence LIMIT {limit:d}"
)
_HEAD = str(select(state.c.identity, state.c.sequence))
_REMOVED = select(removals.c.number).where(
    removals.c.sequence > bindparam("after"), removals.c.sequence <= bindparam("upto")
)
_IN_ORDER = (entries.c.position, entries.c.number)
_CHILDREN = (
    select(entries.c.number)
    .where(entries.c.parent_id == bindparam("parent"))
    .order_by(*_IN_ORDER)
    .limit(bindparam("limit"))
    .offset(bindparam("offset"))
)
_CHILD_COUNTS = (
    "SELECT id, (SELECT count(*) FROM entries child WHERE child.parent_id = entries.id) "
    "FROM entries WHERE id IN"
)


def entries_of(rows: Iterable[Any]) -> list[Entry]:
    """Turn rows of `SELECT_ENTRIES` into entries."""
    return [
        Entry(
            number,
            identifier,
            catalogue,
            parent_id,
            position,
            part_of,
            added_at,
            changed_at,
            checked_at,
            checked_at if doubted_at or not swept_at or swept_at < checked_at else swept_at,
            decode_record(body),
        )
        for (
            number,
            identifier,
            catalogue,
            parent_id,
            position,
            part_of,
            added_at,
            changed_at,
            checked_at,
            doubted_at,
            swept_at,
            body,
        ) in rows
    ]


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    def select(self, query: Select[Any], **parameters: object) -> list[Entry]:
        """Run a query that was built on `SELECT_ENTRIES`."""
        with self.database.reading() as connection:
            return entries_of(connection.execute(query, parameters).all())

    def get(self, identifier: str) -> Entry | None:
        return self.by_id([identifier]).get(identifier)

    def by_id(self, ids: Sequence[str]) -> dict[str, Entry]:
        return {entry.id: entry for entry in self._among(_BY_ID, ids)}

    def by_number(self, numbers: Sequence[int]) -> list[Entry]:
        """The entries that are still held, in the order asked for."""
        found = {entry.number: entry for entry in self._among(_BY_NUMBER, numbers)}
        return [found[number] for number in numbers if number in found]

    def _among(self, query: str, values: Sequence[object]) -> list[Entry]:
        return entries_of(self.database.rows(query, values)) if values else []

    def scan(
        self, *conditions: ColumnElement[bool], catalogue: str | None = None
    ) -> Iterator[list[Entry]]:
        """Walk matching entries in the order they were first stored, holding no read open."""
        query = SELECT_ENTRIES.where(*conditions).order_by(entries.c.number)
        if catalogue:
            its_own = select(entries.c.number).where(in_catalogue(catalogue))
            with self.database.reading() as connection:
                numbers = sorted(connection.scalars(its_own.limit(PICKED_OUT_BELOW)))
            if len(numbers) < PICKED_OUT_BELOW:
                pages = (query.where(entries.c.number.in_(chunk)) for chunk in chunks(numbers))
                yield from filter(None, map(self.select, pages))
                return
            query = query.where(entries.c.catalogue == catalogue)
        query, after = query.where(entries.c.number > bindparam("after")).limit(1000), 0
        while page := self.select(query, after=after):
            yield page
            after = page[-1].number

    def ancestors(self, of: Sequence[Entry | Change]) -> dict[int, list[Entry]]:
        """Each entry's held ancestors, by its number, from the top down."""
        known: dict[str, Entry] = {}
        wanted = {entry.parent_id for entry in of if entry.parent_id}
        for _ in range(MAX_DEPTH):
            if not wanted:
                break
            found = self.by_id(list(wanted))
            known |= found
            wanted = {e.parent_id for e in found.values() if e.parent_id} - known.keys()
        return {entry.number: _line_above(entry, known) for entry in of}

    def children(self, parent_id: str, *, limit: int, offset: int = 0) -> list[Entry]:
        """One page of children, in the catalogue's order."""
        # Paging on the index alone keeps a deep offset from reading every row that it skips.
        page = {"parent": parent_id, "limit": limit, "offset": offset}
        with self.database.reading() as connection:
            wanted = connection.scalars(_CHILDREN, page).all()
        return self.by_number(wanted)

    def place_among_siblings(self, entry: Entry) -> int:
        """How many siblings come before it."""
        earlier = tuple_(*_IN_ORDER) < (entry.position, entry.number)
        query = select(func.count()).where(entries.c.parent_id == entry.parent_id, earlier)
        with self.database.reading() as connection:
            return connection.execute(query).scalar_one() if entry.parent_id else 0

    def has_hierarchy(self, catalogue: str) -> bool:
        linked = select(entries.c.parent_id).where(in_catalogue(catalogue, entries.c.parent_id))
        with self.database.reading() as connection:
            return connection.scalar(linked.limit(1)) is not None

    def child_counts(self, ids: Sequence[str]) -> dict[str, int]:
        """Only of those that have children."""
        return {parent: count for parent, count in self.database.rows(_CHILD_COUNTS, ids) if count}

    def link_counts(self, authority_ids: Sequence[str]) -> dict[str, int]:
        """How many entries name each authority."""
        named = authority_links.c.authority_id
        query = select(named, func.count()).where(named.in_(authority_ids)).group_by(named)
        with self.database.reading() as connection:
            return dict(connection.execute(query).all())

    def linked_to(self, authority_id: str, *, limit: int, offset: int = 0) -> list[Entry]:
        page = select(authority_links.c.number).where(
            authority_links.c.authority_id == authority_id
        )
        with self.database.reading() as connection:
            query = page.order_by(authority_links.c.number).limit(limit).offset(offset)
            wanted = connection.scalars(query).all()
        return self.by_number(wanted)

    def head(self) -> Head:
        """Which store this is, and the sequence number of its latest change."""
        return Head(*self.database.rows(_HEAD)[0])

    def changes_after(self, sequence: int, limit: int = 2000) -> Changes:
        """What an index that has reached `sequence` must do next. It is done at `head()`."""
        upto = self.head().sequence
        rows = self.database.rows(_CHANGED.format(after=sequence, upto=upto, limit=limit))
        changed = list(starmap(Change, rows))
        reached = changed[-1].sequence if len(changed) == limit else upto
        return Changes(changed, self.removed_between(sequence, reached), reached)

    def removed_between(self, after: int, upto: int) -> list[int]:
        """The numbers of the entries that left, which a lagging index must not count."""
        with self.database.reading() as connection:
            return list(connection.scalars(_REMOVED, {"after": after, "upto": upto}))


def _line_above(entry: Entry | Change, known: dict[str, Entry]) -> list[Entry]:
    line: list[Entry] = []
    met = {entry.id}
    parent_id = entry.parent_id
    while parent_id in known and parent_id not in met and len(line) < MAX_DEPTH:
        met.add(parent_id)
        line.append(known[parent_id])
        parent_id = known[parent_id].parent_id
    line.reverse()
    return line
