"""Files and page images. Each call asks the mirror first whether the file is still public."""

from hashlib import blake2b

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from serve.documents import viewing
from serve.documents.desk import desk_of
from serve.web.parameters import whole_number
from serve.web.site import Site

THUMBNAIL_SIDE = 400


def picture_response(request: Request, data: bytes, media_type: str) -> Response:
    """A browser keeps the picture, but asks each time whether it may still show it."""
    tag = f'"{blake2b(data, digest_size=12).hexdigest()}"'
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers={"ETag": tag})
    return Response(data, media_type=media_type, headers={"ETag": tag})


def _page(request: Request) -> tuple[str, int]:
    return request.path_params["file"], whole_number("the page", request.path_params["page"])


def original(site: Site, request: Request) -> Response:
    path, media_type, name = viewing.original(desk_of(site.app), request.path_params["file"])
    # As an attachment, nothing inside a catalogue's file can run as a part of this site.
    return FileResponse(path, media_type=media_type, filename=name or path.name)


def stored_page(site: Site, request: Request) -> Response:
    picture = viewing.stored_page(desk_of(site.app), *_page(request))
    return picture_response(request, picture.data, picture.media_type)


def stored_tile(site: Site, request: Request) -> Response:
    picture = viewing.stored_tile(desk_of(site.app), *_page(request), request.path_params["box"])
    return picture_response(request, picture.data, picture.media_type)


def thumbnail(site: Site, request: Request) -> Response:
    picture = viewing.thumbnail(desk_of(site.app), *_page(request), THUMBNAIL_SIDE)
    return picture_response(request, picture.data, picture.media_type)
