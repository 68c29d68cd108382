"""Walking a search past its 10,000-result window, by moving the query's lower bound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from harvest.client import Client
from harvest.errors import BadReplyError
from harvest.headway import Headway
from harvest.reply import Reply
from harvest.sources.json_api import Json, dig, document, mark_of, objects_at, text_at

# Zenodo answers `application/json` in a shape of its own.
ACCEPT = {"Accept": "application/vnd.inveniordm.v1+json"}
WINDOW = 10_000
PAGE_SIZE = 100
GUEST_PAGE_SIZE = 25
"""All that Zenodo gives a visitor."""
INDEX_LAG = timedelta(minutes=10)

_SORTS = {"created": "oldest", "updated": "updated-asc"}


@dataclass(frozen=True, slots=True)
class Page:
    hits: list[Json]
    bound: str
    """A walk that starts here misses nothing that follows this page."""
    total: int
    """The count when the walk began."""
    mark: str | None
    gap: str | None = None


class _Hits(NamedTuple):
    hits: list[Json]
    total: int
    mark: str | None


class Search:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.size = PAGE_SIZE

    def walk(
        self, url: str, field: str, verified: str, bound: str = "", clause: str = "", **params: str
    ) -> Iterator[Page]:
        """Give every hit whose timestamp `field` is at or after `bound`.

        `verified` names the flag that a site can sort by ahead of any order asked, as Zenodo does.
        Only hits that share it come in order, so a mixed list is walked in two parts.
        """
        bound = bound and _millisecond(bound)

        def fetch(part: str, start: str, number: int, **more: str) -> _Hits:
            query = " AND ".join(
                filter(None, [clause, start and f'{field}:["{start}" TO *]', part])
            )
            asked = {"sort": _SORTS[field], "page": str(number), **params, **more}
            return self._fetch(url, asked | ({"q": query} if query else {}))

        first, parts, count = fetch("", bound, 1), [""], 0
        if 0 < len(first.hits) < first.total:
            flag = f"{verified}:true"
            if 0 < (flagged := fetch(flag, bound, 1, size="1").total) < first.total:
                # Only the last part can save its progress, so that is the larger one.
                parts = [flag, f"NOT {flag}"][:: 1 if flagged < first.total / 2 else -1]
        headway = Headway(self.client.settings)
        for part in parts:
            opening = fetch(part, bound, 1) if part else first
            for hits, reached in self._in_order(url, field, bound, opening, partial(fetch, part)):
                count += len(hits)
                headway.note(len(hits), first.total)
                yield Page(hits, reached if part == parts[-1] else bound, first.total, first.mark)
        # A query that the server cannot parse has no hits, which must not pass for the end.
        if count < first.total:
            gap = f"it listed {count:,} of the {first.total:,} that it counted"
            yield Page([], reached, first.total, first.mark, gap)

    def _in_order(
        self, url: str, field: str, bound: str, found: _Hits, fetch: Callable[[str, int], _Hits]
    ) -> Iterator[tuple[list[Json], str]]:
        """From the first page on, each page's new hits and the timestamp reached."""
        number = 1
        at_bound: set[str] = set()
        while True:
            hits = found.hits
            stamps = [_millisecond(text_at(hit, field)) for hit in hits]
            ended = not hits or (number - 1) * self.size + len(hits) >= found.total
            if (not ended and stamps != sorted(stamps)) or min(stamps, default=bound) < bound:
                raise BadReplyError(f"{url} ignores the order or the dates that it is asked for.")
            fresh = [hit for hit in hits if text_at(hit, "id") not in at_bound]
            if not ended and number == 1 and len(hits) < self.size:
                self.size = len(hits)
            if hits and stamps[-1] != bound:
                bound, number, at_bound = stamps[-1], 1, set()
            elif not ended and number * self.size >= WINDOW:
                bound, number = _millisecond(bound, later=1), 1
            else:
                # A whole page shares one timestamp, so moving the bound would not move on.
                number += 1
            at_bound |= {text_at(h, "id") for h, s in zip(hits, stamps, strict=True) if s == bound}
            yield fresh, bound
            if ended:
                return
            found = fetch(bound, number)

    def pages(self, url: str) -> Iterator[list[Json]]:
        """Plain paging, for a short list that keeps to no order."""
        met: set[str] = set()
        for number in range(1, WINDOW // self.size + 1):
            hits, total, _ = self._fetch(url, {"page": str(number)})
            fresh = [hit for hit in hits if text_at(hit, "id") not in met]
            met.update(text_at(hit, "id") for hit in fresh)
            yield fresh
            if not fresh or len(met) >= total:
                return

    def _fetch(self, url: str, params: dict[str, str]) -> _Hits:
        def read(reply: Reply) -> _Hits | None:
            if reply.status == 400 and self.size > GUEST_PAGE_SIZE:
                return None
            found = document(reply)
            total = dig(found, "hits", "total")
            if type(total) is not int or not isinstance(dig(found, "hits", "hits"), list):
                raise BadReplyError(f"{url} did not answer with a list of hits. Check its `url`.")
            return _Hits(objects_at(found, "hits", "hits"), total, mark_of(reply, INDEX_LAG))

        while True:
            sized = {"size": str(self.size)} | params
            if answer := self.client.get(url, sized, headers=ACCEPT, read=read):
                return answer
            self.size = GUEST_PAGE_SIZE


def _millisecond(timestamp: str, later: int = 0) -> str:
    """The database keeps microseconds, but the index sorts and compares milliseconds."""
    try:
        moment = datetime.fromisoformat(timestamp)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return (moment + timedelta(milliseconds=later)).isoformat(timespec="milliseconds")
    except ValueError, OverflowError:
        raise BadReplyError("The catalogue listed a record without a valid timestamp.") from None
