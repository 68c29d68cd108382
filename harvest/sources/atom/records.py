"""A visitor's page as a record, in ISAD(G), RAD, DACS, Dublin Core, MODS or ISAAR(CPF)."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from harvest.addresses import joined
from harvest.formats.links import file_link
from harvest.sources.atom.pages import Field, Page, line, slug_of
from index.records import AuthorityLink, AuthorityType, FileLink, Record

_LABELS = {
    "title": ("Title", "Title proper", "Authorized form of name"),
    "other_titles": (
        "Parallel title",
        "Parallel form(s) of name",
        "Standardized form(s) of name according to other rules",
        "Other form(s) of name",
    ),
    "reference_code": ("Reference code", "Identifier"),
    "level": ("Level of description",),
    "entity": ("Type of entity",),
    "dates": ("Date(s)", "Dates of existence"),
    "creators": ("Name of creator", "Creator"),
    "contributors": ("Contributor",),
    "publishers": ("Publisher",),
    "names": ("Name access points", "Names"),
    "descriptions": ("Scope and content", "Description", "History"),
    "subjects": ("Subject access points", "Subjects"),
    "places": ("Place access points", "Places", "Coverage (spatial)"),
    "types": ("Genre access points", "General material designation", "Types", "Types of resource"),
    "languages": ("Language of material", "Languages of the material", "Languages"),
    "rights": (
        "Conditions governing reproduction",
        "Terms governing use, reproduction, and publication",
        "Rights",
        "Access condition",
    ),
    "repository": (
        "Repository",
        "Name and location of repository",
        "Relation (isLocatedAt)",
        "Physical location",
    ),
}
_MEANINGS = {label: meaning for meaning, labels in _LABELS.items() for label in labels}
_ROLES = {"creators": "creator", "contributors": "contributor", "publishers": "publisher"}
ENTITIES: dict[str, AuthorityType] = {
    "person": "person",
    "family": "family",
    "corporate body": "organisation",
}
_TYPED_DATE = re.compile(r"(.*)\(([^()]*)\)")


def read_description(page: Page, slug: str, url: str) -> Record:
    found = _Found(page)
    return Record(
        slug,
        found.first("title") or _title_in_heading(page),
        url,
        other_titles=found.all("other_titles"),
        reference_code=found.first("reference_code"),
        level=found.first("level"),
        date="; ".join(found.all("dates")) or found.first("other_dates"),
        creators=found.all("creators"),
        contributors=found.all("contributors"),
        descriptions=found.all("descriptions"),
        subjects=found.all("subjects"),
        places=found.all("places"),
        types=found.all("types"),
        languages=found.all("languages"),
        rights=found.all("rights"),
        publishers=found.all("publishers"),
        repository=found.first("repository"),
        details=tuple(found.details),
        parent=page.parent,
        authorities=tuple(found.links.values()),
        files=_files(page),
    )


def read_authority(page: Page, slug: str, url: str) -> Record:
    found = _Found(page)
    default: AuthorityType = "organisation" if "sfIsdiahPlugin" in page.classes else "agent"
    return Record(
        slug,
        found.first("title") or page.heading,
        url,
        entity=ENTITIES.get(found.first("entity").lower(), default),
        other_titles=found.all("other_titles"),
        date=found.first("dates"),
        descriptions=found.all("descriptions"),
        subjects=found.all("subjects"),
        places=found.all("places"),
        details=tuple(found.details),
    )


def is_signed_in(page: Page, title: str) -> bool:
    """A proxy's cache or single sign-on can hand out the page that staff see."""
    marked = page.heading.endswith(f"{title} (Draft)")
    return marked or page.tree.css_first("#rightsArea") is not None


