"""Real scans, newspapers and awkward files."""

import pytest

from render.errors import UnreadableError
from tests.render.pdfs import decoded

EXTRACTED, REENCODED = "direct_extract", "native_raster_reencode"
ON_GRID, FALLBACK = "native_grid_render", "fallback_400dpi"


@pytest.mark.parametrize(
    ("name", "page", "path", "size"),
    [
        ("jpeg-scan-book-page", 1, EXTRACTED, (800, 981)),
        ("jpeg-scan-rgb", 1, EXTRACTED, (1000, 1520)),
        ("jpeg-scan-grey", 1, EXTRACTED, (900, 900)),
        ("jpeg-scan-chinese-ocr-6p", 1, EXTRACTED, (2550, 3509)),
        ("flate-wrapped-jpeg-ocr", 1, EXTRACTED, (958, 400)),
        ("newspaper-jpeg-invisible-ocr", 1, EXTRACTED, (2324, 3468)),
        ("newspaper-jpeg-text-under-image", 1, EXTRACTED, (3749, 5013)),
        ("newspaper-jpeg-text-under-image-2", 1, EXTRACTED, (2275, 3609)),
        ("newspaper-ccitt-400dpi-4p", 1, REENCODED, (7200, 9600)),
        ("newspaper-ccitt-text-under-image", 1, ON_GRID, (1162, 1941)),
        ("ccitt-invisible-ocr", 1, ON_GRID, (2550, 3300)),
        ("ccitt-scanner-a4", 1, REENCODED, (2480, 3507)),
        ("jbig2-scan", 1, REENCODED, (2550, 3300)),
        ("jpeg2000", 1, REENCODED, (512, 512)),
        ("non-square-pixels", 1, REENCODED, (1000, 400)),
        ("rotated-by-matrix-4p", 2, ON_GRID, (3300, 2550)),
        ("rotate90-skewed", 1, ON_GRID, (2550, 3300)),
        ("cmyk-jpeg-tiny", 1, ON_GRID, (2, 2)),
        ("cmyk-jpeg-layers", 1, FALLBACK, (1200, 1200)),
        ("masked-layers", 1, FALLBACK, (3307, 4677)),
        ("encrypted-empty-password", 1, FALLBACK, (4677, 3307)),
    ],
)
def test_each_kind_of_page_takes_its_path(renderer, shared, name, page, path, size):
    made = renderer.render(shared / f"samples/pdf/{name}.pdf", page, 650_000)
    assert (made.conversion_path, decoded(made.image.data).size) == (path, size)
    assert len(made.overview.data) <= 650_000


@pytest.mark.parametrize(
    ("name", "reason"),
    [("encrypted-user-password", "password"), ("poster-over-pixel-cap", "megapixels")],
)
def test_the_rest_are_refused_with_their_reason(renderer, shared, name, reason):
    with pytest.raises(UnreadableError, match=reason):
        renderer.render(shared / f"samples/pdf/{name}.pdf", 1, 650_000)


def test_text_without_a_map_to_unicode_is_not_taken_for_text(renderer, shared):
    run = renderer.read_text(shared / "samples/pdf/font-without-unicode-map.pdf")
    assert run.pages[0].needs_ocr
