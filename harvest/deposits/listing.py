"""Pages of the repository's lists, and of long text, cut to the size of one answer."""

from collections.abc import Callable, Mapping, Sequence

from pydantic import Field

from harvest.deposits.account import Account
from harvest.sources.json_api import Json, dig, objects_at
from index.reading.common import RESULT_CHARACTERS, Result, cursor_after, fitting, offset_of


class Listing[R: Result](Result):
    total: int
    items: list[R]
    next_cursor: str | None = Field(description="Pass it as `cursor` for more.")


def search[R: Result](
    account: Account,
    path: Sequence[str],
    read: Callable[[Json], R],
    limit: int,
    cursor: str | None,
    params: Mapping[str, str],
    *,
    slash: bool = False,
) -> Listing[R]:
    offset = offset_of(cursor)
    page, skip = divmod(offset, limit)
    found = account.get(*path, slash=slash, size=limit, page=page + 1, **params)
    items = [read(hit) for hit in objects_at(found, "hits", "hits")[skip:]]
    total = dig(found, "hits", "total")
    return _fitted(items, offset, total if type(total) is int else offset + len(items))


def page_of[R: Result](items: Sequence[R], limit: int, cursor: str | None) -> Listing[R]:
    offset = offset_of(cursor)
    return _fitted(items[offset : offset + limit], offset, len(items))


def _fitted[R: Result](items: Sequence[R], offset: int, total: int) -> Listing[R]:
    shown = list(items[: fitting(items)])
    return Listing(total=total, items=shown, next_cursor=cursor_after(offset, len(shown), total))


def stretch_of(text: str, cursor: str | None) -> tuple[str, str | None]:
    """As much text as one answer holds, with room for escapes, and where the rest starts."""
    offset = offset_of(cursor)
    stretch = text[offset : offset + RESULT_CHARACTERS * 3 // 4]
    return stretch, cursor_after(offset, len(stretch), len(text))
