"""What the workers give back, and the limits that they keep. Pages count from 1."""

from typing import Literal

from msgspec import Struct

MAX_PIXELS = 120_000_000
MAX_SIDE = 65_000
"""JPEG has no room for a longer side."""
MAX_PAGES = 10_000
MAX_PAGE_CHARACTERS = 500_000
FALLBACK_DPI = 400
INLINE_SIDE = 1568
"""The longest side that assistants' clients take without shrinking or refusing the image."""

Classification = Literal[
    "vector", "mixed", "raster_with_overlay", "single_raster_jpeg", "single_raster_other"
]
ConversionPath = Literal[
    "direct_extract", "native_raster_reencode", "native_grid_render", "fallback_400dpi"
]
Box = tuple[int, int, int, int]
"""Left, top, width and height in pixels."""
Size = tuple[int, int]


class Grid(Struct, frozen=True):
    """The pixels that a page is stored on."""

    width: int
    height: int
    dpi_x: float
    dpi_y: float
    from_scan: bool

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def view_size(self) -> Size:
        """The size with square pixels: a fax, for one, has half as many rows as it looks."""
        stretch = self.dpi_x / self.dpi_y
        if abs(stretch - 1) < 0.02:
            return self.size
        if stretch > 1:
            return self.width, round(self.height * stretch)
        return round(self.width / stretch), self.height

    @property
    def within_limits(self) -> bool:
        return self.width * self.height <= MAX_PIXELS and max(self.size) <= MAX_SIDE


class PageFacts(Struct):
    page: int
    width_points: float
    height_points: float
    rotation: int
    classification: Classification
    image_count: int
    has_text: bool
    has_drawings: bool
    crop_applied: bool
    dominant_extension: str | None
    dominant_coverage: float | None
    grid: Grid
    exact: bool
    """One upright scan fills the page, pixel for pixel, with nothing visible over it."""


class Picture(Struct):
    data: bytes
    media_type: Literal["image/jpeg", "image/png"]
    width: int
    height: int


class RenderedPage(Struct):
    facts: PageFacts
    conversion_path: ConversionPath
    image: Picture
    overview: Picture


class TextPage(Struct, array_like=True):
    page: int
    label: str
    text: str
    needs_ocr: bool


class TextRun(Struct):
    page_count: int
    pages: list[TextPage]


class Word(Struct, array_like=True, gc=False):
    """A word and where it stands, in ten-thousandths of the page from its top left.

    `text` ends with the space that follows it, if any, so that joining words gives the page.
    """

    text: str
    left: int
    top: int
    right: int
    bottom: int


WORD_SCALE = 10_000


def fit(size: Size, longest: int) -> Size:
    """Shrink a size, keeping its proportions, until neither side is over `longest`."""
    scale = min(1.0, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
