"""Dublin Core, simple or qualified, in whichever element wraps it."""

import re
from functools import lru_cache

from harvest.formats.draft import Draft
from harvest.formats.links import PDF, file_link, is_web_address, names_pdf_or_image, on_own_host
from harvest.xml import Element
from index.records import Record

OAI_DC = "http://www.openarchives.org/OAI/2.0/oai_dc/"
_CONTENTDM = "http://worldcat.org/xmlschemas/qdc-1.0/"
_TERMS = ("http://purl.org/dc/elements/1.1/", "http://purl.org/dc/terms/")
QUALIFIED_NAMESPACES = (
    *_TERMS,
    _CONTENTDM,
    "http://dspace.org/qualifieddc/",
    "http://ns.nsdl.org/nsdl_dc_v1.02/",
    "http://www.openarchives.org/OAI/2.0/oai_dcterms/",
)
# Without a prefix, an element falls into the namespace of its wrapper or of the envelope.
_ELEMENT_NAMESPACES = frozenset(
    {*_TERMS, OAI_DC, "http://purl.org/dc/elements/1.0/", "http://www.openarchives.org/OAI/2.0/"}
)

# The allow-list. A refinement is found by its own name, as dcterms spells it, or after its
# element, as DSpace and Digital Commons do.
_FIELDS = {
    "title": "titles",
    "alternative": "other_titles",
    "creator": "creators",
    "contributor": "contributors",
    "contributor.author": "creators",
    "description": "descriptions",
    "abstract": "descriptions",
    "description.summary": "descriptions",
    "description.sponsorship": "Funding",
    "description.statementofresponsibility": "Statement of responsibility",
    "description.version": "Version",
    "description.degree": "Degree",
    "description.department": "Department",
    "description.faculty": "Faculty",
    "tableofcontents": "Contents",
    "subject": "subjects",
    "coverage": "places",
    "spatial": "places",
    "temporal": "Period",
    "date": "dates",
    "created": "created",
    "issued": "issued",
    "datecopyrighted": "copyrighted",
    "date.copyright": "copyrighted",
    "dateaccepted": "Date accepted",
    "type": "types",
    "language": "languages",
    "rights": "rights",
    "license": "rights",
    "accessrights": "rights",
    "rightsholder": "Rights holder",
    "rights.holder": "Rights holder",
    "publisher": "publishers",
    "publisher.place": "Place of publication",
    "identifier": "identifiers",
    **{
        f"identifier.{scheme}": "identifiers"
        for scheme in ("uri", "url", "urn", "doi", "handle", "isbn", "ismn", "govdoc", "other")
    },
    "identifier.issn": "ISSN",
    "identifier.citation": "Citation",
    "bibliographiccitation": "Citation",
    "format": "Format",
    "extent": "Extent",
    "medium": "Medium",
    "source": "Source",
    "relation": "Relation",
    "ispartof": "collections",
    "relation.ispartof": "Published in",
    "relation.journal": "Published in",
    "relation.ispartofseries": "Series",
    "haspart": "Has part",
    "isversionof": "Version of",
    "hasversion": "Other version",
    "isformatof": "Other format",
    "hasformat": "Other format",
    "references": "References",
    "isreferencedby": "Referenced by",
    "replaces": "Replaces",
    "isreplacedby": "Replaced by",
    "requires": "Requires",
    "provenance": "Provenance",
    "audience": "Audience",
    "educationlevel": "Audience",
}
_ELEMENTS = frozenset(
    {"title", "creator", "contributor", "description", "subject", "coverage", "date", "type"}
    | {"language", "rights", "publisher", "identifier", "format", "source", "relation"}
)
# Any refinement of these is read as the element. Of the rest, an unknown one may be a staff note.
_OPEN_ELEMENTS = {
    element: field
    for element, field in (_FIELDS | {"title": "other_titles"}).items()
    if element in _ELEMENTS - {"description", "date", "identifier"}
}
_PRIVATE_REFINEMENT = re.compile(
    r"provenance|mail|phone|address|contact|birth|internal|private|admin|staff|submitter|note"
    r"|affiliation|orcid|id$"
)
_PERIOD = re.compile(r"(?:ca?\.? ?)?\d{4}|start=|time period|\d\d?(?:st|nd|rd|th) cent", re.I)
_COORDINATES = re.compile(r"north(?:limit)?=|MaxY:")
_JOURNAL_GALLEY = re.compile(r"(.+/article/)(?:view|download)(/[^/]+/[^/]+(?:/\d+)?)")


