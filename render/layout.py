"""What a PDF page is made of: its class, and the pixel grid that does it justice."""

import math
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from render.results import FALLBACK_DPI, Classification, Grid, PageFacts

MEANINGFUL_COVERAGE = 0.05
DOMINANT_COVERAGE = 0.98
LOWEST_SCAN_DPI = 50
HIGHEST_SCAN_DPI = 2400
MAX_FORM_DEPTH = 15
EXTENSIONS = {"DCTDecode": "jpeg", "JPXDecode": "jp2"}

Rectangle = tuple[float, float, float, float]


@dataclass(slots=True)
class PlacedImage:
    image: pdfium.PdfImage
    matrix: pdfium.PdfMatrix
    pixels: tuple[int, int]
    coverage: float
    order: int
    """How many visible objects had been painted once this one was."""
    has_effects: bool
    """It, or a form around it, is clipped, see-through or in a layer that may be off."""


@dataclass(slots=True)
class Layout:
    """The objects of a page, forms included, in paint order."""

    page: pdfium.PdfPage
    crop: Rectangle
    images: list[PlacedImage] = field(default_factory=list)
    has_text: bool = False
    has_drawings: bool = False
    painted: int = 0

    @classmethod
    def of(cls, page: pdfium.PdfPage) -> Layout:
        layout = cls(page, page.get_bbox())
        count = raw.FPDFPage_CountObjects(page.raw)
        objects = [raw.FPDFPage_GetObject(page.raw, index) for index in range(count)]
        layout._walk(objects, pdfium.PdfMatrix(), effects=False, depth=0)
        return layout

    @property
    def meaningful(self) -> list[PlacedImage]:
        return [each for each in self.images if each.coverage >= MEANINGFUL_COVERAGE]

    @property
    def dominant(self) -> PlacedImage | None:
        largest = max(self.images, key=lambda each: each.coverage, default=None)
        return largest if largest and largest.coverage >= DOMINANT_COVERAGE else None

    @property
    def scan(self) -> PlacedImage | None:
        """The one image that the page consists of, if it does."""
        return self.dominant if len(self.meaningful) == 1 else None

    @property
    def scan_is_on_top(self) -> bool:
        """OCR text is either invisible or painted first and covered. Both leave this true."""
        return self.scan is not None and self.scan.order == self.painted

    def align_scan(self, grid: Grid) -> None:
        """Put a scan that fills the page, in memory, a hair inside it.

        PDFium rounds an image's edges outwards, and one pixel too many blurs all the others.
        """
        scan = self.scan
        if scan is None or not grid.from_scan or scan.matrix != scan.image.get_matrix():
            return
        pixel = 72 / max(grid.dpi_x, grid.dpi_y)
        x, y, far_x, far_y = placed = scan.matrix.on_rect(0, 0, 1, 1)
        if _same(placed, self.crop, pixel / 2):
            left, bottom, right, top = self.crop
            hair = pixel / 20
            across = (right - left - 2 * hair) / (far_x - x)
            down = (top - bottom - 2 * hair) / (far_y - y)
            moved = scan.matrix.translate(-x, -y).scale(across, down)
            scan.image.set_matrix(moved.translate(left + hair, bottom + hair))

    def _walk(
        self, objects: list[Any], outer: pdfium.PdfMatrix, *, effects: bool, depth: int
    ) -> None:
        # Raw calls: a newspaper page has ten thousand text objects, and wrappers cost 5x more.
        for handle in objects:
            kind = raw.FPDFPageObj_GetType(handle)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.has_text = True
                mode = raw.FPDFTextObj_GetTextRenderMode(handle)
                self.painted += mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.painted += 1
                self._place(handle, outer, effects or _has_effects(handle))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_FORM_DEPTH:
                count = raw.FPDFFormObj_CountObjects(handle)
                self._walk(
                    [raw.FPDFFormObj_GetObject(handle, index) for index in range(count)],
                    pdfium.PdfObject(handle, page=self.page).get_matrix().multiply(outer),
                    effects=effects or _has_effects(handle),
                    depth=depth + 1,
                )
            else:
                self.has_drawings = True
                self.painted += 1

    def _place(self, handle: Any, outer: pdfium.PdfMatrix, effects: bool) -> None:
        image = pdfium.PdfObject(handle, page=self.page)
        matrix = image.get_matrix().multiply(outer)
        left, bottom, right, top = matrix.on_rect(0, 0, 1, 1)
        crop = self.crop
        across = max(0.0, min(right, crop[2]) - max(left, crop[0]))
        down = max(0.0, min(top, crop[3]) - max(bottom, crop[1]))
        area = (crop[2] - crop[0]) * (crop[3] - crop[1])
        pixels = image.get_px_size()
        coverage = across * down / area if area > 0 and min(pixels) > 0 else 0.0
        self.images.append(PlacedImage(image, matrix, pixels, coverage, self.painted, effects))


