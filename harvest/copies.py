"""Noticing that a record's text or files may no longer be copied, which moves no listing's stamp.

A Label or a rule can forbid copies of a file that goes on downloading.
"""

import random
from typing import Protocol, runtime_checkable

from msgspec import structs
from sqlalchemy import exists, select

from harvest.errors import UpstreamError
from harvest.intake import Intake
from index.files.links import listed_by
from index.files.tables import files
from index.records import Record, split_id
from index.store.entries import in_catalogue
from index.store.tables import entries


@runtime_checkable
class CopySource(Protocol):
    def confirms_copies(self, held: Record) -> bool:
        """Whether this record's text and open files may stay. It costs less than a check."""


def recheck_copies(intake: Intake) -> None:
    """Check in full each record that is not confirmed, as far as one night allows."""
    job, source = intake.job, intake.source
    if not isinstance(source, CopySource):
        return
    # Inside a value, the quotation marks would be escaped.
    has_text = entries.c.body.contains('"text":')
    has_file = exists().where(files.c.entry == entries.c.number, files.c.state != "restricted")
    query = select(entries.c.id, entries.c.number, has_text.label("has_text"))
    with job.mirror.database.reading() as connection:
        rows = connection.execute(
            query.where(in_catalogue(job.catalogue.name), has_text | has_file)
        )
        unread = [row for row in rows if row.number not in intake.read]
    # A file has a recheck of its own, but a text has no other.
    unread.sort(key=lambda row: (not row.has_text, random.random()))
    if due := unread[: job.catalogue.nightly_rechecks]:
        job.progress.step("checking rights", len(due))
    for row in due:
        upstream_id = split_id(row.id)[1]
        if upstream_id not in intake.checked and not _is_confirmed(intake, source, row.number):
            intake.check(upstream_id)
        job.progress.advance(1)


def _is_confirmed(intake: Intake, source: CopySource, number: int) -> bool:
    mirror = intake.job.mirror
    with mirror.database.reading() as connection:
        links = listed_by(connection, [number]).get(number, [])
    links = [link for link in links if not link.restricted]
    held = [
        structs.replace(entry.record, files=links) for entry in mirror.store.by_number([number])
    ]
    try:
        return all(map(source.confirms_copies, held))
    except UpstreamError:
        # The full check meets the same fault, and knows what each one means.
        return False
