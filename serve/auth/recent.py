"""Answers that may be reused for a short while, so that not every request asks upstream."""

import threading
import time

MAX_ENTRIES = 2000


class Recent[T]:
    def __init__(self) -> None:
        self._entries: dict[tuple[str, ...], tuple[float, T]] = {}
        self._lock = threading.Lock()

    def get(self, *key: str) -> T | None:
        until, value = self._entries.get(key, (0, None))
        return value if time.time() < until else None

    def keep(self, value: T, seconds: float, *key: str) -> None:
        now = time.time()
        with self._lock:
            fresh = [entry for entry in self._entries.items() if entry[1][0] > now]
            self._entries = dict([*fresh[-MAX_ENTRIES:], (key, (now + seconds, value))])
