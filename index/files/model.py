"""A record's file, the document that its bytes are, and that document's pages."""

from hashlib import blake2b
from typing import Literal

from msgspec import Struct

from index.records import FileLink

PDF = "application/pdf"
SUFFIXES = {
    PDF: ".pdf",
    "image/jpeg": ".jpg",
    "image/png": ".png",
    "image/gif": ".gif",
    "image/webp": ".webp",
    "image/tiff": ".tif",
    "image/jp2": ".jp2",
}
"""The types that the cache takes."""

State = Literal["wanted", "listed", "restricted", "held", "refused", "failed"]
"""
wanted      a PDF or reference image that has not been fetched
listed      any other file: a harvest leaves it alone
restricted  the catalogue says that it is closed
held        fetched and read
refused     a visitor who asks for it is turned away
failed      fetched, but of no use
"""

TextSource = Literal["pdf", "ocr"]


class File(Struct, gc=False):
    """A row of `files`."""

    id: str
    entry: int
    catalogue: str
    position: int
    url: str
    origin: str
    name: str
    media_type: str
    size: int | None
    checksum: str
    role: Literal["document", "image"]
    from_page: bool
    """Found on the record's landing page, not in its metadata."""
    state: State
    reason: str = ""
    sha256: str | None = None
    fingerprint: str = ""
    """What a recheck compares, to notice other bytes at the same address."""
    checked_at: float = 0
    """When it was last asked for. 0 makes it due."""
    seen_at: float = 0
    """When a visitor was last given it."""

    @property
    def link(self) -> FileLink:
        closed = self.state == "restricted"
        return FileLink(
            self.url, self.name, self.media_type, self.size, self.checksum, self.role, closed
        )


class Document(Struct, gc=False):
    sha256: str
    media_type: str
    size: int
    page_count: int


class Page(Struct, gc=False):
    page: int
    label: str
    source: TextSource
    needs_ocr: bool
    text: str
    words: str | None = None


def file_id(record_id: str, url: str) -> str:
    """The same in every mirror and after every harvest, so that it can be cited."""
    return "file_" + blake2b(f"{record_id}\n{url}".encode(), digest_size=10).hexdigest()
