"""What a harvest asks the store about one catalogue, to compare it with a listing."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct, json, structs
from sqlalchemy import ColumnElement, Select, exists, select, true, update

from index.files.links import listed_by
from index.records import Item, Record, record_id, split_id
from index.store.database import chunks
from index.store.entries import SELECT_ENTRIES, Entry, Store, in_catalogue
from index.store.tables import authority_links, entries

_STAMPS = "SELECT id, number, stamp FROM entries WHERE id IN"
_IS_ITEM = entries.c.stamp.is_not(None)


class _Detailed(Struct):
    details: list[tuple[str, str]] = []


class Holdings:
    """Ids here are upstream ids."""

    def __init__(self, store: Store, catalogue: str) -> None:
        self._store = store
        self._database = store.database
        self._prefix = record_id(catalogue, "")
        self._catalogue = catalogue

    def full_ids(self, upstream_ids: Sequence[str]) -> list[str]:
        return [self._prefix + upstream_id for upstream_id in upstream_ids]

    def stamps(self, upstream_ids: Sequence[str]) -> dict[str, tuple[int, str | None]]:
        """The number and stamp of each id that is held."""
        skip = len(self._prefix)
        rows = self._database.rows(_STAMPS, self.full_ids(upstream_ids))
        return {identifier[skip:]: (number, stamp) for identifier, number, stamp in rows}

    def record(self, upstream_id: str) -> Record | None:
        entry = self._store.get(self._prefix + upstream_id)
        return entry.record if entry else None

    def parts_of(self, upstream_id: str) -> list[str]:
        """The full ids of the records that came with an item."""
        query = select(entries.c.id).where(entries.c.part_of == self._prefix + upstream_id)
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def numbers(self) -> Iterator[int]:
        """Every entry's number, from the index of ids alone."""
        query = select(entries.c.number).where(in_catalogue(self._catalogue))
        with self._database.reading() as connection:
            for part in connection.execute(query).scalars().partitions(10_000):
                yield from part

    def items_among(self, numbers: Sequence[int]) -> list[tuple[str, bool]]:
        """The id of each that is an item of its own, and whether it is a record."""
        query = select(entries.c.id, entries.c.entity).where(_IS_ITEM)
        with self._database.reading() as connection:
            return [
                (split_id(identifier)[1], entity == "record")
                for chunk in chunks(numbers)
                for identifier, entity in connection.execute(
                    query.where(entries.c.number.in_(chunk))
                )
            ]

    def checked_before(self, moment: float) -> list[str]:
        return self._ids(entries.c.verified_at < moment)

    def longest_unchecked(self, count: int) -> list[str]:
        return self._ids(true(), count) if count else []

    def check_times(self) -> list[float]:
        """When each item was last read, earliest first."""
        with self._database.reading() as connection:
            return list(connection.scalars(self._oldest_first(entries.c.verified_at)))

    def detail_labels(self) -> Iterator[tuple[str, int, set[str]]]:
        """Each record's id, number and the labels of its details, longest unchecked first."""
        query = self._oldest_first(entries.c.number).where(entries.c.entity == "record")
        bodies = select(entries.c.number, entries.c.id, entries.c.body)
        with self._database.reading() as connection:
            for chunk in chunks(list(connection.scalars(query))):
                rows = connection.execute(bodies.where(entries.c.number.in_(chunk)))
                by_number = {row.number: row for row in rows}
                for row in filter(None, map(by_number.get, chunk)):
                    details = json.decode(row.body, type=_Detailed).details
                    yield split_id(row.id)[1], row.number, {label for label, _ in details}

    def doubted(self, before: float) -> list[str]:
        """Items whose checks have had no clear answer since before this moment."""
        query = select(entries.c.id).where(entries.c.doubted_at < before, _IS_ITEM)
        with self._database.reading() as connection:
            ids = connection.scalars(query)
            return [split_id(found)[1] for found in ids if found.startswith(self._prefix)]

    def doubt(self, upstream_ids: Sequence[str], now: float) -> None:
        with self._database.writing() as connection:
            for chunk in chunks(self.full_ids(upstream_ids)):
                chosen = entries.c.id.in_(chunk) | entries.c.part_of.in_(chunk)
                undoubted = update(entries).where(chosen, entries.c.doubted_at.is_(None))
                connection.execute(undoubted.values(doubted_at=now))

    def unheld_authorities(self) -> list[str]:
        """Authorities that records name but that have not been read, or were hidden then."""
        named = authority_links.c.authority_id
        held = exists().where(entries.c.id == named)
        query = select(named).where(in_catalogue(self._catalogue, named), ~held).distinct()
        with self._database.reading() as connection:
            return [split_id(identifier)[1] for identifier in connection.scalars(query)]

    def as_items(self, upstream_ids: Sequence[str]) -> tuple[list[Item], list[int]]:
        """Held items as their source gave them, and the numbers of all their entries."""
        ids = self.full_ids(upstream_ids)
        chosen = entries.c.id.in_(ids) | entries.c.part_of.in_(ids)
        found = self._store.select(SELECT_ENTRIES.where(chosen).order_by(entries.c.number))
        numbers = [entry.number for entry in found]
        orphans = select(entries.c.id).where(chosen, entries.c.awaited_parent.is_not(None))
        with self._database.reading() as connection:
            files = listed_by(connection, numbers)
            # Their parent's id is not stored, so they can only be read again.
            unplaced = set(connection.scalars(orphans))

        def whole(entry: Entry) -> Record:
            parent = split_id(entry.parent_id)[1] if entry.parent_id else ""
            listed = files.get(entry.number, ())
            return structs.replace(
                entry.record, parent=parent, position=entry.position, files=listed
            )

        parts: dict[str | None, list[Record]] = {}
        for entry in found:
            parts.setdefault(entry.part_of, []).append(whole(entry))
        stamps = self.stamps(upstream_ids)
        return [
            Item(record, stamps[record.upstream_id][1] or "", parts.get(identifier, ()))
            for record in parts.get(None, ())
            if (identifier := self._prefix + record.upstream_id) not in unplaced
        ], numbers

    def _ids(self, condition: ColumnElement[bool], limit: int | None = None) -> list[str]:
        query = self._oldest_first(entries.c.id).where(condition).limit(limit)
        with self._database.reading() as connection:
            return [split_id(identifier)[1] for identifier in connection.scalars(query)]

    def _oldest_first(self, column: ColumnElement[Any]) -> Select[Any]:
        items = select(column).where(in_catalogue(self._catalogue), _IS_ITEM)
        return items.order_by(entries.c.verified_at, entries.c.number)
