"""How long to bear with a failing server. Requests that fail in a row share one allowance."""

import time

GIVE_UP_SECONDS = 45
"""No retry starts this long into an outage, unless the server asked for the wait."""

LATER_SILENCES = (3, 5, 1)
"""Seconds for each try after a long silence, since a server that has recovered answers at once."""


class Outage:
    """One server's present run of failures, if it has one."""

    def __init__(self) -> None:
        self._began = self._last_failure = -float("inf")
        self._silences = 0
        self._slowest_answer = 0.0

    def under_way_since(self) -> float | None:
        if time.monotonic() - self._last_failure > GIVE_UP_SECONDS:
            self._silences = 0
            return None
        return self._began

    def silence_to_allow(self, timeout: float) -> float:
        if not (silences := self._silences):
            return timeout
        short = LATER_SILENCES[min(silences, len(LATER_SILENCES)) - 1]
        return min(timeout, max(short, 2 * self._slowest_answer))

    def note_failure(self, *, began: float, silent: bool) -> None:
        self._began, self._last_failure = began, time.monotonic()
        self._silences += silent

    def note_answer(self, seconds: float) -> None:
        self._slowest_answer = max(self._slowest_answer, seconds)
        self._last_failure, self._silences = -float("inf"), 0
