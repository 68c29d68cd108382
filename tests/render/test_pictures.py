import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops

from render.errors import UnreadableError
from render.tiles import split, tile_boxes
from tests.render.pdfs import decoded, jpeg, page, pdf, scan_page, scan_pdf, sheet, words

ROOM = 650_000
SCAN = jpeg(sheet("Harbour"))
LINK = "/Annots[<</Subtype/Link/Rect[10 10 90 90]/Border[0 0 0]>>]"
MARK = "/Annots[<</Subtype/Square/Rect[99 99 190 190]/C[1 0 0]/IC[1 0 0]/F 4>>]"
HALF_MASK = (
    b"<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8/Length 1>>"
    b"\nstream\n\x40\nendstream"
)


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return jpeg(sheet(), exif=exif)


def noise(size):
    return Image.frombytes("L", size, random.Random(1).randbytes(size[0] * size[1]))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (SCAN, {}),
        (jpeg(sheet(mode="RGB")), {}),
        (SCAN + b"\n", {}),
        (SCAN, {"after": words("Invisible", mode=3, at=(50, 50))}),
        (SCAN, {"before": words("Covered", at=(50, 50))}),
        (SCAN, {"keys": LINK}),
        (SCAN, {"image_keys": "/Decode[0 1]"}),
    ],
    ids=["grey", "colour", "newline", "ocr-over", "ocr-under", "link", "plain-decode"],
)
def test_a_jpeg_that_is_the_whole_page_comes_out_byte_for_byte(renderer, saved, data, options):
    made = renderer.render(saved(scan_pdf(data, **options)), 1, ROOM)
    assert (made.conversion_path, made.image.data) == ("direct_extract", data)


@pytest.mark.parametrize(
    ("data", "options", "size"),
    [
        (SCAN, {"after": words("Stamp", at=(50, 50))}, (600, 800)),
        (SCAN, {"after": "50 50 20 20 re f"}, (600, 800)),
        (SCAN, {"keys": MARK}, (600, 800)),
        (SCAN, {"image_keys": "/Decode[1 0]"}, (600, 800)),
        (SCAN, {"image_keys": "/SMask 4 0 R"}, (600, 800)),
        (SCAN, {"before": "/Half gs "}, (600, 800)),
        (SCAN, {"before": "0 0 300 200 re W n "}, (600, 800)),
        (SCAN, {"matrix": "300 0 0 -400 0 400"}, (600, 800)),
        (SCAN, {"keys": "/Rotate 90"}, (800, 600)),
        (SCAN, {"keys": "/CropBox[0 0 150 200]"}, (300, 400)),
        (SCAN, {"matrix": "0 300 -400 0 400 0", "size": (400, 300)}, (800, 600)),
        (jpeg(sheet(mode="CMYK")), {}, (600, 800)),
        (turned_by_exif(), {}, (600, 800)),
        (SCAN[:-900], {}, (600, 800)),
    ],
    ids=[
        *("stamp", "redaction", "annotation", "inverted", "masked", "see-through", "clipped"),
        *("flipped", "rotated", "cropped", "turned-by-matrix", "cmyk", "exif", "cut"),
    ],
)
def test_a_jpeg_that_the_page_alters_is_drawn_on_its_own_grid(renderer, saved, data, options, size):
    path = saved(pdf([scan_page(data, **options)], objects=[HALF_MASK]))
    made = renderer.render(path, 1, ROOM)
    assert (made.conversion_path, decoded(made.image.data).size) == ("native_grid_render", size)


def test_colour_over_a_grey_scan_is_kept(renderer, saved):
    made = renderer.render(saved(scan_pdf(SCAN, keys=MARK)), 1, ROOM)
    red, green, _ = decoded(made.image.data).getpixel((290, 510))
    assert red > 240 and green < 20


@pytest.mark.parametrize("size", [(595, 841), (384, 470.88), (612.3, 791.7)])
def test_a_black_and_white_scan_keeps_every_pixel(renderer, saved, size):
    scan = noise((1240, 1653)).convert("1")
    made = renderer.render(saved(scan_pdf(scan, size=size)), 1, ROOM)
    assert (made.conversion_path, made.image.media_type) == ("native_raster_reencode", "image/png")
    assert decoded(made.image.data).tobytes() == scan.tobytes()


