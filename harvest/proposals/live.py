"""Rereading a record as a visitor, just before proposing. Nothing read here is stored."""

from hashlib import sha256

from harvest.client import Client
from harvest.errors import BadReplyError
from harvest.proposals.items import Text, field_of
from harvest.source import Check, Visibility
from harvest.sources import source_class
from harvest.sources.atom import AtomSource
from harvest.sources.atom_ahg import AhgSource
from harvest.sources.openric import records as ric
from harvest.sources.openric.api import Api
from harvest.sources.openric.directory import Directory
from harvest.sources.openric.jsonld import key_of
from harvest.sources.siblings import Siblings
from index.errors import NotFoundError, SheafError
from index.mirror import Mirror
from index.reading.common import shorten
from index.records import Item, Record, split_id
from index.store.entries import Entry

SHOWN_CHARACTERS = 18_000

_LABELS = {
    "archival_history": ("Archival history", "Custodial history", "Provenance"),
    "extent_and_medium": ("Extent and medium", "Physical description", "Extent", "Format"),
    "arrangement": ("System of arrangement", "Arrangement"),
    "access_conditions": ("Conditions governing access", "Restrictions on access", "Access"),
}


class FieldChangedError(SheafError):
    pass


def no_longer_public(entry: Entry) -> NotFoundError:
    return NotFoundError(
        f"The catalogue has no public record {entry.id!r} now, so Sheaf takes no proposal on "
        "it. The next harvest removes it from the mirror."
    )


def reread(mirror: Mirror, client: Client, entry: Entry, *, with_text: bool = False) -> Record:
    """The record as a visitor sees it now. An `UpstreamError` means that this cannot be told."""
    whole = mirror.store.get(entry.part_of) if entry.part_of else entry
    if whole is None:
        raise no_longer_public(entry)
    check = _check(client, split_id(whole.id)[1], whole.record, with_text)
    if check.visibility is Visibility.UNKNOWN:
        raise BadReplyError(f"{check.reason.rstrip('.')}.")
    if check.visibility is Visibility.PUBLIC:
        if check.item is None:
            return entry.record
        if not entry.part_of:
            return check.item.record
        for part in check.item.parts:
            if part.upstream_id == split_id(entry.id)[1]:
                return part
    raise no_longer_public(entry)


def field_text(record: Record, field: str) -> str:
    own = {
        "title": [record.title],
        "scope_and_content": record.descriptions,
        "reproduction_conditions": record.rights,
        "transcript": [record.text],
    }
    if field in own:
        return "\n\n".join(own[field])
    return "\n\n".join(text for label, text in record.details if label in _LABELS[field])


def require_unchanged(client: Client, entry: Entry, live: Record, item: Text, seen: str) -> None:
    """Refuse a text that was written from a field which has since been edited."""
    field = field_of(item)
    now = field_text(live, field)
    version = sha256(now.encode()).hexdigest()[:12]
    if now == field_text(entry.record, field) or seen.strip() == version:
        return
    if client.catalogue.kind == "atom-ahg":
        # This text came through the service key, which `_check` did not stop to prove.
        source = AhgSource(client.catalogue, client)
        source.begin()
        source.check(live.upstream_id, entry.record)
    raise FieldChangedError(
        f"Nothing was proposed: the {field} of {entry.id} has changed in the catalogue since the "
        f"harvest. Revise your text, then propose it with seen_version={version!r}. "
        + (f"It now reads:\n\n{shorten(now, SHOWN_CHARACTERS)}" if now else "It is now empty.")
    )


def _check(client: Client, upstream_id: str, held: Record, with_text: bool) -> Check:
    """Someone is waiting, so this leaves out what only a harvest needs and costs many requests."""
    if client.catalogue.kind == "openric":
        return _check_ric(client, upstream_id, with_text)
    source = source_class(client.catalogue.kind)(client.catalogue, client)
    if isinstance(source, AtomSource | AhgSource):
        source.siblings = Siblings(lambda parent: ())
    else:
        source.begin()
    return source.check(upstream_id, held)


def _check_ric(client: Client, key: str, with_text: bool) -> Check:
    """The source's own check first lists every agent and place, to name the record's links."""
    api = Api(client, client.catalogue.url)
    described = api.find("records", key)
    if described is not None and not key_of(described):
        return Check.unknown("The catalogue answered with something that is no description")
    if described is None or ric.is_classified(described) or key_of(described) != key:
        return Check.hidden()
    record = ric.read_record(described, Directory((), ()))
    if with_text and (files := api.find("records", key, "/files")):
        ric.add_files(record, files, client.catalogue.url)
    return Check.public(Item(record))
