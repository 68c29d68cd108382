"""One harvest of a catalogue at a time, on any node. The lock of a process that dies is freed."""

from collections.abc import Iterator
from contextlib import contextmanager

from index.errors import SheafError
from index.mirror import Mirror


class BusyError(SheafError):
    pass


@contextmanager
def catalogue_lock(mirror: Mirror, name: str) -> Iterator[Mirror]:
    """Gives the mirror to work on, which stops taking writes if the lock is lost."""
    with mirror.database.lock(_lock_name(name)) as held:
        if held is None:
            raise BusyError(f"Another harvest of {name} is already running. Let it finish.")
        yield mirror.fenced(held)


def is_being_harvested(mirror: Mirror, name: str) -> bool:
    return mirror.database.is_locked(_lock_name(name))


def _lock_name(catalogue: str) -> str:
    return f"catalogue {catalogue}"
