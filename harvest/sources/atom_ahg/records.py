"""An allow-list of the API's fields, each kept only if the visitor's page shows it too.

The API ignores AtoM's "visible elements", and gives every kind of note.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from msgspec import structs

from harvest.addresses import joined
from harvest.errors import TooLargeError
from harvest.formats.links import file_link
from harvest.markup import plain_text
from harvest.sources.atom.pages import Page
from harvest.sources.atom.records import ENTITIES
from harvest.sources.json_api import Json, dig, objects_at, text_at
from harvest.sources.rights_labels import CLOSING_LABELS, forbids_copies, rights_texts
from index.records import AuthorityLink, FileLink, Record

_DETAILS = {
    "extent_and_medium": "Extent and medium",
    "archival_history": "Archival history",
    "acquisition": "Immediate source of acquisition or transfer",
    "appraisal": "Appraisal, destruction and scheduling",
    "accruals": "Accruals",
    "arrangement": "System of arrangement",
    "access_conditions": "Conditions governing access",
    "physical_characteristics": "Physical characteristics and technical requirements",
    "finding_aids": "Finding aids",
    "location_of_originals": "Existence and location of originals",
    "location_of_copies": "Existence and location of copies",
    "related_units_of_description": "Related units of description",
}
_NOTES = frozenset({"General note", "Publication note", "Language note"})
_PROVENANCE = {
    "entries": ("owner", "location", "transfer", "transfer_details", "gap_explanation"),
    "events": ("type", "date", "place", "description"),
}
_UNRENDERED = re.compile(r"\]\([^()\s]*\)|^[ \t]*\d+\.\s", re.MULTILINE)
"""Markdown that leaves no letters on the page: a link's target, and a list's numbers."""
_MARKDOWN = re.compile(r"[*_#`\[]")
_ZERO_FILLED = re.compile(r"(-00)+$")
_DISTINCTIVE_LETTERS = 40
MAX_SEARCHED = 2_000_000_000
"""Each value is sought in the whole page. This many characters take some seconds."""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


class Shown:
    """What a visitor's page shows, whatever its theme."""

    def __init__(self, page: Page) -> None:
        self._markup = unquote(page.html).replace("\\/", "/")
        self._fields = {_letters(field.value.text()): field for field in page.fields}
        self.warns = page.tree.css_first(".access-warning") is not None
        visible = page.tree.clone()
        visible.strip_tags(["script", "style", "template"])
        self._text = _letters(visible.body.text() if visible.body else "")
        self._searched = self._place = 0

    @property
    def names_closing_label(self) -> bool:
        return any(_letters(name) in self._text for name in CLOSING_LABELS.values())

    def text(self, value: str) -> str:
        """The value as plain text if the page has it anywhere, or else nothing."""
        text = plain_text(value)
        letters = _letters(_UNRENDERED.sub("", text))
        if letters and letters in self._fields and _MARKDOWN.search(text):
            return self._fields[letters].text
        return text if self._has(letters) or self._has(_letters(text)) else ""

    def field(self, value: str) -> str:
        """Likewise, but a short value such as "Gift" must be a field, not a word in another."""
        letters = _letters(text := self.text(value))
        by_chance = self._fields and len(letters) < _DISTINCTIVE_LETTERS
        return "" if by_chance and letters not in self._fields else text

    def texts(self, values: Iterable[str]) -> list[str]:
        return [text for text in dict.fromkeys(map(self.text, values)) if text]

    def file(self, path: str) -> bool:
        self._spend(len(self._markup))
        return f"/{unquote(path).split('/')[-1]}" in self._markup

    def _has(self, letters: str) -> bool:
        # The values of a list mostly follow one another on the page.
        place = self._text.find(letters, self._place, self._place + len(letters) + 1000)
        if place < 0:
            self._spend(len(self._text))
            place = self._text.find(letters)
        self._place = max(place, 0)
        return place >= 0

    def _spend(self, characters: int) -> None:
        self._searched += characters
        if self._searched > MAX_SEARCHED:
            raise TooLargeError("A record has too many values to compare with its page.")


@dataclass(frozen=True, slots=True)
class Described:
    record: Record
    readable_files: set[str]
    """The ids of the files whose text a visitor may have."""


def read_authority(data: Json, shown: Shown, upstream_id: str, url: str) -> Record:
    """For a page that is not stock AtoM's."""
    kind = text_at(data, "entity_type").lower()
    details = ((key.title(), shown.field(text_at(data, key))) for key in ("places", "functions"))
    return Record(
        upstream_id,
        shown.text(text_at(data, "authorized_form_of_name")),
        url,
        entity=ENTITIES.get("corporate body" if kind == "organization" else kind, "agent"),
        date=shown.text(text_at(data, "dates_of_existence")),
        descriptions=shown.texts([text_at(data, "history")]),
        details=[(label, text) for label, text in details if text],
    )


