"""A portable copy of the mirror: one plain SQLite file with full-text search."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec import json
from sqlite_utils import Database

from index.errors import SheafError, UsageError
from index.export.destination import written_aside
from index.export.json_lines import fields_of
from index.export.placed import Placed, place
from index.files.queries import files_of, get_document, get_pages
from index.mirror import Mirror
from index.reading.common import Result, timestamp
from index.records import record_id
from index.store.entries import Entry
from index.store.tables import entries

APPLICATION_ID = b"Shef"
"""Marks a file as a snapshot in SQLite's header, so that only a snapshot is replaced unasked."""
_APPLICATION_ID_AT = slice(68, 72)

_COLUMNS = {
    "catalogues": ("name", "title", "url", "kind", "verified_at"),
    "records": (
        *("id", "catalogue", "title", "date", "year_from", "year_to", "creators", "contributors"),
        *("reference_code", "level", "parent_id", "position", "part_of", "repository"),
        *("description", "subjects", "places", "types", "languages", "language_codes"),
        *("rights", "rights_labels", "publishers", "collections", "other_titles", "identifiers"),
        *("details", "text", "url", "verified_at"),
    ),
    "authorities": (
        *("id", "catalogue", "type", "name", "other_names", "dates", "description", "details"),
        *("url", "verified_at"),
    ),
    "authority_links": ("record_id", "authority_id", "role"),
    "pages": ("record_id", "file_id", "file_name", "page", "text"),
}
_INTEGERS = {"year_from", "year_to", "position", "page"}
# Python's driver takes far longer to bind None than an empty string.
_VALUE = "nullif(?, '')"
_KEYS = {"catalogues": "name", "records": "id", "authorities": "id"}
_REFERENCES = {
    "records": [("catalogue", "catalogues", "name"), ("parent_id", "records", "id")],
    "authorities": [("catalogue", "catalogues", "name")],
    "authority_links": [("record_id", "records", "id"), ("authority_id", "authorities", "id")],
    "pages": [("record_id", "records", "id")],
}
_SEARCHED = {
    "records": (
        *("title", "other_titles", "creators", "contributors", "reference_code", "description"),
        *("subjects", "places", "text"),
    ),
    "authorities": ("name", "other_names", "description"),
    "pages": ("text",),
}


class Snapshot(Result):
    path: str
    catalogues: int
    records: int
    authorities: int
    size: int


def write_snapshot(
    mirror: Mirror, path: Path, catalogue: str | None = None, *, replace: bool = False
) -> Snapshot:
    """Copy the public records of one catalogue, or all. `replace` overwrites any file."""
    path = path.expanduser()
    names = [mirror.catalogue(catalogue).name] if catalogue else list(mirror.catalogues())
    with written_aside(path, mirror.home) as aside:
        _check_replaceable(path, replace=replace)
        try:
            with closing(sqlite3.connect(aside)) as connection:
                counts = _fill(Database(connection, execute_plugins=False), mirror, names)
        except sqlite3.OperationalError as error:
            raise SheafError(f"Cannot write {path}: {error}.") from error
    return Snapshot(path=str(path), size=path.stat().st_size, **counts)


def _check_replaceable(path: Path, *, replace: bool) -> None:
    # SQLite would apply a log left beside the old file to the new one.
    if any(Path(f"{path.resolve()}{log}").exists() for log in ("-wal", "-journal")):
        raise UsageError(f"Another program has {path} open. Close it, or choose another file.")
    if path.exists() and not replace:
        with path.open("rb") as existing:
            header = existing.read(100)
        if header and header[_APPLICATION_ID_AT] != APPLICATION_ID:
            raise UsageError(f"{path} exists and is no snapshot. To replace it, add --force.")


def _fill(database: Database, mirror: Mirror, names: Sequence[str]) -> dict[str, int]:
    # A file that is renamed only when whole needs no journal.
    database.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000;"
        f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};"
    )
    for name, columns in _COLUMNS.items():
        types = {column: int if column in _INTEGERS else str for column in columns}
        database.create_table(name, types, pk=_KEYS.get(name), foreign_keys=_REFERENCES.get(name))
    # One transaction of prepared inserts is several times faster than `insert_all`.
    inserts = {
        name: f"INSERT OR REPLACE INTO {name} VALUES ({', '.join([_VALUE] * len(columns))})"
        for name, columns in _COLUMNS.items()
    }
    with database.conn:
        for name, rows in groupby(_rows(mirror, names), itemgetter(0)):
            values_of = itemgetter(*_COLUMNS[name])
            stored = (_stored(values_of(fields)) for _, fields in rows)
            database.conn.executemany(inserts[name], stored)
        # Links may lead to what the mirror does not hold, or lost while this ran.
        database.conn.execute(
            "DELETE FROM authority_links WHERE authority_id NOT IN (SELECT id FROM authorities)"
        )
    database.index_foreign_keys()
    for name, columns in _SEARCHED.items():
        database.table(name).enable_fts(columns, tokenize="unicode61 remove_diacritics 2")
    database.conn.commit()
    return {name: database.table(name).count for name in _KEYS}


def _rows(mirror: Mirror, names: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, state in mirror.catalogues().items():
        if name in names:
            yield "catalogues", state._asdict() | {"verified_at": timestamp(state.verified_at)}
    only = names[0] if len(names) == 1 else None
    for batch in mirror.store.scan(entries.c.catalogue.in_(names), catalogue=only):
        for placed in place(mirror, batch):
            if placed.entry.record.entity == "record":
                yield "records", _record_fields(placed)
                yield from (("authority_links", link) for link in _links(placed.entry))
            else:
                yield "authorities", _authority_fields(placed)
        yield from (("pages", page) for page in _pages(mirror, batch))


def _record_fields(placed: Placed) -> dict[str, Any]:
    fields = fields_of(placed)
    fields["description"] = "\n\n".join(fields["descriptions"])
    return fields


def _authority_fields(placed: Placed) -> dict[str, Any]:
    fields = _record_fields(placed)
    renamed = {"type": "entity", "name": "title", "other_names": "other_titles", "dates": "date"}
    return fields | {column: fields[field] for column, field in renamed.items()}


def _links(entry: Entry) -> Iterator[dict[str, str]]:
    for link in entry.record.authorities:
        authority_id = record_id(entry.catalogue, link.upstream_id)
        yield {"record_id": entry.id, "authority_id": authority_id, "role": link.role}


def _pages(mirror: Mirror, batch: Sequence[Entry]) -> Iterator[dict[str, object]]:
    ids = {entry.number: entry.id for entry in batch}
    for file in chain.from_iterable(files_of(mirror.database, list(ids)).values()):
        if file.state == "held" and (document := get_document(mirror.database, file.sha256)):
            source = {"record_id": ids[file.entry], "file_id": file.id, "file_name": file.name}
            for page in get_pages(mirror.database, document.sha256, 1, document.page_count):
                if page.text:
                    yield source | {"page": page.page, "text": page.text}


def _stored(values: Sequence[object]) -> list[object]:
    """Lists become JSON arrays, which Datasette can facet on. What is empty becomes null."""
    return [
        (json.encode(value).decode() if type(value) in (list, tuple) else value)
        if value or value == 0
        else ""
        for value in values
    ]