def test_a_page_with_no_scan_is_drawn_at_400_dpi(renderer, saved):
    backdrop = scan_page(jpeg(Image.new("L", (2, 2))), size=(144, 72), after=words("x", at=(9, 9)))
    part = scan_page(SCAN, size=(144, 72), matrix="50 0 0 50 0 0")
    path = saved(pdf([page(words("x", at=(9, 9)), size=(144, 72)), part, backdrop]))
    made = [renderer.render(path, number, ROOM) for number in (1, 2, 3)]
    classes = [each.facts.classification for each in made]
    assert classes == ["vector", "mixed", "raster_with_overlay"]
    for each in made:
        assert each.conversion_path == "fallback_400dpi"
        assert decoded(each.image.data).size == (800, 400)


def test_oblong_pixels_are_stored_as_they_are_and_shown_in_proportion(renderer, saved):
    made = renderer.render(saved(scan_pdf(sheet(size=(600, 300)), size=(216, 216))), 1, ROOM)
    assert decoded(made.image.data).size == (600, 300)
    assert decoded(made.overview.data).size == (600, 600)


def test_an_overview_fits_its_allowance_however_noisy_the_page(renderer, saved):
    small = renderer.overview(saved(scan_pdf(noise((1800, 1800)))), 1, 80_000)
    assert len(small.data) <= 80_000
    assert 200 < decoded(small.data).width <= 1568


def test_tiles_are_crops(renderer, saved):
    scan = noise((700, 500)).convert("1")
    boxes = tile_boxes(scan.size, (256, 256), 32)
    tiles = renderer.tiles(saved(scan_pdf(scan)), 1, boxes)
    for (x, y, width, height), tile in zip(boxes, tiles, strict=True):
        assert decoded(tile.data).tobytes() == scan.crop((x, y, x + width, y + height)).tobytes()


def test_a_region_shows_that_part_at_that_scale(renderer, saved):
    path = saved(scan_pdf(SCAN))
    for _ in ("decoded afresh", "held by the worker"):
        part = decoded(renderer.region(path, 1, (0, 0, 80, 80), (160, 160)).data)
        assert part.size == (160, 160)
        assert part.getpixel((70, 70)) < 60 < 200 < part.getpixel((90, 90))


def test_a_page_over_the_pixel_limit_is_refused_whole_but_seen_by_region(renderer, saved):
    path = saved(pdf([page("0 3582 18 18 re f", size=(3600, 3600))]))
    with pytest.raises(UnreadableError, match=r"20000 x 20000 pixels.*120 megapixels"):
        renderer.render(path, 1, ROOM)
    (corner,) = renderer.closeups(path, 1, [(50, 50, 100, 100)], ROOM)
    assert decoded(corner.data).convert("L").getpixel((40, 40)) < 20
    assert decoded(corner.data).convert("L").getpixel((60, 60)) > 235


def test_an_image_that_claims_a_huge_size_is_never_decoded(renderer, saved):
    bomb = scan_pdf(sheet(mode="1"), matrix="9 0 0 9 0 0").replace(b"/Width 600", b"/Width 999999")
    with pytest.raises(UnreadableError, match="megapixels"):
        renderer.overview(saved(bomb), 1, ROOM)


def test_a_reference_image_is_shown_upright_on_white(renderer, saved):
    assert renderer.overview(saved(turned_by_exif(), ".jpg"), 1, ROOM).width == 800
    clear = io.BytesIO()
    Image.new("RGBA", (50, 50)).save(clear, "PNG")
    shown = decoded(renderer.overview(saved(clear.getvalue(), ".png"), 1, ROOM).data)
    assert ImageChops.invert(shown).getbbox() is None


@given(st.integers(1, 9000), st.integers(513, 4096), st.integers(0, 256))
def test_tiles_cover_the_page_and_none_is_needless(length, side, overlap):
    spans = [(x, x + width) for x, _, width, _ in tile_boxes((length, 1), (side, side), overlap)]
    assert (spans[0][0], spans[-1][1]) == (0, length)
    for (_, end), (start, next_end) in zip(spans, spans[1:], strict=False):  # noqa: RUF007
        assert end - start == overlap and next_end > end


@given(st.integers(1, 4096), st.integers(1, 4096))
def test_pieces_fit_a_client_and_add_up(width, height):
    pieces = split((5, 7, width, height), 1568)
    assert sum(w * h for _, _, w, h in pieces) == width * height
    assert max(max(piece[2:]) for piece in pieces) <= 1568
