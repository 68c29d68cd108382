"""Writing an output file so that it is whole or absent, and never one of Sheaf's own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from index.errors import SheafError, UsageError

_OWN_NAMES = ("mirror.db*", "private.db*", "sheaf.toml", "*.lock", "search", "files")


@contextmanager
def written_aside(destination: Path, home: Path) -> Iterator[Path]:
    """Give an empty file beside the destination, and rename it into place on success."""
    target = Path(os.path.realpath(destination.expanduser()))
    _refuse_own_file(target, home)
    if target.exists() and not target.is_file():
        raise UsageError(f"{destination} is a folder or a device. Give the name of a file.")
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}. Create it, or choose another.")
    aside = target.with_name(f".sheaf-{os.urandom(4).hex()}.partial")
    try:
        aside.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, aside)
        yield aside
        with aside.open("r+b") as written:
            os.fsync(written.fileno())
        aside.replace(target)
    except OSError as error:
        raise SheafError(f"Cannot write {destination}: {error.strerror}.") from error
    finally:
        aside.unlink(missing_ok=True)


def _refuse_own_file(target: Path, home: Path) -> None:
    # Comparing files, not names, also holds where the file system ignores case.
    own = [path for name in _OWN_NAMES for path in home.glob(name)]
    for path in (target, *target.parents):
        in_home = path.parent.exists() and path.parent.samefile(home)
        reserved = in_home and any(fnmatch(path.name.lower(), name) for name in _OWN_NAMES)
        if reserved or (path.exists() and any(o.exists() and path.samefile(o) for o in own)):
            raise UsageError(f"{target} is part of the mirror itself. Choose another file.")
