"""Comparing the mirror with a catalogue's whole listing, both ways."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from harvest.files.step import set_files_aside
from harvest.files.withheld import closed_before
from harvest.intake import Intake
from harvest.source import Batch, Visibility, is_mass
from index.mirror import DAY
from index.records import split_id
from index.store.database import chunks

MAX_LISTINGS = 3
SAMPLE = 100
"""In a mass disappearance, this many confirmed at random speak for the rest."""


@dataclass
class Walked:
    """What the batches of one walk said about the walk itself."""

    count: int = 0
    expected: int | None = None
    gap: str | None = None
    short: bool = False

    def note(self, batch: Batch) -> int:
        size = len(batch.items) + len(batch.listed) + len(batch.hidden) + len(batch.blank)
        self.count += size
        self.expected = batch.expected or self.expected
        self.gap = self.gap or batch.gap
        self.short |= batch.short
        return size


def list_everything(intake: Intake) -> Walked:
    """Walk the listing, again if it may have skipped something."""
    progress, known = intake.job.progress, -1
    for _ in range(MAX_LISTINGS):
        walked = Walked()
        progress.step("listing")
        for batch in intake.source.listing():
            intake.absorb(batch)
            progress.advance(walked.note(batch), walked.expected)
        if not walked.gap:
            return walked
        known, before = len(intake.listed) + len(intake.wanted), known
        # Walks that each lost a different page can still add up to the whole.
        if before >= 0 and walked.expected is not None and known >= walked.expected:
            walked.short = False
            return walked
        if known == before and walked.expected is None:
            return walked
    # Withdrawals can be settled all the same, since each absentee is asked for.
    intake.job.problems.append(f"The listing was not whole in {MAX_LISTINGS} tries: {walked.gap}.")
    return walked


def read_wanted(intake: Intake) -> None:
    """Read what the listing showed as new or changed."""
    intake.drop_taken_down()
    if not intake.wanted:
        return
    progress = intake.job.progress
    progress.step("fetching", len(intake.wanted))
    if intake.source.listing_proves_public and intake.aside.count():
        for chunk in chunks(list(intake.wanted)):
            kept = intake.aside.find(chunk)
            same = [i for i in kept if i.stamp and i.stamp == intake.wanted[i.record.upstream_id]]
            intake.commit(same)
            progress.advance(len(same))
    for batch in intake.source.gather(intake.wanted):
        intake.absorb(batch)
        progress.advance(len(batch.items))
    while intake.wanted:
        for upstream_id in list(intake.wanted):
            if upstream_id in intake.checked:
                intake.wanted.pop(upstream_id, None)
            else:
                intake.check(upstream_id)
            progress.advance(1)


def check_each(intake: Intake, upstream_ids: Sequence[str]) -> None:
    due = [upstream_id for upstream_id in upstream_ids if upstream_id not in intake.checked]
    if due:
        intake.job.progress.step("checking", len(due))
    for upstream_id in due:
        intake.check(upstream_id)
        intake.job.progress.advance(1)


def settle_absentees(intake: Intake, listing: Walked, held_before: int) -> None:
    """Ask for each held item that a finished listing lacked. Absence alone removes nothing."""
    job, holdings = intake.job, intake.holdings
    unlisted = intake.listed.lacking(holdings.numbers())
    absent = [item for item in holdings.items_among(unlisted) if item[0] not in intake.checked]
    # In a fixed order, a few that always fail could use up every run's patience.
    random.shuffle(absent)
    records = [upstream_id for upstream_id, is_record in absent if is_record]
    if listing.short:
        job.warnings.add(
            f"The list held {listing.count:,} records, but the catalogue counts "
            f"{listing.expected or 0:,}. Only records confirmed as hidden were removed."
        )
    if is_mass(len(records), held_before):
        _settle_mass(intake, records, held_before, sample=not listing.short)
    else:
        check_each(intake, records)
    check_each(intake, [upstream_id for upstream_id, is_record in absent if not is_record])
    if listing.short and any(n in intake.read for n, _ in holdings.stamps(records).values()):
        job.problems.append("The catalogue's list ends early: it lacks records that are public.")


def set_aside_long_doubted(intake: Intake) -> None:
    days = intake.job.settings.max_age
    if doubted := intake.holdings.doubted(before=time.time() - days * DAY):
        _set_aside(intake, doubted)
        intake.job.problems.append(
            f"{len(doubted):,} records could not be verified for {days:g} days, "
            "and are no longer served."
        )


def _settle_mass(intake: Intake, absent: list[str], held: int, *, sample: bool) -> None:
    intake.job.progress.step("checking", len(absent))
    gone: list[str] = []
    try:
        for asked, upstream_id in enumerate(absent, 1):
            if intake.check(upstream_id, remove=False) is Visibility.HIDDEN:
                gone.append(upstream_id)
            intake.job.progress.advance(1)
            if sample and asked == len(gone) == SAMPLE:
                gone = absent
                break
    finally:
        # Whatever was confirmed hidden stops being served, even if the checks were cut short.
        if is_mass(len(gone), held):
            _set_aside(intake, gone)
            intake.job.problems.append(
                f"{len(gone):,} of {held:,} records vanished at once, which can mean that the "
                "catalogue lost its index. They are no longer served, and are set aside for "
                "7 days in case they return."
            )
        else:
            intake.commit([], gone)


def _set_aside(intake: Intake, upstream_ids: list[str]) -> None:
    job = intake.job
    # A closed file's link is not in the mirror, so a copy of its item would return without it.
    closed = closed_before(job.mirror, job.catalogue.name, inf, limit=2**31)
    holders = job.mirror.store.by_number([file.entry for file in closed])
    partial = {split_id(entry.part_of or entry.id)[1] for entry in holders}
    # Copy all before removing any, while children still know their parents.
    for chunk in chunks([i for i in upstream_ids if i not in partial]):
        items, numbers = intake.holdings.as_items(chunk)
        intake.aside.keep(items)
        set_files_aside(job.mirror, job.catalogue.name, numbers)
    for chunk in chunks(upstream_ids):
        intake.withhold(chunk)
