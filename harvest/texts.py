"""Noticing that a catalogue's own text of a file has closed, which moves no listing's stamp."""

import random
from typing import Protocol, runtime_checkable

from sqlalchemy import select

from harvest.errors import UpstreamError
from harvest.intake import Intake
from index.records import Record, split_id
from index.store.entries import in_catalogue
from index.store.tables import entries


@runtime_checkable
class TextSource(Protocol):
    def confirms_text(self, held: Record) -> bool:
        """Whether a visitor may still have this record's text. It costs less than a check."""


def recheck_texts(intake: Intake) -> None:
    """Check in full each record whose text is not confirmed, as far as one night allows."""
    job, source = intake.job, intake.source
    if not isinstance(source, TextSource):
        return
    # Inside a value, the quotation marks would be escaped.
    has_text = entries.c.body.contains('"text":')
    query = select(entries.c.id, entries.c.number).where(in_catalogue(job.catalogue.name), has_text)
    with job.mirror.database.reading() as connection:
        rows = connection.execute(query).all()
    unread = [split_id(row.id)[1] for row in rows if row.number not in intake.read]
    due = random.sample(unread, min(len(unread), job.catalogue.nightly_rechecks))
    if due:
        job.progress.step("checking texts", len(due))
    for upstream_id in due:
        if upstream_id not in intake.checked and not _is_confirmed(intake, source, upstream_id):
            intake.check(upstream_id)
        job.progress.advance(1)


def _is_confirmed(intake: Intake, source: TextSource, upstream_id: str) -> bool:
    items, _ = intake.holdings.as_items([upstream_id])
    try:
        return bool(items) and source.confirms_text(items[0].record)
    except UpstreamError:
        # The full check meets the same fault, and knows what each one means.
        return False
