"""Indexing in a second process during a large harvest, so that both cores work."""

import gc
import subprocess
import sys
import threading
from pathlib import Path

from index.errors import SheafError
from index.mirror import Mirror

RECORDS_TO_START = 2000
"""Below this, starting a process costs more than it saves."""


class Indexer:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._stored = 0
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def note_stored(self, count: int) -> None:
        with self._lock:
            self._stored += count
            if self._process is None and self._stored >= RECORDS_TO_START:
                command = [sys.executable, "-P", "-m", __name__, str(self._home)]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE)

    def finish(self) -> None:
        """Wait for the backlog. If the process failed, the next catching up does its work."""
        if self._process is not None:
            self._process.communicate()


def _follow(home: Path) -> None:
    gc.set_threshold(50_000, 20, 100)
    # Standard input closes when the harvest ends, however it ends.
    waiting = threading.Thread(target=sys.stdin.buffer.raw.read, daemon=True)  # type: ignore[attr-defined]
    waiting.start()
    try:
        Mirror(home).index.follow(lambda: not waiting.is_alive())
    except (KeyboardInterrupt, SheafError, OSError):
        sys.exit(1)


if __name__ == "__main__":
    _follow(Path(sys.argv[1]))
