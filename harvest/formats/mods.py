"""MODS, versions 3.0 to 3.8."""

import re
from collections.abc import Callable

from harvest.formats.draft import Draft
from harvest.formats.elements import first_text, link_attribute, local_name, select, text_of, texts
from harvest.formats.links import file_link, names_pdf_or_image
from harvest.formats.roles import name_field
from harvest.xml import Element
from index.records import Record

MODS = "http://www.loc.gov/mods/v3"

_PLAIN = {
    "abstract": "descriptions",
    "typeOfResource": "types",
    "genre": "types",
    "tableOfContents": "Contents",
    "targetAudience": "Audience",
}
_NOTES = {
    "ownership": "Provenance",
    "provenance": "Provenance",
    "statement of responsibility": "Statement of responsibility",
    "biographical/historical": "Biographical or historical note",
    "preferred citation": "Citation",
    "funding": "Funding",
    "thesis": "Thesis",
}
_STAFF = re.compile(r"private|internal|\badmin\b|administrative(?! hist)|staff|non-?public")
_DATES = {
    "dateCreated": "created",
    "dateIssued": "issued",
    "copyrightDate": "copyrighted",
    "dateOther": "copyrighted",
}


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    draft = Draft()
    gather(payload, draft)
    return [draft.finish(upstream_id, base_url)]


def gather(payload: Element, draft: Draft) -> None:
    mods = next(payload.iter("{*}mods"), payload)
    for element in mods:
        name = local_name(element)
        if not name or _is_for_staff(element):
            continue
        if name in _PLAIN:
            draft.add(_PLAIN[name], text_of(element))
        elif name in _READERS:
            _READERS[name](element, draft)
    if select(mods, "extension/dateAccessioned"):
        # DSpace wrote this, and there provenance is the log of the submission.
        draft.values.pop("Provenance", None)


def _is_for_staff(element: Element) -> bool:
    if element.get("shareable") == "no":
        return True
    kind = f"{element.get('type', '')} {element.get('displayLabel', '')}".lower()
    return local_name(element) == "note" and _STAFF.search(kind) is not None


def _full_title(info: Element) -> str:
    article = next((e.text or "" for e in select(info, "nonSort")), "").strip()
    gap = "" if article.endswith(("'", "’", "-")) else " "
    title = f"{article}{gap}{first_text(info, 'title')}".strip()
    title = ": ".join(filter(None, [title, *texts(info, "subTitle")]))
    return ". ".join(filter(None, [title, *texts(info, "partNumber"), *texts(info, "partName")]))


def _title(info: Element, draft: Draft) -> None:
    main = not info.get("type") or info.get("usage") == "primary"
    draft.add("titles" if main else "other_titles", _full_title(info))


def _full_name(name: Element) -> str:
    parts: dict[str, list[str]] = {}
    for part in select(name, "namePart"):
        if text := text_of(part).rstrip(","):
            parts.setdefault(part.get("type", ""), []).append(text)
    personal = [" ".join(parts[kind]) for kind in ("family", "given") if kind in parts]
    whole = (". " if name.get("type") == "corporate" else ", ").join(parts.get("", personal))
    if not whole:
        return first_text(name, "displayForm")
    return ", ".join([whole, *parts.get("termsOfAddress", ()), *parts.get("date", ())])


def _name(name: Element, draft: Draft) -> None:
    roles = [] if name.get("usage") == "primary" else texts(name, "role/roleTerm")
    draft.add(name_field(roles), _full_name(name))


def _origin(origin: Element, draft: Draft) -> None:
    # Digitised books describe the scan in a second originInfo.
    if "digiti" in origin.get("eventType", "") or "[Electronic ed.]" in texts(origin, "edition"):
        return
    draft.add_all("publishers", texts(origin, "publisher") + texts(origin, "agent/namePart"))
    draft.add_all("Edition", texts(origin, "edition"))
    places = [term for term in select(origin, "place/placeTerm") if term.get("type") != "code"]
    draft.add_all("Place of publication", map(text_of, places))
    draft.add_all("dates", texts(origin, "displayDate"))
    for name, field in _DATES.items():
        draft.add(field, _date(select(origin, name)))


def _date(dates: list[Element]) -> str:
    """Prefer the date as the cataloguer wrote it to its encoded forms."""
    dates = [date for date in dates if text_of(date)]
    whole = [date for date in dates if not date.get("point")]
    points = {date.get("point"): text_of(date) for date in dates}
    if written := [date for date in whole if not date.get("encoding")]:
        return text_of(written[0])
    if "start" in points and "end" in points:
        return "/".join(dict.fromkeys((points["start"], points["end"])))
    return text_of((whole or dates)[0]) if dates else ""


