"""Which files each entry lists. The store calls these inside its own transaction."""

import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from msgspec import structs
from sqlalchemy import Connection, bindparam, delete, exists, select, update

from index.files.model import PDF, File, State, file_id
from index.files.tables import documents, files, landing_pages, pages
from index.records import FileLink
from index.store.database import chunks, insert_rows
from index.store.tables import entries
lazy from index.store.writer import Writer

PDF_TYPES = frozenset({PDF, "application/x-pdf"})
VAGUE_TYPES = frozenset({"", "application/octet-stream", "binary/octet-stream"})
ADDRESS = re.compile(r"([^/?#]*//[^/?#]*)?([^?#]*)")
OTHER_ENDING = re.compile(r"\.(?!pdf$|php$|cgi$|aspx?$|jsp$)[a-z][a-z0-9]{1,3}$", re.IGNORECASE)

_OF_ENTRIES = (
    select(files)
    .where(files.c.entry.in_(bindparam("numbers", expanding=True)))
    .order_by(files.c.entry, files.c.position)
)


def replace(
    writer: Writer, listed: Mapping[int, Sequence[FileLink]], *, from_page: bool = False
) -> None:
    """Entries, by number, that are new with files or have changed, with all they list now."""
    if not listed:
        return
    connection, numbers = writer.connection, list(listed)
    old = {
        file.id: file
        for file in of_entries(connection, numbers)
        if file.from_page == from_page or (file.from_page and _displaces(listed[file.entry], file))
    }
    record_ids = {
        number: identifier
        for chunk in chunks([number for number in numbers if listed[number]])
        for number, identifier in connection.execute(
            select(entries.c.number, entries.c.id).where(entries.c.number.in_(chunk))
        )
    }
    new: dict[str, File] = {}
    for number, identifier in record_ids.items():
        for position, link in enumerate(listed[number]):
            file = _described(link, identifier, number, writer.catalogue, position, from_page)
            new.setdefault(file.id, _carried_over(file, old.get(file.id)))
    rewrite(writer, list(old.values()), list(new.values()))


def restamped(writer: Writer, numbers: Sequence[int]) -> None:
    """These entries are newly dated but read the same, as when only a file was replaced."""
    for chunk in chunks(numbers):
        writer.connection.execute(update(files).where(files.c.entry.in_(chunk)), {"checked_at": 0})
        page = update(landing_pages).where(landing_pages.c.entry.in_(chunk))
        writer.connection.execute(page, {"read_at": None})


def drop(writer: Writer, numbers: Sequence[int]) -> None:
    """These entries are about to be deleted."""
    rewrite(writer, of_entries(writer.connection, numbers), [])
    for chunk in chunks(numbers):
        writer.connection.execute(delete(landing_pages).where(landing_pages.c.entry.in_(chunk)))


def listed_by(connection: Connection, numbers: Sequence[int]) -> dict[int, list[FileLink]]:
    """The links as the catalogue gave them, for setting records aside."""
    listed: dict[int, list[FileLink]] = {}
    for file in of_entries(connection, numbers):
        if not file.from_page:
            listed.setdefault(file.entry, []).append(file.link)
    return listed


def of_entries(connection: Connection, numbers: Sequence[int]) -> list[File]:
    return [
        File(*row)
        for chunk in chunks(numbers)
        for row in connection.execute(_OF_ENTRIES, {"numbers": chunk}).all()
    ]


def rewrite(writer: Writer, old: Sequence[File], new: Sequence[File]) -> None:
    """Swap rows. A document's text leaves in the same transaction as its last file."""
    for chunk in chunks([file.id for file in old]):
        writer.connection.execute(delete(files).where(files.c.id.in_(chunk)))
    insert_rows(writer.connection, files, [structs.astuple(file) for file in new])
    lost = {(file.id, file.sha256) for file in old if file.sha256}
    lost -= {(file.id, file.sha256) for file in new}
    _drop_unheld(writer.connection, {sha256 for _, sha256 in lost})
    if lost or {file.id for file in old} - {file.id for file in new}:
        writer.note_erasure()


def _displaces(listed: Sequence[FileLink], from_page: File) -> bool:
    """A file from a landing page stays until the page drops it or the metadata names its own."""
    return any(link.role == "document" or link.url == from_page.url for link in listed)


def _drop_unheld(connection: Connection, hashes: Iterable[str]) -> None:
    for chunk in chunks(list(hashes)):
        unheld = delete(documents).where(
            documents.c.sha256.in_(chunk), ~exists().where(files.c.sha256 == documents.c.sha256)
        )
        gone = connection.scalars(unheld.returning(documents.c.sha256)).all()
        connection.execute(delete(pages).where(pages.c.sha256.in_(gone)))


def _described(
    link: FileLink, record_id: str, entry: int, catalogue: str, position: int, from_page: bool
) -> File:
    address = ADDRESS.match(link.url)
    assert address
    name = link.name or unquote(address[2].rpartition("/")[2])
    return File(
        file_id(record_id, link.url),
        entry,
        catalogue,
        position,
        link.url,
        address[1] or "",
        name,
        link.media_type,
        link.size if link.size is not None and 0 <= link.size < 2**63 else None,
        link.checksum,
        link.role,
        from_page,
        _first_state(link, name),
    )


def _first_state(link: FileLink, name: str) -> State:
    if link.restricted:
        return "restricted"
    media_type = link.media_type.partition(";")[0].strip().lower()
    may_be_pdf = media_type in VAGUE_TYPES and not OTHER_ENDING.search(name)
    return "wanted" if link.role == "image" or media_type in PDF_TYPES or may_be_pdf else "listed"


def _carried_over(file: File, before: File | None) -> File:
    """Keep what was fetched, unless the catalogue now closes the file or describes other bytes."""
    if before is None or before.state != "held" or file.state == "restricted":
        return file
    for was, now in ((before.checksum, file.checksum), (before.size, file.size)):
        if was and now and was != now:
            return file
    # Its record changed, which is reason to look at it again in this run.
    return structs.replace(
        file,
        state="held",
        sha256=before.sha256,
        fingerprint=before.fingerprint,
        seen_at=before.seen_at,
    )
