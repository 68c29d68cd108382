"""What the operations on page images answer with."""

from typing import Literal, NamedTuple

from pydantic import Field

from index.reading.common import Result
from render.results import Classification, ConversionPath, Picture
from serve.documents.addresses import Located


class Illustrated[R: Result](NamedTuple):
    result: R
    pictures: list[tuple[str, Picture]]
    """Images to show with it, each after its caption."""


class AboutFile(Result):
    file_id: str
    record_id: str
    source_sha256: str = Field(description="The hash of the file, to cite with a page.")
    page_count: int


class AboutPage(Result):
    page: int
    label: str = Field(description="The page's printed number, where the PDF gives one.")
    width: int = Field(description="In pixels, as stored.")
    height: int
    rotation: int
    classification: Classification
    effective_dpi_x: float
    effective_dpi_y: float
    resolution_source: Literal["embedded_scan", "fallback_400_dpi"]


class InspectedPage(AboutPage):
    width_points: float
    height_points: float
    image_count: int
    has_text: bool = Field(description="Visible or not.")
    has_drawings: bool
    crop_applied: bool
    dominant_extension: str | None = Field(description="Of the image that fills the page.")
    dominant_coverage: float | None
    direct_jpeg_eligible: bool = Field(description="Its geometry allows extracting the JPEG.")
    native_raster_extract_eligible: bool
    over_pixel_limit: bool = Field(description="It can be seen only by region.")
    text_source: Literal["pdf", "ocr", "none"]


class Inspection(AboutFile):
    pages: list[InspectedPage]
    next_cursor: str | None


class PageImage(AboutPage, Located):
    conversion_path: ConversionPath = Field(
        description="`direct_extract` is the PDF's own JPEG, byte for byte. `native_*` is on the "
        "scan's own pixel grid. `fallback_400dpi` is a page that has no such grid."
    )
    media_type: str
    size: int = Field(description="In bytes.")
    sha256: str
    resize_applied: Literal[False] = False
    pixel_dimensions_preserved: bool
    renderer_resampling: Literal["none", "possible"]
    reencoded: bool
    lossy_conversion: bool


class Manifest(AboutFile):
    pages: list[PageImage]
    next_cursor: str | None = None
    note: str | None = Field(None, description="What to know about these pages. Pass it on.")


class Tile(Located):
    tile: int = Field(description="Its number, row by row from the top left.")
    x: int
    y: int
    width: int
    height: int
    media_type: str
    sha256: str


class Piece(Result):
    x: int
    y: int
    width: int
    height: int


class Tiling(AboutFile):
    page: int
    full_page_width: int
    full_page_height: int
    tile_width: int
    tile_height: int
    overlap: int
    tile_count: int
    tiles: list[Tile]
    shown: list[Piece] = Field(description="Where the images in this answer lie on the page.")
    next_cursor: str | None


class RecordImage(Located):
    record_id: str
    title: str
    record_url: str
    file_id: str
    kind: Literal["reference_image", "first_page"]
    width: int = Field(description="Of the original. The image shown may be smaller.")
    height: int
    source_url: str
