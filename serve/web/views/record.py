"""A record or authority, with its place in the archive, its files and its citation."""

from typing import NamedTuple

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from index.export.formats import FORMATS, export
from index.mirror import Mirror
from index.reading.files import cover_files, record_files
from index.reading.records import labelled_fields, named_authorities
from index.reading.search import similar_records
from index.records import Record
from index.store.entries import Entry
from serve.web.links import record_path
from serve.web.parameters import Paging, Parameters
from serve.web.site import Site
from serve.web.views.citing import meta_tags

LIST_SIZE = 50
NEIGHBOURS = 3
"""Siblings shown on each side. The parent's own page lists them all."""

FACET_OF_LABEL = {
    "Creator": "creator",
    "Subject": "subject",
    "Place": "subject",
    "Collection": "collection",
    "Type": "type",
}


class Siblings(NamedTuple):
    shown: list[Entry]
    earlier: int = 0
    later: int = 0

    @property
    def earlier_page(self) -> int:
        return (self.earlier - 1) // LIST_SIZE + 1

    @property
    def later_page(self) -> int:
        return (self.earlier + len(self.shown)) // LIST_SIZE + 1


def record(site: Site, request: Request) -> Response:
    mirror, store = site.mirror, site.mirror.store
    entry = mirror.find(request.path_params["id"])
    if entry.id != request.path_params["id"]:
        return RedirectResponse(record_path(entry.id))
    parameters = Parameters.of(request, record_path(entry.id))
    is_record = entry.record.entity == "record"
    below, counts = (
        (store.children, store.child_counts) if is_record else (store.linked_to, store.link_counts)
    )
    paging = Paging(parameters, LIST_SIZE, counts([entry.id]).get(entry.id, 0))
    listed = below(entry.id, limit=LIST_SIZE, offset=(paging.page - 1) * LIST_SIZE)
    ancestors = store.ancestors([entry])[entry.number]
    return site.page(
        "record.html",
        entry=entry,
        record=entry.record,
        is_record=is_record,
        catalogue=mirror.catalogue(entry.catalogue),
        source_url=next((e.record.url for e in (entry, *reversed(ancestors)) if e.record.url), ""),
        fields=_grouped_fields(entry.record),
        facet_of_label=FACET_OF_LABEL if is_record else {},
        ancestors=ancestors,
        siblings=_siblings(mirror, entry),
        listed=listed,
        child_counts=store.child_counts([child.id for child in listed]),
        paging=paging,
        authorities=named_authorities(mirror, entry, None),
        files=record_files(mirror, entry),
        cover=cover_files(mirror, [entry.number]).get(entry.number),
        similar=similar_records(mirror, entry),
        citation="".join(export(mirror, [entry], "citation")).strip(),
        formats={name: format for name, format in FORMATS.items() if name != "citation"},
        meta_tags=list(meta_tags(mirror, entry)) if is_record else [],
    )


def _grouped_fields(record: Record) -> dict[str, list[str]]:
    """The description proper is set apart, above these."""
    fields: dict[str, list[str]] = {}
    for label, text in labelled_fields(replace(record, descriptions=())):
        fields.setdefault(label, []).append(text)
    return fields


def _siblings(mirror: Mirror, entry: Entry) -> Siblings:
    if entry.parent_id is None:
        return Siblings([entry])
    store = mirror.store
    earlier = max(store.place_among_siblings(entry) - NEIGHBOURS, 0)
    shown = store.children(entry.parent_id, limit=2 * NEIGHBOURS + 1, offset=earlier)
    total = store.child_counts([entry.parent_id]).get(entry.parent_id, 0)
    return Siblings(shown, earlier, max(total - earlier - len(shown), 0))
