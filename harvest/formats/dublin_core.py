"""Dublin Core."""

from harvest.formats.draft import build_record
from harvest.markup import plain_text
from harvest.xml import Element
from index.records import Record

_ELEMENTS = {
    "title": "titles", "creator": "creators", "contributor": "contributors", "date": "dates",
    "description": "descriptions", "subject": "subjects", "coverage": "places", "type": "types",
    "language": "languages", "rights": "rights", "publisher": "publishers", "format": "Format",
    "identifier": "identifiers", "source": "Source", "relation": "Relation",
}  # fmt: skip
_FIELDS = {f"{{http://purl.org/dc/elements/1.1/}}{name}": to for name, to in _ELEMENTS.items()}


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    values: dict[str, list[str]] = {}
    for element in payload:
        if (field := _FIELDS.get(element.tag)) and (value := plain_text(element.text or "")):
            values.setdefault(field, []).append(value)
    return [build_record(upstream_id, values, base_url)]
