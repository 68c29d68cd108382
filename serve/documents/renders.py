"""Pages and tiles at full fidelity, made once and kept as ordinary image files."""

import re
from hashlib import sha256
from pathlib import Path

from msgspec import Struct, msgpack

from index.errors import UsageError
from index.files.model import SUFFIXES
from render.results import Box, ConversionPath, Grid, PageFacts, Picture
from serve.documents.desk import Desk, Opened

INLINE_BYTES = 650_000
"""For all the images of one answer, so that in base64 it stays under clients' limit of 1 MB."""
MAX_TILE_SIDE = 4096
FACTS_A_JOB = 25


class StoredImage(Struct):
    name: str
    media_type: str
    size: int
    sha256: str


class StoredPage(Struct):
    facts: PageFacts
    conversion_path: ConversionPath
    image: StoredImage


def facts_of(desk: Desk, opened: Opened, first: int, last: int) -> list[PageFacts]:
    def inspect(start: int) -> list[PageFacts]:
        end = min(last, start + FACTS_A_JOB - 1)
        return desk.remembered(
            opened,
            f"p{start}-{end}.facts",
            list[PageFacts],
            lambda path: desk.renderer.inspect(path, start, end),
        )

    return [facts for start in range(first, last + 1, FACTS_A_JOB) for facts in inspect(start)]


def grid_of(desk: Desk, opened: Opened, page: int) -> Grid:
    return facts_of(desk, opened, page, page)[0].grid


def rendered_pages(desk: Desk, opened: Opened) -> list[int]:
    notes = desk.cache.folder(opened.document.sha256).glob("p*.page")
    return sorted(int(path.stem[1:]) for path in notes)


def kept_page(desk: Desk, opened: Opened, page: int) -> StoredPage | None:
    stored = desk.recall(opened, f"p{page}.page", StoredPage)
    return stored if stored and desk.cache.use(path_of(desk, opened, stored.image)) else None


def full_page(desk: Desk, opened: Opened, page: int, budget: int = INLINE_BYTES) -> StoredPage:
    """A first render also leaves the overview for `budget`, while the pixels are at hand."""
    if stored := kept_page(desk, opened, page):
        return stored
    made = desk.draw(opened, lambda path: desk.renderer.render(path, page, budget))
    desk.keep(opened, _overview_name(page, budget), msgpack.encode(made.overview))
    stored = StoredPage(
        made.facts, made.conversion_path, _store(desk, opened, f"p{page}", made.image)
    )
    desk.keep(opened, f"p{page}.page", msgpack.encode(stored))
    return stored


def overview(desk: Desk, opened: Opened, page: int, budget: int = INLINE_BYTES) -> Picture:
    return desk.remembered(
        opened,
        _overview_name(page, budget),
        Picture,
        lambda path: desk.renderer.overview(path, page, budget),
    )


def full_tiles(desk: Desk, opened: Opened, page: int, boxes: list[Box]) -> list[StoredImage]:
    stems = {box: f"p{page}-tile-{'-'.join(map(str, box))}" for box in boxes}
    tiles = {}
    for box, stem in stems.items():
        stored = desk.recall(opened, f"{stem}.tile", StoredImage)
        if stored and desk.cache.use(path_of(desk, opened, stored)):
            tiles[box] = stored
    if missing := [box for box in boxes if box not in tiles]:
        pictures = desk.draw(opened, lambda path: desk.renderer.tiles(path, page, missing))
        for box, picture in zip(missing, pictures, strict=True):
            tiles[box] = _store(desk, opened, stems[box], picture)
            desk.keep(opened, f"{stems[box]}.tile", msgpack.encode(tiles[box]))
    return [tiles[box] for box in boxes]


def path_of(desk: Desk, opened: Opened, image: StoredImage) -> Path:
    return desk.cache.folder(opened.document.sha256) / image.name


def box_text(box: Box) -> str:
    return ",".join(map(str, box))


def read_box(text: str) -> Box:
    if not re.fullmatch(r"([0-9]{1,6},){3}[0-9]{1,6}", text):
        raise UsageError("Write a part of a page as x,y,width,height, in pixels.")
    x, y, width, height = map(int, text.split(","))
    return x, y, width, height


def clipped(box: Box, page: tuple[int, int]) -> Box:
    x, y, width, height = box
    if min(x, y) < 0 or min(width, height) < 1 or x >= page[0] or y >= page[1]:
        raise UsageError(f"That region is outside the page, which is {page[0]} x {page[1]} pixels.")
    return x, y, min(width, page[0] - x), min(height, page[1] - y)


def _overview_name(page: int, budget: int) -> str:
    return f"p{page}-{budget}.overview"


def _store(desk: Desk, opened: Opened, stem: str, picture: Picture) -> StoredImage:
    name = stem + SUFFIXES[picture.media_type]
    desk.keep(opened, name, picture.data)
    return StoredImage(
        name, picture.media_type, len(picture.data), sha256(picture.data).hexdigest()
    )
