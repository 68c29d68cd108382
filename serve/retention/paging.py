"""Which part of a long answer to give."""

from dataclasses import dataclass

from index.errors import UsageError
from index.reading.common import cursor_after

MAX_LIMIT = 1_000
MAX_OFFSET = 100_000


@dataclass(frozen=True)
class Page:
    limit: int = 20
    offset: int = 0
    characters: int | None = None
    """Ends the page early once its items take this much JSON."""

    def __post_init__(self) -> None:
        if not 1 <= self.limit <= MAX_LIMIT:
            raise UsageError(f"The limit must be from 1 to {MAX_LIMIT:,}.")
        if not 0 <= self.offset <= MAX_OFFSET:
            raise UsageError(f"Paging ends after {MAX_OFFSET:,} records. Narrow the question.")

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def next_cursor(self, shown: int, total: int) -> str | None:
        return cursor_after(self.offset, shown, total)
