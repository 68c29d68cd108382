"""One page of a PDF, or an image file, as a source of pixels. Runs in a worker."""

import ctypes
import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol, cast

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import ExifTags, Image, ImageChops, ImageOps, ImageStat

from render.errors import UnreadableError
from render.layout import Layout, describe
from render.results import MAX_PAGES, MAX_PIXELS, Box, Grid, PageFacts, Size

IMAGE_FORMATS = ("JPEG", "PNG", "GIF", "TIFF", "WEBP", "JPEG2000")
# An image's dictionary is never compressed or encrypted, so a file without these names has no
# image that is masked, inverted or in a layer. PDFium offers no way to ask for that.
ALTERING_KEYS = re.compile(
    rb"/(?:(?:S?Mask|Decode)\b|ColorTransform\s+0|OC\s*(?:<<|\d+\s+\d+\s+R))"
)
MAX_SEARCHED_BYTES = 16 * 1024**2
DEVICE_MODES = {raw.FPDF_COLORSPACE_DEVICEGRAY: "L", raw.FPDF_COLORSPACE_DEVICERGB: "RGB"}
PROFILED_MODES = {8: "L", 24: "RGB"}
# Two JPEG decoders may round differently, by no more than this.
MAX_DIFFERENCE, MAX_MEAN_DIFFERENCE = 8, 1.0
BAND_ROWS = 512
DRAWN_BYTES = 96 * 1024**2


class Page(Protocol):
    facts: PageFacts

    @property
    def jpeg(self) -> bytes | None:
        """The file's own JPEG, if it shows just what the page shows."""

    @property
    def raster(self) -> Image.Image:
        """The whole page on its grid."""

    def draw(self, whole: Size, box: Box) -> Image.Image:
        """A part of the page as it would be if the whole had this size."""


