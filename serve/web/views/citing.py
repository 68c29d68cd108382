"""Saving a record: downloads, and the meta tags and unAPI service that Zotero reads."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.builder import E
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from index.errors import NotFoundError
from index.export.formats import FORMATS, export
from index.export.placed import place
from index.export.reference import reference_to
from index.export.text import printable
from index.mirror import Mirror
from index.store.entries import Entry
from serve.web.site import Site

# Zotero would prefer BibTeX, which has no fields for an archive and a place in it.
UNAPI_FORMAT = "ris"


def meta_tags(mirror: Mirror, entry: Entry) -> Iterator[tuple[str, str]]:
    reference = reference_to(next(place(mirror, [entry])))
    tags = {
        "citation_title": [reference.title],
        "citation_author": [name.inverted() for name in reference.authors],
        "citation_date": [entry.record.date],
        "citation_publisher": entry.record.publishers,
        "citation_journal_title": [reference.publication.container],
        "citation_doi": [reference.doi],
        "citation_isbn": [reference.isbn],
        "citation_language": reference.languages,
        "citation_public_url": [reference.url],
        "DC.title": [reference.title],
        "DC.type": entry.record.types,
        "DC.subject": entry.record.subjects,
    }
    return ((name, value) for name, values in tags.items() for value in values if value)


def export_one(site: Site, request: Request) -> Response:
    return _exported(site.mirror, request.path_params["id"], request.path_params["format"])


def unapi(site: Site, request: Request) -> Response:
    id, format = request.query_params.get("id"), request.query_params.get("format")
    if id and format:
        if format != UNAPI_FORMAT:
            raise HTTPException(406, f"The one format here is {UNAPI_FORMAT}.")
        return _exported(site.mirror, id, format)
    formats = E.formats(E.format(name=UNAPI_FORMAT, type=FORMATS["ris"].media_type))
    if id:
        formats.set("id", printable(site.mirror.find(id).id))
    xml = etree.tostring(formats, encoding="utf-8", xml_declaration=True)
    return Response(xml, 300 if id else 200, media_type="application/xml")


def _exported(mirror: Mirror, id: str, wanted: str) -> Response:
    entry = mirror.find(id)
    for name, format in FORMATS.items():
        if name == wanted:
            filename = re.sub(r"[^A-Za-z0-9]+", "-", entry.id)[:80] + format.suffix
            return Response(
                "".join(export(mirror, [entry], name)).encode(format.encoding),
                media_type=f"{format.media_type}; charset=utf-8",
                headers={"Content-Disposition": f'attachment; filename="{filename}"'},
            )
    raise NotFoundError(f"There is no such format. There are: {', '.join(FORMATS)}.")
