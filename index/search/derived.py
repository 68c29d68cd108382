"""An index that follows the store's sequence numbers, for any kind of document and any engine."""

import gc
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar, NamedTuple

from msgspec import structs

from index.errors import SheafError
from index.search.engine import Batch, Engine, GenerationGoneError, Page, Reader
from index.search.folder import State
from index.search.layout import Layout
from index.store.entries import Store

SHARED_VERSION = 5
"""Raise it when folding or the fields of every layout change."""

_PAGES_REMEMBERED = 256
COMMIT_SECONDS = 5.0
IDLE_SECONDS = 0.05
BETWEEN_TURNS_SECONDS = 0.5
REBUILDS_OUTLIVED = 5
"""How often one search starts again because its generation was replaced under it."""

# An engine only marks a document as deleted, and rebuilding is the one way to erase its words.
QUICK_REBUILD_BYTES = 5_000_000
RESIDUE_SECONDS = 7 * 24 * 3600


class View(NamedTuple):
    searcher: Reader
    page: Callable[..., Page]
    """`searcher.page` with a memory: common words are the slowest, and the likeliest to recur."""
    reached: int
    """The sequence number that the index has reached, at least."""
    head: int
    """The store's sequence number. What was removed between the two must be left out."""


class _Opened(NamedTuple):
    state: State
    searcher: Reader
    page: Callable[..., Page]


