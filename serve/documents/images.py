"""Inspecting pages, and showing them to an assistant within what its client accepts."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from pydantic import Field

from index.errors import NotFoundError, SheafError, UsageError
from index.files import queries
from index.files.model import PDF, SUFFIXES, File
from index.reading.common import (
    TITLE_CHARACTERS,
    Cursor,
    RecordId,
    cursor_after,
    fitting,
    offset_of,
    shorten,
)
from index.reading.files import FileId, PageNumber, files_of
from render.results import INLINE_SIDE, Box, PageFacts, Picture
from render.tiles import TILE_OVERLAP, TILE_SIDE, split, tile_boxes
from serve.documents import renders
from serve.documents.addresses import located
from serve.documents.desk import BusyError, Desk, Opened
from serve.documents.image_results import (
    Illustrated,
    InspectedPage,
    Inspection,
    Manifest,
    PageImage,
    Piece,
    RecordImage,
    Tile,
    Tiling,
)
from serve.web.links import file_path, stored_page_path, stored_tile_path

MAX_PAGES = 8
MAX_TILES = 100
ITEMS_AN_ANSWER = 25

TileSide = Annotated[int, Field(ge=256, le=renders.MAX_TILE_SIDE, description="In pixels.")]


def inspect_pdf(desk: Desk, file_id: FileId, cursor: Cursor = None) -> Inspection:
    """Say what each page of a PDF is: a scan or drawn, its size and dpi, and whether it has text.

    The cursor is the number of pages to skip.
    """
    opened, skipped = desk.open(file_id), offset_of(cursor)
    count = opened.document.page_count
    first, last = min(skipped, count) + 1, min(skipped + ITEMS_AN_ANSWER, count)
    stored = queries.get_pages(desk.mirror.database, opened.document.sha256, first, last)
    labels = {page.page: page.label for page in stored}
    sources = {page.page: page.source for page in stored if page.text and not page.needs_ocr}
    pages = [
        InspectedPage(
            **_about_page(facts, labels),
            width_points=facts.width_points,
            height_points=facts.height_points,
            image_count=facts.image_count,
            has_text=facts.has_text,
            has_drawings=facts.has_drawings,
            crop_applied=facts.crop_applied,
            dominant_extension=facts.dominant_extension,
            dominant_coverage=facts.dominant_coverage,
            direct_jpeg_eligible=facts.exact and facts.dominant_extension == "jpeg",
            native_raster_extract_eligible=facts.exact and facts.dominant_extension != "jpeg",
            over_pixel_limit=not facts.grid.within_limits,
            text_source=sources.get(facts.page, "none"),
        )
        for facts in renders.facts_of(desk, opened, first, last)
    ]
    after = cursor_after(skipped, len(pages), count)
    return Inspection(**_about_file(opened), pages=pages, next_cursor=after)


def render_pdf_pages(
    desk: Desk,
    file_id: FileId,
    pages: Annotated[
        list[PageNumber],
        Field(min_length=1, max_length=MAX_PAGES, description="Fewer pages show in more detail."),
    ],
) -> Illustrated[Manifest]:
    """See pages of a PDF. Each is stored at full fidelity, and shown here as a smaller overview.

    For small print, go on to render_pdf_page_tiles.
    """
    numbers = list(dict.fromkeys(pages))
    opened, budget = desk.open(file_id, *numbers), renders.INLINE_BYTES // len(numbers)

    def render(page: int) -> tuple[renders.StoredPage, Picture] | SheafError:
        try:
            stored = renders.full_page(desk, opened, page, budget)
            return stored, renders.overview(desk, opened, page, budget)
        except (BusyError, NotFoundError):
            raise
        except SheafError as error:
            return error

    with ThreadPoolExecutor(desk.renderer.size) as threads:
        made = dict(
            zip(numbers, (threads.map if numbers[1:] else map)(render, numbers), strict=True)
        )
    done = {page: each for page, each in made.items() if not isinstance(each, SheafError)}
    failures = " ".join(f"Page {page}: {each}" for page, each in made.items() if page not in done)
    if "megapixels" in failures:
        failures += " render_pdf_page_tiles may still show a `region` of it."
    if not done:
        raise SheafError(failures)
    images = _page_images(desk, opened, [stored for stored, _ in done.values()])
    shown = [
        (f"Page {page}, shown at {small.width} x {small.height} pixels:", small)
        for page, (_, small) in done.items()
    ]
    return Illustrated(Manifest(**_about_file(opened), pages=images, note=failures or None), shown)


def get_render_manifest(desk: Desk, file_id: FileId, cursor: Cursor = None) -> Manifest:
    """List the pages of a file that are already rendered, with how each was made and its link."""
    opened, offset = desk.open(file_id), offset_of(cursor)
    numbers = renders.rendered_pages(desk, opened)
    asked = numbers[offset : offset + ITEMS_AN_ANSWER]
    kept = [stored for page in asked if (stored := renders.kept_page(desk, opened, page))]
    return Manifest(
        **_about_file(opened),
        pages=_page_images(desk, opened, kept),
        next_cursor=cursor_after(offset, len(asked), len(numbers)),
        note=None if numbers else "No page is rendered yet. render_pdf_pages makes them.",
    )


def render_pdf_page_tiles(
    desk: Desk,
    file_id: FileId,
    page: PageNumber,
    tile: Annotated[int | None, Field(ge=1, description="Show this tile, counted from 1.")] = None,
    region: Annotated[
        list[int] | None,
        Field(
            min_length=4,
            max_length=4,
            description="Or show [x, y, width, height], in the stored page's pixels from its top "
            f"left. Up to {INLINE_SIDE} a side comes as one image; {TILE_SIDE} is the most.",
        ),
    ] = None,
    tile_width: TileSide = TILE_SIDE,
    tile_height: TileSide = TILE_SIDE,
    overlap: Annotated[int, Field(ge=0, le=512, description="In pixels.")] = TILE_OVERLAP,
    cursor: Cursor = None,
) -> Illustrated[Tiling]:
    """Read small print: cut a page into tiles that are never resized.

    With `tile` or `region`, that part is shown at native resolution. Otherwise tiles are listed.
    """
    if tile and region:
        raise UsageError("Give `tile` or `region`, not both.")
    if overlap >= min(tile_width, tile_height):
        raise UsageError("The overlap must be smaller than a tile's sides.")
    opened, offset = desk.open(file_id, page), offset_of(cursor)
    size = renders.grid_of(desk, opened, page).size
    boxes = tile_boxes(size, (tile_width, tile_height), overlap)
    listed, part = range(offset, min(len(boxes), offset + ITEMS_AN_ANSWER)), None
    if region:
        listed, part = range(0), renders.clipped((region[0], region[1], region[2], region[3]), size)
        if max(part[2:]) > TILE_SIDE:
            raise UsageError(f"A region is at most {TILE_SIDE} pixels a side. Ask for less.")
    elif tile:
        if tile > len(boxes):
            raise UsageError(f"There is no tile {tile}: this page has tiles 1 to {len(boxes)}.")
        listed, part = range(tile - 1, tile), boxes[tile - 1]
    elif len(boxes) > MAX_TILES:
        raise UsageError(
            f"That makes {len(boxes)} tiles; the limit is {MAX_TILES}. Use larger ones."
        )
    tiles = _tiles(desk, opened, page, {index + 1: boxes[index] for index in listed})
    tiles = tiles[: fitting(tiles)]
    pieces = split(part, INLINE_SIDE) if part else []
    tiling = Tiling(
        **_about_file(opened),
        page=page,
        full_page_width=size[0],
        full_page_height=size[1],
        tile_width=tile_width,
        tile_height=tile_height,
        overlap=overlap,
        tile_count=len(boxes),
        tiles=tiles,
        shown=[Piece(x=x, y=y, width=width, height=height) for x, y, width, height in pieces],
        next_cursor=None if part else cursor_after(offset, len(tiles), len(boxes)),
    )
    return Illustrated(tiling, _closeups(desk, opened, page, pieces) if pieces else [])


def get_record_image(desk: Desk, id: RecordId) -> Illustrated[RecordImage]:
    """See a record's reference image or, if it has none, the first page of its first PDF."""
    entry = desk.mirror.find(id)
    desk.look_for_files(entry)
    candidates = sorted(
        filter(_can_be_shown, files_of(desk.mirror, entry)),
        key=lambda file: (file.role != "image", file.state != "held"),
    )
    failure: SheafError = NotFoundError("This record has no public image or PDF in the mirror.")
    for file in candidates[:2]:
        try:
            opened = desk.open(file.id, 1)
            picture, grid = renders.overview(desk, opened, 1), renders.grid_of(desk, opened, 1)
        except SheafError as error:
            failure = error
            continue
        image = RecordImage(
            **located(desk, file_path(file.id), desk.cache.path(opened.document)),
            record_id=entry.id,
            title=shorten(entry.record.title, TITLE_CHARACTERS),
            record_url=entry.record.url,
            file_id=file.id,
            kind="first_page" if opened.document.media_type == PDF else "reference_image",
            width=grid.width,
            height=grid.height,
            source_url=file.url,
        )
        return Illustrated(
            image, [(f"Shown at {picture.width} x {picture.height} pixels:", picture)]
        )
    raise failure


