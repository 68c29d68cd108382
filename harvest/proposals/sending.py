"""Proposing: reread the record, hold back repeats, keep the rest, then send them once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from harvest.errors import BrokenPageError, UpstreamError
from harvest.proposals.items import Item, Text, Transcription, Translation, field_of, fingerprint
from harvest.proposals.ledger import Claim
from harvest.proposals.links import resolved
from harvest.proposals.live import field_text, no_longer_public, require_unchanged, reread
from harvest.proposals.outcomes import follow
from harvest.proposals.proposer import Proposer
from harvest.proposals.queues import open_queue
from harvest.proposals.queues.answers import (
    GoneError,
    Listed,
    NoQueueError,
    NotPermittedError,
    Receipt,
    RefusedError,
)
from harvest.proposals.queues.contract import Queue
from harvest.proposals.table import Verdict
from harvest.sources.json_api import Json
from index.errors import UsageError
from index.reading.common import timestamp
from index.store.entries import Entry

_REPEATS = {
    "pending": "You proposed this before, and it awaits review.",
    "accepted": "You proposed this before, and it was accepted.",
    "rejected": "You proposed this before, and it was rejected.",
    "for_staff": "You proposed this before, and it is kept for staff.",
}
ALREADY_PROPOSED = "The same has already been proposed for this record."


@dataclass
class Fate:
    item: Item
    verdict: Verdict = "unsent"
    note: str = ""
    id: str | None = None
    """Of the proposer's own kept proposal."""
    wired: Json = field(default_factory=dict)

    def decide(self, verdict: Verdict, note: str = "") -> None:
        self.verdict, self.note = verdict, note


