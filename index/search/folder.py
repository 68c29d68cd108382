"""An index's folder: which generation is current, how far it has got, and who may write.

state.json      replaced whole, and only after the commit that it describes
writer.lock     held by the one process that is writing; the system frees it on a kill
index-*/        one Tantivy index. A rebuild fills a new one, then switches to it
"""

import io
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json
lazy from filelock import FileLock, Timeout

_SEGMENT_SUFFIXES = {".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm", ".del"}


class State(Struct, frozen=True):
    version: str
    store: str
    generation: str
    sequence: int = 0
    published_at: float = 0.0
    residue_since: float | None = None
    """Since when the files have held words of deleted documents."""


_decode_state = json.Decoder(State).decode


class _Footer(Struct):
    crc: int


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state = path / "state.json"

    def state(self) -> State | None:
        try:
            with io.FileIO(self._state) as file:
                return _decode_state(file.read())
        except OSError, DecodeError, UnicodeError:
            return None

    def publish(self, state: State) -> None:
        aside = self._state.with_suffix(".new")
        aside.write_bytes(json.encode(state))
        # Windows refuses to replace a file during the instant that a reader has it open.
        for _ in range(50):
            with suppress(PermissionError):
                aside.replace(self._state)
                return
            time.sleep(0.01)
        aside.replace(self._state)

    @contextmanager
    def lock(self, *, wait: bool) -> Iterator[bool]:
        """Say whether the writer's lock was taken."""
        self.path.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.path / "writer.lock").acquire(blocking=wait))
                taken = True
            except Timeout:
                taken = False
            yield taken

    def new_generation(self) -> str:
        name = f"index-{secrets.token_hex(4)}"
        (self.path / name).mkdir()
        return name

    def keep_only(self, generation: str | None) -> None:
        """Readers keep the files that they have open. On Windows those go at a later call."""
        for path in self.path.glob("index-*"):
            if path.name != generation:
                shutil.rmtree(path, ignore_errors=True)

    def has_residue(self, generation: str) -> bool:
        return any((self.path / generation).glob("*.del"))

    def is_intact(self, generation: str) -> bool:
        """Check the checksums that Tantivy writes but does not verify when it reads."""
        try:
            folder = self.path / generation
            listed = (folder / "meta.json").read_text(encoding="utf-8").replace("-", "")
            # A writer that was killed leaves unfinished files, which the index does not list.
            return all(
                _matches_footer(path)
                for path in folder.iterdir()
                if path.suffix in _SEGMENT_SUFFIXES and path.name.partition(".")[0] in listed
            )
        except OSError, ValueError, DecodeError:
            return False


def _matches_footer(path: Path) -> bool:
    """A file ends with a JSON footer, the footer's length, and four magic bytes."""
    with path.open("rb") as file:
        end = file.seek(-8, 2)
        length = int.from_bytes(file.read(4), "little")
        left = file.seek(end - length)
        footer = json.decode(file.read(length), type=_Footer)
        file.seek(0)
        crc = 0
        while block := file.read(min(left, 1 << 20)):
            crc = zlib.crc32(block, crc)
            left -= len(block)
    return crc == footer.crc
