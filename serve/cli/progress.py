"""Progress is shown at a terminal, and costs nothing elsewhere."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from harvest.job import NoProgress, Progress
lazy from serve.cli.progress_bars import progress_bars


def progress_for_terminal() -> AbstractContextManager[Callable[[str], Progress]]:
    """Gives a function from a catalogue's name to its progress."""
    if not sys.stderr.isatty():
        return nullcontext(lambda name: NoProgress())
    return progress_bars()
