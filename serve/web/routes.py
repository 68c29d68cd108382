"""Every address of the site."""

import mimetypes
from functools import partial

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from index.export.formats import FORMATS
from serve.web.data_route import PREFIX, data_browser
from serve.web.health import healthz
from serve.web.iiif import endpoints as iiif
from serve.web.limits import Lane
from serve.web.metrics import Metrics
from serve.web.site import HERE, Site
from serve.web.views import citing, files, home, record, search, search_data, viewer

STATIC_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def site_routes(site: Site, metrics: Metrics) -> list[BaseRoute]:
    # Windows' registry can call a script plain text, which browsers then refuse to run.
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    route, renders, downloads = site.route, site.renders, site.downloads
    sql = Middleware(Lane("queries", 16, retry_after=2).around)
    return [
        route("/", home.home),
        route("/search", search.search),
        route("/record/{id:path}", record.record),
        Mount("/static", StaticFiles(directory=HERE / "static")),
        route("/search/pages", search.pages),
        route("/search/authorities", search.authorities),
        route("/search.json", search_data.search_json),
        route("/search.atom", search_data.search_feed),
        *(
            route(f"/search{FORMATS[name].suffix}", partial(search_data.download, name), downloads)
            for name in search_data.DOWNLOADS
        ),
        route("/export/{format}/{id:path}", citing.export_one),
        route("/unapi", citing.unapi),
        route("/view/{file}", viewer.opening),
        route("/view/{file}/{page}", viewer.page, renders),
        route("/files/{file}", files.original, downloads),
        route("/files/{file}/pages/{page}", files.stored_page, renders),
        route("/files/{file}/pages/{page}/thumbnail", files.thumbnail, renders),
        route("/files/{file}/pages/{page}/tiles/{box}", files.stored_tile, renders),
        route("/iiif/record/{id:path}/manifest.json", iiif.manifest, renders),
        route("/iiif/text/{image}.json", iiif.annotations),
        route("/iiif/image/{image}", iiif.to_information),
        route("/iiif/image/{image}/info.json", iiif.information, renders),
        route("/iiif/image/{image}/{region}/{size}/{rotation}/{name}", iiif.image, renders),
        Mount(PREFIX, data_browser(site), middleware=[sql]),
        route("/about", home.about),
        route("/robots.txt", home.robots),
        route("/healthz", healthz, site.checks),
        route("/metrics", lambda *_: metrics.report(), site.checks),
    ]
