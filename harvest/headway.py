"""Telling a long list from one that never ends."""

from harvest.catalogue import HarvestSettings
from harvest.errors import BadReplyError, EndlessListError

MAX_STALE_PAGES = 8
MAX_GROWTH = 10_000
"""While it is read, a list may double and gain this many more."""


class Headway:
    """Told of each page of one walk, it raises once there is no end in sight."""

    def __init__(self, settings: HarvestSettings) -> None:
        self._most = settings.max_records
        self._count = self._stale = 0
        self._first_total: int | None = None

    def note(self, new: int, total: int | None = None) -> None:
        """`new` entries were on no earlier page. Give `total` only where it is a true count."""
        self._count += new
        self._stale = 0 if new else self._stale + 1
        if self._first_total is None:
            self._first_total = total
        if self._stale > MAX_STALE_PAGES:
            raise BadReplyError("The catalogue's list goes round in a loop of the same records.")
        if self._count > self._most:
            raise EndlessListError(
                f"The catalogue lists over {self._most:,} records, and may never stop. "
                "If it has so many, choose `sets` or raise `max_records`."
            )
        if self._first_total is not None and self._count > 2 * self._first_total + MAX_GROWTH:
            raise EndlessListError(
                f"The catalogue counted {self._first_total:,} records, but its list runs on past "
                f"{self._count:,}. Unless it is being loaded just now, tell its operator."
            )
