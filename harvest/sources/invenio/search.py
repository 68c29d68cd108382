"""Walking a search past its 10,000-result window, by moving the query's lower bound."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from harvest.client import Client
from harvest.errors import BadReplyError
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
    gap: str | None


class Search:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.size = PAGE_SIZE

    def walk(
        self, url: str, field: str, bound: str = "", clause: str = "", **params: str
    ) -> Iterator[Page]:
        """Give every hit once, in the order of a timestamp, from `bound` on."""
        bound = bound and _millisecond(bound)
        number, count, first_total = 1, 0, None
        at_bound: set[str] = set()
        while True:
            clauses = [clause, bound and f'{field}:["{bound}" TO *]']
            query = " AND ".join(filter(None, clauses))
            asked = {"sort": _SORTS[field], "page": str(number), **params}
            hits, total, mark = self._fetch(url, asked | ({"q": query} if query else {}))
            if first_total is None:
                first_total = total
            stamps = [_millisecond(text_at(hit, field)) for hit in hits]
            if stamps != sorted(stamps) or (stamps and stamps[0] < bound):
                raise BadReplyError(f"{url} ignores the order or the dates that it is asked for.")
            fresh = [hit for hit in hits if text_at(hit, "id") not in at_bound]
            count += len(fresh)
            ended = not hits or (number - 1) * self.size + len(hits) >= total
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
            # A query that the server cannot parse has no hits, which must not pass for the end.
            short = ended and count < first_total
            gap = f"it listed {count:,} of the {first_total:,} that it counted" if short else None
            yield Page(fresh, bound, first_total, mark, gap)
            if ended:
                return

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

    def _fetch(self, url: str, params: dict[str, str]) -> tuple[list[Json], int, str | None]:
        def read(reply: Reply) -> tuple[list[Json], int, str | None] | None:
            if reply.status == 400 and self.size > GUEST_PAGE_SIZE:
                return None
            found = document(reply)
            total = dig(found, "hits", "total")
            if type(total) is not int or not isinstance(dig(found, "hits", "hits"), list):
                raise BadReplyError(f"{url} did not answer with a list of hits. Check its `url`.")
            return objects_at(found, "hits", "hits"), total, mark_of(reply, INDEX_LAG)

        while True:
            sized = params | {"size": str(self.size)}
            if answer := self.client.get(url, sized, headers=ACCEPT, read=read):
                return answer
            self.size = GUEST_PAGE_SIZE


def _millisecond(timestamp: str, later: int = 0) -> str:
    """The database keeps microseconds, but the index sorts and compares milliseconds."""
    try:
        moment = datetime.fromisoformat(timestamp)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return (moment + timedelta(milliseconds=later)).isoformat(timespec="milliseconds")
    except (ValueError, OverflowError):
        raise BadReplyError("The catalogue listed a record without a valid timestamp.") from None
