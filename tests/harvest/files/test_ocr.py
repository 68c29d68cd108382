import shutil

import pytest

from serve.app import App
from serve.documents.desk import desk_of
from serve.documents.viewing import word_boxes
from tests.render.pdfs import scan_pdf, sheet
from tests.upstreams.library import only_file, pages_with

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")


@needs_tesseract
def test_ocr_reads_scans_a_page_at_a_time_and_labels_them(sheaf, library):
    paper = library.deposit("Courier", scan_pdf(sheet("The dredger sank"), sheet("Salt herring")))
    sheaf("harvest")
    assert "sheaf ocr" in sheaf.mcp("search_pages", query="dredger")["note"]

    assert sheaf.json("ocr", "--limit", 1)["pages"] == 1
    assert pages_with(sheaf, "dredger OR herring") == [(paper.id, 1)]
    assert sheaf.json("ocr")["pages"] == 1
    assert "No page is waiting" in sheaf("ocr").stdout

    (hit,) = sheaf.mcp("search_pages", query="herring")["hits"]
    assert (hit["page"], hit["source"]) == (2, "ocr")
    assert sheaf.mcp("search_records", query="herring")["total"] == 1
    assert "read by OCR" in sheaf.mcp("fetch", id=paper.id)["text"]
    (box,) = word_boxes(desk_of(App(sheaf.home)), only_file(sheaf, paper)["id"], 1, "dredger")
    assert box == pytest.approx((131, 208, 128, 36), abs=15)

    library.hide(paper)
    sheaf("harvest")
    assert b"dredger" not in sheaf.public_bytes()


@needs_tesseract
def test_a_harvest_can_end_with_ocr_and_skips_languages_it_lacks(sheaf, library, monkeypatch):
    monkeypatch.setenv("SHEAF_OCR", "true")
    english = library.deposit("Courier", scan_pdf(sheet("The dredger")), language="English")
    library.deposit("Other", scan_pdf(sheet("A dredger")), language="Zulu")
    sheaf("harvest")
    assert pages_with(sheaf, "dredger") == [(english.id, 1)]
    assert "no data for Zulu" in sheaf("ocr", code=1).stdout
    assert "It has:" in sheaf("ocr", "--language", "xyz", code=2).stderr
    assert sheaf.json("ocr", "--language", "eng")["pages"] == 1


def test_without_tesseract_ocr_says_what_to_install(sheaf, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install tesseract-ocr" in sheaf("ocr", code=1).stderr