class _Found:
    def __init__(self, page: Page) -> None:
        self.values: dict[str, list[str]] = defaultdict(list)
        self.details: list[tuple[str, str]] = []
        self.links: dict[tuple[str, str], AuthorityLink] = {}
        for field in page.fields:
            self._read(field, _MEANINGS.get(field.label, ""))
        if warning := page.tree.css_first("#content .access-warning"):
            self.details.append(("Access to the digital object", line(warning)))

    def all(self, meaning: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, self.values[meaning])))

    def first(self, meaning: str) -> str:
        return next(iter(self.all(meaning)), "")

    def _read(self, field: Field, meaning: str) -> None:
        if meaning == "dates":
            for entry in field.entries:
                self._date(entry)
        elif meaning in ("names", *_ROLES):
            # A creator's history can hold lists and links of its own.
            creators = field.find_all(".creator") or [field.value]
            for entry in field.entries if meaning == "names" else creators:
                self._name(entry, meaning)
        elif meaning in ("subjects", "places", "types", "repository"):
            for entry in field.entries:
                self._term(entry, meaning)
        elif meaning in ("languages", "other_titles"):
            self.values[meaning] += map(line, field.entries)
        elif meaning:
            self.values[meaning].append(field.text)
        elif not _only_points_elsewhere(field) and (text := field.text):
            self.details.append((field.label, text))

    def _date(self, entry: LexborNode) -> None:
        if shown := entry.css_first('[property="dc:date"]'):
            kind_node = entry.css_first(".date-type")
            date, kind = line(shown), line(kind_node).strip("()") if kind_node else ""
            notes = zip(entry.css("dt"), entry.css("dd"), strict=False)
            self.details += [(line(label), line(value)) for label, value in notes]
        elif entry.tag == "li" and (typed := _TYPED_DATE.fullmatch(line(entry))):
            date, kind = typed[1].strip(), typed[2]
        else:
            date, kind = line(entry), ""
        if kind in ("", "Creation"):
            self.values["dates"].append(date)
        elif date:
            self.values["other_dates"].append(date)
            self.details.append((f"Date ({kind})", date))

    def _name(self, entry: LexborNode, meaning: str) -> None:
        link = entry.css_first("a[href]")
        if link is None:
            return
        role = _ROLES.get(meaning)
        if role is None:
            note = entry.css_first(".note2")
            role = (line(note).strip("()").lower() if note else "") or "subject"
            meaning = f"{role}s" if role in ("subject", *_ROLES.values()) else "contributors"
        self.values[meaning].append(line(link))
        self._link(AuthorityLink(slug_of(link), line(link), role=role))

    def _term(self, entry: LexborNode, meaning: str) -> None:
        links = entry.css("a[href]")
        # A term follows the chain of its broader terms.
        self.values[meaning].append(line(links[-1] if links else entry))
        if links and meaning == "places":
            self._link(AuthorityLink(slug_of(links[-1]), line(links[-1]), "place", has_page=False))

    def _link(self, link: AuthorityLink) -> None:
        if link.upstream_id:
            self.links.setdefault((link.upstream_id, link.role), link)


def _only_points_elsewhere(field: Field) -> bool:
    """Related descriptions, in any language, and the snapshot of a finding aid."""
    if "findingAidLink" in (field.value.attributes.get("class") or ""):
        return True
    items = field.find_all("li")
    return bool(items) and all(item.css_first('a[href^="/"]') for item in items)


def _title_in_heading(page: Page) -> str:
    current = page.tree.css_first(".breadcrumb .active")
    return line(current) if current else page.heading


def _files(page: Page) -> tuple[FileLink, ...]:
    shown = page.tree.css_first("#content .digital-object-reference")
    # A compound object shows its children's files, whether or not they are published.
    if shown is None or shown.css_first(".access-warning, .compound_digiobj"):
        return ()
    image = _address(page, shown.css_first('img[src*="/uploads/"]'), "src")
    master = _address(page, shown.css_first("a[href]"), "href")
    path, folder = urlsplit(master).path, urlsplit(image).path.rpartition("/")[0]
    if image and path.rpartition("/")[0] == folder:
        master = joined(image, path)
    elif "/uploads/" in path and urlsplit(master).hostname == urlsplit(page.url).hostname:
        # The site's setting often names the wrong scheme or port.
        master = joined(page.url, path)
    links = (file_link(master), file_link(image, preview=True))
    return tuple(link for link in links if link)


def _address(page: Page, node: LexborNode | None, attribute: str) -> str:
    return joined(page.url, node.attributes[attribute] or "") if node else ""
