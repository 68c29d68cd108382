"""Recording what became of a file. Each call checks that its record still lists it."""

from collections.abc import Sequence

from msgspec import structs
from sqlalchemy import insert, select, update

from index.files import links
from index.files.model import Document, File, Page, State
from index.files.tables import documents, files, landing_pages, pages
from index.store.database import insert_rows
from index.store.writer import Writer


def hold(writer: Writer, file: File, document: Document, text: Sequence[Page]) -> None:
    """Store a file as fetched, with its document unless another file already brought that."""
    connection = writer.connection
    before = _current(writer, file.id)
    if not connection.scalar(select(documents.c.size).where(documents.c.sha256 == document.sha256)):
        connection.execute(insert(documents), structs.asdict(document))
        insert_rows(connection, pages, [(document.sha256, *structs.astuple(p)) for p in text])
    held = structs.replace(file, state="held", reason="", sha256=document.sha256)
    links.rewrite(writer, [before] if before else [], [held])
    if before is None or before.sha256 != document.sha256:
        writer.touch([file.entry])


def is_listed(writer: Writer, file: File) -> bool:
    """Whether the record lists the file just as it did when the request for it began."""
    current = _current(writer, file.id)
    return current is not None and (current.link, current.entry) == (file.link, file.entry)


def set_outcome(
    writer: Writer, file: File, state: State, reason: str, fingerprint: str = ""
) -> None:
    """Record why a file is not held, dropping whatever was held of it."""
    if before := _current(writer, file.id):
        changes = {"sha256": None, "fingerprint": fingerprint, "checked_at": writer.now}
        after = structs.replace(before, state=state, reason=reason, **changes)
        links.rewrite(writer, [before], [after])
        if before.state != state:
            writer.touch([file.entry])


def note_seen(writer: Writer, file: File) -> None:
    reason = "" if file.state == "held" else file.reason
    seen = update(files).values(checked_at=writer.now, seen_at=writer.now, reason=reason)
    writer.connection.execute(seen.where(files.c.id == file.id))


def note_unanswered(writer: Writer, file: File, reason: str) -> None:
    """Send a file to the back of the queue. One that was refused or failed keeps its reason."""
    asked = update(files).where(files.c.id == file.id).values(checked_at=writer.now)
    writer.connection.execute(
        asked.values(reason=reason) if file.state not in ("refused", "failed") else asked
    )


def forget(writer: Writer, file: File) -> None:
    if before := _current(writer, file.id):
        links.rewrite(writer, [before], [])
        if file.from_page:
            # Its page may now link to another.
            page = update(landing_pages).where(landing_pages.c.entry == file.entry)
            writer.connection.execute(page, {"read_at": None})
        writer.touch([file.entry])


def set_ocr(writer: Writer, sha256: str, page: int, text: str, words: str) -> None:
    """Finish a page's OCR. With no text, the page keeps what it had."""
    values: dict[str, object] = {"needs_ocr": False}
    if text:
        values |= {"source": "ocr", "text": text, "words": words}
    writer.connection.execute(
        update(pages).where(pages.c.sha256 == sha256, pages.c.page == page), values
    )
    holders = select(files.c.entry).where(files.c.sha256 == sha256).distinct()
    writer.touch(writer.connection.scalars(holders).all() if text else [])


def _current(writer: Writer, identifier: str) -> File | None:
    row = writer.connection.execute(select(files).where(files.c.id == identifier)).first()
    return File(*row) if row else None
