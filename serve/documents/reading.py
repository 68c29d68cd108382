"""Listing, downloading and reading the files of a record."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from index.errors import NotFoundError, SheafError, UsageError
from index.files.model import File
from index.reading.common import (
    TITLE_CHARACTERS,
    Cursor,
    RecordId,
    Result,
    cursor_after,
    fitting,
    offset_of,
    shorten,
    timestamp,
)
from index.reading.files import FileId, FileInfo, describe_file, files_of
from index.reading.full_text import Passage, Place, read_on
from index.reading.pages import require_page
from index.reading.records import labelled_fields, named_authorities
from index.store.entries import Entry
from serve.documents.addresses import Located, located
from serve.documents.desk import Desk
from serve.web.links import file_path

FILES_AN_ANSWER = 100
FETCHED_FOR_TEXT = 3
"""Reading a record's text fetches this many of its files at most, since someone is waiting."""
CONTINUATION = "#from="


class FileList(Result):
    record_id: str
    title: str
    url: str
    total: int
    files: list[FileInfo]
    next_cursor: str | None
    note: str | None = Field(description="What to know about this list. Pass it on.")


class Downloaded(FileInfo, Located):
    record_id: str


class RecordText(Result):
    id: str
    title: str
    url: str
    verified_at: str
    pages: list[Passage] = Field(description="A long page continues in the next answer.")
    next_cursor: str | None
    note: str | None = Field(description="What to know about this text. Pass it on.")


class Fetched(Result):
    id: str
    title: str
    text: str
    url: str
    metadata: dict[str, str] = Field(description="`next_id`, if present, fetches the next part.")


def list_files(desk: Desk, id: RecordId, cursor: Cursor = None) -> FileList:
    """List a record's files, with whether a visitor may have each and how many pages it has."""
    entry, offset = desk.mirror.find(id), offset_of(cursor)
    note = _look_for_files(desk, entry)
    listed = files_of(desk.mirror, entry)
    shown = [describe_file(desk.mirror, file) for file in listed[offset:][:FILES_AN_ANSWER]]
    shown = shown[: fitting(shown)]
    if not (listed or note):
        note = "The mirror knows of no public files for this record."
    return FileList(
        record_id=entry.id,
        title=shorten(entry.record.title, TITLE_CHARACTERS),
        url=entry.record.url,
        total=len(listed),
        files=shown,
        next_cursor=cursor_after(offset, len(shown), len(listed)),
        note=note,
    )


def download_file(desk: Desk, file_id: FileId) -> Downloaded:
    """Get a public PDF or image into the cache, where its text can be searched, and link to it.

    The catalogue is asked only if the bytes are not here. To see a page, use render_pdf_pages.
    """
    opened = desk.open(file_id)
    where = located(desk, file_path(opened.file.id), desk.path(opened))
    described = describe_file(desk.mirror, opened.file).model_dump()
    return Downloaded(record_id=opened.entry.id, **described, **where)


def get_record_text(
    desk: Desk,
    id: RecordId,
    file_id: Annotated[str | None, Field(description="Only this one of its files.")] = None,
    page: Annotated[
        int | None, Field(ge=1, description="Start at this page of that file, or of its first PDF.")
    ] = None,
    cursor: Cursor = None,
) -> RecordText:
    """Read a record's full text: the catalogue's transcription, then its files page by page.

    Text from scans holds misreadings. Check what matters against render_pdf_pages.
    """
    entry = desk.mirror.find(id)
    start = Place.of(cursor) if cursor else Place()
    notes: list[str] = []
    if file_id:
        opened = desk.open(file_id, *([page] if page else []))
        if opened.entry.number != entry.number:
            raise UsageError(f"That file belongs to {opened.entry.id}. Give that as the id.")
        files = [opened.file]
    else:
        files, notes = _readable_files(desk, entry)
    if page and not cursor:
        if not (first := next((file for file in files if file.sha256), None)):
            raise NotFoundError("This record has no pages of text. list_files says why.")
        require_page(page, desk.open(first.id).document.page_count)
        start = Place(first.position + 1, page)
    passages, after = read_on(desk.mirror, "" if file_id else entry.record.text, files, start)
    if not passages and not cursor:
        notes.insert(0, "The mirror holds no full text of this record. get_record describes it.")
    if any(passage.needs_ocr for passage in passages):
        notes.append("Some pages are scans with no text yet. See them with render_pdf_pages.")
    return RecordText(
        id=entry.id,
        title=shorten(entry.record.title, TITLE_CHARACTERS),
        url=entry.record.url,
        verified_at=timestamp(entry.verified_at),
        pages=passages,
        next_cursor=after.cursor if after else None,
        note=" ".join(notes) or None,
    )


