"""Indexing in a second process during a large harvest, so that both cores work."""

import gc
import json
import subprocess
import sys
import threading
from pathlib import Path

from index.errors import SheafError
from index.mirror import Mirror

RECORDS_TO_START = 2000
"""Below this, starting a process costs more than it saves."""


class Indexer:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._stored = 0
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def note_stored(self, count: int) -> None:
        with self._lock:
            self._stored += count
            if self._process is None and self._stored >= RECORDS_TO_START:
                self._process = _start(self._mirror)

    def finish(self) -> None:
        """Wait for the backlog. If the process failed, the next catching up does its work."""
        if self._process is not None:
            self._process.communicate()


def _start(mirror: Mirror) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", "-m", __name__, str(mirror.home)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
    assert process.stdin
    # Not as arguments, which every user of the machine can read.
    urls = {"database_url": mirror.database_url, "search_url": mirror.search_url}
    process.stdin.write(f"{json.dumps(urls)}\n".encode())
    return process


def _follow(home: Path) -> None:
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    if not (line := sys.stdin.buffer.readline()):
        return
    # Standard input closes when the harvest ends, however it ends.
    waiting = threading.Thread(target=sys.stdin.buffer.raw.read, daemon=True)  # type: ignore[union-attr]
    waiting.start()
    try:
        Mirror(home, **json.loads(line)).index.follow(lambda: not waiting.is_alive())
    except KeyboardInterrupt, SheafError, OSError:
        sys.exit(1)


if __name__ == "__main__":
    _follow(Path(sys.argv[1]))
