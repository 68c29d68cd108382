"""Changing one catalogue's entries, inside one transaction. Each change takes a sequence number."""

import time
from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec import Struct, json, structs
from sqlalchemy import Connection, Row, bindparam, delete, update
from xxhash import xxh3_64_hexdigest

from index.dates import read_years
from index.files import links as file_links
from index.records import FileLink, Item, Record, record_id
from index.store import tree
from index.store.database import Database, chunks, insert_rows, rows_among
from index.store.tables import authority_links, catalogues, entries, removals, state

_encode = json.Encoder().encode

_HELD = "SELECT id, number, entity, stamp, digest, part_of, added_at FROM entries WHERE"
_HELD_BY_ID = f"{_HELD} id IN"
_HELD_BY_WHOLE = f"{_HELD} part_of IN"
_UNNAMED = (
    f"{_HELD} stamp IS NULL AND part_of IS NULL AND NOT EXISTS "
    "(SELECT 1 FROM authority_links WHERE authority_id = entries.id) AND id IN"
)
_UPDATE = update(entries).where(entries.c.number == bindparam("which"))
_TAKE = (
    update(state).values(sequence=state.c.sequence + bindparam("count")).returning(state.c.sequence)
)
_COUNT = (
    update(catalogues)
    .where(catalogues.c.name == bindparam("which"))
    .values(
        records=catalogues.c.records + bindparam("more_records"),
        authorities=catalogues.c.authorities + bindparam("more_authorities"),
    )
)


class Incoming(Struct, gc=False):
    record: Record
    stamp: str | None
    part_of: str | None


