"""EAD 2002 and EAD3: a finding aid as a record, and its components as a tree below it."""

import copy
import hashlib
import re
from collections import Counter
from collections.abc import Iterator

from lxml import etree

from harvest.formats.draft import Draft
from harvest.formats.ead_text import phrase, prose
from harvest.formats.elements import first_text, link_attribute, local_name, select, texts
from harvest.formats.links import PDF, file_link, is_pdf_or_image, is_web_address, landing_page
from harvest.formats.roles import name_field
from harvest.xml import Element
from index.records import Record

NAMESPACES = (
    "http://ead3.archivists.org/schema/",
    "http://ead3.archivists.org/schema/undeprecated/",
    "urn:isbn:1-931666-22-9",
)

_NOTES = {
    "abstract": "descriptions",
    "scopecontent": "descriptions",
    "accessrestrict": "rights",
    "userestrict": "rights",
    "physdesc": "Extent",
    "physdescstructured": "Extent",
    "materialspec": "Material details",
    "bioghist": "Biographical or historical note",
    "custodhist": "Archival history",
    "acqinfo": "Source of acquisition",
    "appraisal": "Appraisal",
    "accruals": "Accruals",
    "arrangement": "Arrangement",
    "phystech": "Physical characteristics",
    "otherfindaid": "Finding aids",
    "originalsloc": "Location of originals",
    "altformavail": "Copies",
    "relatedmaterial": "Related material",
    "separatedmaterial": "Separated material",
    "bibliography": "Publications",
    "prefercite": "Citation",
    "processinfo": "Processing note",
    "legalstatus": "Legal status",
    **dict.fromkeys(("odd", "note", "didnote"), "Note"),
}
_NAMES = frozenset({"persname", "corpname", "famname", "name"})
_TERMS = {
    **dict.fromkeys(("subject", "occupation", "function", "title", *_NAMES), "subjects"),
    "geogname": "places",
    "genreform": "types",
}
_GROUPS = frozenset({"did", "descgrp", "physdescset", "daoset", "daogrp"})
# AtoM exports the state of its own description as notes.
_CONTROL_NOTES = frozenset(
    {"publicationStatus", "statusDescription", "levelOfDetail"}
    | {"descriptionIdentifier", "institutionIdentifier"}
)
_COMPONENT = re.compile(r"c(?:0[1-9]|1[0-2])?")
# XSLT's generate-id() numbers elements afresh in each export.
_GENERATED_ID = re.compile(r"d\d+e\d+|id[mp]\d+")
_USABLE_ID = re.compile(r"[\w.:-]{1,100}")
_IDENTITY = ("titles", "dates", "Container")


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    ead = _public_copy(payload)
    if ead is None or not (wholes := select(ead, "archdesc")):
        return []
    draft = _describe(wholes[0])
    for header in select(ead, "eadheader") + select(ead, "control"):
        _read_header(header, draft)
    records = [_finish(draft, upstream_id, base_url)]
    _add_components(wholes[0], records[0], records, Counter(), base_url)
    for record in records:
        scans = (url for label, url in record.details if label == "Digital object")
        record.url = record.url or landing_page(scans, base_url)
    return records


def _public_copy(payload: Element) -> Element | None:
    """Cut out whatever is marked internal before anything is read, so that no rule can miss it."""
    if not any(map(_is_internal, payload.iter("*"))):
        return payload
    ead = copy.deepcopy(payload)
    for element in [element for element in ead.iter("*") if _is_internal(element)]:
        # A unit that may not be identified, or that is a draft, is itself hidden.
        hides_unit = local_name(element) == "did" or _is_draft_status(element)
        hidden = element.getparent() if hides_unit else element
        if hidden is None or hidden is ead:
            return None
        hidden.tag = "internal"
    etree.strip_elements(ead, "internal", with_tail=False)
    return ead


def _is_internal(element: Element) -> bool:
    return element.get("audience", "").strip().lower() == "internal" or _is_draft_status(element)


def _is_draft_status(element: Element) -> bool:
    return element.get("type") == "publicationStatus" and phrase(element).lower() == "draft"


def _read_header(header: Element, draft: Draft) -> None:
    for identifier in select(header, "eadid") + select(header, "recordid"):
        if url := identifier.get("url") or identifier.get("instanceurl"):
            draft.add_link(url.removesuffix(";ead?sf_format=xml"))
        if "reference_code" not in draft.values:
            draft.add("reference_code", phrase(identifier))
    for representation in select(header, "representation"):
        draft.add("pages", link_attribute(representation))
    if "titles" not in draft.values:
        draft.add_all("titles", map(phrase, select(header, "filedesc/titlestmt/titleproper")))
    draft.add("repository", first_text(header, "maintenanceagency/agencyname"))


def _add_components(
    unit: Element, parent: Record, records: list[Record], keys: Counter[str], base_url: str
) -> None:
    whole = records[0]
    for position, component in enumerate(_components(unit)):
        draft = _describe(component)
        key = _key(component, draft, parent.upstream_id.removeprefix(whole.upstream_id))
        keys[key] += 1
        if keys[key] > 1:
            key = f"{key}~{keys[key]}"
        record = _finish(draft, f"{whole.upstream_id}~{key}", base_url)
        record.parent, record.position = parent.upstream_id, position
        record.repository = record.repository or parent.repository
        if whole.url and not record.url:
            record.url = f"{whole.url.partition('#')[0]}#{key}"
        records.append(record)
        _add_components(component, record, records, keys, base_url)