def _has_effects(handle: Any) -> bool:
    return bool(
        raw.FPDFPageObj_HasTransparency(handle)
        or raw.FPDFPageObj_CountMarks(handle) > 0
        or raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(handle)) > 0
    )


def describe(layout: Layout, number: int) -> PageFacts:
    page, dominant = layout.page, layout.dominant
    width, height = page.get_size()
    extension = None
    if dominant:
        filters = dominant.image.get_filters()
        extension = EXTENSIONS.get(filters[-1], "raster") if filters else "raster"
    grid = _scan_grid(layout) or _grid(width, height, FALLBACK_DPI, FALLBACK_DPI, from_scan=False)
    media = page.get_mediabox(fallback_ok=False) or page.get_cropbox(fallback_ok=False)
    return PageFacts(
        page=number,
        width_points=round(width, 2),
        height_points=round(height, 2),
        rotation=page.get_rotation(),
        classification=_classify(layout, extension),
        image_count=len(layout.meaningful),
        has_text=layout.has_text,
        has_drawings=layout.has_drawings,
        crop_applied=media is not None and not _same(media, layout.crop, 0.01),
        dominant_extension=extension,
        dominant_coverage=round(dominant.coverage, 4) if dominant else None,
        grid=grid,
        exact=_is_exact(layout, grid),
    )


def _classify(layout: Layout, extension: str | None) -> Classification:
    if layout.scan is None:
        return "mixed" if layout.meaningful else "vector"
    if layout.has_text or layout.has_drawings:
        return "raster_with_overlay"
    return "single_raster_jpeg" if extension == "jpeg" else "single_raster_other"


def _scan_grid(layout: Layout) -> Grid | None:
    scan = layout.scan
    if scan is None:
        return None
    a, b, c, d, _, _ = scan.matrix.get()
    if not (math.hypot(a, b) and math.hypot(c, d)):
        return None
    # Measured along the image's own edges, so that a turned or skewed scan keeps its density.
    dpi_x, dpi_y = scan.pixels[0] * 72 / math.hypot(a, b), scan.pixels[1] * 72 / math.hypot(c, d)
    if (abs(b) > abs(a)) != (layout.page.get_rotation() in (90, 270)):
        dpi_x, dpi_y = dpi_y, dpi_x
    if min(dpi_x, dpi_y) < LOWEST_SCAN_DPI and not layout.scan_is_on_top:
        return None  # A backdrop, not a scan: its grid would make the text on it unreadable.
    width, height = layout.page.get_size()
    return _grid(width, height, dpi_x, dpi_y, from_scan=True)


def _grid(width: float, height: float, dpi_x: float, dpi_y: float, *, from_scan: bool) -> Grid:
    across, down = max(1, round(width * dpi_x / 72)), max(1, round(height * dpi_y / 72))
    return Grid(across, down, dpi_x, dpi_y, from_scan)


def _is_exact(layout: Layout, grid: Grid) -> bool:
    scan = layout.scan
    if scan is None or not layout.scan_is_on_top or layout.page.get_rotation():
        return False
    a, b, c, d, _, _ = scan.matrix.get()
    half_pixel = 36 / max(grid.dpi_x, grid.dpi_y)
    return (
        min(a, d) > 0
        and max(abs(b), abs(c)) < half_pixel
        and all(LOWEST_SCAN_DPI <= dpi <= HIGHEST_SCAN_DPI for dpi in (grid.dpi_x, grid.dpi_y))
        and grid.size == scan.pixels
        and _same(scan.matrix.on_rect(0, 0, 1, 1), layout.crop, half_pixel)
    )


def _same(one: Rectangle, other: Rectangle, tolerance: float) -> bool:
    return all(abs(a - b) <= tolerance for a, b in zip(one, other, strict=True))
