"""DataCite, kernels 2 to 4, bare or inside `oai_datacite`."""

import re

from harvest.formats.draft import Draft
from harvest.formats.elements import first_text, local_name, select, text_of, texts
from harvest.xml import Element
from index.records import Record

NAMESPACES = (
    *(f"http://datacite.org/schema/kernel-{version}" for version in ("4", "3", "2.2", "2.1")),
    "http://schema.datacite.org/oai/oai-1.1/",
    "http://schema.datacite.org/oai/oai-1.0/",
)

_PLAIN = {
    "identifier": "identifiers",
    "alternateIdentifiers/alternateIdentifier": "identifiers",
    "creators/creator/creatorName": "creators",
    "contributors/contributor/contributorName": "contributors",
    "publisher": "publishers",
    "subjects/subject": "subjects",
    "geoLocations/geoLocation/geoLocationPlace": "places",
    "language": "languages",
    "sizes/size": "Extent",
    "formats/format": "Format",
    "version": "Version",
}
_DATES = {"Issued": "dates", "Created": "created", "Collected": "Collected", "Coverage": "Period"}
_DESCRIPTIONS = {
    "Methods": "Methods",
    "SeriesInformation": "Series",
    "TableOfContents": "Contents",
    "TechnicalInfo": "Technical information",
}
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    resource = next(payload.iter("{*}resource"), payload)
    draft = Draft()
    for title in select(resource, "titles/title"):
        draft.add("other_titles" if title.get("titleType") else "titles", text_of(title))
    for path, field in _PLAIN.items():
        draft.add_all(field, texts(resource, path))
    for date in select(resource, "dates/date"):
        if field := _DATES.get(date.get("dateType", ""), ""):
            draft.add(field, text_of(date))
    if "dates" not in draft.values:
        draft.add("issued", first_text(resource, "publicationYear"))
    for kind in select(resource, "resourceType"):
        draft.add("types", text_of(kind) or _in_words(kind.get("resourceTypeGeneral", "")))
    for description in select(resource, "descriptions/description"):
        field = _DESCRIPTIONS.get(description.get("descriptionType", ""), "descriptions")
        draft.add(field, _with_line_breaks(description))
    for rights in select(resource, "rightsList/rights") + select(resource, "rights"):
        draft.add_all("rights", (text_of(rights), rights.get("rightsURI", "")))
    for funding in select(resource, "fundingReferences/fundingReference"):
        parts = (first_text(funding, name) for name in ("funderName", "awardTitle", "awardNumber"))
        draft.add("Funding", ", ".join(filter(None, parts)))
    for related in select(resource, "relatedIdentifiers/relatedIdentifier"):
        if target := text_of(related):
            relation = _in_words(related.get("relationType", "Related"))
            draft.add("Relation", f"{relation}: {target}")
    for item in select(resource, "relatedItems/relatedItem"):
        if item.get("relationType") == "IsPublishedIn":
            draft.add("Published in", first_text(item, "titles/title"))
            draft.add("Volume", first_text(item, "volume"))
            draft.add("Issue", first_text(item, "issue"))
            draft.add("Pages", "-".join(texts(item, "firstPage") + texts(item, "lastPage")))
    return [draft.finish(upstream_id, base_url)]


def _in_words(term: str) -> str:
    """`JournalArticle` as `Journal article`."""
    return _WORD_START.sub(" ", term).capitalize()


def _with_line_breaks(description: Element) -> str:
    pieces = [description.text or ""]
    for child in description:
        pieces += ["\n" if local_name(child) == "br" else text_of(child), child.tail or ""]
    return "".join(pieces)