class DerivedIndex(ABC):
    """Safe to share between threads, and to use from any number of processes."""

    version: ClassVar[int]
    """Raise it when documents or the layout change, so that existing indexes are rebuilt."""
    layout: ClassVar[Layout]

    def __init__(self, engine: Engine, store: Store) -> None:
        self.store = store
        self.engine = engine
        self._version = f"{SHARED_VERSION}.{self.version}; {engine.version}"
        self._opened: _Opened | None = None
        self._opening = threading.Lock()
        self._readers_turn = threading.Lock()

    @abstractmethod
    def batch_after(self, sequence: int) -> Batch:
        """The next changes. Replaying them after a crash must do no harm."""

    def catch_up(self, wait: bool) -> None:
        """Index what the store has gained, unless another writer is at it and `wait` is false."""
        with self.engine.writing(wait=wait) as taken:
            if taken:
                self._advance(self._usable(verify=wait))
                if wait:
                    self._scrub_if_due()
                    self._drop_replaced()

    def follow(self, stop: Callable[[], bool]) -> None:
        """Keep indexing what the store gains until `stop()`, then finish the backlog."""
        while not self._follow_for_a_turn(stop):
            time.sleep(BETWEEN_TURNS_SECONDS)

    def _follow_for_a_turn(self, stop: Callable[[], bool]) -> bool:
        """Say whether that was the last."""
        with self.engine.writing(wait=True):
            opened = self._usable(verify=True)
            if opened is None:
                # Searches get what there is so far, instead of waiting for the whole harvest.
                self._publish(self._create())
                opened = self._usable()
            ends, stopped = time.monotonic() + self.engine.turn_seconds, False

            def is_over() -> bool:
                nonlocal stopped
                return (stopped := stop()) or time.monotonic() > ends

            self._advance(opened, is_over)
            if stopped:
                self._scrub_if_due()
            return stopped

    def rebuild(self) -> None:
        """Index the whole store afresh. Searches use the old index until the new one is ready."""
        with self.engine.writing(wait=True):
            self._advance(None)
            self._drop_replaced()

    def scrub(self) -> None:
        """Catch up, and erase the words of deleted documents from the files now."""
        with self.engine.writing(wait=True):
            self._advance(self._usable(verify=True))
            if (state := self.engine.state()) and state.residue_since is not None:
                self._advance(None)
            self._drop_replaced()

    def view(self) -> View:
        """The index as it is now, after catching it up if it is behind and nobody is writing."""
        opened, head = self._current()
        if opened is None or opened.state.sequence < head:
            with self._readers_turn:
                opened, head = self._catch_up_to_read()
        return View(opened.searcher, opened.page, opened.state.sequence, head)

    def read[T](self, search: Callable[[View], T]) -> T:
        """Run a search, and again if its index is replaced meanwhile, or has to be rebuilt."""
        for _ in range(REBUILDS_OUTLIVED):
            view = self.view()
            try:
                return search(view)
            except GenerationGoneError:
                continue
            except BaseException as error:
                if not self.engine.calls_for_rebuild(error):
                    raise
            self.catch_up(wait=True)
            break
        return search(self.view())

    def _catch_up_to_read(self) -> tuple[_Opened, int]:
        while True:
            try:
                self.catch_up(wait=False)
            except SheafError:
                # On a full disk, an index that lags is better than none.
                if self._usable() is None:
                    raise
            opened, head = self._current()
            if opened:
                return opened, head
            time.sleep(IDLE_SECONDS)

    def _current(self) -> tuple[_Opened | None, int]:
        """The published index, if it is of this version and of this very store."""
        opened = self._open()
        # The store is asked second, so that a sound index cannot seem to be ahead of it.
        identity, head = self.store.head()
        sound = opened and opened.state.store == identity and opened.state.sequence <= head
        return opened if sound else None, head

    def _usable(self, *, verify: bool = False) -> _Opened | None:
        opened = self._current()[0]
        if opened and verify and not self.engine.is_intact(opened.state.generation):
            return None
        return opened

    def _open(self) -> _Opened | None:
        state = self.engine.state()
        if state is None or state.version != self._version:
            return None
        with self._opening:
            if self._opened is None or self._opened.state != state:
                self._opened = None
                if reader := self.engine.reader(state.generation, self.layout):
                    self._opened = _Opened(state, reader, lru_cache(_PAGES_REMEMBERED)(reader.page))
            return self._opened

    def _create(self) -> State:
        published = self.engine.state()
        self.engine.keep_only(published.generation if published else None)
        generation = self.engine.create(self.layout)
        return State(self._version, self.store.head().identity, generation)

    def _publish(self, state: State) -> State:
        now = time.time()
        since = (state.residue_since or now) if self.engine.has_residue(state.generation) else None
        state = structs.replace(state, published_at=now, residue_since=since)
        self.engine.publish(state)
        self.engine.keep_only(state.generation)
        return state

    def _advance(self, opened: _Opened | None, stop: Callable[[], bool] | None = None) -> None:
        """Bring an index up to the store, or build one aside. The caller holds the lock."""
        target = None if stop else self.store.head().sequence
        if opened and opened.state.sequence == target:
            return
        state = opened.state if opened else self._create()
        writer = self.engine.writer(state.generation, self.layout)
        reached, committed_at = state.sequence, time.monotonic()
        try:
            while target is None or reached < target:
                if target is None and stop and stop():
                    target = self.store.head().sequence
                batch = self.batch_after(reached)
                writer.apply(batch)
                if batch.reached == reached and target is None:
                    time.sleep(IDLE_SECONDS)
                reached = batch.reached
                due = time.monotonic() - committed_at > COMMIT_SECONDS
                if opened and due and reached > state.sequence:
                    writer.commit()
                    state = self._publish(structs.replace(state, sequence=reached))
                    committed_at = time.monotonic()
            writer.commit()
        finally:
            writer.close()
        self._publish(structs.replace(state, sequence=reached))

    def _drop_replaced(self) -> None:
        """Windows deletes no file that is mapped. Let go of ours, and try others' again."""
        if sys.platform == "win32" and (opened := self._open()):
            gc.collect()
            self.engine.keep_only(opened.state.generation)

    def _scrub_if_due(self) -> None:
        state = self.engine.state()
        if state and state.residue_since is not None:
            quick = self.engine.size(state.generation) < QUICK_REBUILD_BYTES
            if quick or time.time() - state.residue_since > RESIDUE_SECONDS:
                self._advance(None)