class Sending:
    """One call's items for one record. They are all access points, all relationships or a text."""

    def __init__(self, proposer: Proposer, entry: Entry, items: Sequence[Item]) -> None:
        if entry.record.entity != "record":
            raise UsageError(f"{entry.id} is an authority. Propose on a record that names it.")
        self.proposer, self.entry, self.ledger = proposer, entry, proposer.ledger
        self.fates = [Fate(resolved(proposer.mirror, entry, item)) for item in items]
        self.queue: Queue | None = None
        self.trouble = ""
        """Why the catalogue could not be reached, or what became of its answer."""

    def run(self, seen_version: str = "") -> None:
        self._hold_back_twins()
        try:
            self._prepare(seen_version)
        except UpstreamError as error:
            self.trouble = str(error)
        claimed = self._claim()
        if self.trouble:
            self._release(claimed)
            return
        self._keep_for_staff([pair for pair in claimed if not pair[0].wired])
        if self.queue and (to_send := [pair for pair in claimed if pair[0].wired]):
            self._post(self.queue, to_send)

    def _open(self) -> list[Fate]:
        return [fate for fate in self.fates if fate.verdict == "unsent"]

    def _hold_back_twins(self) -> None:
        first: dict[str, Fate] = {}
        for fate in self.fates:
            if first.setdefault(fingerprint(fate.item), fate) is not fate:
                fate.decide("duplicate", "It repeats an item earlier in this call.")

    def _prepare(self, seen_version: str) -> None:
        """Make every read that is needed, before anything is kept or sent."""
        mirror, client, first = self.proposer.mirror, self.proposer.client, self.fates[0]
        queue = open_queue(self.proposer)
        live = reread(mirror, client, self.entry, with_text=isinstance(first.item, Transcription))
        if isinstance(first.item, Text):
            current = field_text(live, field_of(first.item))
            if first.item.text == current and not isinstance(first.item, Translation):
                first.decide("duplicate", "The record already says exactly this.")
            else:
                require_unchanged(client, self.entry, live, first.item, seen_version)
        if queue is None:
            return
        try:
            self._consult(queue)
        except NoQueueError:
            return
        except NotPermittedError:
            # A key may write without being allowed to list. The queue skips pending repeats.
            pass
        self.queue = queue
        for fate in self._open():
            if queue.takes(fate.item):
                fate.wired = queue.wire(self.entry.id, fate.item)

    def _consult(self, queue: Queue) -> None:
        """The queue would take a rejected item again, and cannot know that an answer was lost."""
        prints = {fingerprint(fate.item) for fate in self.fates}
        kept = self.ledger.find(people=self.proposer.people, record_id=self.entry.id)
        known = {each.fingerprint for each in kept if each.posted} & prints
        listed = follow(self.proposer, queue) if known else _rejected(queue)
        rejected = {e.likeness: e for e in listed if e.status == "rejected" and not e.may_be_cut}
        for fate in self._open():
            found = rejected.get(queue.likeness(self.entry.id, fate.item))
            if found and fingerprint(fate.item) not in known:
                fate.decide("duplicate", _repeat_note("rejected", found.review_note))

    def _claim(self) -> list[tuple[Fate, Claim]]:
        fates, settings = self._open(), self.proposer.client.settings
        # The longest that one request can take: its turn, the connection, silence, and the reply.
        longest = settings.max_wait + 6 * settings.timeout
        items, people = [fate.item for fate in fates], self.proposer.people
        claims = self.ledger.claim(people, self.entry.id, items, busy_seconds=longest)
        for fate, claim in zip(fates, claims, strict=True):
            earlier = claim.earlier
            if claim.granted or earlier is None:
                fate.id = claim.id
            elif earlier.person not in people:
                fate.decide("duplicate", ALREADY_PROPOSED)
            elif earlier.status == "unsent":
                fate.id, until = claim.id, timestamp(earlier.busy_until)
                fate.decide(
                    "duplicate",
                    "Another call of yours is sending this. If list_my_proposals still shows it "
                    f"as unsent at {until}, send it again.",
                )
            else:
                fate.id = claim.id
                fate.decide("duplicate", _repeat_note(earlier.status, earlier.review_note))
        return [pair for pair in zip(fates, claims, strict=True) if pair[1].granted]

    def _post(self, queue: Queue, claimed: list[tuple[Fate, Claim]]) -> None:
        fates = [fate for fate, _ in claimed]
        self.ledger.change([claim.id for _, claim in claimed], posted=True)
        try:
            receipts = queue.post(self.entry.id, [f.item for f in fates], [f.wired for f in fates])
        except UpstreamError as error:
            self.trouble = str(error)
            self._release(claimed)
        except NoQueueError:
            self._keep_for_staff(claimed)
        except RefusedError as error:
            for fate, claim in claimed:
                self._take_receipt(fate, claim, Receipt("refused"))
            if isinstance(error, GoneError):
                raise no_longer_public(self.entry) from None
            raise
        else:
            for (fate, claim), receipt in zip(claimed, receipts, strict=True):
                self._take_receipt(fate, claim, receipt)

    def _take_receipt(self, fate: Fate, claim: Claim, receipt: Receipt) -> None:
        fate.decide(*receipt)
        had_arrived = receipt.verdict == "duplicate" and claim.earlier and claim.earlier.posted
        if receipt.verdict == "queued" or had_arrived:
            self.ledger.change([claim.id], only="unsent", status="pending", busy_until=0)
        elif receipt.verdict == "refused" and claim.earlier:
            # It was promised to be kept, and another key or another day may get it through.
            self.ledger.change([claim.id], posted=claim.earlier.posted, busy_until=0)
        else:
            self.ledger.discard([claim.id], only="unsent")
            fate.id = None
        if receipt.verdict == "duplicate":
            fate.note = _REPEATS["pending"] if had_arrived else ALREADY_PROPOSED

    def _release(self, claimed: list[tuple[Fate, Claim]]) -> None:
        self.ledger.change([claim.id for _, claim in claimed], busy_until=0)

    def _keep_for_staff(self, claimed: list[tuple[Fate, Claim]]) -> None:
        ids = [claim.id for _, claim in claimed]
        self.ledger.change(ids, status="for_staff", posted=False, busy_until=0)
        for fate, _ in claimed:
            fate.decide("for_staff")


def _rejected(queue: Queue) -> list[Listed]:
    try:
        return queue.mine("rejected")
    except BrokenPageError:
        # Without its review tables, AHG's listing fails with 500. Only sending tells why.
        return []


def _repeat_note(status: str, review_note: str) -> str:
    return _REPEATS[status] + (f" The reviewer wrote: {review_note}" if review_note else "")
