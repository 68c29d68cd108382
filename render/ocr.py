"""Reading a page image with Tesseract, which is optional and runs as its own process."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from render.errors import OcrMissingError, WorkerLostError
from render.results import WORD_SCALE, Picture, Word

PAGE_SECONDS = 900
ORIENTATION_DATA = "osd"
WORD_LEVEL = "5"


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    words: list[Word]


class Tesseract:
    def __init__(self) -> None:
        program = shutil.which("tesseract")
        if program is None:
            raise OcrMissingError(
                "OCR needs Tesseract, which is not on the PATH. "
                "Install it (on Debian: apt install tesseract-ocr) and try again."
            )
        self._program = program
        listing = subprocess.run(
            [program, "--list-langs"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        installed = set(listing.stdout.splitlines()[1:])
        self._finds_orientation = ORIENTATION_DATA in installed
        self.languages = frozenset(installed - {ORIENTATION_DATA})

    def read(self, image: Picture, languages: Sequence[str]) -> Reading:
        # Mode 1 also turns a sideways or upside-down page; boxes stay those of the image.
        mode = "1" if self._finds_orientation else "3"
        options = ["-l", "+".join(languages), "--psm", mode, "-c", "tessedit_create_tsv=1"]
        try:
            done = subprocess.run(
                [self._program, "stdin", "stdout", *options],
                input=image.data,
                capture_output=True,
                timeout=PAGE_SECONDS,
                # Its own threads cost more than they gain when pages run side by side.
                env={**os.environ, "OMP_THREAD_LIMIT": "1"},
            )
        except subprocess.TimeoutExpired:
            raise WorkerLostError(f"Tesseract took over {PAGE_SECONDS} s") from None
        if done.returncode:
            raise WorkerLostError(f"Tesseract failed with code {done.returncode}")
        return parse_tsv(done.stdout.decode(errors="replace"), image.width, image.height)


def parse_tsv(table: str, width: int, height: int) -> Reading:
    """Turn Tesseract's table of words into lines and paragraphs, and the words' boxes."""
    pieces: list[str] = []
    words: list[Word] = []
    paragraph: list[str] = []
    line = ""
    for row in table.split("\n"):
        cells = row.split("\t")
        if len(cells) != 12 or cells[0] != WORD_LEVEL or not (text := cells[11].strip()):
            continue
        gap = "\n\n" if cells[2:4] != paragraph else "\n" if cells[4] != line else " "
        paragraph, line = cells[2:4], cells[4]
        left, top, across, down = map(int, cells[6:10])
        if gap == "\n" and _is_broken(pieces[-1], text):
            pieces[-1], gap = pieces[-1][:-1], ""
            words[-1].text = pieces[-1]
        pieces += gap, text
        words.append(
            Word(
                f"{text} ",
                left * WORD_SCALE // width,
                top * WORD_SCALE // height,
                (left + across) * WORD_SCALE // width,
                (top + down) * WORD_SCALE // height,
            )
        )
    return Reading("".join(pieces).strip(), words)


def _is_broken(before: str, after: str) -> bool:
    """Narrow columns break many words, and a search must find them whole."""
    return before.endswith("-") and before[-2:-1].isalpha() and after[0].islower()
