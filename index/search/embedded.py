"""The default `Engine`: Tantivy, in a folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

import tantivy
from msgspec import json

from index.errors import SheafError
from index.query.tree import Node
from index.search.engine import Batch, Order
from index.search.folder import Folder
from index.search.forms import UNLISTED, list_vocabulary
from index.search.layout import KEY, OPENING, STEMMER, Layout, register_tokenizers
from index.search.searcher import Searcher

WRITER_BYTES = 120_000_000
_BURST_CHARACTERS = 200_000
_FIRST_BATCH = 1000
_LARGEST_BATCH = 100_000


class TantivyReader(Searcher):
    def rows(
        self, node: Node, order: Order | None, offset: int, limit: int, fields: tuple[str, ...]
    ) -> tuple[list[tuple[int, ...]], int]:
        hits = self.hits(self.compiler.compile(node), order, offset, limit)
        return list(zip(*(self.values(hits, field) for field in fields), strict=True)), hits.total

    def stream(self, node: Node, order: Order | None) -> Iterator[list[int]]:
        compiled = self.compiler.compile(node)
        offset, limit = 0, _FIRST_BATCH
        while numbers := self.values(self.hits(compiled, order, offset, limit)):
            yield numbers
            # Each batch costs a whole search, so they grow.
            offset, limit = offset + limit, min(limit * 4, _LARGEST_BATCH)

    def frequencies(self, words: Iterable[str]) -> list[int]:
        return [self.compiler.frequency(word) for word in words]


class TantivyWriter:
    def __init__(self, index: tantivy.Index, layout: Layout) -> None:
        self._layout = layout
        self._openings = [(name, name + OPENING) for name in layout.sort_texts]
        self._writer = index.writer(WRITER_BYTES, num_threads=1)
        self._highest_key = Searcher(index, layout).highest_key()

    def apply(self, batch: Batch) -> None:
        stale = list(batch.stale)
        # Deleting is slow, and keys past the highest, as in a first harvest, need none.
        for key in stale:
            if key <= self._highest_key:
                self._writer.delete_documents_by_term(KEY, key)
        self._highest_key = max([self._highest_key, *stale])
        burst: list[str] = []
        size, encode = 0, json.Encoder().encode
        for document in batch.documents:
            if document[STEMMER] not in UNLISTED:
                list_vocabulary(document, self._layout)
            for name, opening in self._openings:
                if text := document.get(name):
                    document[opening] = int.from_bytes(text.encode()[:7].ljust(7, b"\0"))
            burst.append(encode(document).decode())
            if (size := size + len(burst[-1])) > _BURST_CHARACTERS:
                self._add(burst)
                burst, size = [], 0
        self._add(burst)

    def _add(self, documents: list[str]) -> None:
        """Handed over one by one, each document would have to wake Tantivy's thread."""
        for document in documents:
            self._writer.add_json(document)

    def commit(self) -> None:
        self._writer.commit()

    def close(self) -> None:
        """Let merges end before the lock is given up. What is not committed is dropped."""
        with suppress(ValueError):
            self._writer.garbage_collect_files()
        self._writer.wait_merging_threads()


class TantivyEngine(Folder):
    turn_seconds = inf
    """Giving up the lock means waiting for merges to end."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.version: str = tantivy.__version__  # type: ignore[attr-defined]

    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def writing(self, *, wait: bool) -> Iterator[bool]:
        try:
            with self.lock(wait=wait) as taken:
                yield taken
        except BaseException as error:
            if not (isinstance(error, OSError) or _is_from_tantivy(error)):
                raise
            raise SheafError(
                f"Cannot write the search index: {error}. "
                "Check the disk's free space and permissions, then run `sheaf reindex`."
            ) from error

    def create(self, layout: Layout) -> str:
        generation = self.new_generation()
        tantivy.Index(layout.schema(), str(self.path / generation))
        return generation

    def reader(self, generation: str, layout: Layout) -> TantivyReader | None:
        try:
            return TantivyReader(self._open(generation), layout)
        except BaseException as error:
            if not _is_from_tantivy(error):
                raise
        return None

    def writer(self, generation: str, layout: Layout) -> TantivyWriter:
        return TantivyWriter(self._open(generation), layout)

    def calls_for_rebuild(self, error: BaseException) -> bool:
        state = self.state()
        return _is_from_tantivy(error) and not (state and self.is_intact(state.generation))

    def size(self, generation: str) -> int:
        return sum(path.stat().st_size for path in (self.path / generation).iterdir())

    def _open(self, generation: str) -> tantivy.Index:
        index = tantivy.Index.open(str(self.path / generation))
        register_tokenizers(index)
        index.config_reader(reload_policy="manual")
        return index


def _is_from_tantivy(error: BaseException) -> bool:
    """Tantivy reports every failure as a plain ValueError, or else as a Rust panic."""
    return type(error) is ValueError or type(error).__name__ == "PanicException"
