"""Everything that can be asked of a file. Light to import: the work happens in workers.

A path that ends in `.pdf` is a PDF; any other is an image, read as a document of one page.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from render import jobs
from render.errors import UnreadableError
from render.results import Box, PageFacts, Picture, RenderedPage, Size, TextRun, Word
from render.workers import Workers

FIRST_RUN_PAGES = 4
MAX_RUN_PAGES = 150
MAX_DOCUMENT_CHARACTERS = 50_000_000


def _counted(run: TextRun, before: int = 0) -> int:
    """The document's characters up to the end of this run, which must be within the limit."""
    characters = before + sum(len(page.text) for page in run.pages)
    if characters > MAX_DOCUMENT_CHARACTERS:
        raise UnreadableError(f"it has over {MAX_DOCUMENT_CHARACTERS:,} characters")
    return characters


class Renderer(Workers):
    def inspect(self, path: Path, first: int, last: int) -> list[PageFacts]:
        return self.run(jobs.Inspect(str(path), first, last), list[PageFacts])

    def read_text(self, path: Path) -> TextRun:
        """Read every page, sharing a long document among the workers."""

        def read(first: int, count: int) -> TextRun:
            return self.run(jobs.ReadText(str(path), first, first + count - 1), TextRun)

        # Each run opens the file and loads its fonts again, which pays only if workers are idle.
        whole = read(1, FIRST_RUN_PAGES if self.is_idle else MAX_RUN_PAGES)
        characters = _counted(whole)
        done = len(whole.pages)
        if not done or done == whole.page_count:
            return whole
        sharing = self.size if self.is_idle else 1
        step = min(MAX_RUN_PAGES, math.ceil((whole.page_count - done) / sharing))
        starts = range(done + 1, whole.page_count + 1, step)
        threads = ThreadPoolExecutor(self.size)
        try:
            for run in threads.map(read, starts, [step] * len(starts)):
                whole.pages += run.pages
                characters = _counted(run, characters)
        finally:
            threads.shutdown(cancel_futures=True)
        return whole

    def read_words(self, path: Path, page: int) -> list[Word]:
        return self.run(jobs.ReadWords(str(path), page), list[Word])

    def render(self, path: Path, page: int, overview_bytes: int) -> RenderedPage:
        """The page at full fidelity, with an overview of at most so many bytes."""
        return self.run(jobs.Render(str(path), page, overview_bytes), RenderedPage)

    def overview(self, path: Path, page: int, max_bytes: int) -> Picture:
        return self.run(jobs.Overview(str(path), page, max_bytes), Picture)

    def region(self, path: Path, page: int, box: Box, size: Size) -> Picture:
        """A part of the page, measured in its view size, scaled to `size`, as a JPEG."""
        return self.run(jobs.Region(str(path), page, box, size), Picture)

    def tiles(self, path: Path, page: int, boxes: list[Box]) -> list[Picture]:
        """Crops of the page's grid, at full fidelity."""
        return self.run(jobs.Tiles(str(path), page, boxes), list[Picture])

    def closeups(self, path: Path, page: int, boxes: list[Box], max_bytes: int) -> list[Picture]:
        """Crops of the page's grid, never resized, of at most so many bytes together."""
        return self.run(jobs.Closeups(str(path), page, boxes, max_bytes), list[Picture])

    def ocr_image(self, path: Path, page: int) -> Picture:
        return self.run(jobs.OcrImage(str(path), page), Picture)
