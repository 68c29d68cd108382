"""A person's own proposals, and what became of them."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from harvest.errors import UpstreamError
from harvest.proposals.links import open_file_ids, still_public
from harvest.proposals.outcomes import follow
from harvest.proposals.queues import QUEUE_KINDS, open_queue
from harvest.proposals.queues.answers import Listed, NoQueueError, RefusedError
from harvest.proposals.table import Status
from index.errors import NotFoundError, UsageError
from index.reading.common import (
    RESULT_CHARACTERS,
    CatalogueName,
    Cursor,
    Limit,
    cursor_after,
    fitting,
    offset_of,
    shorten,
)
from index.records import record_id
from serve.app import App
from serve.proposing.people import identify, keyless_name, ledger_of, proposer_at
from serve.proposing.results import VALUE_CHARACTERS, Proposal, Proposals, record_columns

WHOLE_CHARACTERS = RESULT_CHARACTERS * 3 // 4


def list_my_proposals(
    app: App,
    catalogue: CatalogueName = None,
    status: Annotated[Status | None, Field(description="Only those with this outcome.")] = None,
    id: Annotated[str | None, Field(description="Only those for this record.")] = None,
    proposal_id: Annotated[
        str | None, Field(description="Only this one, and whole, as for sending it again.")
    ] = None,
    limit: Limit = 25,
    cursor: Cursor = None,
) -> Proposals:
    """List your own proposals, newest first, with each one's outcome live from the catalogue."""
    keyless_name(app)
    offset, entry = offset_of(cursor), app.mirror.find(id) if id else None
    wanted = catalogue or (entry and entry.catalogue)
    found: list[Proposal] = []
    notes: list[str] = []
    for name in [app.catalogue(wanted).name] if wanted else app.catalogues():
        found += my_proposals(app, name, notes)
    if proposal_id:
        return _whole(app, [p for p in found if p.id == proposal_id.strip()], offset, notes)
    found.sort(key=lambda proposal: proposal.proposed_at.replace(" ", "T"), reverse=True)
    on_record = [p for p in found if entry is None or p.record_id == entry.id]
    return page_of(on_record, status, offset, limit, notes)


def page_of(
    found: Sequence[Proposal], status: Status | None, offset: int, limit: int, notes: list[str]
) -> Proposals:
    chosen = [proposal for proposal in found if status in (None, proposal.status)]
    page = chosen[offset : offset + limit]
    page = page[: fitting(page)]
    return Proposals(
        total=len(chosen),
        by_status=Counter(proposal.status for proposal in found),
        proposals=page,
        next_cursor=cursor_after(offset, len(page), len(chosen)),
        notes=notes,
    )


def my_proposals(app: App, catalogue: str, notes: list[str]) -> list[Proposal]:
    """The caller's proposals on one catalogue. What they should also know is added to `notes`."""
    listed, trouble = _ask(app, catalogue)
    kept = ledger_of(app).find(people=identify(app, catalogue).people, catalogue=catalogue)
    shown = [Proposal.of(*pair) for pair in still_public(app.mirror, kept)]
    if trouble:
        notes.append(f"Outcomes from {catalogue} are the last known, not live. {trouble}")
    if hidden := len(kept) - len(shown):
        notes.append(f"Left out, as about something no longer public in {catalogue}: {hidden}.")
    return shown + _made_elsewhere(app, catalogue, listed)


def _ask(app: App, catalogue: str) -> tuple[list[Listed], str]:
    wanted = app.catalogue(catalogue)
    if wanted.kind not in QUEUE_KINDS or wanted.trial_until is not None:
        return [], ""
    with proposer_at(app, catalogue) as proposer:
        if not proposer.secret:
            waiting = proposer.ledger.find(people=proposer.people, catalogue=catalogue)
            needs_key = wanted.kind == "atom-ahg" or any(kept.posted for kept in waiting)
            return [], proposer.without_key if needs_key else ""
        try:
            queue = open_queue(proposer)
            return follow(proposer, queue) if queue else [], ""
        except NoQueueError:
            return [], ""
        except (UpstreamError, RefusedError, UsageError) as error:
            return [], str(error)


def _made_elsewhere(app: App, catalogue: str, listed: list[Listed]) -> list[Proposal]:
    """A staff key also lists proposals on drafts, which no tool here may show."""
    if catalogue in app.mirror.withheld():
        return []
    held = app.mirror.store.by_id([record_id(catalogue, each.upstream_id) for each in listed])
    return [
        Proposal(
            id=None,
            **record_columns(entry),
            kind=each.kind,
            field=each.field,
            language=each.language,
            value=shorten(each.value, VALUE_CHARACTERS),
            status=each.status,
            catalogue_status=each.catalogue_status,
            review_note=each.review_note,
            proposed_at=each.proposed_at,
        )
        for each in listed
        if (entry := held.get(record_id(catalogue, each.upstream_id)))
        and (each.kind != "transcription" or open_file_ids(app.mirror, entry))
    ]


def _whole(app: App, found: list[Proposal], offset: int, notes: list[str]) -> Proposals:
    kept = ledger_of(app).find(id=found[0].id) if found else []
    if not kept:
        raise NotFoundError("You have no such proposal. Leave out `proposal_id` to list yours.")
    text = kept[0].stored_item
    piece = text[offset : offset + WHOLE_CHARACTERS]
    more = {"whole": piece, "next_cursor": cursor_after(offset, len(piece), len(text))}
    return page_of(found, None, 0, 1, notes).model_copy(update=more)