def _can_be_shown(file: File) -> bool:
    return file.state in ("held", "wanted") or (
        file.state == "listed" and file.media_type in SUFFIXES
    )


def _about_file(opened: Opened) -> dict[str, Any]:
    return {
        "file_id": opened.file.id,
        "record_id": opened.entry.id,
        "source_sha256": opened.document.sha256,
        "page_count": opened.document.page_count,
    }


def _about_page(facts: PageFacts, labels: dict[int, str]) -> dict[str, Any]:
    grid = facts.grid
    return {
        "page": facts.page,
        "label": labels.get(facts.page, ""),
        "width": grid.width,
        "height": grid.height,
        "rotation": facts.rotation,
        "classification": facts.classification,
        "effective_dpi_x": round(grid.dpi_x, 2),
        "effective_dpi_y": round(grid.dpi_y, 2),
        "resolution_source": "embedded_scan" if grid.from_scan else "fallback_400_dpi",
    }


def _page_images(desk: Desk, opened: Opened, pages: list[renders.StoredPage]) -> list[PageImage]:
    labels = queries.page_labels(desk.mirror.database, opened.document.sha256)
    images = []
    for stored in pages:
        image, how = stored.image, stored.conversion_path
        site_path = stored_page_path(opened.file.id, stored.facts.page)
        untouched = how in ("direct_extract", "native_raster_reencode")
        images.append(
            PageImage(
                **_about_page(stored.facts, labels),
                **located(desk, site_path, renders.path_of(desk, opened, image)),
                conversion_path=how,
                media_type=image.media_type,
                size=image.size,
                sha256=image.sha256,
                pixel_dimensions_preserved=stored.facts.grid.from_scan,
                renderer_resampling="none" if untouched else "possible",
                reencoded=how != "direct_extract",
                lossy_conversion=how != "direct_extract" and image.media_type == "image/jpeg",
            )
        )
    return images


def _tiles(desk: Desk, opened: Opened, page: int, boxes: dict[int, Box]) -> list[Tile]:
    stored = renders.full_tiles(desk, opened, page, list(boxes.values()))
    return [
        Tile(
            **located(
                desk,
                stored_tile_path(opened.file.id, page, renders.box_text(box)),
                renders.path_of(desk, opened, image),
            ),
            **dict(zip(("x", "y", "width", "height"), box, strict=True)),
            tile=number,
            media_type=image.media_type,
            sha256=image.sha256,
        )
        for (number, box), image in zip(boxes.items(), stored, strict=True)
    ]


def _closeups(
    desk: Desk, opened: Opened, page: int, pieces: list[Box]
) -> list[tuple[str, Picture]]:
    pictures = desk.remembered(
        opened,
        f"p{page}-{'-'.join(map(str, (*pieces[0], *pieces[-1])))}.closeup",
        list[Picture],
        lambda path: desk.renderer.closeups(path, page, pieces, renders.INLINE_BYTES),
    )
    return [
        (f"Page {page} from x={x}, y={y}, at native resolution:", picture)
        for (x, y, _, _), picture in zip(pieces, pictures, strict=True)
    ]
