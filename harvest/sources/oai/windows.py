"""Reading a list as date windows: ahead of the store and, if allowed, side by side."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import datetime, timedelta
from math import ceil

from msgspec import Struct

from harvest.errors import UnavailableError
from harvest.sources.oai.endpoint import OaiError
from harvest.sources.oai.lists import Page, moment_of, written

MIN_PAGES_TO_SPLIT = 6
MAX_SPLITS_DEEP = 4
CALM_PAGES_TO_SPEED_UP = 25
# Pages that follow each other this closely share one commit, which a fast server would outrun.
# They never add up to over a twentieth of the list so far, so a kill costs little.
SECONDS_TO_JOIN, HEADERS_TO_JOIN = 0.02, 1000

_Taken = tuple[list[Page], Exception | None]
"""Pages in a row, and what went wrong with the one after them."""


class Window(Struct, omit_defaults=True, eq=False):
    """Part of a list. The bounds are inclusive, and open when empty."""

    set: str = ""
    start: str = ""
    end: str = ""
    token: str = ""
    depth: int = 0

    def arguments(self) -> dict[str, str]:
        named = {"from": self.start, "until": self.end, "set": self.set}
        return {name: value for name, value in named.items() if value}

    def holds(self, stamp: str) -> bool:
        return not stamp or self.start[:10] <= stamp[:10] <= (self.end or "~")[:10]


def split(window: Window, first: Page, parts: int, *, seconds: bool) -> list[Window]:
    """Cut a window where its first page suggests that the records lie. The parts cover it all."""
    moments = [moment for header in first.headers if (moment := moment_of(header.stamp))]
    latest = moment_of(window.end or first.date)
    if not moments or latest is None or first.size is None:
        return []
    low, high = min(moments), max(moments)
    unit = timedelta(seconds=1) if seconds else timedelta(days=1)
    # A sorted page shows only how dense one end is; an unsorted one samples the whole window.
    reach = min((high - low + unit).total_seconds() * first.size / len(moments), 40 * 3.2e7)
    if moments == sorted(moments):
        high = low + min(timedelta(seconds=reach), latest - low)
    elif moments == sorted(moments, reverse=True):
        earliest = moment_of(window.start or "1990-01-01") or low
        low = high - min(timedelta(seconds=reach), high - earliest)
    if high <= low:
        return []
    cuts = {written(low + (high - low) * n / parts, seconds=seconds) for n in range(1, parts)}
    starts = [window.start, *sorted(c for c in cuts if window.start < c < (window.end or "~"))]
    # Seconds overlap, since servers keep fractions that `until` would miss. Days must not.
    ends = [cut if seconds else _day_before(cut) for cut in starts[1:]] + [window.end]
    return [
        Window(window.set, start, end, depth=window.depth + 1)
        for start, end in zip(starts, ends, strict=True)
        if len(starts) > 1
    ]


def _day_before(day: str) -> str:
    return written(datetime.fromisoformat(day) - timedelta(days=1), seconds=False)


class Windows:
    """Yields pages as they arrive. `unfinished` is then the point to resume from."""

    def __init__(
        self,
        windows: list[Window],
        pages_of: Callable[[Window], Iterator[Page]],
        *,
        prepare: Callable[[Page], None],
        connections: int,
        seconds: bool,
    ) -> None:
        """`prepare` is given pages that wait for a commit, to make them lighter meanwhile."""
        self.unfinished = list(windows)
        self.expected: int | None = None
        self.was_split = any(window.depth for window in windows)
        self._pages_of = pages_of
        self._prepare = prepare
        self._abandoned = False
        self._connections = self._allowed = connections
        self._seconds = seconds
        self._calm = 0
        self._counted = 0
        self._waiting = deque((window, pages_of(window)) for window in windows)
        self._roots = {w.set: Window(w.set, "" if w.depth else w.start) for w in windows}
        self._sizes: dict[str, int] = {}

    @property
    def fell_short(self) -> bool:
        """Whether the parts held fewer records than the whole, as when `until` is broken."""
        return self.was_split and self._counted < (self.expected or 1)

    def __iter__(self) -> Iterator[list[Page]]:
        pool = ThreadPoolExecutor(self._connections, thread_name_prefix="oai")
        running: dict[Future[_Taken], tuple[Window, Iterator[Page], int]] = {}
        answered = 0

        def fill() -> None:
            while self._waiting and len(running) < self._allowed:
                window, pages = self._waiting.popleft()
                # A first page comes alone, since it may split its window.
                room = min(HEADERS_TO_JOIN, self._counted // 20) if window.token else 0
                running[pool.submit(self._take, pages, room)] = window, pages, answered

        try:
            fill()
            while running:
                done = next(iter(wait(running, return_when=FIRST_COMPLETED).done))
                (window, pages, answered_before), (taken, error) = running.pop(done), done.result()
                others_got_through = answered > answered_before
                answered += len(taken)
                arrived = [page for page in taken if self._advance(window, page)]
                if not error:
                    if window in self.unfinished:
                        self._waiting.appendleft((window, pages))
                    fill()
                if arrived:
                    yield arrived
                if error:
                    self._fail(window, error, others_got_through=others_got_through)
                    fill()
        finally:
            self._abandoned = True
            pool.shutdown(wait=False, cancel_futures=True)

    def _take(self, pages: Iterator[Page], room: int) -> _Taken:
        """Fetch the next page and, while they come quickly, more. It runs beside the store."""
        taken: list[Page] = []
        try:
            while True:
                asked_at = time.monotonic()
                taken.append(page := next(pages))
                room -= len(page.headers)
                slow = page.retried or time.monotonic() - asked_at > SECONDS_TO_JOIN
                if slow or room <= 0 or not page.token or self._abandoned:
                    return taken, None
                self._prepare(page)
        except Exception as error:
            return taken, error

    def _fail(self, window: Window, error: Exception, *, others_got_through: bool) -> None:
        if window not in self.unfinished:
            return
        if others_got_through and type(error) is UnavailableError:
            # Each of its retries may have lost to our other connections, so it goes again alone.
            self._connections = self._allowed = 1
            self._waiting.append((window, self._pages_of(window)))
        elif isinstance(error, OaiError) and error.code == "badArgument" and window.depth:
            self._read_whole(window.set)
        else:
            raise error

    def _advance(self, window: Window, page: Page) -> bool:
        """Returns False for a page of a window that has been given up."""
        if window not in self.unfinished:
            return False
        self._adjust_to_strain(page)
        if not window.depth and page.size is not None:
            self._sizes[window.set] = page.size
            self.expected = sum(self._sizes.values())
        if window.depth and not all(window.holds(header.stamp) for header in page.headers):
            self._read_whole(window.set)
        elif parts := self._parts(window, page):
            self.was_split = True
            self._replace([window], parts)
        else:
            shared = window.end if self._seconds else None
            twice = sum(header.stamp == shared for header in page.headers) if shared else 0
            self._counted += len(page.headers) - twice
            window.token = page.token
            if not page.token:
                self.unfinished.remove(window)
        return True

    def _parts(self, window: Window, page: Page) -> list[Window]:
        if self._connections == 1 or window.token or window.depth >= MAX_SPLITS_DEEP:
            return []
        share = max((self.expected or 0) / self._connections / 2, len(page.headers))
        size = page.size or 0
        if not page.token or size < max(1.5 * share, MIN_PAGES_TO_SPLIT * len(page.headers)):
            return []
        return split(window, page, ceil(size / share), seconds=self._seconds)

    def _read_whole(self, name: str) -> None:
        """The server ignores or refuses the dates, so windows are of no use."""
        root = self._roots[name]
        whole = Window(root.set, root.start)
        self._connections = self._allowed = 1
        self._counted = 0
        self._replace([window for window in self.unfinished if window.set == name], [whole])

    def _replace(self, old: list[Window], new: list[Window]) -> None:
        self.unfinished = [window for window in self.unfinished if window not in old] + new
        kept = [waiting for waiting in self._waiting if waiting[0] not in old]
        self._waiting = deque([(window, self._pages_of(window)) for window in new] + kept)

    def _adjust_to_strain(self, page: Page) -> None:
        self._calm = 0 if page.retried else self._calm + 1
        if page.retried:
            self._allowed = max(1, self._allowed // 2)
        elif self._calm % CALM_PAGES_TO_SPEED_UP == 0:
            self._allowed = min(self._connections, self._allowed + 1)
