"""A Tantivy index that follows the store's sequence numbers, for any kind of document."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import tantivy
from msgspec import json, structs

from index.errors import SheafError
from index.search.folder import Folder, State
from index.search.forms import UNLISTED, list_vocabulary
from index.search.layout import KEY, STEMMER, Layout, register_tokenizers
from index.search.searcher import Page, Searcher
from index.store.entries import Store

T = TypeVar("T")

SHARED_VERSION = 3
"""Raise it when folding or the fields of every layout change."""

WRITER_BYTES = 120_000_000
_BURST_CHARACTERS = 200_000
_PAGES_REMEMBERED = 256
COMMIT_SECONDS = 5.0
IDLE_SECONDS = 0.05

# Tantivy only marks a document as deleted, and rebuilding is the one way to erase its words.
QUICK_REBUILD_BYTES = 5_000_000
RESIDUE_SECONDS = 7 * 24 * 3600


class Batch(NamedTuple):
    stale: Iterable[int]
    """Keys whose documents go first: all that were removed, and all that come in this batch."""
    documents: Iterable[dict[str, Any]]
    reached: int


class View(NamedTuple):
    searcher: Searcher
    page: Callable[..., Page]
    """`searcher.page` with a memory: common words are the slowest, and the likeliest to recur."""
    reached: int
    """The sequence number that the index has reached, at least."""
    head: int
    """The store's sequence number. What was removed between the two must be left out."""


class _Opened(NamedTuple):
    state: State
    tantivy: tantivy.Index
    searcher: Searcher
    page: Callable[..., Page]


class DerivedIndex(ABC):
    """Safe to share between threads, and to use from any number of processes."""

    version: ClassVar[int]
    """Raise it when documents or the layout change, so that existing indexes are rebuilt."""
    layout: ClassVar[Layout]

    def __init__(self, folder: Path, store: Store) -> None:
        self.store = store
        self._folder = Folder(folder)
        engine = tantivy.__version__  # type: ignore[attr-defined]
        self._version = f"{SHARED_VERSION}.{self.version}; {engine}"
        self._opened: _Opened | None = None
        self._opening = threading.Lock()
        self._readers_turn = threading.Lock()

    @abstractmethod
    def batch_after(self, sequence: int) -> Batch:
        """The next changes. Replaying them after a crash must do no harm."""

    def catch_up(self, wait: bool) -> None:
        """Index what the store has gained, unless another writer is at it and `wait` is false."""
        with self._writing(wait=wait) as taken:
            if taken:
                self._advance(self._usable(verify=wait))
                if wait:
                    self._scrub_if_due()

    def follow(self, stop: Callable[[], bool]) -> None:
        """Keep indexing what the store gains until `stop()`, then finish the backlog."""
        with self._writing(wait=True):
            opened = self._usable(verify=True)
            if opened is None:
                # Searches get what there is so far, instead of waiting for the whole harvest.
                self._publish(self._create())
                opened = self._usable()
            self._advance(opened, stop)
            self._scrub_if_due()

    def rebuild(self) -> None:
        """Index the whole store afresh. Searches use the old index until the new one is ready."""
        with self._writing(wait=True):
            self._advance(None)

    def scrub(self) -> None:
        """Catch up, and erase the words of deleted documents from the files now."""
        with self._writing(wait=True):
            self._advance(self._usable(verify=True))
            if (state := self._folder.state()) and state.residue_since is not None:
                self._advance(None)

    def view(self) -> View:
        """The index as it is now, after catching it up if it is behind and nobody is writing."""
        opened, head = self._current()
        if opened is None or opened.state.sequence < head:
            with self._readers_turn:
                opened, head = self._catch_up_to_read()
        return View(opened.searcher, opened.page, opened.state.sequence, head)

    def read(self, search: Callable[[View], T]) -> T:
        """Run a search. If it trips over damaged files, rebuild the index and run it again."""
        view = self.view()
        try:
            return search(view)
        except BaseException as error:
            state = self._folder.state()
            if not _is_from_tantivy(error) or (state and self._folder.is_intact(state.generation)):
                raise
        self.catch_up(wait=True)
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
        if opened and verify and not self._folder.is_intact(opened.state.generation):
            return None
        return opened

    def _open(self) -> _Opened | None:
        state = self._folder.state()
        if state is None or state.version != self._version:
            return None
        with self._opening:
            if self._opened is None or self._opened.state != state:
                self._opened = None
                with _suppress_tantivy_errors():
                    self._opened = self._load(state)
            return self._opened

    def _load(self, state: State) -> _Opened:
        index = tantivy.Index.open(str(self._folder.path / state.generation))
        register_tokenizers(index)
        index.config_reader(reload_policy="manual")
        searcher = Searcher(index, self.layout)
        return _Opened(state, index, searcher, lru_cache(_PAGES_REMEMBERED)(searcher.page))

    @contextmanager
    def _writing(self, *, wait: bool) -> Iterator[bool]:
        try:
            with self._folder.lock(wait=wait) as taken:
                yield taken
        except BaseException as error:
            if not (isinstance(error, OSError) or _is_from_tantivy(error)):
                raise
            raise SheafError(
                f"Cannot write the search index: {error}. "
                "Check the disk's free space and permissions, then run `sheaf reindex`."
            ) from error

    def _create(self) -> State:
        published = self._folder.state()
        self._folder.keep_only(published.generation if published else None)
        generation = self._folder.new_generation()
        tantivy.Index(self.layout.schema(), str(self._folder.path / generation))
        return State(self._version, self.store.head().identity, generation)

    def _publish(self, state: State) -> State:
        now = time.time()
        since = (state.residue_since or now) if self._folder.has_residue(state.generation) else None
        state = structs.replace(state, published_at=now, residue_since=since)
        self._folder.publish(state)
        self._folder.keep_only(state.generation)
        return state

    def _advance(self, opened: _Opened | None, stop: Callable[[], bool] | None = None) -> None:
        """Bring an index up to the store, or build one aside. The caller holds the lock."""
        target = None if stop else self.store.head().sequence
        if opened and opened.state.sequence == target:
            return
        state = opened.state if opened else self._create()
        writer = _Writer(self._load(state), self.layout)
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

    def _scrub_if_due(self) -> None:
        state = self._folder.state()
        if state and state.residue_since is not None:
            files = (self._folder.path / state.generation).iterdir()
            quick = sum(path.stat().st_size for path in files) < QUICK_REBUILD_BYTES
            if quick or time.time() - state.residue_since > RESIDUE_SECONDS:
                self._advance(None)


