"""Pages as image files: whole, in overview, in tiles and by region. Runs in a worker."""

import io
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PIL import Image

from render.errors import UnreadableError
from render.pages import Page, open_page, resample
from render.results import (
    INLINE_SIDE,
    Box,
    ConversionPath,
    Grid,
    Picture,
    RenderedPage,
    Size,
    fit,
)

STORED_JPEG = {"quality": 100, "subsampling": 0}
VIEW_QUALITY = 85
OVERVIEW_QUALITIES = (75, 55)
CLOSEUP_QUALITIES = (90, 75, 60, 45, 30, 20)
HELD_PIXELS = 70_000_000
OCR_PIXELS = 70_000_000
OCR_FALLBACK_DPI = 300

# Zooming asks for many parts of one page, so the last few stay decoded, oldest first.
_rasters: dict[tuple[str, int], tuple[Grid, Image.Image]] = {}


def render(page: Page, overview_bytes: int) -> RenderedPage:
    facts, grid = page.facts, page.facts.grid
    path: ConversionPath
    if page.jpeg is not None:
        path, image = "direct_extract", Picture(page.jpeg, "image/jpeg", *grid.size)
        return RenderedPage(facts, path, image, overview(page, overview_bytes))
    if not grid.from_scan:
        path = "fallback_400dpi"
    elif facts.exact and facts.classification == "single_raster_other":
        path = "native_raster_reencode"
    else:
        path = "native_grid_render"
    raster, size = page.raster, fit(grid.view_size, INLINE_SIDE)
    # Pillow lets go of the interpreter's lock, so the overview is made on another core.
    with ThreadPoolExecutor(1) as thread:
        small = thread.submit(lambda: _within(_shrink(raster, size), overview_bytes))
        return RenderedPage(facts, path, _stored(raster, grid), small.result())


def overview(page: Page, max_bytes: int) -> Picture:
    """The whole page in its true proportions, small enough to show to an assistant."""
    grid = page.facts.grid
    size = fit(grid.view_size, INLINE_SIDE)
    if size == grid.size and page.jpeg is not None and len(page.jpeg) <= max_bytes:
        return Picture(page.jpeg, "image/jpeg", *size)
    return _within(_whole(page, size), max_bytes)


def tiles(page: Page, boxes: list[Box]) -> list[Picture]:
    raster = _native(page)
    return [_stored(_crop(raster, box), page.facts.grid) for box in boxes]


def closeups(path: str, number: int, boxes: list[Box], max_bytes: int) -> list[Picture]:
    """Crops, pixel for pixel, compressed only as much as it takes to fit them all."""
    if (path, number) not in _rasters:
        with open_page(path, number) as page:
            grid = page.facts.grid
            if not grid.within_limits:
                return _together([page.draw(grid.size, box) for box in boxes], max_bytes)
            _hold(path, number, page)
    raster = _rasters[path, number][1]
    return _together([_crop(raster, box) for box in boxes], max_bytes)


def region(path: str, number: int, box: Box, size: Size) -> Picture:
    if (path, number) not in _rasters:
        with open_page(path, number) as page:
            grid = page.facts.grid
            if box == (0, 0, *grid.view_size):
                return _jpeg(_whole(page, size), quality=VIEW_QUALITY)
            if not grid.within_limits:
                return _jpeg(_drawn(page, box, size), quality=VIEW_QUALITY)
            _hold(path, number, page)
    grid, raster = _rasters[path, number] = _rasters.pop((path, number))
    return _jpeg(resample(raster, grid.view_size, box, size), quality=VIEW_QUALITY)


def for_ocr(page: Page) -> Picture:
    """The page in grey, with square pixels and its density in the header."""
    grid = page.facts.grid
    width, height = grid.view_size
    scale = 1.0 if grid.from_scan else OCR_FALLBACK_DPI / grid.dpi_x
    scale = min(scale, math.sqrt(OCR_PIXELS / (width * height)))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    dpi = max(grid.dpi_x, grid.dpi_y) * scale
    return _png(_whole(page, size).convert("L"), dpi=(dpi, dpi))


def forget_rasters() -> None:
    _rasters.clear()


def _hold(path: str, number: int, page: Page) -> None:
    grid = page.facts.grid
    room = HELD_PIXELS - grid.width * grid.height
    while _rasters and sum(held.width * held.height for held, _ in _rasters.values()) > room:
        del _rasters[next(iter(_rasters))]
    _rasters[path, number] = grid, _native(page)


def _native(page: Page) -> Image.Image:
    if page.jpeg is None:
        return page.raster
    image = Image.open(io.BytesIO(page.jpeg), formats=["JPEG"])
    image.load()
    return image


def _whole(page: Page, size: Size) -> Image.Image:
    if page.jpeg is None:
        return page.draw(size, (0, 0, *size))
    image = Image.open(io.BytesIO(page.jpeg), formats=["JPEG"])
    # JPEG decodes at a half, a quarter or an eighth of its size for much less work.
    image.draft(None, size)
    return _shrink(image, size)


def _drawn(page: Page, box: Box, size: Size) -> Image.Image:
    width, height = page.facts.grid.view_size
    across, down = size[0] / box[2], size[1] / box[3]
    whole = round(width * across), round(height * down)
    return page.draw(whole, (round(box[0] * across), round(box[1] * down), *size))


def _shrink(image: Image.Image, size: Size) -> Image.Image:
    return resample(image, image.size, (0, 0, *image.size), size)


def _crop(image: Image.Image, box: Box) -> Image.Image:
    left, top, width, height = box
    return image.crop((left, top, left + width, top + height))


def _black_and_white(image: Image.Image) -> Image.Image | None:
    """The image at one bit a pixel, if that loses nothing."""
    colours = image.getcolors(2) if image.mode == "L" else None
    if colours is None or not {value for _, value in colours} <= {0, 255}:
        return None
    return image.convert("1", dither=Image.Dither.NONE)


def _stored(image: Image.Image, grid: Grid) -> Picture:
    dpi = max(1, round(grid.dpi_x)), max(1, round(grid.dpi_y))
    if bilevel := _black_and_white(image):
        return _png(bilevel, dpi=dpi)
    return _jpeg(image, dpi=dpi, **STORED_JPEG)


def _within(image: Image.Image, max_bytes: int) -> Picture:
    for quality in OVERVIEW_QUALITIES:
        picture = _jpeg(image, quality=quality)
        if len(picture.data) <= max_bytes:
            return picture
    scale = 0.95 * math.sqrt(max_bytes / len(picture.data))
    return _within(_shrink(image, fit(image.size, int(max(image.size) * scale))), max_bytes)


def _together(images: list[Image.Image], max_bytes: int) -> list[Picture]:
    def fits(pictures: list[Picture]) -> bool:
        return sum(len(picture.data) for picture in pictures) <= max_bytes

    lossless = [_png(bilevel) for bilevel in map(_black_and_white, images) if bilevel]
    if len(lossless) == len(images) and fits(lossless):
        return lossless
    for quality in CLOSEUP_QUALITIES:
        if fits(pictures := [_jpeg(image, quality=quality) for image in images]):
            return pictures
    raise UnreadableError("that part has too much detail for one answer; ask for a smaller region")


def _jpeg(image: Image.Image, **options: Any) -> Picture:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", **options)
    return Picture(buffer.getvalue(), "image/jpeg", *image.size)


def _png(image: Image.Image, **options: Any) -> Picture:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1, **options)
    return Picture(buffer.getvalue(), "image/png", *image.size)
