"""How long to bear with a failing server. Requests that fail in a row share one allowance."""

import time

GIVE_UP_SECONDS = 45
"""No retry starts this long into an outage, unless the server asked for the wait."""

LATER_SILENCES = (3, 3, 1)
"""Seconds for the tries after a long silence. A server that has recovered answers at once."""


class Outage:
    """One server's present run of failures, if it has one."""

    def __init__(self) -> None:
        self.silences = 0
        """Tries in a row that met silence. Tries side by side count as one."""
        self._began = self._last_failure = -float("inf")
        self._slowest_answer = 0.0

    def under_way_since(self) -> float | None:
        if time.monotonic() - self._last_failure > GIVE_UP_SECONDS:
            self.end()
            return None
        return self._began

    def silence_to_allow(self, timeout: float) -> float:
        if not (silences := self.silences):
            return timeout
        short = LATER_SILENCES[:silences][-1]
        return min(timeout, max(short, 2 * self._slowest_answer))

    def note_failure(self, *, began: float, silences: int) -> None:
        self._began, self._last_failure = began, time.monotonic()
        self.silences = max(self.silences, silences)

    def note_answer_time(self, seconds: float) -> None:
        self._slowest_answer = max(self._slowest_answer, seconds)

    def end(self) -> None:
        self._last_failure, self.silences = -float("inf"), 0
