"""A catalogue's answer, read whole within limits of size and time."""

import gzip
import io
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import httpx
from msgspec import DecodeError, json

from harvest.errors import BadReplyError, PassingError, TooLargeError

GZIP_MAGIC = b"\x1f\x8b"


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
        except (DecodeError, RecursionError):
            raise BadReplyError(
                f"{self.url.host} answered {self.status} with something other than JSON."
            ) from None


def whole_body(response: httpx.Response, limit: int, seconds: float) -> bytes:
    """Read and unpack a body. The magic bytes decide, since servers mislabel gzip."""
    advice = "Raise `max_response_mb` if that is expected."
    too_large = TooLargeError(f"{response.url.host} sent a reply of over {limit:,} bytes. {advice}")
    body = b"".join(_within(response.iter_raw(), limit, seconds, too_large))
    # A proxy can compress what the server had already compressed.
    for _ in range(2):
        if body.startswith(GZIP_MAGIC):
            try:
                body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
            except (OSError, EOFError, zlib.error) as error:
                raise PassingError("a compressed reply was cut or damaged", broken=True) from error
            if len(body) > limit:
                raise too_large
    return body


def _within(
    chunks: Iterator[bytes], limit: int, seconds: float, too_large: TooLargeError
) -> Iterator[bytes]:
    size, deadline = 0, time.monotonic() + seconds
    for chunk in chunks:
        size += len(chunk)
        if size > limit:
            raise too_large
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the reply trickled in too slowly")
        yield chunk
