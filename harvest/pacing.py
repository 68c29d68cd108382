"""Spacing out requests to one server, and reading how long it asks us to wait."""

import threading
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache

from httpx import Headers


class Pacer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_turn = 0.0

    def reserve(self, interval: float) -> float:
        """Take the next turn. Returns the seconds until it comes."""
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn)
            self._next_turn = turn + interval
            return turn - now

    def hold(self, seconds: float) -> None:
        """Keep every connection to this server quiet, not only the one that was told to wait."""
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)


@cache
def pacer_for(server: bytes) -> Pacer:
    """Harvests, rechecks and downloads in one process share a server's pace."""
    return Pacer()


def retry_after(headers: Headers) -> float | None:
    """Read `Retry-After` as seconds or as a date, which counts from the server's own clock."""
    value = headers.get("retry-after", "").strip()
    try:
        return max(0.0, float(value))
    except ValueError:
        until = _http_date(value)
        return None if until is None else max(0.0, until - _server_time(headers))


def quota_wait(headers: Headers) -> float:
    """Seconds until a quota that this reply used up is renewed, or 0."""
    if headers.get("x-ratelimit-remaining", "").strip() != "0":
        return 0.0
    try:
        reset = float(headers.get("x-ratelimit-reset", ""))
    except ValueError:
        return 0.0
    # Some servers count the seconds left, others the seconds since 1970.
    return max(0.0, reset - _server_time(headers) if reset > 1e9 else reset)


def _server_time(headers: Headers) -> float:
    return _http_date(headers.get("date", "")) or time.time()


def _http_date(value: str) -> float | None:
    try:
        moment: datetime = parsedate_to_datetime(value)
    except ValueError, OverflowError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
