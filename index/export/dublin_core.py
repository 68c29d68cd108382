"""Simple Dublin Core: a `records` element that holds one `oai_dc:dc` for each record."""

from collections.abc import Iterable, Iterator
from html import escape

from index.export.placed import Placed
from index.export.text import printable

_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<records xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/"'
    ' xmlns:dc="http://purl.org/dc/elements/1.1/">\n'
)
_DETAIL_ELEMENTS = {"Format": "format", "Extent": "format", "Source": "source"}
_DETAIL_ELEMENTS |= {"Relation": "relation", "Coverage": "coverage", "Published in": "source"}


def write(records: Iterable[Placed]) -> Iterator[str]:
    yield _OPENING
    for placed in records:
        lines = (
            f"    <dc:{name}>{escape(printable(text), quote=False)}</dc:{name}>\n"
            for name, texts in _elements(placed)
            for text in dict.fromkeys(texts)
            if text
        )
        yield f"  <oai_dc:dc>\n{''.join(lines)}  </oai_dc:dc>\n"
    yield "</records>\n"


def _elements(placed: Placed) -> Iterator[tuple[str, Iterable[str]]]:
    record = placed.entry.record
    yield "title", [record.title, *record.other_titles]
    yield "creator", record.creators
    yield "contributor", record.contributors
    yield "date", [record.date]
    yield "description", record.descriptions
    yield "subject", record.subjects
    yield "coverage", record.places
    yield "type", [*record.types, record.level]
    yield "language", record.languages
    yield "publisher", [*record.publishers, record.repository]
    yield "rights", record.rights
    yield "identifier", [record.url, record.reference_code, *record.identifiers, placed.entry.id]
    yield "relation", [*placed.part_of, *record.collections]
    for label, text in record.details:
        if label in _DETAIL_ELEMENTS:
            yield _DETAIL_ELEMENTS[label], [text]
