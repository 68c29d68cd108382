"""Which of a record's addresses is its page, and which are its files."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from index.records import FileLink

PDF = "application/pdf"

_IMAGE_TYPES = {
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "png": "image/png",
    "gif": "image/gif",
    "webp": "image/webp",
}
_MEDIA_TYPES = {"pdf": PDF, **_IMAGE_TYPES}
_OTHER_FILES = "tif tiff jp2 djvu doc docx xls xlsx ppt pptx epub zip gz csv txt mp3 mp4 wav mov"
_FILE_ENDINGS = frozenset({*_MEDIA_TYPES, *_OTHER_FILES.split()})
_HANDLE_HOSTS = frozenset({"hdl.handle.net", "handle.net"})
_DOI_HOSTS = frozenset({"doi.org", "dx.doi.org"})
_NEVER_A_PAGE = frozenset(
    {"creativecommons.org", "rightsstatements.org", "opensource.org", "spdx.org", "orcid.org"}
)
_URL = re.compile(r"(?i:https?)://(?:www\.)?([^/?#\s:@\\]+)(?::\d+)?(/[^?#\s]*)?([?#]\S*)?")
_BARE_IDENTIFIER = re.compile(r"(?i:doi: ?|info:doi/)?(10\.\d{4,9}/\S+)|(?i:hdl: ?)(\d\S*/\S+)")
_DOWNLOAD = re.compile(r"/bitstreams?/|/viewcontent\.cgi|/article/download/|/pdf/|/thumbnail/")
_CHECKSUM_LENGTHS = {"md5": 32, "sha256": 64}
_OWN_HOST, _HANDLE, _DOI, _ELSEWHERE, _SITE_ROOT, _UNUSABLE = range(6)


def is_web_address(value: str) -> bool:
    return _URL.fullmatch(value) is not None


@lru_cache(maxsize=256)
def _host(url: str) -> str:
    match = _URL.match(url)
    return match[1].lower() if match else ""


def landing_page(addresses: Iterable[str], base_url: str) -> str:
    """Prefer the catalogue's own host, then a handle, a DOI and any other page. Never a file."""
    best, best_rank = "", _UNUSABLE
    for address in addresses:
        if match := _URL.fullmatch(address):
            host, path = match[1].lower(), match[2] or "/"
            if host in _DOI_HOSTS:
                rank = _DOI
            elif host in _HANDLE_HOSTS:
                rank = _HANDLE
            elif host in _NEVER_A_PAGE or _ending(path) in _FILE_ENDINGS or _DOWNLOAD.search(path):
                continue
            elif path == "/" and not match[3]:
                rank = _SITE_ROOT
            elif host == _host(base_url):
                return address
            else:
                rank = _ELSEWHERE
        elif bare := _BARE_IDENTIFIER.fullmatch(address):
            rank, resolver = (_DOI, "doi.org") if bare[1] else (_HANDLE, "hdl.handle.net")
            address = f"https://{resolver}/{bare[1] or bare[2]}"
        else:
            continue
        if rank < best_rank:
            best, best_rank = address, rank
    return best


def _ending(name: str) -> str:
    return name.rpartition(".")[2].lower()


def file_link(url: str) -> FileLink | None:
    match = _URL.fullmatch(url)
    if not match or not match[2] or _ending(match[2]) != "pdf":
        return None
    return FileLink(url, unquote(match[2].rpartition("/")[2]), PDF)
