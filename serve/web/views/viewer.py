"""The page viewer: a page's image beside its text, with a search's words marked on both."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from index.errors import NotFoundError, SheafError, UsageError
from index.export.formats import export
from index.files.model import File
from index.files.page_index import content_key, page_index
from index.mirror import Mirror
from index.query.parsing import parse
from index.query.tree import EVERYTHING, NOTHING, Has, Node, all_of
from index.reading.files import find_file
from index.reading.pages import ORDERS, stored_page
from index.search.documents import languages_of
from index.text.snippets import Highlighter
from index.text.stemming import stemmer_for
from render.results import MAX_PAGES, fit
from serve.documents import viewing
from serve.documents.desk import desk_of
from serve.web.guards import POLICY
from serve.web.iiif.endpoints import image_information
from serve.web.links import image_path, image_service_path, media_link, page_path
from serve.web.parameters import Parameters, whole_number
from serve.web.site import Site

# OpenSeadragon adds one fixed style sheet to the page.
VIEWER_POLICY = POLICY.replace(
    "style-src 'self'", "style-src 'self' 'sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE='"
)
STILL_SIDE = 1600
"""The picture for a browser that runs no scripts."""


def opening(site: Site, request: Request) -> Response:
    """Go to the page that a form names, or else to the first hit."""
    form = Parameters.of(request, "")
    file, _ = find_file(site.mirror, request.path_params["file"])
    query = form.text("q")
    number = form.number("page") or min(_hit_pages(site.mirror, file, _read(query)[0]), default=1)
    return RedirectResponse(page_path(file.id, number, query), 303)


def page(site: Site, request: Request) -> Response:
    mirror, desk = site.mirror, desk_of(site.app)
    number = whole_number("the page", request.path_params["page"])
    query = Parameters.of(request, "").text("q")
    sought, note = _read(query)
    file, entry, document = desk.open(request.path_params["file"], number)
    stored = stored_page(mirror, file, number)
    stemmer = stemmer_for(languages_of(entry, mirror.store.ancestors([entry])[entry.number]))
    highlights = Highlighter(sought).highlights(stored.text, stemmer)
    try:
        size = viewing.page_size(desk, file.id, number)
        boxes = viewing.word_boxes(desk, file.id, number, query) if highlights else []
    except NotFoundError:
        raise
    except SheafError as error:
        # The text outlasts the file's bytes, and is worth showing alone.
        size, boxes, note = None, [], str(error)
    still_size = "{},{}".format(*fit(size, STILL_SIDE)) if size else "max"
    response = site.page(
        "viewer.html",
        entry=entry,
        file=file,
        page=number,
        page_count=document.page_count,
        query=query,
        note=note,
        hit_pages=_hit_pages(mirror, file, sought),
        stored=stored,
        citation="".join(export(mirror, [entry], "citation")).strip(),
        highlights=highlights,
        size=size,
        boxes=boxes,
        information=size and image_information(image_service_path(file.id, number), size),
        still_url=media_link(site.app, image_path(file.id, number, size=still_size)),
    )
    response.headers["Content-Security-Policy"] = VIEWER_POLICY
    return response


def _read(query: str) -> tuple[Node, str]:
    """A query that cannot be read finds nothing, and the page is still shown."""
    try:
        return parse(query), ""
    except UsageError as error:
        return NOTHING, str(error)


def _hit_pages(mirror: Mirror, file: File, sought: Node) -> list[int]:
    if sought in (EVERYTHING, NOTHING):
        return []
    in_file = all_of([sought, Has("content", (content_key(file),))])
    found = page_index(mirror).find(in_file, ORDERS["page"], 0, MAX_PAGES)
    return [match.page for match in found.matches]