def _components(unit: Element) -> Iterator[Element]:
    for child in unit:
        name = local_name(child)
        if name == "dsc":
            yield from _components(child)
        elif _COMPONENT.fullmatch(name):
            yield child


def _key(component: Element, draft: Draft, parent_key: str) -> str:
    """Name a component by what it is, never by its place, so that a citation outlasts an edit."""
    given = component.get("id", "")
    if _USABLE_ID.fullmatch(given) and not _GENERATED_ID.fullmatch(given):
        return given
    fields = ("reference_code",) if "reference_code" in draft.values else _IDENTITY
    identity = [parent_key, *(value for name in fields for value in draft.values.get(name, ())[:1])]
    return hashlib.blake2s("\n".join(identity).encode(), digest_size=6).hexdigest()


def _finish(draft: Draft, upstream_id: str, base_url: str) -> Record:
    record = draft.finish(upstream_id, base_url)
    # A file in a run of years often has no title but its date.
    record.title = record.title or record.date
    return record


def _describe(unit: Element) -> Draft:
    draft = Draft()
    level = unit.get("level", "")
    draft.add("level", unit.get("otherlevel", "") if level == "otherlevel" else level)
    _read_group(unit, draft)
    if dates := draft.values.pop("dates", None):
        draft.add("dates", ", ".join(dict.fromkeys(dates)))
        draft.values.pop("created", None)
    elif dates := draft.values.pop("created", None):
        draft.add("dates", ", ".join(dict.fromkeys(dates)))
    if containers := draft.values.pop("Container", None):
        draft.add("Container", ", ".join(containers))
    return draft


def _read_group(group: Element, draft: Draft) -> None:
    for element in group:
        name = local_name(element)
        if name in _GROUPS:
            _read_group(element, draft)
        elif name in _NOTES:
            if element.get("type") not in _CONTROL_NOTES:
                draft.add(_NOTES[name], prose(element))
        elif name == "unittitle":
            draft.add("titles", phrase(element).rstrip(" ,"))
            for date in element.iter("{*}unitdate"):
                _read_date(date, draft)
        elif name in {"unitdate", "unitdatestructured"}:
            _read_date(element, draft)
        elif name == "unitid":
            _read_unit_id(element, draft)
        elif name == "origination":
            role = element.get("label", "").lower()
            draft.add_all(
                "Source of acquisition" if role == "source" else "creators", _names(element)
            )
        elif name == "repository":
            draft.add_all("repository", _names(element))
        elif name == "langmaterial":
            languages = [phrase(e) or e.get("langcode", "") for e in element.iter("{*}language")]
            draft.add_all(
                "languages" if languages else "Language note", languages or [prose(element)]
            )
        elif name == "container":
            kind = element.get("type") or element.get("localtype", "")
            draft.add("Container", f"{kind} {phrase(element)}")
        elif name == "controlaccess":
            _read_terms(element, draft)
        elif name in {"dao", "daoloc"}:
            _read_digital_object(element, draft)


def _term(element: Element, separator: str = ", ") -> str:
    return separator.join(texts(element, "part")) or phrase(element)


def _names(element: Element) -> list[str]:
    names = [_term(child) for child in element if local_name(child) in _NAMES]
    has_address = bool(select(element, "address"))
    return names or [(element.text or "") if has_address else phrase(element)]


def _read_terms(group: Element, draft: Draft) -> None:
    for element in group.iter("*"):
        name = local_name(element)
        parent = element.getparent()
        if name not in _TERMS or parent is None or local_name(parent) in _TERMS:
            continue
        role = (element.get("role") or element.get("relator", "")).lower()
        if name in _NAMES and role not in {"", "subject"}:
            draft.add(name_field([role]), _term(element))
        else:
            draft.add(_TERMS[name], _term(element, ", " if name in _NAMES else " -- "))


def _read_date(date: Element, draft: Draft) -> None:
    """Written dates go under `dates`, and EAD3's structured ones under `created`."""
    if local_name(date) == "unitdate":
        field, text = "dates", phrase(date) or date.get("normal", "")
    else:
        spans = date.iter("{*}datesingle", "{*}daterange")
        field, text = "created", ", ".join(map(_span, spans))
    bulk = "bulk" in (date.get("type"), date.get("unitdatetype"))
    draft.add("Bulk dates" if bulk else field, text.rstrip(" ,"))


def _span(date: Element) -> str:
    ends = select(date, "*") if local_name(date) == "daterange" else [date]
    return "-".join(phrase(end) or end.get("standarddate", "") for end in ends)


def _read_unit_id(identifier: Element, draft: Draft) -> None:
    kind = identifier.get("type") or identifier.get("localtype", "")
    text = phrase(identifier)
    if links := [url for e in identifier.iter("*") if (url := link_attribute(e))]:
        draft.add_all("identifiers", links)
    elif kind == "aspace_uri":
        # A path within one ArchivesSpace: it names nothing outside it.
        return
    elif is_web_address(text) or "reference_code" in draft.values:
        draft.add("identifiers", text)
    else:
        draft.add("reference_code", text)


def _read_digital_object(dao: Element, draft: Draft) -> None:
    url = link_attribute(dao)
    role = (link_attribute(dao, "role") or dao.get("linkrole", "")).lower()
    file = file_link(url, media_type=role if role.startswith(("image/", PDF)) else "")
    if file is None or role in {"manifest", "service"}:
        return
    if "thumb" in role:
        draft.add_file(file_link(url, preview=True))
    elif is_pdf_or_image(file):
        draft.add_file(file)
    else:
        draft.add("Digital object", url)