class PdfPage:
    def __init__(self, path: str, page: pdfium.PdfPage, number: int) -> None:
        self._path = Path(path)
        self._page = page
        self._layout = Layout.of(page)
        self.facts = describe(self._layout, number)
        self._layout.align_scan(self.facts.grid)

    @cached_property
    def jpeg(self) -> bytes | None:
        scan, grid = self._layout.scan, self.facts.grid
        if not (scan and self.facts.exact and self.facts.dominant_extension == "jpeg"):
            return None
        require_within_limits(grid)
        data = bytes(scan.image.get_data(decode_simple=True))
        try:
            embedded = Image.open(io.BytesIO(data), formats=["JPEG"])
            if embedded.size != grid.size or not _shows_as_stored(embedded):
                return None
            faithful = self._is_plain(embedded.mode) or _alike(embedded, self.raster)
        except OSError:
            return None
        # PDFium shows what there is of a cut JPEG; other readers refuse it.
        return data if faithful and b"\xff\xd9" in data[-64:] else None

    @cached_property
    def raster(self) -> Image.Image:
        grid = self.facts.grid
        require_within_limits(grid)
        if self._layout.scan and self.facts.exact and self._is_plain("L"):
            # Decoding the scan takes half the time of drawing the page.
            with suppress(pdfium.PdfiumError):
                pixels: Image.Image = self._layout.scan.image.get_bitmap().to_pil()
                if pixels.size == grid.size:
                    return pixels.convert("L")
        return self.draw(grid.size, (0, 0, *grid.size))

    def draw(self, whole: Size, box: Box) -> Image.Image:
        for placed in self._layout.images:
            require_within_limits(Grid(*placed.pixels, 1, 1, from_scan=True))
        left, top, width, height = box
        # Both formats share their memory with Pillow, and grey needs a quarter of it.
        if self._is_grey():
            mode, kind, flags = "L", raw.FPDFBitmap_Gray, raw.FPDF_ANNOT
        else:
            mode, kind = "RGBX", raw.FPDFBitmap_BGRx
            flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        stride = width * len(mode)
        pixels = bytearray(b"\xff") * (stride * height)
        # PDFium keeps a second copy of what it draws, so a very large page goes in parts.
        step = max(1, DRAWN_BYTES // stride)
        for row in range(0, height, step):
            rows = min(step, height - row)
            part = (ctypes.c_ubyte * (stride * rows)).from_buffer(pixels, stride * row)
            with closing(pdfium.PdfBitmap.new_native(width, rows, kind, buffer=part)) as bitmap:
                raw.FPDF_RenderPageBitmap(bitmap, self._page, -left, -top - row, *whole, 0, flags)
        return Image.frombuffer(mode, (width, height), cast(bytes, pixels), "raw", mode, 0, 1)

    def _is_bare_scan(self) -> bool:
        return self._layout.scan_is_on_top and raw.FPDFPage_GetAnnotCount(self._page) == 0

    def _device_mode(self) -> str | None:
        if self._layout.scan is None:
            return None
        metadata = self._layout.scan.image.get_metadata()
        if metadata.colorspace == raw.FPDF_COLORSPACE_ICCBASED:
            return PROFILED_MODES.get(metadata.bits_per_pixel)
        return DEVICE_MODES.get(metadata.colorspace)

    def _is_grey(self) -> bool:
        """Whether a grey scan hides everything else, so that no colour can be lost."""
        layout, scan = self._layout, self._layout.scan
        if not (scan and self._is_bare_scan() and self._device_mode() == "L"):
            return False
        return layout.painted == 1 or (self.facts.exact and self._is_plain("L"))

    def _is_plain(self, mode: str) -> bool:
        """Whether nothing can alter the scan, so that drawing it to compare is needless."""
        scan = self._layout.scan
        return (
            scan is not None
            and not scan.has_effects
            and self._is_bare_scan()
            and self._device_mode() == mode
            and self._path.stat().st_size <= MAX_SEARCHED_BYTES
            and not ALTERING_KEYS.search(self._path.read_bytes())
        )


class ImagePage:
    """A reference image, read as a document of one page."""

    def __init__(self, path: str, image: Image.Image) -> None:
        self._path = Path(path)
        self._image = image
        require_within_limits(Grid(*image.size, 1, 1, from_scan=True))
        turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        width, height = image.size[::-1] if turned else image.size
        is_jpeg = image.format == "JPEG"
        self.facts = PageFacts(
            page=1,
            width_points=width,
            height_points=height,
            rotation=0,
            classification="single_raster_jpeg" if is_jpeg else "single_raster_other",
            image_count=1,
            has_text=False,
            has_drawings=False,
            crop_applied=False,
            dominant_extension="jpeg" if is_jpeg else "raster",
            dominant_coverage=1.0,
            grid=Grid(width, height, 72, 72, from_scan=True),
            exact=True,
        )

    @cached_property
    def jpeg(self) -> bytes | None:
        is_plain = self._image.format == "JPEG" and _shows_as_stored(self._image)
        return self._path.read_bytes() if is_plain else None

    @cached_property
    def raster(self) -> Image.Image:
        image = ImageOps.exif_transpose(self._image)
        if image.mode.startswith("I;16"):
            return image.convert("I").point(lambda value: value / 256).convert("L")
        if image.has_transparency_data:
            image = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        return image.convert("L" if image.mode in ("1", "L") else "RGB")

    def draw(self, whole: Size, box: Box) -> Image.Image:
        return resample(self.raster, whole, box, box[2:])


def resample(image: Image.Image, whole: Size, box: Box, size: Size) -> Image.Image:
    """Scale to `size` the part `box` of an image, measured as if the image were `whole`."""
    across, down = image.width / whole[0], image.height / whole[1]
    left, top, width, height = box
    right = min(image.width, (left + width) * across)
    bottom = min(image.height, (top + height) * down)
    source = (left * across, top * down, right, bottom)
    return image.resize(size, Image.Resampling.HAMMING, source, reducing_gap=1.0)


def require_within_limits(grid: Grid) -> None:
    if not grid.within_limits:
        raise UnreadableError(
            f"at {grid.width} x {grid.height} pixels it is over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels, or too long on one side"
        )


def _shows_as_stored(jpeg: Image.Image) -> bool:
    """Viewers disagree about CMYK, and obey an EXIF rotation that PDF readers ignore."""
    return jpeg.mode in ("L", "RGB") and jpeg.getexif().get(ExifTags.Base.Orientation, 1) in (0, 1)


def _alike(embedded: Image.Image, drawn: Image.Image) -> bool:
    for top in range(0, drawn.height, BAND_ROWS):
        band = (0, top, drawn.width, min(drawn.height, top + BAND_ROWS))
        mode = "L" if embedded.mode == drawn.mode == "L" else "RGB"
        one, other = embedded.crop(band).convert(mode), drawn.crop(band).convert(mode)
        difference = ImageChops.difference(one, other)
        if difference.getbbox() is None:
            continue
        spread = ImageStat.Stat(difference)
        if max(high for _, high in spread.extrema) > MAX_DIFFERENCE:
            return False
        if max(spread.mean) > MAX_MEAN_DIFFERENCE:
            return False
    return True


def is_pdf(path: str) -> bool:
    return path.endswith(".pdf")


@contextmanager
def open_pdf(path: str) -> Iterator[pdfium.PdfDocument]:
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("it is password-protected") from None
        raise
    with closing(document):
        if len(document) > MAX_PAGES:
            raise UnreadableError(f"it has {len(document):,} pages; the limit is {MAX_PAGES:,}")
        yield document


@contextmanager
def open_page(path: str, number: int) -> Iterator[Page]:
    if is_pdf(path):
        with open_pdf(path) as document, closing(document[number - 1]) as page:
            yield PdfPage(path, page, number)
    else:
        with Image.open(path, formats=IMAGE_FORMATS) as image:
            yield ImagePage(path, image)


def inspect(path: str, first: int, last: int) -> list[PageFacts]:
    if not is_pdf(path):
        with open_page(path, 1) as image:
            return [image.facts]
    facts = []
    with open_pdf(path) as document:
        for number in range(first, min(last, len(document)) + 1):
            with closing(document[number - 1]) as page:
                facts.append(describe(Layout.of(page), number))
    return facts
