"""CSL-JSON: one array of items, as citation processors and Zotero read it."""

import re
from collections.abc import Iterable, Iterator

from index.export.json_lines import json_array
from index.export.names import Name
from index.export.placed import Placed
from index.export.reference import Reference, reference_to
from index.export.text import one_line, printable

_UNCERTAIN = re.compile(r"[?~]|\b(?:ca?\.|ca |circa|approx|about)", re.IGNORECASE)


def write(records: Iterable[Placed]) -> Iterator[str]:
    return json_array(_item(reference_to(placed)) for placed in records)


def _item(reference: Reference) -> dict[str, object]:
    record = reference.record
    container, volume, issue, pages = reference.publication
    item = {
        "id": reference.id,
        "type": reference.kind.csl,
        "title": reference.title,
        "author": [_name(name) for name in reference.authors],
        "issued": _issued(reference),
        "container-title": container,
        "volume": volume,
        "issue": issue,
        "page": pages,
        "publisher": one_line("; ".join(record.publishers)),
        "archive": reference.archive,
        "archive_collection": reference.collection if reference.archive else "",
        "archive_location": reference.location,
        "source": reference.catalogue_title,
        "abstract": printable("\n\n".join(record.descriptions)),
        "keyword": one_line(", ".join(record.subjects)),
        "language": one_line("".join(reference.languages[:1])),
        "ISBN": reference.isbn,
        "DOI": reference.doi,
        "URL": reference.url,
        "accessed": {"date-parts": [reference.accessed.timetuple()[:3]]},
        "note": "\n".join(reference.notes),
    }
    return {variable: value for variable, value in item.items() if value}


def _name(name: Name) -> dict[str, str]:
    if not name.given:
        return {"literal": name.family}
    return {part: text for part, text in name._asdict().items() if text}


def _issued(reference: Reference) -> dict[str, object]:
    written = one_line(reference.record.date)
    if reference.day:
        return {"date-parts": [reference.day]}
    if not reference.years:
        # Left out, so that each style prints its own "n.d."; the note keeps the wording.
        return {}
    if None in reference.years:
        return {"literal": written}
    parts = [[year] for year in dict.fromkeys(reference.years)]
    return {"date-parts": parts} | ({"circa": True} if _UNCERTAIN.search(written) else {})