@lru_cache(maxsize=1024)
def field_for(name: str) -> str:
    """The draft's field for `title`, `abstract` or `date.issued`. Empty if it is not kept."""
    name = name.lower()
    element, _, refinement = name.partition(".")
    if _PRIVATE_REFINEMENT.search(refinement):
        return ""
    if name in _FIELDS:
        return _FIELDS[name]
    if element in _ELEMENTS and refinement in _FIELDS and refinement not in _ELEMENTS:
        return _FIELDS[refinement]
    return _OPEN_ELEMENTS.get(element, "")


class _FieldsByTag(dict[object, str]):
    """Holds the fifteen simple elements, which are nearly all there is, and works out the rest."""

    def __missing__(self, tag: object) -> str:
        namespace, _, name = str(tag).lstrip("{").rpartition("}")
        return field_for(name) if not namespace or namespace in _ELEMENT_NAMESPACES else ""


_BY_TAG = _FieldsByTag({f"{{{_TERMS[0]}}}{name}": _FIELDS[name] for name in _ELEMENTS})


def is_dublin_core(wrapper: Element) -> bool:
    """Tell by its title whether an element of an unknown namespace holds Dublin Core."""
    return any(wrapper.find(f"{{{namespace}}}title") is not None for namespace in _TERMS)


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    draft = Draft()
    gather(payload, draft, upstream_id, base_url)
    return [draft.finish(upstream_id, base_url)]


def gather(wrapper: Element, draft: Draft, upstream_id: str, base_url: str) -> None:
    draft.add_children(wrapper, _BY_TAG)
    sort_values(draft, upstream_id, base_url)
    if "/oai/oai.php" in base_url or _CONTENTDM in str(wrapper.tag):
        _split_lists(draft)
    elif "/;oai" in base_url:
        _add_atom_page(draft, base_url)


def sort_values(draft: Draft, upstream_id: str, base_url: str) -> None:
    """Tell apart the different things that Dublin Core puts into one element."""
    values = draft.values
    if "places" in values:
        for place in values.pop("places"):
            kind = "Coordinates" if _COORDINATES.search(place) else "places"
            draft.add("Period" if _PERIOD.match(place) else kind, place)
    if "collections" in values:
        for name in values.pop("collections"):
            draft.add("Part of" if ":" in name and " " not in name else "collections", name)
    for identifier in values.get("identifiers", ()):
        if "/viewcontent.cgi" in identifier:
            # Digital Commons serves PDFs from this address, unless the format says otherwise.
            media_type = next((kind for kind in values.get("Format", ()) if "/" in kind), PDF)
            draft.add_file(file_link(identifier, media_type=media_type))
        elif names_pdf_or_image(identifier):
            draft.add_link(identifier)
    for kind in values.get("Format", ()):
        if kind.startswith(f"{PDF} http"):
            # Early DSpace writes a file's address after its format.
            draft.add_file(file_link(kind.removeprefix(PDF), media_type=PDF))
    for relation in values.get("Relation", ()):
        if is_web_address(relation):
            _follow_relation(draft, relation, upstream_id, base_url)


def _follow_relation(draft: Draft, url: str, upstream_id: str, base_url: str) -> None:
    """A relation is mostly another work, but EPrints and OJS put the page or the PDF there."""
    galley = _JOURNAL_GALLEY.fullmatch(url)
    if galley and set(draft.values.get("Format", ())) == {PDF}:
        draft.add_file(file_link(f"{galley[1]}download{galley[2]}", media_type=PDF))
    elif on_own_host(url, base_url):
        number = upstream_id.rpartition(":")[2]
        if url.rstrip("/").endswith(f"/{number}"):
            draft.add("pages", url)
        elif f"/{number}/" in url and names_pdf_or_image(url):
            draft.add_link(url)


def _add_atom_page(draft: Draft, base_url: str) -> None:
    """AtoM takes the host of its links from a setting that is often wrong. The slug is right."""
    link = next(iter(draft.values.get("identifiers", ())), "")
    if is_web_address(link) and not on_own_host(link, base_url):
        draft.add("pages", f"{base_url.partition('/;oai')[0]}/{link.rpartition('/')[2]}")


def _split_lists(draft: Draft) -> None:
    """CONTENTdm joins the values of a field with semicolons."""
    for field in ("creators", "contributors", "subjects", "places", "types", "languages"):
        for joined in draft.values.pop(field, ()):
            draft.add_all(field, joined.split(";"))
    draft.add_all("dates", [date.rstrip(";") for date in draft.values.pop("dates", ())])
