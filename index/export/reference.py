"""What a citation says of a record, worked out once for every citation format."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple
from urllib.parse import unquote

from index.dates import Years, read_years
from index.export.names import Name, read_name
from index.export.placed import Placed
from index.export.text import one_line
from index.languages import read_languages
from index.records import Record


class Kind(NamedTuple):
    bibtex: str
    ris: str
    csl: str


ARTICLE = Kind("article", "JOUR", "article-journal")
COLLECTION = Kind("misc", "MANSCPT", "collection")
MANUSCRIPT = Kind("misc", "MANSCPT", "manuscript")
OTHER = Kind("misc", "GEN", "document")

# The first match wins, so the narrower words come first.
_KINDS = {
    r"doctoral|ph\.?d|dissertation": Kind("phdthesis", "THES", "thesis"),
    r"master.{0,3}thesis": Kind("mastersthesis", "THES", "thesis"),
    r"thesis|theses": Kind("misc", "THES", "thesis"),
    r"chapter|book ?(?:part|section)": Kind("incollection", "CHAP", "chapter"),
    r"conference ?(?:paper|object)": Kind("inproceedings", "CPAPER", "paper-conference"),
    r"newspaper": Kind("article", "NEWS", "article-newspaper"),
    r"article": ARTICLE,
    r"report|working ?paper": Kind("techreport", "RPRT", "report"),
    r"e?books?\b|monograph": Kind("book", "BOOK", "book"),
    r"data ?set": Kind("misc", "DATA", "dataset"),
    r"software": Kind("misc", "COMP", "software"),
    r"maps?\b|cartographic": Kind("misc", "MAP", "map"),
    r"moving ?image|video|film\b": Kind("misc", "VIDEO", "motion_picture"),
    r"sound|audio": Kind("misc", "SOUND", "song"),
    r"(?:still)?image|photo|painting|drawing|graphic": Kind("misc", "ART", "graphic"),
    r"manuscript": MANUSCRIPT,
}
_KIND_PATTERNS = [(re.compile(rf"\b(?:{words})"), kind) for words, kind in _KINDS.items()]
_WHOLE_LEVELS = {"fonds", "collection", "recordgrp", "record group", "series", "subfonds"}

_DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/|(?:info:)?doi[:/] ?)?(10\.\d{4,9}/\S+)", re.I)
_ISBN = re.compile(r"(?:urn:)?isbn:? ?([\dX-]{10,17})|(97[89][\d-]{10,14})$", re.I)
_DAY = re.compile(r"(\d{4})-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01])(?:T.*)?)?")
# How Open Journal Systems spells dc:source: "Journal; Vol. 3 No. 2 (2020); 1-10".
_JOURNAL_SOURCE = re.compile(
    r"(?P<container>[^;]+); Vol\.? (?P<volume>\w+),?(?: No\.? (?P<issue>\w+))?"
    r"[^;]*(?:; (?P<pages>\d+(?:[-–]\d+)?))?"
)
_PUBLICATION_LABELS = {
    "Published in": "container",
    "Volume": "volume",
    "Issue": "issue",
    "Pages": "pages",
}


class Publication(NamedTuple):
    """The journal or book that a work appeared in."""

    container: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""


class Reference(NamedTuple):
    id: str
    record: Record
    kind: Kind
    title: str
    authors: list[Name]
    years: Years | None
    day: tuple[int, ...]
    """Year, month and perhaps day, if the catalogue gives them in ISO order."""
    publication: Publication
    archive: str
    """Who holds it. Empty for a publication that no one place holds."""
    collection: str
    location: str
    """Its reference code, or that of the nearest level above that has one."""
    part_of: list[str]
    """The titles above it, from the top down."""
    catalogue_title: str
    url: str
    doi: str
    isbn: str
    languages: Sequence[str]
    accessed: date

    @property
    def notes(self) -> list[str]:
        """What the fields of a reference manager would otherwise lose."""
        written = one_line(self.record.date)
        plain = not written or self.day or (self.years and written == str(self.years.start))
        return [
            *([] if plain else [f"Date as catalogued: {written}"]),
            *([f"Part of: {' > '.join(self.part_of)}"] if self.part_of else []),
        ]


def reference_to(placed: Placed) -> Reference:
    record = placed.entry.record
    upwards = [record, *reversed(placed.ancestors)]
    location = next((r.reference_code for r in upwards if r.reference_code), "")
    archive = next((r.repository for r in upwards if r.repository), "")
    is_whole = record.level.lower() in _WHOLE_LEVELS
    is_archival = bool(location or placed.ancestors or is_whole)
    kind = COLLECTION if is_whole else _kind(record.types) or (MANUSCRIPT if is_archival else OTHER)
    bodies = {link.name for link in record.authorities if link.type in {"organisation", "family"}}
    names = (read_name(name, is_body=name in bodies) for name in record.creators)
    part_of = [one_line(title) for title in placed.part_of]
    years = read_years(record.date)
    day = _DAY.fullmatch(record.date) if years and years.start == years.end else None
    return Reference(
        id=placed.entry.id,
        record=record,
        kind=kind,
        title=one_line(record.title) or "[Untitled]",
        authors=[name for name in names if name.family],
        years=years,
        day=tuple(int(part) for part in day.groups() if part) if day else (),
        publication=_publication(record, kind),
        archive=one_line(archive or (placed.catalogue_title if is_archival else "")),
        collection=next(iter(part_of or map(one_line, record.collections)), ""),
        location=one_line(location),
        part_of=part_of,
        catalogue_title=one_line(placed.catalogue_title),
        url=next((one_line(r.url) for r in upwards if r.url), ""),
        doi=_doi([*record.identifiers, record.url]),
        isbn=next((m[1] or m[2] for m in map(_ISBN.match, record.identifiers) if m), ""),
        languages=read_languages(record.languages),
        accessed=datetime.fromtimestamp(placed.entry.verified_at, UTC).date(),
    )


def _kind(types: Sequence[str]) -> Kind | None:
    text = " ".join(types).lower()
    return next((kind for words, kind in _KIND_PATTERNS if words.search(text)), None)


def _doi(identifiers: Sequence[str]) -> str:
    for identifier in identifiers:
        if match := _DOI.fullmatch(identifier):
            return one_line(unquote(match[1]) if identifier.startswith("http") else match[1])
    return ""


def _publication(record: Record, kind: Kind) -> Publication:
    parts: dict[str, str] = {}
    for label, text in record.details:
        if label in _PUBLICATION_LABELS:
            parts.setdefault(_PUBLICATION_LABELS[label], one_line(text))
        elif label == "Part of" and kind.bibtex in {"article", "incollection", "inproceedings"}:
            parts.setdefault("container", one_line(text))
        elif label == "Source" and kind is ARTICLE and (match := _JOURNAL_SOURCE.match(text)):
            parts = {part: one_line(value) for part, value in match.groupdict("").items()} | parts
    # Without a container, "Pages" is an extent and "Volume" a shelf mark.
    return Publication(**parts) if "container" in parts else Publication()
