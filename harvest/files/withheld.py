"""What `private.db` remembers of files that have left the mirror but may come back.

A closed file keeps only its address there, to be tried again: embargoes end without notice.
The files of records that are set aside keep their text there, and their bytes in the cache.
"""

import time
from collections.abc import Sequence

from msgspec import json, structs
from sqlalchemy import and_, delete, exists, insert, select, update

from index.files import queries, writing
from index.files.cache import cache_of
from index.files.model import Document, File, Page
from index.files.tables import closed_files, kept_files
from index.mirror import Mirror
from index.records import split_id
from index.store import writer as store
from index.store.database import chunks
from index.store.private import set_aside


def close(mirror: Mirror, file: File) -> None:
    """Take a held file out of the mirror, its name and address included."""
    if digest := queries.entry_digests(mirror.database, [file.entry]).get(file.entry):
        link = structs.replace(file, state="wanted", sha256=None, fingerprint="")
        row = {"catalogue": file.catalogue, "digest": digest, "checked_at": time.time()}
        with mirror.private.writing() as connection:
            connection.execute(delete(closed_files).where(closed_files.c.id == file.id))
            connection.execute(
                insert(closed_files), {"id": file.id, "file": json.encode(link), **row}
            )
    with store.writing(mirror.database, file.catalogue) as writer:
        writing.forget(writer, file)


def closed_before(mirror: Mirror, catalogue: str, moment: float, limit: int) -> list[File]:
    """The closed files last tried before a moment, oldest first."""
    query = (
        select(closed_files.c.file)
        .where(closed_files.c.catalogue == catalogue, closed_files.c.checked_at < moment)
        .order_by(closed_files.c.checked_at)
    )
    with mirror.private.reading() as connection:
        return [json.decode(file, type=File) for file in connection.scalars(query.limit(limit))]


def note_tried(mirror: Mirror, file: File) -> None:
    with mirror.private.writing() as connection:
        tried = update(closed_files).values(checked_at=time.time())
        connection.execute(tried.where(closed_files.c.id == file.id))


def is_closed(mirror: Mirror, file: File) -> bool:
    """Whether the file was closed, and its record still is as it was then."""
    with mirror.private.reading() as connection:
        then = connection.scalar(select(closed_files.c.digest).where(closed_files.c.id == file.id))
    now = queries.entry_digests(mirror.database, [file.entry]).get(file.entry)
    return then is not None and then == now


def closed_among(mirror: Mirror, ids: Sequence[str]) -> set[str]:
    with mirror.private.reading() as connection:
        return set(connection.scalars(select(closed_files.c.id).where(closed_files.c.id.in_(ids))))


def prune_closed(mirror: Mirror) -> None:
    """Forget the closed files of records that have left, or changed and so listed theirs anew."""
    with mirror.private.reading() as connection:
        rows = connection.execute(select(*closed_files.c["file", "digest"])).all()
    closed = [(json.decode(row.file, type=File), row.digest) for row in rows]
    digests = queries.entry_digests(mirror.database, [file.entry for file, _ in closed])
    forget_closed(mirror, [file.id for file, then in closed if digests.get(file.entry) != then])


def forget_closed(mirror: Mirror, ids: Sequence[str]) -> None:
    for chunk in chunks(ids):
        with mirror.private.writing() as connection:
            connection.execute(delete(closed_files).where(closed_files.c.id.in_(chunk)))


def keep(mirror: Mirror, numbers: Sequence[int]) -> None:
    listed = queries.files_of(mirror.database, numbers)
    for entry in mirror.store.by_number(list(listed)):
        for file in listed[entry.number]:
            if document := queries.get_document(mirror.database, file.sha256):
                pages = queries.get_pages(
                    mirror.database, document.sha256, 1, document.page_count, with_words=True
                )
                row = {
                    "id": file.id,
                    "catalogue": file.catalogue,
                    "record_id": entry.id,
                    "item": split_id(entry.part_of or entry.id)[1],
                    "sha256": document.sha256,
                    "file": json.encode(file),
                    "document": json.encode((document, pages)),
                }
                with mirror.private.writing() as connection:
                    connection.execute(delete(kept_files).where(kept_files.c.id == file.id))
                    connection.execute(insert(kept_files), row)
                cache_of(mirror.home).remove_renders(document.sha256)


def settle_kept(mirror: Mirror) -> set[str]:
    """Give files back to records that returned, and drop those of records that will not.

    Returns the hashes of the documents that are still kept.
    """
    awaited = exists().where(
        and_(
            set_aside.c.catalogue == kept_files.c.catalogue,
            set_aside.c.upstream_id == kept_files.c.item,
            set_aside.c.expires_at > time.time(),
        )
    )
    with mirror.private.reading() as connection:
        query = select(*kept_files.c["record_id", "sha256", "file"], awaited.label("awaited"))
        rows = connection.execute(query).all()
    present = mirror.store.by_id([row.record_id for row in rows])
    kept, done = set(), []
    for row in rows:
        file, entry = json.decode(row.file, type=File), present.get(row.record_id)
        if entry is None and row.awaited:
            kept.add(row.sha256)
        elif entry and entry.number == file.entry and _is_held(mirror, file):
            kept.add(row.sha256)  # It is being set aside at this moment.
        else:
            if entry and entry.number != file.entry:
                _restore(mirror, file, entry.number)
            done.append(file.id)
    for chunk in chunks(done):
        with mirror.private.writing() as connection:
            connection.execute(delete(kept_files).where(kept_files.c.id.in_(chunk)))
    return kept


def _is_held(mirror: Mirror, file: File) -> bool:
    now = queries.get_file(mirror.database, file.id)
    return now is not None and now.sha256 == file.sha256


def _restore(mirror: Mirror, kept: File, number: int) -> None:
    with mirror.private.reading() as connection:
        stored = connection.scalar(select(kept_files.c.document).where(kept_files.c.id == kept.id))
    with store.writing(mirror.database, kept.catalogue) as writer:
        listed = queries.files_of(mirror.database, [number]).get(number, [])
        if kept.from_page:
            fits = all(file.from_page for file in listed)
        else:
            fits = any(file.link == kept.link and file.state != "held" for file in listed)
        if stored and fits and queries.entry_digests(mirror.database, [number]):
            document, pages = json.decode(stored, type=tuple[Document, list[Page]])
            writing.hold(writer, structs.replace(kept, entry=number, checked_at=0), document, pages)
