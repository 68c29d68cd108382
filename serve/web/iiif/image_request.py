"""Reading an Image API 3 request (level 2, with mirroring), apart from any image."""

import math
import re
from typing import NamedTuple

from index.errors import UsageError
from render.results import Box, Size

MAX_AREA = 16_000_000
"""The most pixels in one answer. Tiles reach every pixel of a larger page."""
MAX_SIDE = 16_000

QUALITIES = ("default", "color", "gray", "bitonal")
MEDIA_TYPES = {"jpg": "image/jpeg", "png": "image/png"}

_WHOLE = r"([0-9]{1,9})"
_DECIMAL = r"([0-9]{1,9}(?:\.[0-9]{1,20})?)"


class UnsupportedError(UsageError):
    """Valid IIIF that this server does not offer."""


class ImageRequest(NamedTuple):
    box: Box
    size: Size
    mirrored: bool
    degrees: int
    quality: str
    format: str


def read_request(page: Size, region: str, size: str, rotation: str, name: str) -> ImageRequest:
    quality, _, format = name.partition(".")
    if quality not in QUALITIES or format not in MEDIA_TYPES:
        raise UsageError(f"Ask for {', '.join(QUALITIES)} as {' or '.join(MEDIA_TYPES)}.")
    if not (turn := re.fullmatch(f"(!?){_DECIMAL}", rotation)) or float(turn[2]) > 360:
        raise UsageError("A rotation is a number of degrees from 0 to 360.")
    if float(turn[2]) % 90:
        raise UnsupportedError("Only quarter turns are offered.")
    box = _region(region, page)
    degrees = int(float(turn[2])) % 360
    return ImageRequest(box, _size(size, box[2:]), bool(turn[1]), degrees, quality, format)


def largest(size: Size) -> Size:
    """What `max` gives."""
    scale = min(math.sqrt(MAX_AREA / (size[0] * size[1])), MAX_SIDE / max(size))
    return size if scale >= 1 else (max(int(size[0] * scale), 1), max(int(size[1] * scale), 1))


def _region(text: str, page: Size) -> Box:
    width, height = page
    if text == "full":
        return 0, 0, width, height
    if text == "square":
        side = min(page)
        return (width - side) // 2, (height - side) // 2, side, side
    if match := re.fullmatch(",".join([_WHOLE] * 4), text):
        x, y, w, h = map(int, match.groups())
    elif match := re.fullmatch("pct:" + ",".join([_DECIMAL] * 4), text):
        shares = zip(match.groups(), page * 2, strict=True)
        x, y, w, h = (round(float(share) * whole / 100) for share, whole in shares)
    else:
        raise UsageError("A region is full, square, x,y,w,h or pct:x,y,w,h.")
    w, h = min(w, width - x), min(h, height - y)
    if w <= 0 or h <= 0:
        raise UsageError(f"That region holds nothing of an image of {width} by {height}.")
    return x, y, w, h


def _size(text: str, region: Size) -> Size:
    may_enlarge, text = text.startswith("^"), text.removeprefix("^")
    width, height = region
    if text == "max":
        return largest(region)
    if match := re.fullmatch(f"pct:{_DECIMAL}", text):
        w, h = _scaled(region, float(match[1]) / 100)
    elif match := re.fullmatch(f"{_WHOLE},", text):
        w, h = _scaled(region, int(match[1]) / width)
    elif match := re.fullmatch(f",{_WHOLE}", text):
        w, h = _scaled(region, int(match[1]) / height)
    elif match := re.fullmatch(f"!{_WHOLE},{_WHOLE}", text):
        w, h = _scaled(region, min(int(match[1]) / width, int(match[2]) / height))
        w, h = largest((w, h)) if 0 < w <= width and h <= height else (w, h)
    elif match := re.fullmatch(f"{_WHOLE},{_WHOLE}", text):
        w, h = int(match[1]), int(match[2])
    else:
        raise UsageError("A size is max, w,h, w, ,h, !w,h or pct:n.")
    if w > width or h > height:
        refusal = UnsupportedError if may_enlarge else UsageError
        raise refusal(f"That region has only {width} by {height} pixels, and is not enlarged.")
    if not (w and h) or largest((w, h)) != (w, h):
        raise UsageError(f"Ask for 1 to {MAX_AREA:,} pixels, with no side over {MAX_SIDE:,}.")
    return w, h


def _scaled(size: Size, scale: float) -> Size:
    least = 1 if scale * max(size) >= 0.5 else 0
    return max(round(size[0] * scale), least), max(round(size[1] * scale), least)
