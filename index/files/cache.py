"""The folder `files/`: a folder for each document, named by SHA-256, with its renders.

A file's time of modification is when it was last used, so reading writes to no database.
"""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from index.files.model import SUFFIXES, Document

INCOMING = "incoming"
TRIM_TO = 0.95
"""Evicting a little more than needed spares the next files a walk of the whole folder."""
RECOUNT_SECONDS = 600
"""How long a process trusts its own count of bytes, which misses what others write."""
WINDOWS_IN_USE = (5, 32)
"""ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION."""


class FileCache:
    def __init__(self, home: Path) -> None:
        self.root = home / "files"
        self._lock = threading.Lock()
        self._used: int | None = None
        self._counted_at = 0.0

    def folder(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def path(self, document: Document) -> Path:
        return self.folder(document.sha256) / f"document{SUFFIXES[document.media_type]}"

    def use(self, path: Path) -> bool:
        """Mark a file as just used, or say that it is not there."""
        try:
            now = time.time_ns()  # The system's own file times are too coarse to order by.
            os.utime(path, ns=(now, now))
        except FileNotFoundError:
            return False
        return True

    def read(self, sha256: str, name: str) -> bytes | None:
        path = self.folder(sha256) / name
        with suppress(FileNotFoundError):
            return path.read_bytes() if self.use(path) else None
        return None

    def write(self, sha256: str, name: str, data: bytes) -> None:
        """Keep a render. If its document was removed meanwhile, nothing is left behind."""
        aside = self.folder(sha256) / f"{uuid.uuid4().hex}.part"
        try:
            with suppress(FileNotFoundError), _unless_open():
                aside.write_bytes(data)
                self.use(aside.replace(aside.with_name(name)))
        finally:
            aside.unlink(missing_ok=True)
        self._grew(len(data))

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """A folder to download into. One whose owner was killed goes with the next `sweep`."""
        folder = self.root / INCOMING / uuid.uuid4().hex
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_suffix(".lock")
        try:
            with FileLock(lock, thread_local=False):
                folder.mkdir()
                try:
                    yield folder
                finally:
                    shutil.rmtree(folder, ignore_errors=True)
        finally:
            _delete(lock)

    def admit(self, downloaded: Path, document: Document) -> None:
        """Move a download into place. Call it in the transaction that stores the document."""
        path = self.path(document)
        if not self.use(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.use(downloaded.replace(path))
            self._grew(document.size)

    def hashes(self) -> set[str]:
        return {folder.name for folder in self.root.glob("??/*")}

    def remove(self, sha256: str) -> None:
        # Renamed first, so that a render which ends now finds no folder to be written into.
        with self.incoming() as doomed, suppress(FileNotFoundError), _unless_open():
            self.folder(sha256).rename(doomed / sha256)

    def remove_renders(self, sha256: str) -> None:
        for path in self.folder(sha256).glob("p*"):
            _delete(path)

    def sweep(self) -> None:
        """Delete what killed processes left half done."""
        for stem in {path.stem for path in self.root.glob(f"{INCOMING}/*")}:
            folder = self.root / INCOMING / stem
            with suppress(Timeout):
                with FileLock(folder.with_suffix(".lock"), timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)
                _delete(folder.with_suffix(".lock"))

    def trim(self, budget: int, spare: Container[Path] = ()) -> None:
        """Evict the least recently used bytes until the rest fit the budget."""
        with self._lock:
            fresh = time.monotonic() - self._counted_at < RECOUNT_SECONDS
            if fresh and self._used is not None and self._used <= budget:
                return
            stored = sorted(self._stored())
            used = sum(size for _, size, _ in stored)
            target = budget * TRIM_TO if used > budget else budget
            for _, size, name in stored:
                if used <= target:
                    break
                if Path(name) not in spare:
                    # Windows will not delete a file that is open; it goes another time.
                    with suppress(OSError):
                        Path(name).unlink()
                        used -= size
            self._used, self._counted_at = used, time.monotonic()

    def _grew(self, size: int) -> None:
        with self._lock:
            if self._used is not None:
                self._used += size

    def _stored(self) -> Iterator[tuple[int, int, str]]:
        for folder in self.root.glob("??/*"):
            with suppress(FileNotFoundError), os.scandir(folder) as found:
                for item in found:
                    status = item.stat()
                    yield status.st_mtime_ns, status.st_size, item.path


@contextmanager
def _unless_open() -> Iterator[None]:
    """Windows moves or deletes no file that is being read. The next harvest tries again."""
    try:
        yield
    except OSError as error:
        if getattr(error, "winerror", None) not in WINDOWS_IN_USE:
            raise


def _delete(path: Path) -> None:
    with _unless_open():
        path.unlink(missing_ok=True)


@cache
def cache_of(home: Path) -> FileCache:
    """One for each process, so that its threads share one count of bytes."""
    return FileCache(home)