def _language(language: Element, draft: Draft) -> None:
    draft.add("languages", first_text(language, "languageTerm"))


def _physical_description(description: Element, draft: Draft) -> None:
    draft.add_all("Extent", texts(description, "extent"))
    draft.add_all("Format", texts(description, "form") + texts(description, "internetMediaType"))
    notes = [note for note in select(description, "note") if not _is_for_staff(note)]
    for note in notes:
        is_level = note.get("type") == "organization" and " " not in text_of(note)
        draft.add("level" if is_level else "Physical description", text_of(note))


def _note(note: Element, draft: Draft) -> None:
    draft.add(_NOTES.get(note.get("type", "").lower(), "Note"), text_of(note))


def _subject(subject: Element, draft: Draft) -> None:
    terms, kinds = [], set()
    for part in subject:
        kind = local_name(part)
        if kind == "hierarchicalGeographic":
            draft.add("places", " -- ".join(filter(None, map(text_of, part))))
        elif kind in {
            "name",
            "titleInfo",
            "topic",
            "geographic",
            "temporal",
            "genre",
            "occupation",
        }:
            term = {"name": _full_name, "titleInfo": _full_title}.get(kind, text_of)(part)
            terms.append(term)
            kinds.add(kind)
            if kind == "geographic":
                draft.add("places", term)
    if kinds != {"geographic"}:
        field = "Period" if kinds == {"temporal"} else "subjects"
        draft.add(field, " -- ".join(filter(None, terms)))


def _identifier(identifier: Element, draft: Draft) -> None:
    kind, value = identifier.get("type", "").lower(), text_of(identifier)
    if identifier.get("invalid") == "yes":
        return
    if kind in {"hdl", "handle"} and value[:1].isdigit():
        value = f"hdl:{value}"
    draft.add({"citation": "Citation", "issn": "ISSN"}.get(kind, "identifiers"), value)


def _location(location: Element, draft: Draft) -> None:
    for place in select(location, "physicalLocation"):
        kind = place.get("type", "").lower()
        if kind in {"", "repository", "current"} and "code" not in place.get("authority", ""):
            draft.add("repository", text_of(place))
    draft.add_all("reference_code", map(text_of, location.iter("{*}shelfLocator")))
    for url in sorted(select(location, "url"), key=lambda u: "primary" not in u.get("usage", "")):
        if url.get("access") == "preview":
            draft.add_file(file_link(text_of(url), preview=True))
        elif url.get("access") != "raw object" or names_pdf_or_image(text_of(url)):
            draft.add_link(text_of(url))


def _access_condition(condition: Element, draft: Draft) -> None:
    draft.add_all("rights", (text_of(condition), link_attribute(condition)))


def _related_item(item: Element, draft: Draft) -> None:
    title = next(map(_full_title, select(item, "titleInfo")), "")
    kind, label = item.get("type", ""), item.get("displayLabel", "").lower()
    if kind == "host" and label in {"collection", "project"}:
        draft.add("collections", title)
    elif kind == "host":
        # A host with numbered parts is a journal or a book, and not a collection.
        draft.add("Published in" if select(item, "part") else "Part of", title)
        for part in select(item, "part"):
            _part(part, draft)
    else:
        field = {"series": "Series", "constituent": "Has part"}.get(kind, "Relation")
        draft.add(field, title or first_text(item, "location/url"))
    if kind == "host":
        places = item.iter("{*}physicalLocation")
        draft.add_all("repository", (text_of(p) for p in places if p.get("type") == "repository"))


def _part(part: Element, draft: Draft) -> None:
    for detail in select(part, "detail"):
        if (kind := detail.get("type", "")) in {"volume", "issue"}:
            draft.add(kind.capitalize(), first_text(detail, "number"))
    draft.add("Pages", "-".join(texts(part, "extent/start") + texts(part, "extent/end")))
    draft.add_all("Citation", texts(part, "text"))


_READERS: dict[str, Callable[[Element, Draft], None]] = {
    "titleInfo": _title,
    "name": _name,
    "originInfo": _origin,
    "language": _language,
    "physicalDescription": _physical_description,
    "note": _note,
    "subject": _subject,
    "identifier": _identifier,
    "location": _location,
    "accessCondition": _access_condition,
    "relatedItem": _related_item,
    "part": _part,
}
