"""One harvest of a catalogue at a time. The system frees the lock of a process that dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from index.errors import SheafError


class BusyError(SheafError):
    pass


@contextmanager
def catalogue_lock(home: Path, name: str) -> Iterator[None]:
    lock = FileLock(home / "locks" / f"{name}.lock")
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        raise BusyError(f"Another harvest of {name} is already running. Let it finish.") from None
    try:
        yield
    finally:
        lock.release()


def is_being_harvested(home: Path, name: str) -> bool:
    try:
        with catalogue_lock(home, name):
            return False
    except BusyError:
        return True
