"""The table of proposals in `private.db`."""

from typing import Literal, get_args

from sqlalchemy import Boolean, Column, Double, Index, Table, Text, func, select

from index.store.database import Database
from index.store.private import metadata

Status = Literal["pending", "accepted", "rejected", "for_staff", "unsent"]
"""Where a kept proposal stands."""
Verdict = Literal["queued", "duplicate", "for_staff", "unsent", "refused"]
"""What one attempt to propose an item came to."""

proposals = Table(
    "proposals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("catalogue", Text, nullable=False),
    Column("record_id", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    # Only what the proposer wrote. The record's own words stay in the mirror, and leave with it.
    Column("item", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("catalogue_status", Text, nullable=False),
    Column("review_note", Text, nullable=False),
    # Set before the request leaves, so that a crash cannot hide that it may have arrived.
    Column("posted", Boolean, nullable=False),
    # It counts against the allowance for an hour from here.
    Column("proposed_at", Double, nullable=False),
    # Until then, some call is sending it.
    Column("busy_until", Double, nullable=False),
    Index("proposals_by_record", "record_id"),
    Index("proposals_by_person", "person", "proposed_at"),
)


def counts_by_outcome(
    private: Database, *, since: float = 0, catalogue: str | None = None
) -> dict[str, int]:
    """Everyone's proposals by their last known status, zeros included."""
    query = select(proposals.c.status, func.count()).where(proposals.c.proposed_at >= since)
    if catalogue is not None:
        query = query.where(proposals.c.catalogue == catalogue)
    with private.reading() as connection:
        counted = connection.execute(query.group_by(proposals.c.status)).all()
    return dict.fromkeys(get_args(Status), 0) | dict(counted)
