"""The five ways to propose."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from harvest.proposals import atom_import
from harvest.proposals.items import (
    AccessPoint,
    DescriptionChange,
    Evidence,
    FieldName,
    Item,
    Relationship,
    Sources,
    Text,
    Transcription,
    Translation,
)
from harvest.proposals.proposer import Proposer
from harvest.proposals.sending import Sending
from harvest.proposals.table import Verdict
from index.errors import SheafError, UsageError
from index.reading.common import RecordId, Summary, shorten
from serve.app import App
from serve.proposing.people import proposer_at
from serve.proposing.results import ItemResult, Proposed
from serve.settings import why

ECHOED_CHARACTERS = 100
CSV_CHARACTERS = 8000
NOTE_CHARACTERS = 8000
"""Shared between a call's items."""

SeenVersion = Annotated[
    str, Field(description="Only after a refusal that showed you the field's newer text.")
]
_STATUSES: tuple[Literal["unsent", "queued", "for_staff", "duplicate"], ...] = (
    "unsent",
    "queued",
    "for_staff",
    "duplicate",
)


def propose_access_points_and_dates(
    app: App,
    id: RecordId,
    proposals: Annotated[list[AccessPoint], Field(min_length=1, max_length=50)],
) -> Proposed:
    """Propose people, organisations, places and dates for a record, for an archivist to review.

    Try search_authorities first: link a known name by `existing_id`, or give a new one's details.
    """
    return propose(app, id, proposals)


def propose_relationships(
    app: App,
    id: RecordId,
    relationships: Annotated[list[Relationship], Field(min_length=1, max_length=20)],
) -> Proposed:
    """Propose relationships that a record shows between people or bodies, for review.

    Give each side's authority id. Where there is none, first propose the name on this record;
    OpenRiC Workspace also needs that name to have been accepted.
    """
    return propose(app, id, relationships)


def propose_description_change(
    app: App,
    id: RecordId,
    field: FieldName,
    text: Annotated[str, Field(description="The field's whole new text, not just the change.")],
    evidence: Evidence = "",
    sources: Sources = (),
    seen_version: SeenVersion = "",
) -> Proposed:
    """Propose new text for one field of a description. Nothing changes until staff accept it."""
    item = _checked(DescriptionChange, field=field, text=text, evidence=evidence, sources=sources)
    return propose(app, id, [item], seen_version)


def propose_transcription(
    app: App,
    id: RecordId,
    text: Annotated[str, Field(description="The whole file's text, up to 65,000 bytes.")],
    file_id: Annotated[
        str | None, Field(description="From list_files. By default, the record's first.")
    ] = None,
    evidence: Evidence = "",
    sources: Sources = (),
    seen_version: SeenVersion = "",
) -> Proposed:
    """Propose a transcription of a record's file, for review. Mark what you cannot read."""
    item = _checked(Transcription, text=text, file_id=file_id, evidence=evidence, sources=sources)
    return propose(app, id, [item], seen_version)


def propose_translation(
    app: App,
    id: RecordId,
    field: FieldName,
    language: Annotated[str, Field(description="The language of `text`, such as af or pt-BR.")],
    text: Annotated[str, Field(description="The whole field, translated.")],
    evidence: Evidence = "",
    sources: Sources = (),
    seen_version: SeenVersion = "",
) -> Proposed:
    """Propose a translation of one field of a description, for review."""
    grounds = {"evidence": evidence, "sources": sources}
    item = _checked(Translation, field=field, language=language, text=text, **grounds)
    return propose(app, id, [item], seen_version)


def propose(app: App, id: str, items: Sequence[Item], seen_version: str = "") -> Proposed:
    entry = app.mirror.find(id)
    with proposer_at(app, entry.catalogue) as proposer:
        sending = Sending(proposer, entry, items)
        sending.run(seen_version)
        import_csv, about_csv = _import_file(proposer, sending)
    fates = sending.fates
    verdicts = [fate.verdict for fate in fates]
    if (status := next((s for s in _STATUSES if s in verdicts), None)) is None:
        reasons = " ".join(dict.fromkeys(fate.note for fate in fates))
        raise UsageError(f"The catalogue queued nothing: {shorten(reasons, NOTE_CHARACTERS)}")
    in_queue = sending.queue if {"queued", "duplicate"} & set(verdicts) else None
    return Proposed(
        status=status,
        message=f"{_message(sending)} {about_csv}".strip(),
        record=Summary.of(entry),
        items=[
            ItemResult(
                status=fate.verdict,
                kind=fate.item.kind,
                value=shorten(fate.item.value, ECHOED_CHARACTERS),
                proposal_id=fate.id,
                note=shorten(fate.note, NOTE_CHARACTERS // len(fates)),
            )
            for fate in fates
        ],
        review_url=in_queue.review_url(items[0]) if in_queue else None,
        import_csv=import_csv,
        allowance_left=proposer.ledger.allowance_left(proposer.people),
    )


def _checked(model: type[Text], **values: Any) -> Text:
    try:
        return model(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        where = problem["loc"][0] if problem["loc"] else "text"
        raise UsageError(f"Nothing was proposed. `{where}`: {why(problem)}.") from None


def _message(sending: Sending) -> str:
    said: dict[Verdict, str] = {
        "queued": "Queued for review: {}. The record changes only if staff accept.",
        "for_staff": "Kept for staff: {}. This catalogue has no review queue for it, so nothing "
        "was sent and nobody there has been told. Sheaf's operator passes it on with "
        "`sheaf proposals`.",
        "unsent": "Unsent: {}. It is kept, and Sheaf will not send it by itself. Make the same "
        "call later: that cannot cause a duplicate.",
        "duplicate": "Held back as already proposed or present: {}.",
        "refused": "Refused by the catalogue: {}.",
    }
    verdicts = [fate.verdict for fate in sending.fates]
    parts = [
        wording.format(f"{count} item{'s' * (count > 1)}")
        for verdict, wording in said.items()
        if (count := verdicts.count(verdict))
    ]
    if "unsent" in verdicts:
        parts.append(sending.trouble)
    if len(sending.fates) == 1:
        parts.append(sending.fates[0].note)
    return " ".join(parts).strip()


def _import_file(proposer: Proposer, sending: Sending) -> tuple[str | None, str]:
    kept = [fate.item for fate in sending.fates if fate.verdict == "for_staff"]
    if proposer.client.catalogue.kind != "atom" or not kept or not isinstance(kept[0], AccessPoint):
        return None, ""
    try:
        made = atom_import.import_file(proposer.mirror, proposer.client, sending.entry, kept)
    except SheafError as error:
        # The items are kept by now, which an error would deny.
        return None, str(error)
    if len(made.csv) > CSV_CHARACTERS:
        return None, "The import file is too long to show. `sheaf proposals atom-csv` writes it."
    return made.csv, f"Staff can import `import_csv`. {made.advice}"
