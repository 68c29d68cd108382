"""Cutting a page into tiles, and showing a part of it at native resolution."""

from typing import Annotated

from pydantic import Field

from index.errors import UsageError
from index.reading.common import (
    Cursor,
    cursor_after,
    fitting,
    offset_of,
)
from index.reading.files import FileId, PageNumber
from render.results import INLINE_SIDE, Box, Picture
from render.tiles import TILE_OVERLAP, TILE_SIDE, split, tile_boxes
from serve.documents import renders
from serve.documents.addresses import located
from serve.documents.desk import Desk, Opened
from serve.documents.image_results import (
    Illustrated,
    Piece,
    Tile,
    Tiling,
)
from serve.documents.images import ITEMS_AN_ANSWER, about_file
from serve.web.links import stored_tile_path

MAX_TILES = 100

TileSide = Annotated[int, Field(ge=256, le=renders.MAX_TILE_SIDE, description="In pixels.")]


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
        **about_file(opened),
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


def _tiles(desk: Desk, opened: Opened, page: int, boxes: dict[int, Box]) -> list[Tile]:
    stored = renders.full_tiles(desk, opened, page, list(boxes.values()))
    return [
        Tile(
            **located(
                desk,
                stored_tile_path(opened.file.id, page, renders.box_text(box)),
                renders.path_of(desk, opened, image),
            ),
            x=box[0],
            y=box[1],
            width=box[2],
            height=box[3],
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
