"""The IIIF addresses: manifests, pages' text as annotations, image information and images."""

import io
import re
from typing import Any

from PIL import Image, ImageOps
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from index.errors import NotFoundError
from render.results import Size
from serve.documents import viewing
from serve.documents.desk import desk_of
from serve.web.iiif.image_request import (
    MAX_AREA,
    MAX_SIDE,
    MEDIA_TYPES,
    ImageRequest,
    UnsupportedError,
    read_request,
)
from serve.web.iiif.presentation import build_manifest, text_annotations
from serve.web.links import image_service_path, media_url
from serve.web.site import Site
from serve.web.views.files import picture_response

TILE_SIDE = 1024
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


def _linked_data(request: Request, document: dict[str, Any]) -> Response:
    media_type = "application/json"
    if "application/ld+json" in request.headers.get("accept", ""):
        media_type = f'application/ld+json;profile="{document["@context"]}"'
    return JSONResponse(document, media_type=media_type, headers={**ANY_ORIGIN, "Vary": "Accept"})


def _page(request: Request) -> tuple[str, int]:
    if not (named := re.fullmatch(r"(.+)-([1-9][0-9]{0,5})", request.path_params["image"])):
        raise NotFoundError("There is no such image. A record's manifest lists its images.")
    return named[1], int(named[2])


def manifest(site: Site, request: Request) -> Response:
    entry = site.mirror.find(request.path_params["id"])
    return _linked_data(request, build_manifest(site.app, entry))


def annotations(site: Site, request: Request) -> Response:
    return _linked_data(request, text_annotations(site.app, *_page(request)))


def to_information(site: Site, request: Request) -> Response:
    path = f"{image_service_path(*_page(request))}/info.json"
    return RedirectResponse(media_url(site.app, path), 303, ANY_ORIGIN)


def information(site: Site, request: Request) -> Response:
    file_id, page = _page(request)
    size = viewing.page_size(desk_of(site.app), file_id, page)
    service = media_url(site.app, image_service_path(file_id, page))
    return _linked_data(request, image_information(service, size))


def image_information(service: str, size: Size) -> dict[str, Any]:
    levels = ((max(size) - 1) // TILE_SIDE).bit_length() + 1
    return {
        "@context": "http://iiif.io/api/image/3/context.json",
        "id": service,
        "type": "ImageService3",
        "protocol": "http://iiif.io/api/image",
        "profile": "level2",
        "width": size[0],
        "height": size[1],
        "maxWidth": MAX_SIDE,
        "maxArea": MAX_AREA,
        "tiles": [{"width": TILE_SIDE, "scaleFactors": [2**level for level in range(levels)]}],
        "extraQualities": ["color", "gray", "bitonal"],
        "extraFeatures": ["mirroring"],
    }


def image(site: Site, request: Request) -> Response:
    desk, (file_id, page) = desk_of(site.app), _page(request)
    parts = (request.path_params[name] for name in ("region", "size", "rotation", "name"))
    try:
        wanted = read_request(viewing.page_size(desk, file_id, page), *parts)
    except UnsupportedError as error:
        raise HTTPException(501, str(error)) from None
    picture = viewing.page_region(desk, file_id, page, wanted.box, wanted.size)
    response = picture_response(
        request, _finished(picture.data, wanted), MEDIA_TYPES[wanted.format]
    )
    response.headers.update(ANY_ORIGIN)
    return response


def _finished(jpeg: bytes, wanted: ImageRequest) -> bytes:
    """Turn and recolour a region. The JPEG is our own, so it is safe to open in this process."""
    as_drawn = wanted.quality in ("default", "color") and wanted.format == "jpg"
    if as_drawn and not (wanted.mirrored or wanted.degrees):
        return jpeg
    picture: Image.Image = Image.open(io.BytesIO(jpeg))
    if wanted.mirrored:
        picture = ImageOps.mirror(picture)
    picture = picture.rotate(-wanted.degrees, expand=True)
    if wanted.quality == "gray":
        picture = picture.convert("L")
    elif wanted.quality == "bitonal":
        picture = picture.convert("1", dither=Image.Dither.NONE)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG" if wanted.format == "jpg" else "PNG", quality=90)
    return encoded.getvalue()
