import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.errors import UnreadableError
from render.ocr import parse_tsv
from render.text import is_junk
from tests.render.pdfs import locked_pdf, page, pdf, scan_page, sheet, text_pdf, words


def test_every_page_comes_in_order_with_its_printed_label(renderer, saved):
    labels = "/PageLabels<</Nums[0<</S/r>>2<</S/D>>]>>"
    run = renderer.read_text(saved(text_pdf([f"Leaf {n}" for n in range(1, 24)], catalog=labels)))
    assert [(each.page, each.text) for each in run.pages] == [
        (n, f"Leaf {n}") for n in range(1, 24)
    ]
    assert [each.label for each in run.pages[:4]] == ["i", "ii", "1", "2"]


def test_a_word_broken_across_lines_is_whole(renderer, saved):
    path = saved(text_pdf(["The old dred-\nger sank\nat night"]))
    assert renderer.read_text(path).pages[0].text == "The old dredger sank\nat night"
    assert "dredger sank" in "".join(word.text for word in renderer.read_words(path, 1))


def test_only_pages_with_something_unread_need_ocr(renderer, saved):
    pages = {
        "scan": scan_page(sheet()),
        "stamped": scan_page(sheet(), after=words("Digitised by the library", at=(9, 9))),
        "junk": page(words('"7+%&#!')),
        "read": scan_page(sheet(), after=words("Harbour", mode=3, at=(9, 9))),
        "typed": page(words("Contents .......... 12")),
        "blank": page(""),
    }
    run = renderer.read_text(saved(pdf(pages.values())))
    needing = [name for name, read in zip(pages, run.pages, strict=True) if read.needs_ocr]
    assert needing == ["scan", "stamped", "junk"]


@pytest.mark.parametrize("text", ["हिन्दी में लिखा", "ივერია", "东北电气，公司。", "1,234 5,678"])
def test_no_script_passes_for_junk(text):
    assert not is_junk(text)


def test_georgian_in_a_legacy_font_is_given_in_unicode_beside_the_original(renderer, saved):
    legacy, english = (text_pdf(["saqarTvelo"], font=font) for font in ("AcadNusx", "Helvetica"))
    assert renderer.read_text(saved(legacy)).pages[0].text.split() == ["საქართველო", "saqarTvelo"]
    assert renderer.read_text(saved(english)).pages[0].text == "saqarTvelo"


@pytest.mark.parametrize(("keys", "corner"), [("", (1000, 2000)), ("/Rotate 90", (8000, 1000))])
def test_words_are_placed_on_the_page_as_it_is_seen(renderer, saved, keys, corner):
    path = saved(pdf([page(words("Here", at=(100, 800)), size=(1000, 1000), keys=keys)]))
    (word,) = renderer.read_words(path, 1)
    assert (word.left, word.top) == pytest.approx(corner, abs=150)


@pytest.mark.parametrize(
    ("data", "reason"), [(locked_pdf(), "password-protected"), (b"%PDF-1.4 no more", "damaged")]
)
def test_an_unreadable_file_says_why(renderer, saved, data, reason):
    with pytest.raises(UnreadableError, match=reason):
        renderer.read_text(saved(data))


@given(st.lists(st.tuples(st.integers(1, 2), st.integers(1, 3), st.text("aB- ", max_size=4))))
def test_ocr_words_add_up_to_its_text(cells):
    rows = [f"5\t1\t{block}\t1\t{line}\t1\t0\t0\t5\t5\t90\t{text}" for block, line, text in cells]
    reading = parse_tsv("\n".join(["level\tpage_num", *rows]), 10, 10)
    assert "".join(word.text for word in reading.words).split() == reading.text.split()


@pytest.mark.parametrize("pages", [2, 9], ids=["one run", "several runs"])
def test_every_page_counts_towards_the_limit_on_characters(renderer, saved, monkeypatch, pages):
    path, characters = saved(text_pdf(["Leaf"] * pages)), len("Leaf") * pages
    monkeypatch.setattr("render.renderer.MAX_DOCUMENT_CHARACTERS", characters)
    assert len(renderer.read_text(path).pages) == pages
    monkeypatch.setattr("render.renderer.MAX_DOCUMENT_CHARACTERS", characters - 1)
    with pytest.raises(UnreadableError, match=f"over {characters - 1} characters"):
        renderer.read_text(path)
