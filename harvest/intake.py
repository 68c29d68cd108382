"""Committing what a source reports, and remembering what this run has accounted for."""

import time
from collections.abc import Callable, Iterable, Sequence

from harvest.deposits.overtaken import Overtaken
from harvest.errors import BlockedError, UnavailableError, UpstreamError
from harvest.job import Job
from harvest.source import Batch, Check, Source, Visibility
from index.records import Item, record_id
from index.store.catalogues import set_state
from index.store.holdings import Holdings
from index.store.private import SetAside, Takedowns
from index.store.writer import writing

FAILURES_BEFORE_PROBE = 8
FAILING_SECONDS = 45
"""Checks that have all failed for this long end the run, even if the catalogue is up."""


class LimitReachedError(Exception):
    """The run has stored as many records as it was asked to."""


class Numbers:
    """A set of entry numbers at one bit each, so that memory hardly grows with a catalogue."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def add_all(self, numbers: Sequence[int]) -> None:
        bits = self._bits
        if numbers and (missing := (max(numbers) >> 3) + 1 - len(bits)) > 0:
            bits.extend(bytes(missing))
        for number in numbers:
            bits[number >> 3] |= 1 << (number & 7)

    def lacking(self, numbers: Iterable[int]) -> list[int]:
        bits, size = self._bits, len(self._bits) * 8
        return [n for n in numbers if n >= size or not bits[n >> 3] >> (n & 7) & 1]

    def __contains__(self, number: object) -> bool:
        assert isinstance(number, int)
        return number >> 3 < len(self._bits) and bool(self._bits[number >> 3] >> (number & 7) & 1)

    def __len__(self) -> int:
        return int.from_bytes(self._bits).bit_count()


class Intake:
    def __init__(
        self, job: Job, source: Source, on_stored: Callable[[int], None] = lambda count: None
    ) -> None:
        self.job = job
        self.source = source
        self.holdings = Holdings(job.mirror.store, job.catalogue.name)
        self.aside = SetAside(job.mirror.private, job.catalogue.name)
        self.listed = Numbers()
        """Held entries that the listing of the whole catalogue has shown."""
        self.read = Numbers()
        """Entries read in full during this run."""
        self.wanted: dict[str, str] = {}
        """Nominated ids that are still to be read, with their stamps."""
        self.checked: set[str] = set()
        self.unknown: dict[str, str] = {}
        """Why each of these ids could not be checked."""
        self._takedowns = Takedowns(job.mirror.private)
        self._overtaken = (
            Overtaken(job.mirror.private, job.catalogue.name)
            if job.catalogue.kind == "invenio"
            else None
        )
        self._on_stored = on_stored
        self._announced: set[int] = set()
        self._any_aside = self.aside.count() > 0
        self._failures = 0
        self._failing_since = 0.0

    def absorb(self, batch: Batch, **state: object) -> None:
        """Commit a batch together with `state`, so that a crash cannot skip its records."""
        self.job.notes.update(batch.notes)
        items, hidden = self._undisputed(batch)
        self._nominate(batch.listed)
        if batch.blank:
            self._note_blank(batch.blank)
        while self.job.limit is not None and len(items) > (room := self._room()):
            self.commit(items[:room], hidden)
            items, hidden = items[room:], []
        self.commit(items, hidden, orders=batch.orders, **state)

    def commit(
        self,
        items: Sequence[Item],
        hidden: Sequence[str] = (),
        orders: Sequence[Sequence[str]] = (),
        **state: object,
    ) -> None:
        if not (items or hidden or orders or state):
            return
        name = self.job.catalogue.name
        with writing(self.job.mirror.database, name) as writer:
            # Read under the write lock, so that a takedown cannot slip between two pages.
            if taken_down := self._takedowns.ids(name):
                items = [
                    self._without_renamed_takedowns(i, taken_down) if i.parts else i for i in items
                ]
            items = self._without_overtaken(items)
            numbers = writer.put(items, taken_down, self.read)
            writer.remove(self.holdings.full_ids(hidden))
            for order in orders:
                writer.arrange(self.holdings.full_ids(order))
            if state:
                set_state(writer.connection, name, **state)
        self.job.tally.update(writer.tally)
        stored = list(numbers.values())
        self.read.add_all(stored)
        self.listed.add_all(stored)
        self._on_stored(len(stored) - writer.tally["unchanged"])
        if self.wanted or self._any_aside:
            settled = [item.record.upstream_id for item in items]
            for upstream_id in settled:
                self.wanted.pop(upstream_id, None)
            if self._any_aside:
                self.aside.forget([*settled, *hidden])

    def withhold(self, upstream_ids: Sequence[str]) -> None:
        """Remove items whose copies have just been set aside."""
        with writing(self.job.mirror.database, self.job.catalogue.name) as writer:
            writer.remove(self.holdings.full_ids(upstream_ids))
        self.job.tally["set_aside"] += writer.tally["removed"]

    def check(self, upstream_id: str, *, remove: bool = True) -> Visibility:
        """Ask for one item as a visitor, and make the mirror follow a clear answer."""
        if self.job.limit is not None:
            self._room()
        stamp = self.wanted.pop(upstream_id, "")
        self.checked.add(upstream_id)
        if self._overtaken:
            self._overtaken.catch_up(upstream_id)
        check = self.ask(upstream_id)
        if check.visibility is Visibility.UNKNOWN:
            self.unknown[upstream_id] = check.reason
        elif check.visibility is Visibility.HIDDEN:
            self.commit([], [upstream_id] if remove else [])
        elif item := check.item:
            _, held_stamp = self.holdings.stamps([upstream_id]).get(upstream_id, (0, ""))
            # The next sweep compares against the listing, so its stamp is the one to keep.
            item.stamp = stamp or item.stamp or held_stamp or ""
            self.commit([item], orders=[check.order])
        else:
            self._note_blank([upstream_id])
        held = self.holdings.stamps(check.nominated) if check.nominated else {}
        for other in check.nominated:
            if other not in held and other not in self.checked:
                self.wanted.setdefault(other, "")
        return check.visibility

    def ask(self, upstream_id: str) -> Check:
        self._failing_since = self._failing_since or time.monotonic()
        try:
            check = self.source.check(upstream_id, self.holdings.record(upstream_id))
        except BlockedError:
            raise
        except UpstreamError as error:
            self._failures += isinstance(error, UnavailableError)
            if self._failures >= FAILURES_BEFORE_PROBE:
                if time.monotonic() - self._failing_since > FAILING_SECONDS:
                    raise
                self.source.begin()
                self._failures = 0
            # The reason is stored and shown, so it must not name the record.
            return Check.unknown(str(error).replace(upstream_id, "…"))
        self._failures, self._failing_since = 0, 0.0
        return check

    def drop_taken_down(self) -> None:
        name = self.job.catalogue.name
        if taken_down := self._takedowns.ids(name):
            for upstream_id in [i for i in self.wanted if record_id(name, i) in taken_down]:
                del self.wanted[upstream_id]

    def _room(self) -> int:
        room = (self.job.limit or 0) - self.job.tally["added"] - self.job.tally["changed"]
        if room <= 0:
            raise LimitReachedError
        return room

    def _undisputed(self, batch: Batch) -> tuple[list[Item], list[str]]:
        """An id that one run gives as both live and deleted is left to a direct check."""
        self._announced.update(map(hash, batch.hidden))
        if not self._announced:
            return batch.items, batch.hidden
        live = [item.record.upstream_id for item in batch.items] + [i for i, _ in batch.listed]
        disputed = {upstream_id for upstream_id in live if hash(upstream_id) in self._announced}
        held = self.holdings.stamps(batch.hidden)
        disputed.update(i for i, (number, _) in held.items() if number in self.listed)
        self.wanted |= dict.fromkeys(disputed, "")
        items = [item for item in batch.items if item.record.upstream_id not in disputed]
        known = [i for i in batch.hidden if i in held or self._any_aside]
        return items, [upstream_id for upstream_id in known if upstream_id not in disputed]

    def _note_blank(self, upstream_ids: Sequence[str]) -> None:
        """No deletion, but a visitor no longer sees the held text, so it is not verified."""
        self.job.notes["Records that came with no metadata"] += len(upstream_ids)
        self.listed.add_all([number for number, _ in self.holdings.stamps(upstream_ids).values()])
        self.holdings.doubt(upstream_ids, time.time())
        self.checked.update(upstream_ids)

    def _without_overtaken(self, items: Sequence[Item]) -> Sequence[Item]:
        """What the deposit tools have just changed is left to a direct check."""
        ids = (item.record.upstream_id for item in items)
        if not (stale := self._overtaken and self._overtaken.among(ids)):
            return items
        self.wanted |= dict.fromkeys(stale, "")
        self.checked -= stale
        return [item for item in items if item.record.upstream_id not in stale]

    def _without_renamed_takedowns(self, item: Item, taken_down: set[str]) -> Item:
        """A component with no id of its own gets a new one when retitled, takedown or not."""
        [whole] = self.holdings.full_ids([item.record.upstream_id])
        part_ids = self.holdings.full_ids([part.upstream_id for part in item.parts])
        if not {i for i in taken_down if i.startswith(f"{whole}~")}.difference(part_ids):
            return item
        held = self.holdings.stamps([part.upstream_id for part in item.parts])
        kept = [part for part in item.parts if part.upstream_id in held]
        if len(kept) + len(taken_down.intersection(part_ids)) < len(item.parts):
            self.job.problems.append(
                "A withdrawn component may have been renamed, so its finding aid's new components "
                "are held back. `sheaf withdraw --undo` on the old id lets them in."
            )
        return Item(item.record, item.stamp, kept)

    def _nominate(self, listed: list[tuple[str, str]]) -> None:
        if not listed:
            return
        held = self.holdings.stamps([upstream_id for upstream_id, _ in listed])
        self.listed.add_all([number for number, _ in held.values()])
        # With no stamp to go by, only rereading shows a change, unless rechecks see to that.
        reread_unstamped = self.source.recheck_days is None
        for upstream_id, stamp in listed:
            number, held_stamp = held.get(upstream_id, (0, None))
            if stamp and stamp == held_stamp:
                continue
            if number in self.read and stamp <= (held_stamp or ""):
                continue
            if upstream_id not in self.checked and (stamp or not number or reread_unstamped):
                self.wanted[upstream_id] = stamp
