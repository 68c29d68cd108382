"""The address of everything that the site serves. Light to import: MCP tools use it too."""

from contextvars import ContextVar
from urllib.parse import quote, urlencode

from serve.app import App
lazy from serve.auth.signed_links import sign

request_origin: ContextVar[str | None] = ContextVar("request_origin", default=None)
"""The origin that the current request was sent to, once the guard has accepted it."""


def local_origin(host: str, port: int) -> str:
    """Where this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def site_url(app: App, path: str = "") -> str:
    """A whole URL. Outside a request, it names the server that `sheaf serve` would start."""
    settings = app.settings
    origin = settings.public_url or request_origin.get()
    return (origin or local_origin(settings.host, settings.port)) + path


def media_url(app: App, path: str) -> str:
    """The URL of an image or a file. Every one is made here, so that it can be signed."""
    if app.settings.require_sign_in:
        path = sign(app, path)
    return site_url(app, path)


def media_link(app: App, path: str) -> str:
    """The same for our own pages, which may be open under another name than the public one."""
    return media_url(app, path).removeprefix(site_url(app))


def segment(identifier: str) -> str:
    return quote(identifier, safe=":")


def record_path(record_id: str) -> str:
    return f"/record/{segment(record_id)}"


def export_path(record_id: str, format: str) -> str:
    return f"/export/{format}/{segment(record_id)}"


def manifest_path(record_id: str) -> str:
    return f"/iiif/record/{segment(record_id)}/manifest.json"


def page_path(file_id: str, page: int | None, query: str = "") -> str:
    """The viewer, with the words of `query` marked. With no page, it opens at the first hit."""
    path = f"/view/{segment(file_id)}" + (f"/{page}" if page else "")
    return path + (f"?{urlencode({'q': query})}" if query else "")


def file_path(file_id: str) -> str:
    """The file as the catalogue gave it."""
    return f"/files/{segment(file_id)}"


def stored_page_path(file_id: str, page: int) -> str:
    """A page at full fidelity."""
    return f"{file_path(file_id)}/pages/{page}"


def thumbnail_path(file_id: str, page: int) -> str:
    return f"{stored_page_path(file_id, page)}/thumbnail"


def stored_tile_path(file_id: str, page: int, box: str) -> str:
    """A part of that page, where `box` is `x,y,width,height`."""
    return f"{stored_page_path(file_id, page)}/tiles/{box}"


def annotations_path(file_id: str, page: int) -> str:
    return f"/iiif/text/{segment(file_id)}-{page}.json"


def image_service_path(file_id: str, page: int) -> str:
    return f"/iiif/image/{segment(file_id)}-{page}"


def image_path(file_id: str, page: int, region: str = "full", size: str = "max") -> str:
    """A page as a JPEG. `region` and `size` are IIIF's, such as `0,0,512,512` and `!200,200`."""
    return f"{image_service_path(file_id, page)}/{region}/{size}/0/default.jpg"
