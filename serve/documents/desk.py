"""Getting a file onto the desk: checked for visibility, fetched if need be, ready to draw."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import DecodeError, msgpack

from index.errors import NotFoundError, SheafError
from index.files import queries
from index.files.cache import cache_of
from index.files.model import SUFFIXES, Document, File
from index.reading.files import find_file, why_not_held
from index.reading.pages import require_page
from index.store.entries import Entry
from render import errors
from render.renderer import Renderer
from serve.app import App
lazy from harvest.files.fetcher import Fetcher
lazy from harvest.files.landing import LandingPages, is_unread
lazy from harvest.files.step import drop_unheld_bytes

MAX_FETCHES = 8
"""Requests that may be fetching a file from a catalogue, or waiting for one, at a time."""
RETRY_SECONDS = 600
"""A file that was refused or of no use is not asked for again sooner."""

_fetches = threading.Semaphore(MAX_FETCHES)
_file_locks = [threading.Lock() for _ in range(64)]


class BusyError(SheafError):
    def __init__(self, what: str, retry_after: int) -> None:
        super().__init__(f"Too many {what} just now. Try again in {retry_after} s.")
        self.retry_after = retry_after


class Opened(NamedTuple):
    file: File
    entry: Entry
    document: Document


@cache
def _renderer(max_waiting: int) -> Renderer:
    """One pool for the process, whose workers end with it."""
    return Renderer(max_waiting=max_waiting)


class Desk:
    def __init__(self, app: App) -> None:
        self.app = app
        self.mirror = app.mirror
        self.cache = cache_of(app.home)
        self.renderer = _renderer(app.settings.max_renders)

    def open(self, file_id: str, *pages: int) -> Opened:
        """Look up a public file that has these pages, fetching it if it was never read."""
        file, entry = find_file(self.mirror, file_id)
        if file.state != "held":
            self._fetch(file)
            file, entry = find_file(self.mirror, file_id)
        document = queries.get_document(self.mirror.database, file.sha256)
        if document is None:
            raise _not_held(file)
        for page in pages:
            require_page(page, document.page_count)
        return Opened(file, entry, document)

    def path(self, opened: Opened) -> Path:
        """Where its bytes are, after fetching them again if they were evicted."""
        path = self.cache.path(opened.document)
        if not self.cache.use(path):
            self._fetch(opened.file)
            file, _ = find_file(self.mirror, opened.file.id)
            if file.state != "held":
                raise _not_held(file)
            if file.sha256 != opened.document.sha256:
                raise SheafError("The catalogue has replaced this file. Ask again for the new one.")
        return path

    def draw[T](self, opened: Opened, work: Callable[[Path], T]) -> T:
        """Run one of the renderer's methods on a file."""
        try:
            return work(self.path(opened))
        except errors.BusyError as error:
            raise BusyError("pages are being drawn", retry_after=2) from error
        except errors.RenderError as error:
            find_file(self.mirror, opened.file.id)  # It may have been withdrawn under the worker.
            raise SheafError(f"This page cannot be drawn: {error}.") from error

    def remembered[T](
        self, opened: Opened, name: str, kind: type[T], work: Callable[[Path], T]
    ) -> T:
        """Like `draw`, but the result is kept beside the document."""
        result = self.recall(opened, name, kind)
        if result is None:
            result = self.draw(opened, work)
            self.keep(opened, name, msgpack.encode(result))
        return result

    def recall[T](self, opened: Opened, name: str, kind: type[T]) -> T | None:
        stored = self.cache.read(opened.document.sha256, name)
        self.cache.use(self.cache.path(opened.document))
        try:
            return msgpack.decode(stored, type=kind) if stored else None
        except DecodeError:
            return None

    def keep(self, opened: Opened, name: str, data: bytes) -> Path:
        try:
            self.cache.write(opened.document.sha256, name, data)
        except OSError as error:
            raise SheafError(f"Cannot write to the file cache: {error.strerror}.") from error
        path = self.cache.folder(opened.document.sha256) / name
        self.cache.trim(self.app.settings.cache_bytes, {path, self.cache.path(opened.document)})
        return path

    def fetches_on_demand(self, entry: Entry) -> bool:
        catalogue = self.app.catalogues().get(entry.catalogue)
        return catalogue is not None and catalogue.files == "on-demand"

    def look_for_files(self, entry: Entry) -> None:
        """Read a record's landing page, where that was left until someone should ask."""
        if not self.fetches_on_demand(entry):
            return
        if is_unread(self.mirror, entry.number):
            with _turn_to_fetch(entry.id), self.app.client(entry.catalogue) as client:
                LandingPages(self.mirror, client).read(entry)

    def _fetch(self, file: File) -> None:
        recent = time.time() - file.checked_at < RETRY_SECONDS
        if (
            file.state == "restricted"
            or (file.state == "listed" and file.media_type not in SUFFIXES)
            or (file.state in ("refused", "failed") and (recent or file.fingerprint))
        ):
            raise _not_held(file)
        if self.app.catalogue(file.catalogue).files == "none":
            raise SheafError(f"This mirror does not fetch this catalogue's files. See {file.url}")
        with _turn_to_fetch(file.id), self.app.client(file.catalogue) as client:
            if not client.allows(file.url, files=True):
                raise SheafError(
                    f"The file is on another host than its catalogue: see {file.url} "
                    "or have the mirror's operator add that host to `file_hosts`."
                )
            if queries.get_file(self.mirror.database, file.id) != file:
                document = queries.get_document(self.mirror.database, file.sha256)
                if document is None or self.cache.path(document).exists():
                    return  # Whoever had the turn before has just fetched it.
            try:
                outcome = Fetcher(self.mirror, client, self.app.settings, self.renderer).fetch(file)
            except errors.BusyError as error:
                raise BusyError("files are being read", retry_after=5) from error
        now = queries.get_file(self.mirror.database, file.id)
        if file.sha256 and (now is None or now.sha256 != file.sha256):
            drop_unheld_bytes(self.mirror)
        if outcome.kind == "unanswered":
            raise SheafError(
                f"The file is not in the cache and cannot be fetched. {outcome.reason}"
            )


def desk_of(app: App) -> Desk:
    """Desks share their process's workers and limits, so any number may be made."""
    return Desk(app)


@contextmanager
def _turn_to_fetch(key: str) -> Iterator[None]:
    if not _fetches.acquire(blocking=False):
        raise BusyError("files are being fetched", retry_after=10)
    try:
        with _file_locks[hash(key) % len(_file_locks)]:
            yield
    finally:
        _fetches.release()


def _not_held(file: File) -> SheafError:
    kind = NotFoundError if file.state in ("restricted", "refused") else SheafError
    return kind(f"The mirror does not hold this file: {why_not_held(file)}.")
