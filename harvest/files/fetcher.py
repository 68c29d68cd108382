"""Fetching or rechecking one file, and recording what became of it."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from msgspec import structs

from harvest.client import Client
from harvest.errors import UpstreamError
from harvest.files import withheld
from harvest.files.download import Download, RefusedError, UnusableError, download, is_unchanged
from harvest.files.settings import FileSettings
from index.files import queries, writing
from index.files.cache import cache_of
from index.files.model import Document, File, Page
from index.mirror import DAY, Mirror
from index.store import writer as store
from render.errors import UnreadableError, WorkerLostError
from render.renderer import Renderer


class Outcome(NamedTuple):
    kind: Literal["fetched", "unchanged", "closed", "refused", "failed", "unanswered", "unlisted"]
    reason: str = ""
    again: bool = False
    """It went wrong last time too, so this failure is no sign of an outage."""


class Fetcher:
    """Safe to share between threads: some read text while others, within `connections`, fetch."""

    def __init__(
        self, mirror: Mirror, client: Client, settings: FileSettings, renderer: Renderer
    ) -> None:
        self._mirror = mirror
        self._client = client
        self._settings = settings
        self._renderer = renderer
        self._cache = cache_of(mirror.home)
        self._connections = threading.Semaphore(client.catalogue.connections)

    def fetch(self, file: File) -> Outcome:
        return self._recorded(file, lambda: self._fetch(file))

    def recheck(self, file: File, *, suspect: bool = False) -> Outcome:
        """Ask for the start of a file, and fetch it again only if it has changed."""

        def check() -> Outcome:
            with self._connections:
                unchanged = is_unchanged(self._client, file, suspect=suspect)
            if unchanged:
                with self._writing(file) as writer:
                    writing.note_seen(writer, file)
                return Outcome("unchanged")
            try:
                if self._client.catalogue.files == "all":
                    return self._fetch(file)
            except UpstreamError:
                pass
            # The old version may be the very thing that was withdrawn.
            with self._writing(file) as writer:
                if writing.is_listed(writer, file):
                    writing.set_outcome(writer, file, "wanted", "")
            return Outcome("unlisted")

        return self._recorded(file, check)

    def reopen(self, file: File) -> Outcome:
        """Try a file that was closed. It returns to the mirror only if a visitor gets it."""
        withheld.note_tried(self._mirror, file)
        try:
            outcome = self._fetch(file, closed=True)
        except RefusedError, UnusableError:
            return Outcome("unchanged")
        except UpstreamError as error:
            return Outcome("unanswered", str(error))
        withheld.forget_closed(self._mirror, [file.id])
        return outcome

    def _recorded(self, file: File, work: Callable[[], Outcome]) -> Outcome:
        try:
            return work()
        except RefusedError as refusal:
            if file.state == "held":
                withheld.close(self._mirror, file)
                return Outcome("closed")
            with self._writing(file) as writer:
                if writing.is_listed(writer, file):
                    writing.set_outcome(writer, file, "refused", str(refusal))
            return Outcome("refused", str(refusal))
        except UnusableError as fault:
            with self._writing(file) as writer:
                if writing.is_listed(writer, file):
                    writing.set_outcome(writer, file, "failed", str(fault), fault.fingerprint)
            return Outcome("failed", str(fault))
        except UpstreamError as error:
            unseen = time.time() - file.seen_at
            if (
                file.state == "held"
                and file.reason
                and unseen > self._client.settings.max_age * DAY
            ):
                withheld.close(self._mirror, file)
            else:
                with self._writing(file) as writer:
                    writing.note_unanswered(writer, file, str(error).rstrip("."))
            return Outcome("unanswered", str(error), again=bool(file.reason))

    def _fetch(self, file: File, *, closed: bool = False) -> Outcome:
        limit = int(self._settings.max_file_mb * 2**20)
        with self._cache.incoming() as folder:
            with self._connections:
                got = download(self._client, file, folder, limit)
            document, pages = self._read(got)
            with self._writing(file) as writer:
                listed = (
                    withheld.is_closed(self._mirror, file)
                    if closed
                    else writing.is_listed(writer, file)
                )
                if not listed:
                    return Outcome("unlisted")
                if pages is None and not queries.get_document(self._mirror.database, got.sha256):
                    document, pages = self._read(got)  # Its other holder has just left.
                seen = {"checked_at": writer.now, "seen_at": writer.now}
                fetched = structs.replace(file, fingerprint=got.fingerprint, **seen)
                writing.hold(writer, fetched, document, pages or [])
                self._cache.admit(got.path, document)
        self._cache.trim(self._settings.cache_bytes, spare={self._cache.path(document)})
        return Outcome("fetched")

    def _read(self, got: Download) -> tuple[Document, list[Page] | None]:
        if known := queries.get_document(self._mirror.database, got.sha256):
            return known, None
        try:
            run = self._renderer.read_text(got.path)
        except (UnreadableError, WorkerLostError) as error:
            raise UnusableError(str(error), got.fingerprint) from error
        pages = [Page(p.page, p.label, "pdf", p.needs_ocr, p.text) for p in run.pages]
        return Document(got.sha256, got.media_type, got.size, run.page_count), pages

    def _writing(self, file: File) -> AbstractContextManager[store.Writer]:
        return store.writing(self._mirror.database, file.catalogue)