class _Writer:
    def __init__(self, opened: _Opened, layout: Layout) -> None:
        self._layout = layout
        self._writer = opened.tantivy.writer(WRITER_BYTES, num_threads=1)
        self._highest_key = opened.searcher.highest_key()

    def apply(self, batch: Batch) -> None:
        stale = list(batch.stale)
        # Deleting is slow, and keys past the highest, as in a first harvest, need none.
        for key in stale:
            if key <= self._highest_key:
                self._writer.delete_documents_by_term(KEY, key)
        self._highest_key = max([self._highest_key, *stale])
        burst: list[str] = []
        size, encode = 0, json.Encoder().encode
        for document in batch.documents:
            if document[STEMMER] not in UNLISTED:
                list_vocabulary(document, self._layout)
            burst.append(encode(document).decode())
            if (size := size + len(burst[-1])) > _BURST_CHARACTERS:
                self._add(burst)
                burst, size = [], 0
        self._add(burst)

    def _add(self, documents: list[str]) -> None:
        """Handed over one by one, each document would have to wake Tantivy's thread."""
        for document in documents:
            self._writer.add_json(document)

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        """Let merges end before the lock is given up. What is not committed is dropped."""
        with suppress(ValueError):
            self._writer.garbage_collect_files()
        self._writer.wait_merging_threads()


def _is_from_tantivy(error: BaseException) -> bool:
    """Tantivy reports every failure as a plain ValueError, or else as a Rust panic."""
    return type(error) is ValueError or type(error).__name__ == "PanicException"


@contextmanager
def _suppress_tantivy_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not _is_from_tantivy(error):
            raise
