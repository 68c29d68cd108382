"""The front page, the help page and robots.txt."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from index.reading.files import cover_files
from index.reading.search import find_records
from serve.web.site import Site

NEWEST = 6
PICTURES = 6

# Searches, queries and tiles have no end of addresses, and each costs work.
ROBOTS = """\
User-agent: *
Disallow: /search
Disallow: /data/
Disallow: /export/
Disallow: /files/
Disallow: /iiif/
Disallow: /mcp
Disallow: /staff/
Disallow: /unapi
Disallow: /view/
Crawl-delay: 2
"""


def home(site: Site, _request: Request) -> Response:
    mirror = site.mirror
    everything, newest = find_records(mirror, sort="added", limit=NEWEST)
    # Not every record that lists a file has one in the cache.
    _, with_files = find_records(
        mirror, filters={"has_files": True}, sort="added", limit=3 * PICTURES
    )
    covers = cover_files(mirror, [entry.number for entry in with_files])
    return site.page(
        "home.html",
        total=everything.total,
        catalogues=list(mirror.catalogues().values()),
        catalogue_titles=site.catalogue_titles(),
        withheld=mirror.withheld(),
        newest=newest,
        pictures=[(e, covers[e.number]) for e in with_files if e.number in covers][:PICTURES],
    )


def about(site: Site, _: Request) -> Response:
    return site.page("about.html")


def robots(_site: Site, _: Request) -> Response:
    return PlainTextResponse(ROBOTS)
