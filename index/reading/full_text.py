"""Paging through all the text of a record: its transcription, then each page of each file."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from index.errors import BadCursorError
from index.files import queries
from index.files.model import File
from index.mirror import Mirror
from index.reading.common import Result

ROOM_BYTES = 17_000
"""Counted in UTF-8, since other scripts cost an assistant more than Latin does."""
PASSAGE_BYTES = 150
CURSOR = re.compile(r"([0-9]{1,6})\.([0-9]{1,6})\.([0-9]{1,10})")


class Passage(Result):
    file_id: str | None = Field(default=None, description="None for the catalogue's own text.")
    page: int | None = None
    label: str = Field(
        default="", description="The page's printed number, where the PDF gives one."
    )
    source: Literal["catalogue", "pdf", "ocr"] = Field(
        description="`ocr` is Sheaf's reading of a scan. A PDF's own text can be OCR too."
    )
    text: str
    needs_ocr: bool = Field(
        default=False, description="It has no usable text yet. Look at its image."
    )


class Place(NamedTuple):
    part: int = 0
    """0 is the catalogue's own text. Files follow, by their position."""
    page: int = 1
    offset: int = 0

    @classmethod
    def of(cls, cursor: str) -> Place:
        if not (match := CURSOR.fullmatch(cursor)):
            raise BadCursorError
        return cls(*map(int, match.groups()))

    @property
    def cursor(self) -> str:
        return ".".join(map(str, self))


def read_on(
    mirror: Mirror, own_text: str, files: Sequence[File], start: Place
) -> tuple[list[Passage], Place | None]:
    """Give one answer's worth of text, and the place after it. Only a long page is ever cut."""
    passages: list[Passage] = []
    room = ROOM_BYTES
    for place, passage in _passages(mirror, own_text, files, start):
        room -= PASSAGE_BYTES
        text = passage.text[place.offset : place.offset + ROOM_BYTES]
        if (cost := _cost(text)) > room:
            if passages and (cost < ROOM_BYTES - PASSAGE_BYTES or room < ROOM_BYTES // 4):
                return passages, place
            while _cost(text) > room:
                text = text[: len(text) * 9 // 10]
            text = text[: max(text.rfind(" "), text.rfind("\n")) + 1] or text
            passages.append(passage.model_copy(update={"text": text}))
            return passages, place._replace(offset=place.offset + len(text))
        passages.append(passage.model_copy(update={"text": text}))
        room -= cost
    return passages, None


def _cost(text: str) -> int:
    """Its size in JSON."""
    return len(text.encode()) + sum(map(text.count, '\n\t"\\'))


def _passages(
    mirror: Mirror, own_text: str, files: Sequence[File], start: Place
) -> Iterator[tuple[Place, Passage]]:
    if own_text and start.part == 0:
        yield start, Passage(source="catalogue", text=own_text)
    for file in files:
        part = file.position + 1
        if file.sha256 is None or part < start.part:
            continue
        first = start.page if part == start.part else 1
        for page in queries.stream_pages(mirror.database, file.sha256, first):
            offset = start.offset if (part, page.page) == start[:2] else 0
            passage = Passage(
                file_id=file.id,
                page=page.page,
                label=page.label,
                source=page.source,
                text=page.text,
                needs_ocr=page.needs_ocr,
            )
            yield Place(part, page.page, offset), passage
