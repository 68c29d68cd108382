"""DSpace's qualified fields, from dim, xoai, its REST API or its item pages."""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime

from harvest.formats.draft import Draft
from harvest.formats.dublin_core import field_for, sort_values
from harvest.formats.elements import select, text_of
from harvest.formats.links import file_link, landing_page
from harvest.xml import Element
from index.records import FileLink, Record

DIM = "http://www.dspace.org/xmlns/dspace/dim"
XOAI = "http://www.lyncode.com/xoai"

_FIELDS = {
    # In DSpace the date of issue is the work's date, whatever else is given.
    "dc.date.issued": "dates",
    "dcterms.issued": "dates",
    "dc.date": "issued",
    "thesis.degree.name": "Degree",
    "thesis.degree.level": "Degree level",
    "thesis.degree.discipline": "Discipline",
    "thesis.degree.grantor": "Degree awarded by",
    "oaire.citation.title": "Published in",
    "oaire.citation.volume": "Volume",
    "oaire.citation.issue": "Issue",
    # Configurable entities, such as a researcher's page, have a name in place of a title.
    "organization.legalName": "titles",
}
_PERSON_NAME = ("person.familyName", "person.givenName")


def dspace_record(
    fields: Iterable[tuple[str, str]],
    upstream_id: str,
    base_url: str,
    *,
    page: str = "",
    files: Iterable[FileLink] = (),
    collections: Iterable[str] = (),
    hidden_fields: Collection[str] = (),
) -> Record:
    """Map pairs such as `("dc.date.issued", "1898")`, one a value, to a record.

    Only allow-listed fields are kept, less the site's own `hidden_fields`. `page` is the item's
    own page, if known.
    """
    draft = Draft()
    draft.add("pages", page)
    gather_fields(((name, value) for name, value in fields if name not in hidden_fields), draft)
    sort_values(draft, upstream_id, base_url)
    # Only the caller knows which bundle a file is in.
    draft.files = list(files)
    draft.add_all("collections", collections)
    return draft.finish(upstream_id, base_url)


def gather_fields(fields: Iterable[tuple[str, str]], draft: Draft) -> None:
    person: dict[str, str] = {}
    for name, value in fields:
        schema, _, element = name.partition(".")
        if name in _PERSON_NAME:
            person.setdefault(name, value.strip())
        elif field := _FIELDS.get(name) or (schema in {"dc", "dcterms"} and field_for(element)):
            draft.add(field, value)
    draft.add("other_titles", ", ".join(filter(None, map(person.get, _PERSON_NAME))))


def read_dim(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    return [dspace_record(dim_fields(payload), upstream_id, base_url)]


def dim_fields(dim: Element) -> Iterator[tuple[str, str]]:
    for field in select(dim, "field"):
        yield field_name(field), text_of(field)


def field_name(field: Element) -> str:
    """The qualified name of a `field` in dim or xoai, such as `dc.date.issued`."""
    if field.get("mdschema"):
        return ".".join(filter(None, map(field.get, ("mdschema", "element", "qualifier"))))
    # The nearest element is the language.
    path = [each.get("name", "") for each in field.iterancestors(f"{{{XOAI}}}element")]
    return ".".join(path[:0:-1])


def blank_fields(payload: Element, names: Collection[str]) -> None:
    """Empty these fields in any dim or xoai within a payload. Other formats do not name theirs."""
    for field in payload.iter(f"{{{DIM}}}field", f"{{{XOAI}}}field"):
        if field_name(field) in names:
            field.text = ""


def read_xoai(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    fields = [
        pair
        for schema in select(payload, "element")
        if schema.get("name") not in {"bundles", "others", "repository", "license"}
        for pair in _xoai_fields(schema, schema.get("name", ""))
    ]
    files = list(_original_files(payload))
    record = dspace_record(fields, upstream_id, base_url, files=files)
    handles = (_fields_of(others).get("handle") for others in _named(payload, "others"))
    if not record.url and (handle := next(handles, None)):
        record.url = landing_page([f"hdl:{handle}"], base_url)
    return [record]


def _xoai_fields(parent: Element, name: str) -> Iterator[tuple[str, str]]:
    """The element that holds the values is always the language, so it is no part of the name."""
    for child in select(parent, "element"):
        for field in child.iterchildren("{*}field"):
            if field.get("name") == "value":
                yield name, text_of(field)
        yield from _xoai_fields(child, f"{name}.{child.get('name')}")


def _named(parent: Element, *path: str) -> list[Element]:
    found = [parent]
    for name in path:
        found = [
            child for e in found for child in select(e, "element") if child.get("name") == name
        ]
    return found


def _fields_of(element: Element) -> dict[str, str]:
    return {field.get("name", ""): text_of(field) for field in select(element, "field")}


def _original_files(payload: Element) -> Iterator[FileLink]:
    bitstreams = [
        (bitstream, _fields_of(bitstream))
        for bundle in _named(payload, "bundles", "bundle")
        if _fields_of(bundle).get("name") == "ORIGINAL"
        for bitstream in _named(bundle, "bitstreams", "bitstream")
    ]
    primary = next((n for n, (_, f) in enumerate(bitstreams) if f.get("primary") == "true"), 0)
    for place, (bitstream, fields) in enumerate(bitstreams):
        closed = _drm_closes(fields.get("drm", "")) or _policies_close(bitstream)
        file = file_link(
            fields.get("url", ""),
            name=fields.get("name", ""),
            media_type=fields.get("format", ""),
            size=fields.get("size", ""),
            checksum=f"{fields.get('checksumAlgorithm')}:{fields.get('checksum')}",
            restricted=closed or (place == primary and _status_closes(payload)),
        )
        if file is not None:
            yield file


def _has_come(day: str) -> bool:
    return day[:10] <= datetime.now(UTC).date().isoformat()


def _drm_closes(drm: str) -> bool:
    """DSpace 6.4 says how each file may be read, and when an embargo ends."""
    access, _, end = drm.partition("|||")
    return access not in {"", "open access"} and not (end and _has_come(end))


def _status_closes(payload: Element) -> bool:
    """From 7.6, DSpace says how the primary file may be read."""
    return any(
        status.get("value") in {"restricted", "embargo"}
        and not (status.get("embargo") and _has_come(status["embargo"]))
        for status in map(_fields_of, _named(payload, "others", "access-status"))
    )


def _policies_close(bitstream: Element) -> bool:
    """From 8.0, DSpace lists who may read each file."""
    policies = [_fields_of(p) for p in _named(bitstream, "resourcePolicies", "resourcePolicy")]
    return bool(policies) and not any(
        policy.get("group") == "Anonymous"
        and policy.get("action") == "READ"
        and _has_come(policy.get("start-date", ""))
        and not (policy.get("end-date") and _has_come(policy["end-date"]))
        for policy in policies
    )
