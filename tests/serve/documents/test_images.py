import hashlib
import json
import random
from base64 import b64decode
from pathlib import Path

import pytest
from PIL import Image
from sqlalchemy import update

from index.errors import NotFoundError, UsageError
from index.reading.files import cover_files
from index.reading.pages import search_pages
from index.store.tables import catalogues
from serve.app import App
from serve.documents import images, viewing
from serve.documents.desk import desk_of
from tests.render.pdfs import decoded, jpeg, page, pdf, scan_page, sheet, words
from tests.upstreams.library import only_file, pages_with

GRAIN = Image.frombytes("L", (1150, 1150), random.Random(1).randbytes(1150**2))
SCAN = jpeg(GRAIN.resize((2300, 2300)))
SMALL = scan_page(sheet("Dredger"), after=words("The dredger sank", mode=3, at=(100, 300)))


@pytest.fixture
def file_id(sheaf, library):
    """A grainy scan, a small one with text, and a page over the pixel limit."""
    paper = library.deposit("Courier", pdf([scan_page(SCAN), SMALL, page("", size=(3600, 3600))]))
    sheaf("harvest")
    library.stop()
    return only_file(sheaf, paper)["id"]


def shown(result):
    """The sizes of an answer's images, which must suit the strictest client."""
    assert not result.is_error, result.content[0].text
    assert len(result.model_dump_json()) < 1_000_000
    sizes = [decoded(b64decode(c.data)).size for c in result.content if c.type == "image"]
    assert all(max(size) <= 1568 for size in sizes)
    return sizes


def resource(assistant, uri):
    (content,) = assistant.ask("read_resource", uri).contents
    return content.mime_type, b64decode(content.blob)


def test_the_assistant_sees_the_page_and_can_get_the_scan_itself(sheaf, file_id):
    assistant = sheaf.assistant(stdio=True)
    result = assistant.result("render_pdf_pages", file_id=file_id, pages=[1])
    ((width, height),) = shown(result)
    assert width == height > 1200
    (stored,) = result.structured_content["pages"]
    assert (stored["conversion_path"], stored["width"]) == ("direct_extract", 2300)
    assert stored["sha256"] == hashlib.sha256(SCAN).hexdigest()
    assert Path(stored["path"]).read_bytes() == SCAN
    assert resource(assistant, stored["url"]) == ("image/jpeg", SCAN)

    assert assistant("get_render_manifest", file_id=file_id)["pages"] == [stored]
    (manifest,) = assistant.ask("read_resource", f"sheaf://files/{file_id}/manifest").contents
    assert json.loads(manifest.text)["pages"] == [stored]
    media_type, data = resource(assistant, assistant("download_file", file_id=file_id)["url"])
    assert media_type == "application/pdf" and SCAN in data
    for guide in assistant.ask("list_resources").resources:
        assert assistant.ask("read_resource", guide.uri).contents[0].text.startswith("# ")


def test_a_page_that_cannot_be_drawn_does_not_cost_the_others(sheaf, file_id):
    result = sheaf.mcp.result("render_pdf_pages", file_id=file_id, pages=[1, 2, 3])
    assert len(shown(result)) == 2
    assert "Page 3" in result.structured_content["note"]
    assert "megapixels" in sheaf.mcp.error("render_pdf_pages", file_id=file_id, pages=[3])
    assert "pages 1 to 3" in sheaf.mcp.error("render_pdf_pages", file_id=file_id, pages=[4])
    facts = sheaf.mcp("inspect_pdf", file_id=file_id)["pages"]
    assert [(p["classification"], p["text_source"], p["over_pixel_limit"]) for p in facts] == [
        ("single_raster_jpeg", "none", False),
        ("raster_with_overlay", "pdf", False),
        ("vector", "none", True),
    ]


def test_tiles_and_regions_come_at_native_resolution(sheaf, file_id):
    def cut(**arguments):
        return sheaf.mcp.result("render_pdf_page_tiles", file_id=file_id, page=1, **arguments)

    tiles = cut().structured_content["tiles"]
    assert [(t["x"], t["y"], t["width"], t["height"]) for t in tiles] == [
        (0, 0, 2048, 2048),
        (1920, 0, 380, 2048),
        (0, 1920, 2048, 380),
        (1920, 1920, 380, 380),
    ]
    assert hashlib.sha256(resource(sheaf.mcp, tiles[3]["url"])[1]).hexdigest() == tiles[3]["sha256"]
    assert shown(cut(tile=2)) == [(380, 1024)] * 2
    assert shown(cut(region=[2000, 100, 900, 500])) == [(300, 500)]
    for wrong, advice in [
        ({"tile": 5}, "tiles 1 to 4"),
        ({"region": [2300, 0, 5, 5]}, "2300 x 2300"),
        ({"region": [0, 0, 2300, 9]}, "at most 2048"),
        ({"tile_width": 256, "overlap": 256}, "smaller"),
        ({"tile_width": 256, "tile_height": 256}, "limit is 100"),
    ]:
        assert advice in cut(**wrong).content[0].text


def test_a_viewer_gets_sizes_regions_and_the_boxes_of_hits(sheaf, file_id):
    desk = desk_of(App(sheaf.home))
    assert viewing.page_sizes(desk, file_id) == [(2300, 2300), (600, 800), (20000, 20000)]
    assert decoded(viewing.thumbnail(desk, file_id, 2, 200).data).size == (150, 200)
    part = decoded(viewing.page_region(desk, file_id, 2, (20, 20, 40, 40), (20, 20)).data)
    assert part.getpixel((4, 4)) < 60 < 200 < part.getpixel((15, 15))
    (box,) = viewing.word_boxes(desk, file_id, 2, "dredgers")
    assert box == pytest.approx((248, 178, 83, 27), abs=6)
    assert len(viewing.word_boxes(desk, file_id, 2, '"dredger sank"')) == 2
    number = desk.open(file_id).entry.number
    assert cover_files(desk.mirror, [number]) == {number: file_id}
    with pytest.raises(UsageError):
        viewing.page_region(desk, file_id, 2, (0, 0, 9, 9), (60_000, 60_000))


def test_a_web_server_gives_links_and_withholds_an_unverified_catalogue(sheaf, file_id):
    desk = desk_of(App(sheaf.home, over_http=True))
    (stored,) = images.render_pdf_pages(desk, file_id, [2]).result.pages
    assert stored.url.startswith("http://") and stored.path is None
    with desk.mirror.database.writing() as connection:
        connection.execute(update(catalogues).values(verified_at=1))
    with pytest.raises(NotFoundError):
        viewing.stored_page(desk, file_id, 2)
    assert search_pages(desk.mirror, "dredger").total == 0
    assert pages_with(sheaf, "dredger")