def read_description(
    data: Json, shown: Shown, from_page: Record, opens: Callable[[str], bool]
) -> Described:
    """`from_page` is the page as stock AtoM's would be read. It supplies what the API lacks."""
    links = [*_names(data, shown), *_places(data, shown)]
    named = {link.upstream_id for link in links}
    links += [
        link for link in from_page.authorities if link.has_page and link.upstream_id not in named
    ]
    creators = [link.name for link in links if link.role == "creator"]
    others = [link.name for link in links if link.role not in ("", "creator", "subject")]
    reproduction = shown.field(text_at(data, "reproduction_conditions"))
    files, readable = _files(data, shown, from_page.url, opens)
    record = structs.replace(
        from_page,
        title=shown.text(text_at(data, "title")) or from_page.title,
        reference_code=from_page.reference_code or shown.text(text_at(data, "identifier")),
        level=text_at(data, "level_of_description"),
        date=from_page.date or _date(data),
        creators=_distinct(creators),
        contributors=_distinct(name for name in others if name not in from_page.publishers),
        descriptions=shown.texts([text_at(data, "scope_and_content")]) or from_page.descriptions,
        subjects=_distinct([*shown.texts(_terms(data, "subjects")), *from_page.subjects]),
        places=_distinct([*shown.texts(_terms(data, "places")), *from_page.places]),
        types=_distinct([*shown.texts(_terms(data, "genres")), *from_page.types]),
        rights=_distinct([*rights_texts(data.get("rights")), reproduction]),
        repository=from_page.repository or shown.text(text_at(data, "repository", "name")),
        details=[(label, text) for label, text in _details(data, shown) if text],
        parent=_parent(data, from_page.parent),
        authorities=links,
        files=files,
    )
    return Described(record, readable)


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys(values)))


def _parent(data: Json, last_crumb: str) -> str:
    """`hierarchy` skips hidden ancestors, and so can a breadcrumb: the last may be no parent."""
    if not data.get("parent_id"):
        return ""
    ancestors = {text_at(a, "id"): text_at(a, "slug") for a in objects_at(data, "hierarchy")}
    hidden_parent = "" if last_crumb in ancestors.values() else last_crumb
    return ancestors.get(text_at(data, "parent_id"), hidden_parent)


def _date(data: Json) -> str:
    dates: dict[bool, list[str]] = {True: [], False: []}
    for event in objects_at(data, "dates") or objects_at(data, "events"):
        ends = (_ZERO_FILLED.sub("", text_at(event, end)) for end in ("start_date", "end_date"))
        span = "/".join(_distinct(end for end in ends if end != "0000"))
        is_creation = "Creation" in (event.get("event_type"), event.get("type"))
        dates[is_creation].append(text_at(event, "date_display") or span)
    return "; ".join(_distinct(dates[True]) or _distinct(dates[False])[:1])


def _terms(data: Json, kind: str) -> list[str]:
    terms = data.get(kind) or dig(data, "access_points", kind)
    listed = terms if isinstance(terms, list) else []
    return [text_at(term, "name") or text_at(term) for term in listed]


def _names(data: Json, shown: Shown) -> Iterator[AuthorityLink]:
    for actor in objects_at(data, "names") or objects_at(data, "creators"):
        event = text_at(actor, "relation_type") or "Creation"
        if (name := shown.text(text_at(actor, "name"))) and (slug := text_at(actor, "slug")):
            yield AuthorityLink(
                slug, name, role="creator" if event == "Creation" else event.lower()
            )


def _places(data: Json, shown: Shown) -> Iterator[AuthorityLink]:
    # The API gives a place no slug, and Heratio no id either.
    for name in shown.texts(_terms(data, "places")):
        yield AuthorityLink(f"place/{name}", name, "place", has_page=False)


def _details(data: Json, shown: Shown) -> Iterator[tuple[str, str]]:
    for key, label in _DETAILS.items():
        yield label, shown.field(text_at(data, key))
    for note in objects_at(data, "notes"):
        if (kind := text_at(note, "type")) in _NOTES:
            yield kind, shown.field(text_at(note, "content"))
    # The API itself keeps private events from a key that is not staff. Prices are never read.
    provenance = data.get("provenance")
    yield "Provenance", plain_text(text_at(provenance, "summary"))
    for kind, keys in _PROVENANCE.items():
        for step in objects_at(provenance, kind):
            start, end = text_at(step, "from"), text_at(step, "to")
            span = " ".join(filter(None, (start and f"from {start}", end and f"to {end}")))
            parts = [text_at(step, key) for key in keys]
            yield "Provenance", "; ".join(_distinct(map(plain_text, [parts[0], span, *parts[1:]])))


def _files(
    data: Json, shown: Shown, page_url: str, opens: Callable[[str], bool]
) -> tuple[list[FileLink], set[str]]:
    """Only addresses that the API gives and a visitor confirms. A master's is never guessed."""
    # Older versions of the API give no rights, though the page shows the Labels.
    withheld = forbids_copies(data["rights"]) if "rights" in data else shown.names_closing_label

    def is_public(path: str) -> bool:
        if not path or shown.warns:
            return False
        # A page that shows its files in a viewer does not name them.
        return shown.file(path) or (not withheld and opens(joined(page_url, path)))

    files, readable = [], set()
    for found in objects_at(data, "digital_objects"):
        master, reference = text_at(found, "master_url"), text_at(found, "reference_url")
        links = []
        if is_public(master):
            name, kind, size = (text_at(found, key) for key in ("name", "mime_type", "byte_size"))
            url = joined(page_url, master)
            links.append(file_link(url, name=name, media_type=kind, size=size, restricted=withheld))
        if is_public(reference):
            links.append(file_link(joined(page_url, reference), preview=True, restricted=withheld))
        files += [link for link in links if link]
        if links and not withheld:
            readable.add(text_at(found, "id"))
    return files, readable
