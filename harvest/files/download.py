"""Asking for a file as a visitor, and judging what comes back.

RefusedError   a visitor is turned away, so the file is hidden
UnusableError  it is there, but too large, not what was promised, or damaged
Any other `UpstreamError` means that nobody can tell.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import httpx

from harvest.challenges import is_challenge_or_notice
from harvest.client import Client
from harvest.errors import BadReplyError, ForbiddenUrlError
from harvest.reply import gunzipped
from harvest.source import HIDDEN_STATUSES
from index.files.links import PDF_TYPES
from index.files.model import PDF, SUFFIXES, File

HEAD_BYTES = 16 * 1024
ATTEMPTS = 3
SLOWEST_BYTES_A_SECOND = 10_000
REFUSALS = HIDDEN_STATUSES | {451}
SIGNATURES = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/tiff": rb"II\*\x00|MM\x00\*",
    "image/jp2": rb"\x00\x00\x00\x0cjP  ",
    # PDF readers allow some rubbish before the header.
    PDF: rb"[^<]{0,1019}?%PDF-",
}


class RefusedError(Exception):
    pass


class UnusableError(Exception):
    def __init__(self, reason: str, fingerprint: str = "") -> None:
        super().__init__(reason)
        self.fingerprint = fingerprint
        """Set when fetching the same bytes again would be of no use."""


class Download(NamedTuple):
    path: Path
    sha256: str
    media_type: str
    size: int
    fingerprint: str


def download(client: Client, file: File, folder: Path, limit: int) -> Download:
    too_large = UnusableError(
        f"it is over the limit of {round(limit / 2**20, 3):g} MiB (`max_file_mb`)"
    )
    if (file.size or 0) > limit:
        raise too_large

    def read(response: httpx.Response) -> Download:
        chunks = _paced(client, response)
        head = _judged_head(response, chunks, ranged=False)
        media_type = _media_type(head)
        if media_type is None or (file.media_type in PDF_TYPES and media_type != PDF):
            raise UnusableError(f"it is not {'an image' if file.role == 'image' else 'a PDF'}")
        if (_length(response) or 0) > limit:
            raise too_large
        path, size = folder / f"download{SUFFIXES[media_type]}", 0
        digests = {"sha256": hashlib.sha256()}
        algorithm, _, listed = file.checksum.lower().partition(":")
        if algorithm == "md5":
            digests["md5"] = hashlib.md5(usedforsecurity=False)
        with path.open("wb") as stream:
            for chunk in chain([head], chunks):
                if (size := size + len(chunk)) > limit:
                    raise too_large
                stream.write(chunk)
                for digest in digests.values():
                    digest.update(chunk)
        fingerprint = _fingerprint(response, head)
        if algorithm in digests and digests[algorithm].hexdigest() != listed:
            reason = "it does not match the checksum that the catalogue lists"
            # Once may be a bad transfer. Twice is how the catalogue serves it.
            raise UnusableError(reason, fingerprint if file.reason == reason else "")
        return Download(path, digests["sha256"].hexdigest(), media_type, size, fingerprint)

    return _ask(client, file, read, {})


def is_unchanged(client: Client, file: File, *, suspect: bool = False) -> bool:
    """Read only a file's first bytes, to learn that it is still public and still the same.

    A `suspect` file is read to its end if the server gives no date, tag or length to go by.
    """
    headers = {"Range": f"bytes=0-{HEAD_BYTES - 1}"}
    etag = file.fingerprint.partition("\n")[0]
    # DSpace 5 and 6 say "not modified" before they check permissions, so the question is put
    # only to InvenioRDM, which ignores ranges.
    conditional = bool(etag) and client.catalogue.kind == "invenio"
    if conditional:
        headers["If-None-Match"] = etag

    def read(response: httpx.Response) -> bool:
        if conditional and response.status_code == 304:
            return True
        chunks = _paced(client, response)
        head = _judged_head(response, chunks, ranged=True)
        pairs = zip(
            file.fingerprint.split("\n"), _fingerprint(response, head).split("\n"), strict=False
        )
        # A server need not send with a part every header that it sends with the whole.
        compared = [was == now for was, now in pairs if was and now]
        if not (suspect and file.sha256 and compared == [True] and response.status_code == 200):
            return all(compared)
        digest, left = hashlib.sha256(head), file.size or 2**32
        for chunk in chunks:
            if (left := left - len(chunk)) < 0:
                return False
            digest.update(chunk)
        return digest.hexdigest() == file.sha256

    return _ask(client, file, read, headers)


def _ask[T](
    client: Client, file: File, read: Callable[[httpx.Response], T], headers: dict[str, str]
) -> T:
    try:
        return client.download(file.url, read, headers=headers, attempts=ATTEMPTS)
    except ForbiddenUrlError as error:
        # Such as a redirect to a university's sign-in service.
        raise RefusedError(str(error).rstrip(".").replace("The ", "the ", 1)) from error


def _paced(client: Client, response: httpx.Response) -> Iterator[bytes]:
    deadline = time.monotonic() + 3 * client.settings.timeout
    chunks = response.iter_raw()
    # Some servers compress although they were asked not to.
    for _ in range(min(response.headers.get("content-encoding", "").lower().count("gzip"), 2)):
        chunks = gunzipped(chunks, whole=response.status_code == 200)
    for chunk in chunks:
        client.pause(0)
        deadline += len(chunk) / SLOWEST_BYTES_A_SECOND
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the file trickled in too slowly")
        yield chunk


def _judged_head(response: httpx.Response, chunks: Iterator[bytes], *, ranged: bool) -> bytes:
    """Give at least the start of the body, unless it is a refusal or no answer at all."""
    head = b""
    for chunk in chunks:
        if len(head := head + chunk) > HEAD_BYTES:
            break
    status, is_file = response.status_code, _media_type(head) is not None
    if is_challenge_or_notice(b"" if is_file else head, response.headers):
        raise BadReplyError(f"{response.url.host} answers with a bot challenge or a notice.")
    if status in REFUSALS:
        raise RefusedError(f"the catalogue answers {status} to a visitor")
    if status != 200 and not (ranged and status == 206):
        raise BadReplyError(f"{response.url.host} answered {status} for a file.")
    is_page = "html" in response.headers.get("content-type", "") or head.lstrip().startswith(b"<")
    if is_page and not is_file:
        raise RefusedError("a visitor gets a web page, such as a sign-in form, in its place")
    return head


def _media_type(head: bytes) -> str | None:
    """The bytes decide, since servers label PDFs with anything from octet-stream to text."""
    return next((t for t, start in SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def _length(response: httpx.Response) -> int | None:
    headers = response.headers
    if response.status_code == 206:
        stated = headers.get("content-range", "").rpartition("/")[2]
    else:
        stated = "" if "content-encoding" in headers else headers.get("content-length", "")
    return int(stated) if re.fullmatch(r"[0-9]{1,18}", stated) else None


def _fingerprint(response: httpx.Response, head: bytes) -> str:
    etag = response.headers.get("etag", "")[:200]
    return "\n".join(
        [
            etag if etag.isascii() else "",
            response.headers.get("last-modified", "")[:40],
            str(_length(response) or ""),
            hashlib.blake2b(head[:HEAD_BYTES], digest_size=8).hexdigest(),
        ]
    )
