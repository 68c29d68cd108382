"""The text of PDF pages, and where each word stands. Runs in a worker."""

import ctypes
import re
import unicodedata
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from render.layout import Layout
from render.legacy_fonts import to_unicode
from render.pages import is_pdf, open_page, open_pdf
from render.results import MAX_PAGE_CHARACTERS, WORD_SCALE, TextPage, TextRun, Word

# PDFium marks a hyphen that breaks a word across lines with U+FFFE or U+0002.
BREAKS = "\ufffe\x02"
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
WORD = re.compile(f"([{UNSPACED}]|[^\\s{BREAKS}{UNSPACED}]+)(\\s*)")
SIGN = re.compile(r"[^\w.·…-]")
"""Not a letter, a digit, or one of the leaders in a table of contents."""
JUNK_SHARE = 0.5
JUNK_SAMPLE = 100
STAMP_CHARACTERS = 200
SCAN_COVERAGE = 0.8
MAX_LABEL = 40


def read_pages(path: str, first: int, last: int) -> TextRun:
    if not is_pdf(path):
        with open_page(path, 1):
            return TextRun(1, [])
    with open_pdf(path) as document:
        numbers = range(first, min(last, len(document)) + 1)
        return TextRun(len(document), [_read_page(document, number) for number in numbers])


def _read_page(document: pdfium.PdfDocument, number: int) -> TextPage:
    try:
        label = UNPRINTABLE.sub("", document.get_page_label(number - 1))[:MAX_LABEL]
    except UnicodeError:
        label = ""
    try:
        with closing(document[number - 1]) as page, closing(page.get_textpage()) as characters:
            count = min(characters.count_chars(), MAX_PAGE_CHARACTERS)
            text = characters.get_text_range(0, count) if count > 0 else ""
            needs_ocr = _needs_ocr(page, text.strip())
            if converted := to_unicode(characters):
                text = f"{converted}\n\n{text}"
    except pdfium.PdfiumError:
        return TextPage(number, label, "", needs_ocr=False)  # The other pages may be sound.
    return TextPage(number, label, UNPRINTABLE.sub("", text.replace("\r", "")).strip(), needs_ocr)


def _needs_ocr(page: pdfium.PdfPage, text: str) -> bool:
    if not text:
        return bool(raw.FPDFPage_CountObjects(page))
    if is_junk(text):
        return True
    if len(text) > STAMP_CHARACTERS:
        return False
    # A few visible words on a scan are a library's stamp or a page number, not its text.
    layout = Layout.of(page)
    is_scan = any(image.coverage >= SCAN_COVERAGE for image in layout.images)
    return is_scan and not layout.scan_is_on_top


def is_junk(text: str) -> bool:
    """A font with no map to Unicode yields symbols and control codes in place of letters."""
    sample = "".join(text[:: max(1, len(text) // JUNK_SAMPLE)].split())
    junk = sum(unicodedata.category(each)[0] in "CPS" for each in SIGN.findall(sample))
    return junk > JUNK_SHARE * len(sample)


def read_words(path: str, number: int) -> list[Word]:
    with (
        open_pdf(path) as document,
        closing(document[number - 1]) as page,
        closing(page.get_textpage()) as characters,
    ):
        count = min(characters.count_chars(), MAX_PAGE_CHARACTERS)
        # One code for each index, which the text as a whole does not promise.
        codes = (raw.FPDFText_GetUnicode(characters.raw, index) for index in range(count))
        text = to_unicode(characters) or "".join(chr(min(code, 0x10FFFF)) for code in codes)
        return [
            Word(
                UNPRINTABLE.sub("", match[1]) + (" " if match[2] else ""),
                *_place(page, characters, match.start(1), match.end(1) - 1),
            )
            for match in WORD.finditer(text)
        ]


def _place(
    page: pdfium.PdfPage, characters: pdfium.PdfTextPage, first: int, last: int
) -> tuple[int, int, int, int]:
    """The box from one character to another, as seen: after the page's crop and rotation."""
    box, x, y = raw.FS_RECTF(), ctypes.c_int(), ctypes.c_int()
    across, down = [], []
    for index in (first, last):
        raw.FPDFText_GetLooseCharBox(characters.raw, index, box)
        for corner in ((box.left, box.top), (box.right, box.bottom)):
            raw.FPDF_PageToDevice(page.raw, 0, 0, WORD_SCALE, WORD_SCALE, 0, *corner, x, y)
            across.append(min(max(x.value, 0), WORD_SCALE))
            down.append(min(max(y.value, 0), WORD_SCALE))
    return min(across), min(down), max(across), max(down)
