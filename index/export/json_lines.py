"""JSON Lines: every field of each record as written, with Sheaf's readings beside them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from msgspec import json, structs

from index.dates import read_years
from index.export.placed import Placed
from index.languages import read_languages
from index.reading.common import timestamp
from index.rights import read_rights

# JSON allows these unescaped, but line readers split at some and terminals obey others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202d\u202e]")

# One sweep verifies a whole catalogue at the same moment.
_timestamp = lru_cache(maxsize=256)(timestamp)


def write(records: Iterable[Placed]) -> Iterator[str]:
    for placed in records:
        yield _encoded(fields_of(placed)) + "\n"


def json_array(values: Iterable[object]) -> Iterator[str]:
    """Stream one JSON array, a value to a line."""
    yield "["
    for number, value in enumerate(values):
        yield (",\n" if number else "\n") + _encoded(value)
    yield "\n]\n"


def _encoded(value: object) -> str:
    text = json.encode(value).decode()
    return text if text.isprintable() else _UNSAFE.sub(lambda m: f"\\u{ord(m[0]):04x}", text)


def fields_of(placed: Placed) -> dict[str, Any]:
    """The same keys for every record. CSV and snapshots take their columns from these."""
    entry, record = placed.entry, placed.entry.record
    written = structs.asdict(record)
    del written["parent"], written["files"]
    year_from, year_to = read_years(record.date) or (None, None)
    return {
        "id": entry.id,
        "catalogue": entry.catalogue,
        **written,
        "details": [{"label": label, "text": text} for label, text in record.details],
        "authorities": [
            {"name": link.name, "type": link.type, "role": link.role} for link in record.authorities
        ],
        "parent_id": entry.parent_id,
        "part_of": placed.part_of,
        "year_from": year_from,
        "year_to": year_to,
        "language_codes": read_languages(record.languages),
        "rights_labels": read_rights(record.rights),
        "verified_at": _timestamp(entry.verified_at),
    }
