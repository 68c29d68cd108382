"""Tools and resources for the text and the pages of files."""

import inspect
from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, get_args

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from index.errors import NotFoundError, SheafError
from index.files.model import SUFFIXES
from index.files.queries import any_documents
from index.reading.pages import search_pages
from serve.app import App
from serve.documents import guides, images, reading, tiling, viewing
from serve.documents.desk import Desk, desk_of
from serve.documents.image_results import Illustrated
from serve.mcp.registry import READS_LIVE, Registry

MAX_RESOURCE_BYTES = 32 * 2**20


def with_images(operation: Callable[..., Illustrated[Any]]) -> Callable[..., CallToolResult]:
    """Send an operation's pictures as images, after its result."""

    @wraps(operation)
    def call(*bound: object, **arguments: object) -> CallToolResult:
        result, pictures = operation(*bound, **arguments)
        content: list[ContentBlock] = [TextContent(text=result.model_dump_json())]
        for caption, picture in pictures:
            data = b64encode(picture.data).decode()
            content += (
                TextContent(text=caption),
                ImageContent(data=data, mime_type=picture.media_type),
            )
        return CallToolResult(content=content, structured_content=result.model_dump(mode="json"))

    signature = inspect.signature(operation)
    (model,) = get_args(signature.return_annotation)
    declared = signature.replace(return_annotation=Annotated[CallToolResult, model])
    call.__dict__["__signature__"] = declared
    return call


def file(desk: Desk, suffix: str, file_id: str) -> bytes:
    """A PDF or image as the catalogue gave it."""
    path, _, _ = viewing.original(desk, file_id)
    _require_sendable(path.suffix, suffix, path.stat().st_size)
    return path.read_bytes()


def page(desk: Desk, suffix: str, file_id: str, page: int) -> bytes:
    """A page at full fidelity. render_pdf_pages gives its URI."""
    picture = viewing.stored_page(desk, file_id, page)
    _require_sendable(SUFFIXES[picture.media_type], suffix, len(picture.data))
    return picture.data


def tile(desk: Desk, suffix: str, file_id: str, page: int, box: str) -> bytes:
    """A crop of a page, where `box` is x,y,width,height. render_pdf_page_tiles gives its URI."""
    picture = viewing.stored_tile(desk, file_id, page, box)
    _require_sendable(SUFFIXES[picture.media_type], suffix, len(picture.data))
    return picture.data


def render_manifest(desk: Desk, file_id: str) -> str:
    """The pages of a file that are rendered, as get_render_manifest gives them."""
    return images.get_render_manifest(desk, file_id).model_dump_json()


def _require_sendable(suffix: str, asked: str, size: int) -> None:
    if suffix != asked:
        raise NotFoundError(f"This one is not {asked}. End its URI with {suffix}.")
    if size > MAX_RESOURCE_BYTES:
        raise SheafError(
            f"At {size >> 20} MiB it is too large for a resource. Use its `path` or web `url`."
        )


def register(registry: Registry, app: App) -> None:
    desk = desk_of(app)
    if any_documents(app.mirror.database):
        desk.renderer.warm()
    registry.tool(search_pages, app.mirror)
    # Each of these may have to fetch a file that is not in the cache.
    for operation in (
        reading.get_record_text,
        reading.fetch,
        reading.list_files,
        reading.download_file,
        images.inspect_pdf,
        with_images(images.render_pdf_pages),
        with_images(tiling.render_pdf_page_tiles),
        images.get_render_manifest,
        with_images(images.get_record_image),
    ):
        registry.tool(operation, desk, effect=READS_LIVE)
    registry.resource("sheaf://about", guides.about, mime_type="text/markdown")
    registry.resource(
        "sheaf://guides/reading-scans", guides.reading_scans, mime_type="text/markdown"
    )
    base = "sheaf://files/{file_id}"
    registry.resource(f"{base}/manifest", render_manifest, desk, mime_type="application/json")
    for media_type, suffix in SUFFIXES.items():
        templates: dict[str, Callable[..., bytes]] = {"/document": file}
        if suffix in (".jpg", ".png"):
            templates |= {"/pages/{page}": page, "/pages/{page}/tiles/{+box}": tile}
        for path, read in templates.items():
            registry.resource(base + path + suffix, read, desk, suffix, mime_type=media_type)
