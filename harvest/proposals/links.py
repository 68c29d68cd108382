"""The authorities and files that a proposal names, which must be public for it to be shown."""

from collections.abc import Sequence

from pydantic import ValidationError

from harvest.proposals.items import NAME_CHARACTERS, AccessPoint, Item, Relationship, Transcription
from harvest.proposals.ledger import Kept
from index.errors import NotFoundError, UsageError
from index.export.text import one_line
from index.files.queries import get_file
from index.mirror import Mirror
from index.reading.files import ACCESS, files_of
from index.store.entries import Entry

_AGENTS = ("person", "family", "organisation", "agent")
_FITTING = {
    "person": ("person", "family", "agent"),
    "organisation": ("organisation", "family", "agent"),
    "place": ("place",),
}


def resolved(mirror: Mirror, entry: Entry, item: Item) -> Item:
    """Check what an item names against the mirror, and give it the mirror's own ids."""
    named: dict[str, str | None] = {}
    if isinstance(item, AccessPoint) and item.existing_id:
        named["existing_id"] = _authority(mirror, entry, item.existing_id, _FITTING[item.kind]).id
    elif isinstance(item, Relationship):
        for side in ("subject", "object"):
            if reference := getattr(item, f"{side}_existing_id"):
                agent = _authority(mirror, entry, reference, _AGENTS)
                # Workspace lists it under this name, whatever it is sent.
                name = one_line(agent.record.title)[:NAME_CHARACTERS].strip() or getattr(item, side)
                named |= {f"{side}_existing_id": agent.id, side: name}
    elif isinstance(item, Transcription):
        named["file_id"] = _file_id(mirror, entry, item.file_id)
    try:
        return item.model_validate(item.model_dump() | named)
    except ValidationError as error:
        raise UsageError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def still_public(mirror: Mirror, proposals: Sequence[Kept]) -> list[tuple[Kept, Entry]]:
    """Those whose record, authorities and file are all served, each with its record.

    A proposal quotes them, so it is hidden with any of them, and returns if they do.
    """
    needs = {kept.id: [kept.record_id, *kept.item.authority_ids] for kept in proposals}
    held = mirror.store.by_id(list({id for ids in needs.values() for id in ids}))
    withheld = mirror.withheld()
    return [
        (kept, held[kept.record_id])
        for kept in proposals
        if kept.catalogue not in withheld
        and all(id in held for id in needs[kept.id])
        and _file_is_open(mirror, getattr(kept.item, "file_id", None))
    ]


def open_file_ids(mirror: Mirror, entry: Entry) -> list[str]:
    """Documents come before the reference image."""
    files = sorted(files_of(mirror, entry), key=lambda file: file.role == "image")
    return [file.id for file in files if ACCESS[file.state] != "restricted"]


def _file_is_open(mirror: Mirror, file_id: str | None) -> bool:
    file = get_file(mirror.database, file_id) if file_id else None
    return file_id is None or (file is not None and ACCESS[file.state] != "restricted")


def _file_id(mirror: Mirror, entry: Entry, wanted: str | None) -> str | None:
    ids = open_file_ids(mirror, entry)
    if not wanted:
        return next(iter(ids), None)
    if wanted.strip() not in ids:
        raise NotFoundError(f"{entry.id} has no public file {wanted[:100]!r}. See list_files.")
    return wanted.strip()


def _authority(mirror: Mirror, entry: Entry, reference: str, types: Sequence[str]) -> Entry:
    try:
        found = mirror.find(reference)
    except NotFoundError:
        raise NotFoundError(
            f"No public authority {reference[:200]!r} is in the mirror. "
            "Take its id from search_authorities, or leave it out."
        ) from None
    if found.catalogue != entry.catalogue:
        raise UsageError(
            f"{found.id} is not in {entry.catalogue}. Leave it out, and cite its URL as a source."
        )
    if found.record.entity not in types:
        raise UsageError(f"{found.id} is of the type {found.record.entity}, not {types[0]}.")
    return found
