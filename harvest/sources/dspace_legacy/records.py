"""An item's page as a `Record`, with what only OAI-PMH knows about the things that it shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harvest.formats.dspace import DIM, XOAI, dspace_record, field_name, read_xoai
from harvest.formats.dublin_core import OAI_DC
from harvest.sources.dspace.handles import handle_page, order_of_deposit
from harvest.sources.dspace.records import keyed_authority
from harvest.sources.dspace_legacy.pages import VisitorPage, file_key
from harvest.xml import Element
from index.records import AuthorityLink, FileLink, Record


class Value(NamedTuple):
    field: str
    text: str
    key: str = ""
    confidence: str = ""


class Listed(NamedTuple):
    """What OAI-PMH says of an item. None of it is stored unless the page shows it too."""

    fields: Sequence[tuple[str, str]] = ()
    files: Sequence[FileLink] = ()
    authorities: Sequence[AuthorityLink] = ()


def listed_in(payload: Element | None, site: str) -> Listed:
    if payload is None:
        return Listed()
    values = list(_values(payload))
    files = (
        read_xoai(payload, "", site)[0].files if str(payload.tag).startswith(f"{{{XOAI}}}") else ()
    )
    links = (keyed_authority(*value) for value in values if value.key)
    return Listed([value[:2] for value in values], files, list(filter(None, links)))


def listed_before(page: VisitorPage, held: Record) -> Listed | None:
    """Let the mirror's copy stand in for OAI-PMH, if the page gives no reason to ask again."""
    shown = {(file.url, file.restricted) for file in page.files(held.upstream_id)}
    if page.fields() and shown == {(file.url, file.restricted) for file in held.files}:
        return Listed((), held.files, held.authorities)
    return None


def read_item(
    page: VisitorPage, handle: str, site: str, listed: Listed, hidden_fields: Sequence[str] = ()
) -> Record:
    # A theme can lack the full view, and OAI-PMH can carry fields that the site hides.
    fields = page.fields() or [(name, text) for name, text in listed.fields if page.shows(text)]
    known = {file_key(file.url): file for file in listed.files}
    files = [
        replace(same, url=file.url, role="document", restricted=file.restricted or same.restricted)
        if (same := known.get(file_key(file.url)))
        else file
        for file in page.files(handle)
    ]
    record = dspace_record(fields, handle, site, files=files, hidden_fields=hidden_fields)
    record.url = handle_page(site, handle)
    record.position = order_of_deposit(handle)
    names = {*record.creators, *record.contributors}
    record.authorities = [link for link in listed.authorities if link.name in names]
    return record


def _values(payload: Element) -> Iterator[Value]:
    if str(payload.tag).startswith(f"{{{OAI_DC}}}"):
        for field in payload.iterchildren("{*}*"):
            yield Value(f"dc.{str(field.tag).rpartition('}')[2]}", field.text or "")
    for field in payload.iter(f"{{{DIM}}}field"):
        keyed = (field.get("authority", ""), field.get("confidence", ""))
        yield Value(field_name(field), field.text or "", *keyed)
    for field in payload.iter(f"{{{XOAI}}}field"):
        if field.get("name") == "value":
            # A value's authority and confidence follow it.
            following = {}
            for sibling in field.itersiblings(f"{{{XOAI}}}field"):
                if sibling.get("name") == "value":
                    break
                following[sibling.get("name")] = sibling.text or ""
            keyed = (following.get("authority", ""), following.get("confidence", ""))
            yield Value(field_name(field), field.text or "", *keyed)
