"""Arguments and small shapes that several operations share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Self, overload

from pydantic import BaseModel, ConfigDict, Field

from index.errors import BadCursorError
from index.store.entries import Entry

RESULT_CHARACTERS = 20_000
"""About how much one answer may hold before assistants' clients start to cut it."""

TITLE_CHARACTERS = 300

RecordId = Annotated[str, Field(description="A record's id, or its URL, handle or DOI.")]
Cursor = Annotated[str | None, Field(description="`next_cursor` from the previous answer.")]
Limit = Annotated[int, Field(ge=1, le=100, description="How many to return at most.")]
CatalogueName = Annotated[
    str | None, Field(description="Only this catalogue, named as in list_catalogues.")
]


class Result(BaseModel):
    # A command uses one or two of these models, so it should not pay to build them all.
    model_config = ConfigDict(defer_build=True)


class Summary(Result):
    """Enough of a record or authority to recognise and follow it."""

    id: str
    title: str
    url: str
    date: str = ""
    level: str = ""
    reference_code: str = ""

    @classmethod
    def of(cls, entry: Entry, **more: object) -> Self:
        record = entry.record
        return cls(
            id=entry.id,
            title=shorten(record.title, TITLE_CHARACTERS),
            url=record.url,
            date=shorten(record.date, TITLE_CHARACTERS),
            level=record.level,
            reference_code=record.reference_code,
            **more,
        )


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def fitting(results: Sequence[Result]) -> int:
    """How many of these fit into one answer. The first always does."""
    used = 0
    for count, result in enumerate(results):
        used += len(result.model_dump_json())
        if count and used > RESULT_CHARACTERS:
            return count
    return len(results)


@overload
def timestamp(seconds: float) -> str: ...
@overload
def timestamp(seconds: None) -> None: ...
def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else _written(seconds)


@lru_cache(maxsize=256)
def _written(seconds: float) -> str:
    """A catalogue's records were mostly verified together."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def offset_of(cursor: str | None) -> int:
    """Read a cursor that counts the results before it."""
    if not cursor:
        return 0
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 13):
        raise BadCursorError
    return int(cursor)


def cursor_after(offset: int, shown: int, total: int) -> str | None:
    return str(offset + shown) if shown and offset + shown < total else None
