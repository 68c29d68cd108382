"""Working through a series in batches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from pydantic import Field

from harvest.proposals.table import Status
from index.files.queries import with_files
from index.reading.common import Cursor, RecordId, Result, Summary, fitting, shorten, timestamp
from index.store.entries import Entry
from serve.app import App
from serve.proposing.listing import my_proposals
from serve.proposing.people import identify, ledger_of
from serve.proposing.results import Proposal
from serve.proposing.walk import count_below, cursor_at, descendants, path_at

SCOPE_CHARACTERS = 800
NAME_CHARACTERS = 100
MAX_LISTED = 15


class SoFar(Result):
    kind: str
    field: str
    value: str
    status: Status


class SeriesRecord(Summary):
    """An outline. Read it whole with get_record before you rewrite or translate it."""

    parent_id: str | None
    depth: int = Field(description="1 is directly below the parent.")
    scope_and_content: str
    creators: list[str]
    subjects: list[str]
    places: list[str]
    has_files: bool
    has_text: bool
    my_proposal_count: int
    my_proposals: list[SoFar] = Field(description="The newest. list_my_proposals gives them all.")


class SeriesBatch(Result):
    parent: Summary
    verified_at: str
    total: int = Field(description="How many records are below the parent, at any depth.")
    records: list[SeriesRecord]
    next_cursor: str | None
    batch_by_status: dict[str, int] = Field(description="Your proposals on this batch.")
    allowance_left: int = Field(description="How many more items you may propose this hour.")
    notes: list[str]


def work_through_series(
    app: App,
    id: RecordId,
    limit: Annotated[int, Field(ge=1, le=50, description="How many records at most.")] = 10,
    cursor: Cursor = None,
) -> SeriesBatch:
    """Walk everything below a fonds or series in archival order, a batch at a time.

    Each record comes with your proposals on it so far, so that you can carry on where you stopped.
    """
    mirror, after = app.mirror, path_at(cursor)
    top = mirror.find(id)
    people = identify(app, top.catalogue).people
    walked = list(islice(descendants(mirror.store, top, after), limit + 1))
    notes: list[str] = []
    mine: dict[str, list[Proposal]] = defaultdict(list)
    for proposal in my_proposals(app, top.catalogue, notes):
        mine[proposal.record_id].append(proposal)
    files = with_files(mirror.database, [entry.number for entry, _ in walked])
    batch = [
        _outline(entry, len(path), files.get(entry.number), mine[entry.id])
        for entry, path in walked[:limit]
    ]
    batch = batch[: fitting(batch)]
    if not (walked or after):
        notes.append("Nothing is below this record. Name a fonds, a series or a file.")
    return SeriesBatch(
        parent=Summary.of(top),
        verified_at=timestamp(top.verified_at),
        total=count_below(mirror.store, top),
        records=batch,
        next_cursor=cursor_at(walked[len(batch) - 1][1]) if len(batch) < len(walked) else None,
        batch_by_status=Counter(p.status for record in batch for p in mine[record.id]),
        allowance_left=ledger_of(app).allowance_left(people),
        notes=notes,
    )


def _outline(
    entry: Entry, depth: int, file_text: bool | None, mine: list[Proposal]
) -> SeriesRecord:
    record = entry.record
    return SeriesRecord.of(
        entry,
        parent_id=entry.parent_id,
        depth=depth,
        scope_and_content=shorten("\n\n".join(record.descriptions), SCOPE_CHARACTERS),
        creators=_some(record.creators),
        subjects=_some(record.subjects),
        places=_some(record.places),
        has_files=file_text is not None,
        has_text=bool(file_text or record.text),
        my_proposal_count=len(mine),
        my_proposals=[
            SoFar(
                kind=p.kind, field=p.field, value=shorten(p.value, NAME_CHARACTERS), status=p.status
            )
            for p in mine[:MAX_LISTED]
        ],
    )


def _some(names: Sequence[str]) -> list[str]:
    return [shorten(name, NAME_CHARACTERS) for name in names[:MAX_LISTED]]
