"""A record's files, as the mirror knows them without asking the catalogue."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from index.errors import NotFoundError
from index.files import queries
from index.files.cache import cache_of
from index.files.model import File, State
from index.mirror import Mirror
from index.reading.common import TITLE_CHARACTERS, Result, shorten, timestamp
from index.store.entries import Entry

FileId = Annotated[str, Field(description="A file's id, from list_files or search_pages.")]
PageNumber = Annotated[int, Field(ge=1, description="Counted from 1, whatever is printed on it.")]

Access = Literal["public", "restricted", "unknown"]
ACCESS: dict[State, Access] = {
    "held": "public",
    "failed": "public",
    "restricted": "restricted",
    "refused": "restricted",
    "wanted": "unknown",
    "listed": "unknown",
}
USUAL_REASONS: dict[State, str] = {
    "wanted": "it has not been fetched",
    "listed": "a harvest fetches only PDFs and reference images",
    "restricted": "the catalogue lists it as closed to visitors",
}


class FileInfo(Result):
    id: str
    name: str
    role: Literal["document", "image"] = Field(description="`image` is the reference image.")
    media_type: str
    size: int | None = Field(description="In bytes.")
    access: Access = Field(description="What a visitor gets. `unknown` until it is asked for.")
    state: State = Field(description="`held` once fetched and read. Otherwise see `reason`.")
    reason: str | None = Field(description="Why the mirror does not hold it.")
    cached: bool = Field(description="Whether its bytes are here now. Its text outlasts them.")
    page_count: int | None
    sha256: str | None
    source_url: str = Field(description="The catalogue's own address for it.")
    verified_at: str | None = Field(description="When a visitor was last given it.")


def find_file(mirror: Mirror, file_id: str) -> tuple[File, Entry]:
    """Look up a file of a record that may be shown now."""
    file = queries.get_file(mirror.database, file_id.strip())
    held = mirror.store.by_number([file.entry]) if file else []
    if not (file and held) or file.catalogue in mirror.withheld():
        raise NotFoundError(
            f"No public file {file_id[:100]!r} is in the mirror. list_files gives a record's files."
        )
    mirror.on_read(held[0])
    return file, held[0]


def files_of(mirror: Mirror, entry: Entry) -> list[File]:
    return queries.files_of(mirror.database, [entry.number]).get(entry.number, [])


def record_files(mirror: Mirror, entry: Entry) -> list[FileInfo]:
    return [describe_file(mirror, file) for file in files_of(mirror, entry)]


def describe_file(mirror: Mirror, file: File) -> FileInfo:
    document = queries.get_document(mirror.database, file.sha256) if file.sha256 else None
    return FileInfo(
        id=file.id,
        name=shorten(file.name, TITLE_CHARACTERS),
        role=file.role,
        media_type=document.media_type if document else file.media_type,
        size=document.size if document else file.size,
        access=ACCESS[file.state],
        state=file.state,
        reason=why_not_held(file),
        cached=document is not None and cache_of(mirror.home).path(document).exists(),
        page_count=document.page_count if document else None,
        sha256=file.sha256,
        source_url=file.url,
        verified_at=timestamp(file.seen_at) if document else None,
    )


def why_not_held(file: File) -> str | None:
    return None if file.state == "held" else file.reason or USUAL_REASONS.get(file.state)


def cover_files(mirror: Mirror, numbers: Sequence[int]) -> dict[int, str]:
    """For each entry that has one, the id of its reference image, or else of its first PDF.

    Only files whose bytes are here count, so that a page of thumbnails starts no downloads.
    """
    cache, covers = cache_of(mirror.home), {}
    for number, listed in queries.files_of(mirror.database, numbers).items():
        for file in sorted(listed, key=lambda file: file.role != "image"):
            if file.sha256 and any(cache.folder(file.sha256).glob("document.*")):
                covers[number] = file.id
                break
    return covers
