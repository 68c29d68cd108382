"""Keeping what a node holds for itself, its indexes and cached files, in step with the cluster."""

import time
from contextlib import suppress
from math import inf

from msgspec import DecodeError, Struct, json

from harvest.upkeep import erase, settle
from index.mirror import Mirror
from index.store.private import Takedowns

TIDY_SECONDS = 300
"""Tidying reads the whole index and walks the file cache, so it is done less often."""


class _Erased(Struct):
    """What had been taken down when this node last erased, kept so that a restart misses none."""

    last_takedown: float = 0
    catalogues: frozenset[str] = frozenset()


class Follower:
    """No answer depends on it: every hit and file is checked against the store when served."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._note = mirror.home / "erased.json"
        self._indexed: object = None
        self._tidied: object = None
        self._tidied_at = -inf

    def step(self) -> None:
        mirror = self._mirror
        self._erase_takedowns()
        runs = [state.succeeded_at for state in mirror.catalogues().values()]
        now = (mirror.store.head(), runs)
        if now != self._tidied and time.monotonic() - self._tidied_at > TIDY_SECONDS:
            settle(mirror, quick=True)
            mirror.index.catch_up(wait=mirror.search_url is None)
            self._tidied, self._tidied_at = now, time.monotonic()
        elif now != self._indexed:
            mirror.index.catch_up(wait=False)
        self._indexed = now

    def _erase_takedowns(self) -> None:
        mirror, before = self._mirror, _Erased()
        with suppress(FileNotFoundError, DecodeError):
            before = json.decode(self._note.read_bytes(), type=_Erased)
        new = [t for t in Takedowns(mirror.private).all() if t.withdrawn_at > before.last_takedown]
        # A takedown is noted a moment before its record goes.
        still_held = mirror.store.by_id([takedown.id for takedown in new])
        done = [takedown.withdrawn_at for takedown in new if takedown.id not in still_held]
        after = _Erased(max(done, default=before.last_takedown), frozenset(mirror.catalogues()))
        if done or before.catalogues - after.catalogues:
            erase(mirror)
        if after != before:
            self._note.write_bytes(json.encode(after))
