"""A search for programs: as JSON, as a complete download, and as a feed to follow."""

import codecs
import time
from collections.abc import Iterable, Iterator

from lxml import etree
from lxml.builder import ElementMaker
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from index.export.formats import FORMATS, FormatName, export
from index.export.text import printable
from index.reading.common import timestamp
from index.reading.search import find_records, matching_entries, search_records
from serve.web import wording
from serve.web.links import record_path, site_url
from serve.web.search_form import SearchForm
from serve.web.site import Site
from serve.web.views.search import PAGE_SIZE

DOWNLOADS: tuple[FormatName, ...] = ("csv", "ris", "bibtex", "jsonl")
FEED_SIZE = 50
CHUNK_CHARACTERS = 64_000

ATOM = "http://www.w3.org/2005/Atom"
E = ElementMaker(namespace=ATOM, nsmap={None: ATOM})


def search_json(site: Site, request: Request) -> Response:
    form = SearchForm.read(request, strict=True)
    limit = form.number("limit", 1, 100) or PAGE_SIZE
    results = search_records(
        site.mirror,
        **form.selection(),
        sort=form.sort,
        facets=form.facets(),
        limit=limit,
        cursor=form.text("cursor") or str((form.page - 1) * limit),
    )
    return Response(results.model_dump_json(), media_type="application/json")


def download(name: FormatName, site: Site, request: Request) -> Response:
    """Every match, whatever page the address names."""
    form, format = SearchForm.read(request, strict=True), FORMATS[name]
    entries = matching_entries(site.mirror, **form.selection(), sort=form.sort, relax=True)
    pieces = export(site.mirror, entries, name) if request.method == "GET" else ()
    return StreamingResponse(
        codecs.iterencode(_gathered(pieces), format.encoding),
        media_type=f"{format.media_type}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="search{format.suffix}"'},
    )


def _gathered(pieces: Iterable[str]) -> Iterator[str]:
    """Each chunk costs a trip between threads, so rows travel together."""
    waiting: list[str] = []
    size = 0
    for piece in pieces:
        waiting.append(piece)
        if (size := size + len(piece)) >= CHUNK_CHARACTERS:
            yield "".join(waiting)
            waiting, size = [], 0
    yield "".join(waiting)


def search_feed(site: Site, request: Request) -> Response:
    form = SearchForm.read(request, strict=True).without("sort", "more")
    results, entries = find_records(site.mirror, **form.selection(), sort="added", limit=FEED_SIZE)
    # Someone who follows a name is waiting for that name, not for its near spellings.
    found = [] if results.relaxed else list(zip(results.hits, entries, strict=True))
    titles = site.catalogue_titles()
    own_url = site_url(site.app, form.url(".atom"))
    feed = E.feed(
        E.id(own_url),
        E.title(printable(f"{site.app.settings.site_title}: {form.text('q') or 'new records'}")),
        E.updated(timestamp(max((e.changed_at for _, e in found), default=time.time()))),
        E.link(rel="self", href=own_url),
        E.link(href=site_url(site.app, form.adding("sort", "added"))),
    )
    for hit, entry in found:
        url = site_url(site.app, record_path(hit.id))
        authors = hit.creators or [titles.get(hit.catalogue, hit.catalogue)]
        item = E.entry(
            E.id(url),
            E.title(printable(wording.title(hit.title))),
            E.link(href=url),
            E.published(timestamp(entry.added_at)),
            E.updated(timestamp(entry.changed_at)),
            *(E.author(E.name(printable(author))) for author in authors),
            E.summary(printable(hit.snippet)),
        )
        feed.append(item)
    xml = etree.tostring(feed, encoding="utf-8", xml_declaration=True)
    return Response(xml, media_type="application/atom+xml")
