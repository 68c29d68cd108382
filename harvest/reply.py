"""A catalogue's answer, read whole within limits of size and time."""

import io
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx
from msgspec import DecodeError, json

from harvest.errors import BadReplyError, PassingError, TooLargeError

GZIP_MAGIC = b"\x1f\x8b"
UNPACKED_AT_ONCE = 2**18
MAX_PARTS = 2_000_000
"""Parsed, an element or a value takes some hundred bytes, however few it took to write."""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    url: httpx.URL
    """Where the answer came from, after any redirects."""
    headers: httpx.Headers
    body: bytes
    retried: bool = False
    """An earlier attempt failed, and may have reached the server all the same."""

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", errors="replace")

    def json(self) -> Any:
        try:
            return json.decode(self.text)
        except RecursionError:
            raise TooLargeError(f"{self.url.host} sent JSON that is nested too deep.") from None
        except DecodeError:
            raise BadReplyError(
                f"{self.url.host} answered {self.status} with something other than JSON."
            ) from None


def whole_body(response: httpx.Response, limit: int, seconds: float) -> bytes:
    """Read and unpack a body. The magic bytes decide, since servers mislabel gzip."""
    host, advice = response.url.host, "Raise `max_response_mb` if that is expected."
    too_large = TooLargeError(f"{host} sent a reply of over {limit:,} bytes. {advice}")
    body = _joined(_in_time(response.iter_raw(), seconds), limit, too_large)
    # A proxy can compress what the server had already compressed.
    for _ in range(2):
        if body.startswith(GZIP_MAGIC):
            body = _joined(gunzipped([body]), limit, too_large)
    most_parts = max(MAX_PARTS, limit // 64)
    if len(body) > most_parts and _parts_in(body) > most_parts:
        raise TooLargeError(f"{host} sent a reply of over {most_parts:,} parts. {advice}")
    return body


def gunzipped(chunks: Iterable[bytes], *, whole: bool = True) -> Iterator[bytes]:
    """Unpack a little at a time. httpx unpacks a whole chunk, however far it swells."""
    damaged = PassingError("a compressed reply was cut or damaged", broken=True)
    member = zlib.decompressobj(16 + zlib.MAX_WBITS)
    for chunk in chunks:
        # zlib copies whatever input it has not used.
        for start in range(0, len(chunk), 8192):
            packed = chunk[start : start + 8192]
            while packed:
                if member.eof and not packed.strip(b"\0"):
                    break
                if member.eof:
                    member = zlib.decompressobj(16 + zlib.MAX_WBITS)
                try:
                    yield member.decompress(packed, UNPACKED_AT_ONCE)
                except zlib.error as error:
                    raise damaged from error
                packed = member.unused_data or member.unconsumed_tail
    if whole and not member.eof:
        raise damaged


def _parts_in(body: bytes) -> int:
    """About how many elements and attributes there are, or how many values of JSON."""
    is_json = body[:1024].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in b"[{"
    if is_json:
        return body.count(b",") + body.count(b"[") + body.count(b"{")
    return body.count(b"<") - body.count(b"</") + body.count(b'="') + body.count(b"='")


def _joined(chunks: Iterator[bytes], limit: int, too_large: TooLargeError) -> bytes:
    body = io.BytesIO()
    for chunk in chunks:
        if body.tell() + len(chunk) > limit:
            raise too_large
        body.write(chunk)
    return body.getvalue()


def _in_time(chunks: Iterator[bytes], seconds: float) -> Iterator[bytes]:
    deadline = time.monotonic() + seconds
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the reply trickled in too slowly")
        yield chunk
