"""Learning from the catalogue what became of a person's proposals."""

from collections import defaultdict

from harvest.proposals.ledger import Kept
from harvest.proposals.proposer import Proposer
from harvest.proposals.queues.answers import Listed
from harvest.proposals.queues.contract import Queue


def follow(proposer: Proposer, queue: Queue) -> list[Listed]:
    """Bring the kept proposals up to date. Returns those that were made by other means."""
    # Read in this order, so that nothing counted as queued is newer than the listing.
    kept = proposer.ledger.find(people=proposer.people, catalogue=queue.client.catalogue.name)
    theirs: dict[tuple[str, ...], list[Listed]] = defaultdict(list)
    for listed in queue.mine():
        theirs[listed.likeness].append(listed)
    ours: dict[tuple[str, ...], list[Kept]] = defaultdict(list)
    for each in kept:
        if each.posted:
            ours[queue.likeness(each.record_id, each.item)].append(each)
    unknown = []
    for likeness, alike in theirs.items():
        arrived = _arrived(ours[likeness], len(alike))
        for each, listed in zip(arrived, alike, strict=False):
            _record(proposer, each, listed)
        unknown += alike[len(arrived) :]
    return unknown


def _arrived(alike: list[Kept], listed: int) -> list[Kept]:
    """Long texts that start the same look the same, so order and number tell them apart."""
    unsent = [kept for kept in alike if kept.status == "unsent"]
    spare = max(listed - (len(alike) - len(unsent)), 0)
    return [kept for kept in alike if kept not in unsent[spare:]]


def _record(proposer: Proposer, kept: Kept, listed: Listed) -> None:
    if (kept.catalogue_status, kept.review_note) != (listed.catalogue_status, listed.review_note):
        proposer.ledger.change(
            [kept.id],
            status=listed.status,
            catalogue_status=listed.catalogue_status,
            review_note=listed.review_note,
        )
