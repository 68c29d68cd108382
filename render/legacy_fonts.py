"""Georgian set in fonts from before Unicode, which draw its letters at Latin code points.

Real English looks the same as such text, so only the font's name can tell them apart.
"""

import ctypes
import re

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from render.results import MAX_PAGE_CHARACTERS

GEORGIAN = "აბგდევზთიკლმნოპჟრსტუფქღყშჩცძწჭხჯჰ"
KEYBOARD = "abgdevzTiklmnopJrstufqRySCcZwWxjh"
EIGHT_BIT = "ÀÁÂÃÄÅÆÈÉÊËÌÍÏÐÑÒÓÔÖ×ØÙÚÛÜÝÞßàáãä"
LETTERS = str.maketrans(KEYBOARD + EIGHT_BIT, GEORGIAN * 2)
LEGACY_FONT = re.compile(rb"nusx|mtavr", re.IGNORECASE)
SAMPLES = 8


def to_unicode(characters: pdfium.PdfTextPage) -> str:
    """The page's text with such runs converted, index for index, or "" if it has none."""
    handle, name = characters.raw, ctypes.create_string_buffer(256)

    def is_legacy(index: int) -> bool:
        length = raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
        return 0 < length <= len(name) and LEGACY_FONT.search(name.value) is not None

    count = min(characters.count_chars(), MAX_PAGE_CHARACTERS)
    if not any(map(is_legacy, range(0, count, max(1, count // SAMPLES)))):
        return ""
    found = [chr(min(raw.FPDFText_GetUnicode(handle, at), 0x10FFFF)) for at in range(count)]
    converted = [
        each.translate(LETTERS) if is_legacy(at) else each for at, each in enumerate(found)
    ]
    return "" if converted == found else "".join(converted)
