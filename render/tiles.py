"""Where to cut a page."""

import math

from render.results import Box, Size

TILE_SIDE = 2048
TILE_OVERLAP = 128


def tile_boxes(page: Size, tile: Size, overlap: int) -> list[Box]:
    """Cover a page row by row. Edge tiles are clipped, and none lies wholly inside another."""
    across, down = (_spans(page[axis], tile[axis], overlap) for axis in (0, 1))
    return [(x, y, width, height) for y, height in down for x, width in across]


def split(box: Box, longest: int) -> list[Box]:
    """Cut a box into the fewest equal pieces with no side over `longest`."""
    left, top, width, height = box
    piece = (
        math.ceil(width / math.ceil(width / longest)),
        math.ceil(height / math.ceil(height / longest)),
    )
    return [(left + x, top + y, w, h) for x, y, w, h in tile_boxes((width, height), piece, 0)]


def _spans(length: int, side: int, overlap: int) -> list[tuple[int, int]]:
    starts = range(0, max(1, length - overlap), side - overlap)
    return [(start, min(side, length - start)) for start in starts]
