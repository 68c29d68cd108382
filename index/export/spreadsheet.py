"""CSV that a spreadsheet opens as text and numbers, never as formulas."""

import csv
import re
from collections.abc import Iterable, Iterator

from index.export.text import printable

CELL_CHARACTERS = 32_000
"""Excel holds 32,767 UTF-16 units in a cell and spills the rest into cells of its own."""

_SIGNS = "=+@＝＋－＠-"
_FORMULA = re.compile(rf"[\t\r\n]|[\s\ufeff\u200b]*[{_SIGNS}]")
# Where the list separator is a semicolon, a spreadsheet also starts cells inside ours.
_INNER_FORMULA = re.compile(rf'([;\t\r\n])(?="*[{_SIGNS}])')


class _Echo:
    """Has `csv.writer` return each line instead of storing it."""

    def write(self, line: str) -> str:
        return line


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    writer = csv.writer(_Echo())
    for row in rows:
        yield writer.writerow([_cell(v) if v and isinstance(v, str) else v for v in row])


def _cell(text: str) -> str:
    text = printable(text)
    if ";" in text or not text.isprintable():
        text = _INNER_FORMULA.sub(r"\1 ", text)
    if len(text) > CELL_CHARACTERS // 2:
        kept = text.encode("utf-16-le")[: 2 * CELL_CHARACTERS].decode("utf-16-le", "ignore")
        text = text if kept == text else f"{kept}…"
    return f"'{text}" if _FORMULA.match(text) else text