class Writer:
    def __init__(self, connection: Connection, catalogue: str) -> None:
        self.connection = connection
        self.catalogue = catalogue
        self.now = time.time()
        self.tally: Counter[str] = Counter()
        """Records `added`, `changed`, `unchanged` and `removed`. Authorities are not counted."""
        self._authorities = 0
        self._erased = False

    def put(
        self, items: Sequence[Item], taken_down: Container[str] = (), met: Container[int] = ()
    ) -> dict[str, int]:
        """Store items as just seen by a visitor. Returns the numbers of their entries, by id.

        Of an item that was already `met` in the same walk, the later stamp wins.
        """
        prefix = record_id(self.catalogue, "")
        incoming: dict[str, Incoming] = {}
        for item in items:
            identifier = prefix + item.record.upstream_id
            twin = incoming.get(identifier)
            if identifier in taken_down or (twin and item.stamp < (twin.stamp or "")):
                continue
            incoming[identifier] = Incoming(item.record, item.stamp, None)
            for part in item.parts:
                if (part_id := prefix + part.upstream_id) not in taken_down:
                    incoming[part_id] = Incoming(part, None, identifier)
        held = self._held(_HELD_BY_ID, list(incoming))
        if outdated := {
            identifier
            for identifier, row in held.items()
            if row.number in met and (incoming[identifier].stamp or "") < (row.stamp or "")
        }:
            kept = [item for item in items if prefix + item.record.upstream_id not in outdated]
            return self.put(kept, taken_down)
        parts = self._held(_HELD_BY_WHOLE, list(held))
        self._remove([row for part_id, row in parts.items() if part_id not in incoming])
        return self._store(incoming, held, taken_down)

    def remove(self, ids: Sequence[str], *, counted: bool = True) -> None:
        """Remove entries with their parts, files and the authorities that only they named."""
        rows = self._held(_HELD_BY_ID, ids)
        rows |= self._held(_HELD_BY_WHOLE, list(rows))
        self._remove(list(rows.values()), counted=counted)

    def arrange(self, ids: Sequence[str]) -> None:
        """Put siblings in this order. Ids that are not held keep their place free."""
        if ids:
            by_id = update(entries).where(entries.c.id == bindparam("which"))
            self.connection.execute(by_id, [{"which": i, "position": n} for n, i in enumerate(ids)])

    def touch(self, numbers: Collection[int]) -> None:
        """Have the index read these entries again, because something around them changed."""
        if numbers:
            changes = zip(numbers, self.take(len(numbers)), strict=True)
            self.connection.execute(_UPDATE, [{"which": n, "sequence": s} for n, s in changes])

    def take(self, count: int) -> range:
        """Reserve sequence numbers. The row stays locked, so commits follow their order."""
        last = self.connection.execute(_TAKE, {"count": count}).scalar_one()
        return range(last - count + 1, last + 1)

    def note_erasure(self) -> None:
        """Have the next scrub rewrite the file, since something was deleted or replaced."""
        self._erased = True

    def finish(self) -> None:
        records = self.tally["added"] - self.tally["removed"]
        if records or self._authorities:
            counts = {"more_records": records, "more_authorities": self._authorities}
            self.connection.execute(_COUNT, {"which": self.catalogue, **counts})
        if self._erased:
            self.connection.execute(update(state).values(unscrubbed=state.c.unscrubbed + 1))

    def _held(self, query: str, values: Sequence[str]) -> dict[str, Row[Any]]:
        return {row[0]: row for row in rows_among(self.connection, query, values)}

    def _store(
        self, incoming: dict[str, Incoming], held: dict[str, Row[Any]], taken_down: Container[str]
    ) -> dict[str, int]:
        if not incoming:
            return {}
        prefix = record_id(self.catalogue, "")
        parents = {prefix + new.record.parent for new in incoming.values() if new.record.parent}
        held_parents = tree.held_among(self.connection, list(parents - incoming.keys()))
        numbers: dict[str, int] = {}
        changed: list[tuple[str, Incoming, bytes, str]] = []
        confirmed: list[dict[str, object]] = []
        restamped: list[int] = []
        for identifier, new in incoming.items():
            # A new sibling shifts the others, which is no change to them.
            placed = new.record.position
            body = _encode(structs.replace(new.record, position=0) if placed else new.record)
            digest = xxh3_64_hexdigest(body)
            old = held.get(identifier)
            if old is None or old.digest != digest or old.part_of != new.part_of:
                changed.append((identifier, new, body, digest))
                continue
            numbers[identifier] = old.number
            if old.stamp != new.stamp:
                restamped.append(old.number)
            self.tally["unchanged"] += old.entity == "record"
            confirmed.append({"which": old.number, "stamp": new.stamp, "position": placed})
        if confirmed:
            seen = _UPDATE.values(verified_at=self.now, doubted_at=None)
            self.connection.execute(seen, confirmed)
            file_links.restamped(self, restamped)
        if not changed:
            return numbers

        added: list[tuple[Any, ...]] = []
        replaced: list[tuple[Any, ...]] = []
        files: dict[int, Sequence[FileLink]] = {}
        naming: dict[int, Record] = {}
        now, catalogue, new_records = self.now, self.catalogue, 0
        for sequence, (identifier, new, body, digest) in zip(
            self.take(len(changed)), changed, strict=True
        ):
            old, record, stamp, part_of = held.get(identifier), new.record, new.stamp, new.part_of
            number = numbers[identifier] = sequence if old is None else old.number
            parent_id = awaited = None
            if record.parent or record.files:
                body = _encode(structs.replace(record, parent="", position=0, files=()))
            if record.parent and record.parent != record.upstream_id:
                parent_id = prefix + record.parent
                if parent_id not in incoming and parent_id not in held_parents:
                    awaited, parent_id = tree.stand_in(parent_id), None
            if record.files or old is not None:
                files[number] = record.files
            if record.authorities:
                naming[number] = record
            start, end = (record.date and read_years(record.date)) or (None, None)
            added_at = now if old is None else old.added_at
            (added if old is None else replaced).append((
                number, sequence, identifier, catalogue, record.entity, stamp, digest, part_of,
                parent_id, awaited, record.position, start, end, added_at, now, now, None,
                body.decode(),
            ))  # fmt: skip
            if old is None:
                new_records += record.entity == "record"
            else:
                self._count_replacement(old.entity, record.entity)
        self.tally["added"] += new_records
        self._authorities += len(added) - new_records

        insert_rows(self.connection, entries, added)
        unlinked = self._replace(replaced)
        moved = [row[2] for row in replaced]
        moved += tree.adopt(self.connection, [row[2] for row in added])
        self.touch(tree.descendants(self.connection, moved).values())
        file_links.replace(self, files)
        self._link_authorities(naming, taken_down)
        self._drop_unnamed(unlinked)
        return numbers

    def _count_replacement(self, was: str, now: str) -> None:
        if was == now == "record":
            self.tally["changed"] += 1
        elif "record" in (was, now):
            # AtoM's slugs are one namespace, so a slug can pass from one kind to the other.
            self.tally["added" if now == "record" else "removed"] += 1
            self._authorities += -1 if now == "record" else 1

    def _replace(self, rows: list[tuple[Any, ...]]) -> set[str]:
        if not rows:
            return set()
        names = ["which", *entries.columns.keys()[1:]]
        self.connection.execute(_UPDATE, [dict(zip(names, row, strict=True)) for row in rows])
        self.note_erasure()
        return self._unlink_authorities([row[0] for row in rows])

    def _remove(self, rows: Sequence[Row[Any]], *, counted: bool = True) -> None:
        if not rows:
            return
        ids, numbers = [row.id for row in rows], [row.number for row in rows]
        below = set(tree.descendants(self.connection, ids).values()) - set(numbers)
        unlinked = self._unlink_authorities(numbers)
        file_links.drop(self, numbers)
        for chunk in chunks(numbers):
            self.connection.execute(delete(entries).where(entries.c.number.in_(chunk)))
        tree.orphan(self.connection, ids)
        self.touch(below)
        logged: list[tuple[Any, ...]] = []
        for sequence, row in zip(self.take(len(rows)), rows, strict=True):
            is_record = row.entity == "record"
            self.tally["removed"] += is_record
            self._authorities -= not is_record
            catalogue = self.catalogue if counted and is_record else None
            logged.append((sequence, row.number, catalogue, self.now))
        insert_rows(self.connection, removals, logged)
        self.note_erasure()
        self._drop_unnamed(unlinked)

    def _link_authorities(self, naming: dict[int, Record], taken_down: Container[str]) -> None:
        links: set[tuple[str, int]] = set()
        pageless: dict[str, Incoming] = {}
        for number, record in naming.items():
            for link in record.authorities:
                identifier = record_id(self.catalogue, link.upstream_id)
                links.add((identifier, number))
                if not link.has_page and identifier not in taken_down:
                    named = Record(link.upstream_id, link.name, entity=link.type)
                    pageless[identifier] = Incoming(named, None, None)
        insert_rows(self.connection, authority_links, sorted(links))
        held = self._held(_HELD_BY_ID, list(pageless))
        for identifier, row in held.items():
            if row.stamp is not None or row.part_of is not None:
                del pageless[identifier]
        self._store(pageless, held, taken_down)

    def _unlink_authorities(self, numbers: Sequence[int]) -> set[str]:
        unlink = delete(authority_links).returning(authority_links.c.authority_id)
        return {
            identifier
            for chunk in chunks(numbers)
            for identifier in self.connection.scalars(
                unlink.where(authority_links.c.number.in_(chunk))
            )
        }

    def _drop_unnamed(self, authority_ids: set[str]) -> None:
        """An authority with no page of its own leaves with the last record that names it."""
        self._remove(list(self._held(_UNNAMED, list(authority_ids)).values()))


@contextmanager
def writing(database: Database, catalogue: str) -> Iterator[Writer]:
    with database.writing() as connection:
        writer = Writer(connection, catalogue)
        yield writer
        writer.finish()
