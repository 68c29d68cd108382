"""Spreading a harvest over a key's hourly quota, so that the key is never left with none."""

DEFAULT_QUOTA = 1000
HEAD_START = 0.1
"""The share that goes out at once, so that a small job never waits."""
SPREAD = 0.85
"""The share that follows evenly over the hour. The rest is for rechecks and proposals."""
DEFAULT_RATE = 1


class Quota:
    def __init__(self, rate: float) -> None:
        # Only Heratio states its quota, so an operator who lifts the rate is taken to have more.
        self._applies = 0 < rate <= DEFAULT_RATE
        self._hourly = DEFAULT_QUOTA
        self._paid_until = 0.0

    def learn(self, stated: str) -> None:
        if stated.isdecimal() and len(stated) < 10 and int(stated):
            self._hourly = int(stated)

    def reserve(self, now: float) -> float:
        """Take one request's share. Returns the seconds until it is due."""
        if not self._applies:
            return 0.0
        self._paid_until = max(self._paid_until, now) + 3600 / (self._hourly * SPREAD)
        return max(0.0, self._paid_until - now - 3600 * HEAD_START / SPREAD)