def fetch(
    desk: Desk,
    id: Annotated[str, Field(description="An id from `search`, or `next_id` from a long text.")],
) -> Fetched:
    """Read one result of `search`: its description, then the text of its files.

    A long text comes in parts. To go on, fetch the `next_id` in `metadata`.
    """
    reference, continued, cursor = id.partition(CONTINUATION)
    entry = desk.mirror.find(reference)
    files, notes = _readable_files(desk, entry)
    start = Place.of(cursor) if continued else Place()
    passages, after = read_on(desk.mirror, "\n".join(_described(desk, entry)), files, start)
    names = {file.id: shorten(file.name, 60) for file in files}
    parts = [_headed(passage, names) for passage in passages]
    metadata = {"catalogue": entry.catalogue, "verified_at": timestamp(entry.verified_at)}
    if after:
        metadata["next_id"] = entry.id + CONTINUATION + after.cursor
        parts.append(f"[The text goes on. Fetch {metadata['next_id']}]")
    if notes:
        metadata["note"] = " ".join(notes)
    return Fetched(
        id=entry.id,
        title=shorten(entry.record.title, TITLE_CHARACTERS),
        text="\n\n".join(parts),
        url=entry.record.url,
        metadata=metadata,
    )


def _described(desk: Desk, entry: Entry) -> Iterator[str]:
    yield entry.record.title
    if ancestors := desk.mirror.store.ancestors([entry])[entry.number]:
        yield "Part of: " + " > ".join(ancestor.record.title for ancestor in ancestors)
    yield from (f"{label}: {text}" for label, text in labelled_fields(entry.record))
    if named := named_authorities(desk.mirror, entry, None):
        yield "Names: " + "; ".join(authority.name for authority in named)
    if entry.record.text:
        yield f"\n{entry.record.text}"


def _headed(passage: Passage, names: dict[str, str]) -> str:
    if passage.file_id is None:
        return passage.text
    facts = [names[passage.file_id], f"page {passage.page}"]
    if passage.label not in ("", str(passage.page)):
        facts.append(f"printed as {passage.label}")
    if passage.needs_ocr or passage.source == "ocr":
        facts.append("a scan not yet read" if passage.needs_ocr else "read by OCR")
    return f"[{', '.join(facts)}]\n{passage.text}"


def _look_for_files(desk: Desk, entry: Entry) -> str | None:
    try:
        desk.look_for_files(entry)
    except SheafError as error:
        return f"The record's page, which may link to files, cannot be read now. {error}"
    return None


def _readable_files(desk: Desk, entry: Entry) -> tuple[list[File], list[str]]:
    """The record's documents, after fetching the first few if that was left until now."""

    def documents() -> list[File]:
        return [file for file in files_of(desk.mirror, entry) if file.role == "document"]

    notes = list(filter(None, [_look_for_files(desk, entry)]))
    if desk.fetches_on_demand(entry):
        for file in [file for file in documents() if file.state == "wanted"][:FETCHED_FOR_TEXT]:
            try:
                desk.open(file.id)
            except SheafError as error:
                notes.append(str(error))
    files = documents()
    if unread := sum(file.state not in ("held", "listed") for file in files):
        notes.append(f"The text of {unread} of its files is not here. list_files says why.")
    return files, list(dict.fromkeys(notes))
