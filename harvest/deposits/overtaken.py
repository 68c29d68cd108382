"""Telling a harvest that a record changed while the page that lists it may have been under way."""

from collections.abc import Iterable
from secrets import token_hex

from harvest.deposits.notes import Notes, digest
from index.store.database import Database

KEEP_SECONDS = 2 * 3600
"""Far longer than a page takes to arrive and be stored, or a search index to catch up."""


class Overtaken:
    def __init__(self, private: Database, catalogue: str) -> None:
        self._notes = Notes(private, "overtaken", catalogue)
        self._caught_up: set[str] = set()

    def announce(self, upstream_id: str) -> None:
        """Call this after the change, and before the mirror is made to follow it."""
        self._notes.write(digest(upstream_id), token_hex(), KEEP_SECONDS)

    def catch_up(self, upstream_id: str) -> None:
        """Call this before asking for the record itself, whose answer has every change so far."""
        if change := self._notes.read().get(digest(upstream_id)):
            self._caught_up.add(change)

    def among(self, upstream_ids: Iterable[str]) -> set[str]:
        news = {
            name for name, change in self._notes.read().items() if change not in self._caught_up
        }
        return {each for each in upstream_ids if digest(each) in news} if news else set()
