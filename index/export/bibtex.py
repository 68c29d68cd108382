"""BibTeX in UTF-8, with the fields that both classic styles and biblatex print."""

import re
import unicodedata
from base64 import b32encode
from collections.abc import Iterable, Iterator
from hashlib import blake2s
from urllib.parse import quote

from index.export.citation import holding
from index.export.names import Name
from index.export.placed import Placed
from index.export.reference import Reference, reference_to
from index.export.text import one_line
from index.languages import language_name

# BibTeX counts even an escaped brace, so braces are spelt out.
_ESCAPES = {character: f"\\{character}" for character in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}
_SPECIAL = re.compile(f"[{re.escape(''.join(_ESCAPES))}]")
_PUBLISHER_FIELDS = {"phdthesis": "school", "mastersthesis": "school", "techreport": "institution"}


def write(records: Iterable[Placed]) -> Iterator[str]:
    for placed in records:
        reference = reference_to(placed)
        fields = ",\n".join(f"  {name} = {{{text}}}" for name, text in _fields(reference) if text)
        yield f"@{reference.kind.bibtex}{{{_key(reference)},\n{fields}\n}}\n\n"


def _fields(reference: Reference) -> Iterator[tuple[str, str]]:
    record, kind = reference.record, reference.kind.bibtex
    yield "author", " and ".join(map(_name, reference.authors))
    # The inner braces keep a style from changing the catalogue's capitals.
    yield "title", f"{{{_escaped(reference.title)}}}"
    start, end = reference.years or (None, None)
    if start is not None and start > 0:
        yield "year", str(start)
        if reference.day:
            yield "date", "-".join(f"{part:02}" for part in reference.day)
        elif end != start:
            yield "date", f"{start:04}/{end:04}" if end else f"{start:04}/"
    container, volume, issue, pages = reference.publication
    texts = {
        "journal" if kind == "article" else "booktitle": container,
        "volume": volume,
        "number": issue,
        "pages": re.sub("[-–]+", "--", pages),
        _PUBLISHER_FIELDS.get(kind, "publisher"): "; ".join(record.publishers),
        "isbn": reference.isbn,
        "language": " and ".join(map(language_name, reference.languages)),
        "keywords": ", ".join(record.subjects),
        "abstract": " ".join(record.descriptions),
    }
    notes = reference.notes
    if reference.archive and kind == "misc":
        texts["howpublished"] = holding(reference)
    elif reference.archive:
        # Styles print `howpublished` for @misc alone.
        notes = [holding(reference), *notes]
    texts["note"] = ". ".join(note for note in notes if not note.startswith("Part of"))
    yield from ((name, _escaped(text)) for name, text in texts.items())
    yield "doi", _verbatim(reference.doi)
    yield "url", _verbatim(reference.url)
    yield "urldate", str(reference.accessed) if reference.url else ""


def _key(reference: Reference) -> str:
    """A hash of the id keeps keys distinct, and the same in every export."""
    word = reference.authors[0].family if reference.authors else reference.title
    letters = re.sub("[^a-z]", "", unicodedata.normalize("NFKD", word[:60].lower()))[:16]
    year = reference.years and reference.years.start
    mark = b32encode(blake2s(reference.id.encode(), digest_size=5).digest()).decode().lower()
    return f"{letters or 'record'}{year or ''}-{mark}"


def _name(name: Name) -> str:
    if not name.given:
        return f"{{{_escaped(name.family)}}}"
    return _escaped(", ".join(filter(None, [name.family, name.suffix, name.given])))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda special: _ESCAPES[special[0]], one_line(text))


def _verbatim(address: str) -> str:
    """Addresses are not read as TeX, so only what would end the field is encoded."""
    return re.sub(r"[{}\\^ ]", lambda character: quote(character[0]), address)
