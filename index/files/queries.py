"""Reading files, documents and pages from the store."""

from collections.abc import Generator, Iterator, Sequence

from sqlalchemy import ColumnElement, bindparam, func, select

from index.files import links
from index.files.model import Document, File, Page
from index.files.tables import documents, files, pages
from index.store.database import Database, chunks
from index.store.tables import entries

MAX_RECORD_CHARACTERS = 5_000_000
PAGES_A_READ = 50

_FILE = select(files).where(files.c.id == bindparam("id"))
_DOCUMENT = select(documents).where(documents.c.sha256 == bindparam("sha256"))
_ANY_DOCUMENT = select(documents.c.sha256).limit(1)
_LABELS = select(pages.c.page, pages.c.label).where(
    pages.c.sha256 == bindparam("sha256"), pages.c.label != ""
)
_PAGE_COLUMNS = pages.c["page", "label", "source", "needs_ocr", "text"]
_PAGES = (
    select(*_PAGE_COLUMNS)
    .where(
        pages.c.sha256 == bindparam("sha256"),
        pages.c.page.between(bindparam("first"), bindparam("last")),
    )
    .order_by(pages.c.page)
)

_NOT_CLOSED = (
    "SELECT entry, sha256 FROM files WHERE state NOT IN ('restricted', 'refused') AND entry IN"
)


def get_file(database: Database, identifier: str) -> File | None:
    with database.reading() as connection:
        row = connection.execute(_FILE, {"id": identifier}).first()
    return File(*row) if row else None


def find_files(database: Database, *conditions: ColumnElement[bool], limit: int) -> list[File]:
    """Matching files, those longest unchecked first."""
    order = files.c["checked_at", "entry", "position"]
    with database.reading() as connection:
        rows = connection.execute(select(files).where(*conditions).order_by(*order).limit(limit))
        return [File(*row) for row in rows]


def count_files(database: Database, *conditions: ColumnElement[bool]) -> int:
    with database.reading() as connection:
        query = select(func.count()).select_from(files).where(*conditions)
        return connection.execute(query).scalar_one()


def files_of(database: Database, numbers: Sequence[int]) -> dict[int, list[File]]:
    """The files of those entries that have any, in the catalogue's order."""
    found: dict[int, list[File]] = {}
    with database.reading() as connection:
        for file in links.of_entries(connection, numbers):
            found.setdefault(file.entry, []).append(file)
    return found


def get_document(database: Database, sha256: str | None) -> Document | None:
    with database.reading() as connection:
        row = connection.execute(_DOCUMENT, {"sha256": sha256}).first()
    return Document(*row) if row else None


def get_pages(
    database: Database, sha256: str, first: int, last: int, *, with_words: bool = False
) -> list[Page]:
    query = _PAGES.add_columns(pages.c.words) if with_words else _PAGES
    with database.reading() as connection:
        rows = connection.execute(query, {"sha256": sha256, "first": first, "last": last})
        return [Page(*row) for row in rows]


def page_labels(database: Database, sha256: str) -> dict[int, str]:
    """The printed labels of those pages that have one."""
    with database.reading() as connection:
        return {row.page: row.label for row in connection.execute(_LABELS, {"sha256": sha256})}


def awaiting_ocr(database: Database, sha256: str) -> list[int]:
    query = select(pages.c.page).where(pages.c.sha256 == sha256, pages.c.needs_ocr)
    with database.reading() as connection:
        return list(connection.scalars(query.order_by(pages.c.page)))


def with_files(database: Database, numbers: Sequence[int]) -> dict[int, bool]:
    """The entries that list a file not known to be closed, and whether any has been read."""
    held: dict[int, bool] = {}
    for entry, sha256 in database.rows(_NOT_CLOSED, numbers):
        held[entry] = held.get(entry, False) or sha256 is not None
    return held


def text_of(database: Database, number: int) -> list[str]:
    return list(stream_text_of(database, number))


def stream_text_of(database: Database, number: int) -> Generator[str]:
    """The text of an entry's files, a page an item, up to a limit."""
    room = MAX_RECORD_CHARACTERS
    for file in files_of(database, [number]).get(number, []):
        for page in stream_pages(database, file.sha256) if file.sha256 else ():
            yield page.text
            if (room := room - len(page.text)) <= 0:
                return


def stream_pages(database: Database, sha256: str, first: int = 1) -> Iterator[Page]:
    """A document's pages from one on, holding no read open."""
    while batch := get_pages(database, sha256, first, first + PAGES_A_READ - 1):
        yield from batch
        first += PAGES_A_READ


def any_documents(database: Database) -> bool:
    with database.reading() as connection:
        return connection.scalar(_ANY_DOCUMENT) is not None


def entry_digests(database: Database, numbers: Sequence[int]) -> dict[int, str]:
    """What each held entry says now, as a hash that changes when it does."""
    query = select(entries.c.number, entries.c.digest)
    with database.reading() as connection:
        return {
            row.number: row.digest
            for chunk in chunks(numbers)
            for row in connection.execute(query.where(entries.c.number.in_(chunk)))
        }


def any_awaiting_ocr(database: Database) -> bool:
    with database.reading() as connection:
        return connection.scalar(select(pages.c.page).where(pages.c.needs_ocr).limit(1)) is not None
