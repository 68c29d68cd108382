"""What a viewer needs of a file. Each call checks that the file is public at that moment.

Sizes and boxes are in a page's view size, which has square pixels even where the scan has not.
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from pathlib import Path

from msgspec import json

from index.errors import SheafError, UsageError
from index.query.parsing import parse
from index.reading.pages import stored_page as page_in_store
from index.search.documents import languages_of
from index.text.snippets import Highlighter
from index.text.stemming import stemmer_for
from render.results import MAX_SIDE, WORD_SCALE, Box, Picture, Size, Word, fit
from serve.documents import renders
from serve.documents.desk import Desk, Opened

MAX_REGION_PIXELS = 4096 * 4096


def page_sizes(desk: Desk, file_id: str) -> list[Size]:
    opened = desk.open(file_id)
    facts = renders.facts_of(desk, opened, 1, opened.document.page_count)
    return [page.grid.view_size for page in facts]


def page_size(desk: Desk, file_id: str, page: int) -> Size:
    return renders.grid_of(desk, desk.open(file_id, page), page).view_size


def page_region(desk: Desk, file_id: str, page: int, box: Box, size: Size) -> Picture:
    """Any part of a page at any scale, as a JPEG."""
    return _region(desk, desk.open(file_id, page), page, box, size)


def thumbnail(desk: Desk, file_id: str, page: int, longest: int) -> Picture:
    opened = desk.open(file_id, page)
    whole = renders.grid_of(desk, opened, page).view_size
    return _region(desk, opened, page, (0, 0, *whole), fit(whole, longest))


def word_boxes(desk: Desk, file_id: str, page: int, query: str) -> list[Box]:
    """Where a query's words stand on a page, by its PDF text or its OCR."""
    highlighter, opened = Highlighter(parse(query)), desk.open(file_id, page)
    stored = page_in_store(desk.mirror, opened.file, page, with_words=True)
    if not (stored.text and highlighter.seeks_words):
        return []
    if stored.words:
        words = json.decode(stored.words, type=list[Word])
    else:
        words = desk.remembered(
            opened, f"p{page}.words", list[Word], lambda path: desk.renderer.read_words(path, page)
        )
    ancestors = desk.mirror.store.ancestors([opened.entry])[opened.entry.number]
    stemmer = stemmer_for(languages_of(opened.entry, ancestors))
    spans = highlighter.highlights("".join(word.text for word in words), stemmer)
    ends = list(accumulate(len(word.text) for word in words))
    marked = {
        index
        for start, end in spans
        for index in range(bisect_right(ends, start), bisect_left(ends, end) + 1)
    }
    width, height = renders.grid_of(desk, opened, page).view_size
    return [
        (
            word.left * width // WORD_SCALE,
            word.top * height // WORD_SCALE,
            max(1, (word.right - word.left) * width // WORD_SCALE),
            max(1, (word.bottom - word.top) * height // WORD_SCALE),
        )
        for word in (words[index] for index in sorted(marked))
    ]


def original(desk: Desk, file_id: str) -> tuple[Path, str, str]:
    """The file as the catalogue gave it: its path, media type and name."""
    opened = desk.open(file_id)
    return desk.path(opened), opened.document.media_type, opened.file.name


def stored_page(desk: Desk, file_id: str, page: int) -> Picture:
    """A page at full fidelity, on its own grid."""
    opened = desk.open(file_id, page)
    stored = renders.full_page(desk, opened, page)
    return _picture(desk, opened, stored.image, stored.facts.grid.size)


def stored_tile(desk: Desk, file_id: str, page: int, box: str) -> Picture:
    """A crop of that page, where `box` is `x,y,width,height` on its grid."""
    opened = desk.open(file_id, page)
    inside = renders.clipped(renders.read_box(box), renders.grid_of(desk, opened, page).size)
    if max(inside[2:]) > renders.MAX_TILE_SIDE:
        raise UsageError(f"A tile is at most {renders.MAX_TILE_SIDE} pixels a side.")
    return _picture(desk, opened, renders.full_tiles(desk, opened, page, [inside])[0], inside[2:])


def _region(desk: Desk, opened: Opened, page: int, box: Box, size: Size) -> Picture:
    if min(size) < 1 or max(size) > MAX_SIDE or size[0] * size[1] > MAX_REGION_PIXELS:
        raise UsageError(f"Ask for an image of 1 to {MAX_REGION_PIXELS:,} pixels.")
    inside = renders.clipped(box, renders.grid_of(desk, opened, page).view_size)
    name = f"p{page}-{'-'.join(map(str, (*inside, *size)))}.region"
    return desk.remembered(
        opened, name, Picture, lambda path: desk.renderer.region(path, page, inside, size)
    )


def _picture(desk: Desk, opened: Opened, image: renders.StoredImage, size: Size) -> Picture:
    data = desk.cache.read(opened.document.sha256, image.name)
    if data is None:
        raise SheafError("The image left the cache as soon as it was made. Ask again.")
    return Picture(data, "image/png" if image.media_type == "image/png" else "image/jpeg", *size)
