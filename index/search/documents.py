"""What the index holds of an entry, in terms that any engine can store."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Literal, NamedTuple, get_args

from index.dates import read_years
from index.languages import read_languages
from index.locators import locator, locators
from index.rights import read_rights
from index.store.entries import Entry
from index.text.folding import searchable, words
from index.text.stemming import stem_all, stemmer_for

Facet = Literal[
    "catalogue", "type", "language", "creator", "subject",
    "collection", "level", "decade", "rights", "has_files",
]  # fmt: skip
FACETS: tuple[Facet, ...] = get_args(Facet)

OPEN_YEAR = 99_999
"""Stands for the unknown end of a range such as "1920-", and negated for an unknown start."""

_MAX_LABEL = 300
_MAX_DECADES = 30
_SORTED_CHARACTERS = 48
_WHOLE_LEVELS = {"collection", "fonds"}
_CODE_PARTS = re.compile(r"[0-9]+|[^0-9 ]+")

Document = dict[str, Any]
Labels = dict[str, Sequence[str]]


class _Context(NamedTuple):
    """What an entry takes from its ancestors."""

    numbers: Sequence[int] = ()
    collections: Sequence[str] = ()
    between: Sequence[str] = ()
    languages: Sequence[str] = ()


def _key(kind: bytes, text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=7, person=kind).digest())


def title_key(folded_words: Sequence[str]) -> int:
    return _key(b"title", " ".join(folded_words))


def code_key(code: str) -> int:
    """One key for `MS 12/4-b`, `ms12.4b` and other spellings of a reference code."""
    return _key(b"code", " ".join(_CODE_PARTS.findall(" ".join(words(code)))))


def locator_key(text: str) -> int | None:
    found = locator(text)
    return _key(b"locator", found) if found else None


def languages_of(entry: Entry, ancestors: Sequence[Entry]) -> tuple[str, ...]:
    """The languages that decide an entry's stems: its own, or else its nearest ancestor's."""
    for holder in (entry, *reversed(ancestors)):
        if holder.record.languages:
            return read_languages(holder.record.languages)
    return ()


def documents(
    entries: Sequence[Entry],
    ancestors: Mapping[int, Sequence[Entry]],
    pages_of: Callable[[int], Sequence[str] | None],
) -> Iterator[tuple[Document, Labels]]:
    """Give each entry's fields, and its labels for each facet.

    `pages_of` gives the text of an entry's files, or None if it has no files.
    """
    contexts: dict[str | None, _Context] = {None: _Context()}
    for entry in entries:
        if entry.parent_id not in contexts:
            contexts[entry.parent_id] = _context(ancestors[entry.number])
        yield _document(entry, contexts[entry.parent_id], pages_of(entry.number))


def _context(ancestors: Sequence[Entry]) -> _Context:
    if not ancestors:
        return _Context()
    top, *below = (ancestor.record for ancestor in ancestors)
    wholes = [top, *(record for record in below if record.level.lower() in _WHOLE_LEVELS)]
    return _Context(
        [ancestor.number for ancestor in ancestors],
        [record.title for record in wholes if record.title],
        [searchable(record.title) for record in below if record not in wholes],
        languages_of(ancestors[-1], ancestors),
    )


def _document(
    entry: Entry, context: _Context, pages: Sequence[str] | None
) -> tuple[Document, Labels]:
    record = entry.record
    languages = read_languages(record.languages) if record.languages else ()
    collections = [*context.collections, *record.collections]
    subjects = [*record.subjects, *record.places]
    titles = [record.title, *record.other_titles]
    codes = [record.reference_code] if record.reference_code else []
    exact = [title_key(folded) for title in titles if (folded := words(title))]
    for identifier in {record.url, *record.identifiers} - {""}:
        exact += [_key(b"locator", spelling) for spelling in locators(identifier)]
        if "://" not in identifier:
            codes.append(identifier)
    exact += map(code_key, codes)

    described = [*record.descriptions, *(text for _, text in record.details), *record.publishers]
    described += filter(None, (record.text, record.repository, record.date, *record.types))
    texts = {
        "title": list(map(searchable, titles)),
        "names": list(map(searchable, (*record.creators, *record.contributors))),
        "subjects": list(map(searchable, subjects)),
        "reference": list(map(searchable, codes)),
        "description": list(map(searchable, described)),
    }
    if pages:
        texts["files"] = list(map(searchable, pages))
    stemmer = stemmer_for(languages or context.languages)
    distinct = set(" ".join([text for field in texts.values() for text in field]).split())
    # Repeating the title's stems makes another form of a word count for more there too.
    title_stems = " ".join(stem_all(texts["title"][0].split(), stemmer))
    document: Document = {
        **texts,
        "number": entry.number,
        "stems": f"{' '.join(stem_all(distinct, stemmer))} {title_stems} {title_stems}",
        "collections": list(map(searchable, collections)),
        "ancestors": context.between,
        "below": context.numbers,
        "exact": exact,
    }
    if title := " ".join(texts["title"][0].split())[:_SORTED_CHARACTERS]:
        document["title_order"] = title
    labels: Labels = {
        "catalogue": (entry.catalogue,),
        "type": _labels(record.types),
        "language": _labels(languages),
        "creator": _labels(record.creators),
        "subject": _labels(subjects),
        "collection": _labels(collections),
        "level": _labels((record.level,)),
        "rights": read_rights(record.rights) if record.rights else (),
        "has_files": ("false" if pages is None else "true",),
    }
    if record.entity != "record":
        labels["authority"] = (record.entity,)
    if record.date and (years := read_years(record.date)):
        start, end = years
        document["year"] = end if start is None else start
        document["year_from"] = -OPEN_YEAR if start is None else start
        document["year_to"] = OPEN_YEAR if end is None else end
        labels["decade"] = _decades(start, end)
    return document, labels


def _labels(values: Sequence[str]) -> list[str]:
    return [value[:_MAX_LABEL] for value in values if value]


@lru_cache(maxsize=4096)
def _decades(start: int | None, end: int | None) -> list[str]:
    """Every decade that a range touches, or only its known ends if it is open or very long."""
    ends = [year // 10 for year in (start, end) if year is not None]
    span = range(min(ends), max(ends) + 1)
    return [
        f"{decade * 10}s" if decade >= 0 else f"{-decade * 10}–{-decade * 10 - 9} BC"
        for decade in (span if len(span) <= _MAX_DECADES else ends)
    ]
