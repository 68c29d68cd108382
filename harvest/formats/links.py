"""Which of a record's addresses is its page, and which are its files."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

from msgspec.structs import replace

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
_URL = re.compile(
    r"(?i:https?)://(?:www\.)?(\[[0-9a-fA-F:]++\]|[^/?#\s:@\\]++)(?::\d+)?(/[^?#\s]*+)?([?#]\S*+)?"
)
_BARE_IDENTIFIER = re.compile(r"(?i:doi: ?|info:doi/)?(10\.\d{4,9}/\S+)|(?i:hdl: ?)(\d[^\s/]*/\S+)")
_DOWNLOAD = re.compile(r"/(?:bitstreams?/|viewcontent\.cgi|article/download/|pdf/|thumbnail/)")
_CHECKSUM = re.compile(r"md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}")
# DSpace's prefix until a site registers one: the handle resolver does not know it.
_UNREGISTERED_HANDLE = "/123456789/"
_DSPACE_SITE = re.compile(r"(.+?)(?:/server)?/oai/\w+")
_OWN_HOST, _HANDLE, _SISTER_HOST, _DOI, _ELSEWHERE, _UNUSABLE = range(6)


def is_web_address(value: str) -> bool:
    return "://" in value and _URL.fullmatch(value) is not None


@lru_cache(maxsize=256)
def _host(url: str) -> str:
    match = _URL.match(url)
    return match[1].lower() if match else ""


def on_own_host(url: str, base_url: str) -> bool:
    match = _URL.match(url)
    return match is not None and match[1].lower() == _host(base_url)


def _site(host: str) -> str:
    """`example.org` for `api.example.org`, but never a registry's own, such as `ac.uk`."""
    parent = host.partition(".")[2]
    return parent if parent.find(".") > 3 else host


def landing_page(addresses: Iterable[str], base_url: str) -> str:
    """Prefer the catalogue's own host, then a handle, a sister host, a DOI and any other page.

    Never a file, a licence or the front page of a site.
    """
    best, best_rank = "", _UNUSABLE
    for address in addresses:
        if not (match := _URL.fullmatch(address) or _resolver_url(address)):
            continue
        host, path, query = match.groups("")
        rank = _rank_of(host, base_url)
        if rank != _DOI and not _may_be_page(path, query):
            continue
        if rank == _OWN_HOST:
            return address
        unregistered = rank == _HANDLE and path.startswith(_UNREGISTERED_HANDLE)
        if unregistered and (dspace := _DSPACE_SITE.match(base_url)):
            return f"{dspace[1]}/handle{path}"
        if rank < best_rank:
            best, best_rank = match[0], rank
    return best


@lru_cache(maxsize=1024)
def _rank_of(host: str, base_url: str) -> int:
    host, own = host.lower(), _host(base_url)
    if host in _DOI_HOSTS:
        return _DOI
    if host in _NEVER_A_PAGE:
        return _UNUSABLE
    if host in _HANDLE_HOSTS:
        return _HANDLE
    if host == own:
        return _OWN_HOST
    return _SISTER_HOST if _site(host) == _site(own) else _ELSEWHERE


def _resolver_url(identifier: str) -> re.Match[str] | None:
    if not (bare := _BARE_IDENTIFIER.fullmatch(identifier)):
        return None
    resolver = "doi.org" if bare[1] else "hdl.handle.net"
    return _URL.fullmatch(f"https://{resolver}/{quote(bare[1] or bare[2], safe='/:;()%')}")


def _may_be_page(path: str, query: str) -> bool:
    if ("." in path and _ending(path) in _FILE_ENDINGS) or _DOWNLOAD.search(path):
        return False
    return len(path) > 1 or bool(query)


def _ending(name: str) -> str:
    return name.rpartition(".")[2].lower()


def file_link(
    url: str,
    *,
    name: str = "",
    media_type: str = "",
    size: str = "",
    checksum: str = "",
    restricted: bool = False,
    preview: bool = False,
) -> FileLink | None:
    """Describe a file from what a catalogue says of it. None unless its address is http(s).

    `checksum` is `algorithm:hex`. A `preview` is a picture of the item, not a file of it.
    """
    url = url.strip().replace(" ", "%20")
    if not (match := _URL.fullmatch(url)):
        return None
    named = bool(name)
    name = name or unquote((match[2] or "").rpartition("/")[2])
    media_type = media_type.partition(";")[0].strip().lower()
    if "/" not in media_type or media_type == "application/octet-stream":
        media_type = _MEDIA_TYPES.get(_ending(name), "")
    elif media_type == PDF and not named and _ending(name) != "pdf":
        name = f"{name.partition('.')[0] or 'document'}.pdf"
    checksum = checksum.lower().replace("sha-", "sha")
    return FileLink(
        url,
        name,
        media_type,
        int(size) if size.isdecimal() and len(size) < 19 else None,
        checksum if _CHECKSUM.fullmatch(checksum) else "",
        "image" if preview else "document",
        restricted,
    )


def names_pdf_or_image(url: str) -> bool:
    return url.partition("?")[0].rpartition(".")[2].lower() in _MEDIA_TYPES


def is_pdf_or_image(file: FileLink) -> bool:
    return file.media_type in _MEDIA_TYPES.values()


def with_reference_image(files: Iterable[FileLink]) -> list[FileLink]:
    """Drop repeats and keep one reference image: the item's own picture, or else a preview."""
    unique: dict[str, FileLink] = {}
    for file in files:
        unique.setdefault(file.url, file)
    documents = [file for file in unique.values() if file.role == "document"]
    # Pictures beside a PDF are its figures or its cover.
    if all(file.media_type != PDF for file in documents):
        for place, file in enumerate(documents):
            if file.media_type in _IMAGE_TYPES.values() and not file.restricted:
                documents[place] = replace(file, role="image")
                return documents
    return documents + [file for file in unique.values() if file.role == "image"][:1]
