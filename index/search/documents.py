"""What the index holds of an entry, in terms that any engine can store."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple, get_args

from xxhash import xxh3_64_intdigest

from index.languages import read_languages
from index.locators import locator, locators
from index.records import Record
from index.rights import read_rights
from index.search.layout import FACET_LABELS, KEY, STEMMER, add_facet, counted_once, facet_term
from index.store.entries import Change, Entry, decode_record
from index.text.folding import fold_keeping_apostrophes, searchable, words
from index.text.stemming import stemmer_for

Facet = Literal[
    "catalogue", "type", "language", "creator", "subject",
    "collection", "level", "decade", "rights", "has_files",
]  # fmt: skip
FACETS: tuple[Facet, ...] = get_args(Facet)

OPEN_YEAR = 99_999
"""Stands for the unknown end of a range such as "1920-", and negated for an unknown start."""

_MAX_DECADES = 30
_SORTED_CHARACTERS = 48
_LONGEST_NAME = 200
_WHOLE_LEVELS = {"collection", "fonds"}
_WITHIN_YEAR = re.compile(r"-(0[1-9]|1[0-2])(?:-([0-3][0-9])|$)")
_CODE_PARTS = re.compile(r"[0-9]+|[^0-9 ]+")

Document = dict[str, Any]


class _Context(NamedTuple):
    """What an entry takes from its ancestors."""

    numbers: Sequence[int] = ()
    collections: Sequence[str] = ()
    between: Sequence[str] = ()
    languages: tuple[str, ...] = ()


def _key(kind: str, text: str) -> int:
    return xxh3_64_intdigest(f"{kind} {text}".encode("utf-8", "replace")) >> 8


def title_key(folded_title: str) -> int:
    """The title's words must be parted by single spaces."""
    return _key("title", folded_title)


def code_key(code: str) -> int:
    """One key for `MS 12/4-b`, `ms12.4b` and other spellings of a reference code."""
    return _key("code", " ".join(_CODE_PARTS.findall(" ".join(words(code)))))


def locator_key(text: str) -> int | None:
    found = locator(text)
    return _key("locator", found) if found else None


def languages_of(entry: Entry, ancestors: Sequence[Entry]) -> tuple[str, ...]:
    """The languages that decide an entry's stems: its own, or else its nearest ancestor's."""
    for holder in (entry, *reversed(ancestors)):
        if holder.record.languages:
            return read_languages(holder.record.languages)
    return ()


def documents(
    entries: Sequence[Change],
    ancestors: Mapping[int, Sequence[Entry]],
    with_files: Container[int],
    pages_of: Callable[[int], Sequence[str]],
) -> Iterator[Document]:
    """Give each entry's fields. `pages_of` gives the text of one that is among `with_files`."""
    contexts: dict[str | None, _Context] = {None: _Context()}
    for entry in entries:
        if entry.parent_id not in contexts:
            contexts[entry.parent_id] = _context(ancestors[entry.number])
        pages = pages_of(entry.number) if entry.number in with_files else None
        yield _document(entry, contexts[entry.parent_id], pages)


def _context(ancestors: Sequence[Entry]) -> _Context:
    if not ancestors:
        return _Context()
    top, *below = (ancestor.record for ancestor in ancestors)
    wholes = [top, *(record for record in below if record.level.lower() in _WHOLE_LEVELS)]
    return _Context(
        [ancestor.number for ancestor in ancestors],
        [record.title for record in wholes],
        [searchable(record.title) for record in below if record not in wholes],
        languages_of(ancestors[-1], ancestors),
    )


def _document(entry: Change, context: _Context, pages: Sequence[str] | None) -> Document:
    """This runs for every record of a first harvest, so it spends nothing on empty fields."""
    record = decode_record(entry.body)
    shared, described = _classified(
        entry.catalogue,
        record.entity,
        pages is not None,
        record.level,
        record.repository,
        tuple(record.types),
        tuple(record.languages),
        tuple(record.rights),
        context.languages,
    )
    document = shared.copy()
    texts = [*map(searchable, record.descriptions), *described]
    if record.date:
        texts.append(_searchable_name(record.date))
        dated, decades = _dated(entry.year_from, entry.year_to)
        document |= dated
        document[FACET_LABELS] += decades
        if dated and (within := _WITHIN_YEAR.match(record.date, 4)):
            document["day"] += int(within[1] + (within[2] or "00"))
    folded = fold_keeping_apostrophes(record.title)
    title = " ".join(folded.replace("'", " ").split())
    exact = [title_key(title)]
    document[KEY], document["exact"] = entry.number, exact
    document["title"] = searchable(record.title) if "'" in folded else title
    if title:
        document["title_order"] = title[:_SORTED_CHARACTERS]
    if record.other_titles:
        document["title"] = [document["title"], *map(searchable, record.other_titles)]
        exact += [title_key(" ".join(words(other))) for other in record.other_titles]
    if record.creators or record.contributors:
        _add_names(document, "names", "creator", record.creators, record.contributors)
    if record.subjects or record.places:
        _add_names(document, "subjects", "subject", (*record.subjects, *record.places))
    if record.collections or context.collections:
        collections = (*context.collections, *record.collections)
        _add_names(document, "collections", "collection", collections)
    if context.numbers:
        document["below"], document["ancestors"] = context.numbers, context.between
    for _, text in record.details:
        texts.append(_searchable_name(text) if len(text) < _LONGEST_NAME else searchable(text))
    if record.publishers or record.text:
        texts += map(searchable, (*record.publishers, record.text))
    document["description"] = texts[0] if len(texts) == 1 else texts
    if pages:
        document["files"] = list(map(searchable, pages))
    if codes := _add_addresses(record, exact):
        document["reference"] = list(map(searchable, codes))
        exact += map(code_key, codes)
    return document


_searchable_name = lru_cache(maxsize=20_000)(searchable)


def _name(facet: str, label: str) -> tuple[int, str, str]:
    return *facet_term(facet, label), searchable(label)


_NAMES = {
    facet: lru_cache(maxsize=20_000)(partial(_name, facet))
    for facet in ("creator", "subject", "collection")
}


def _add_names(
    document: Document, field: str, facet: str, labels: Sequence[str], uncounted: Sequence[str] = ()
) -> None:
    """Make labels searchable in a text field, and count them in a facet."""
    texts: tuple[str, ...] = ()
    if named := [*map(_NAMES[facet], filter(None, labels))]:
        keys, terms, texts = zip(*named)  # noqa: B905
        document[facet] = counted_once(keys)
        document[FACET_LABELS] += terms
    if uncounted:
        texts = (*texts, *map(_searchable_name, uncounted))
    document[field] = texts[0] if len(texts) == 1 else texts


@lru_cache(maxsize=8192)
def _classified(
    catalogue: str,
    entity: str,
    has_files: bool,
    level: str,
    repository: str,
    types: tuple[str, ...],
    written_languages: tuple[str, ...],
    rights: tuple[str, ...],
    inherited_languages: tuple[str, ...],
) -> tuple[Document, list[str]]:
    """The fields and description texts that many records have in common."""
    languages = read_languages(written_languages)
    fields: Document = {STEMMER: stemmer_for(languages or inherited_languages)}
    labels = {
        "catalogue": [catalogue],
        "has_files": ["true" if has_files else "false"],
        "type": types,
        "language": languages,
        "level": [level],
        "rights": read_rights(rights),
        "authority": [] if entity == "record" else [entity],
    }
    for facet, values in labels.items():
        add_facet(fields, facet, values)
    return fields, [searchable(text) for text in (*types, repository) if text]


def _add_addresses(record: Record, keys: list[int]) -> list[str]:
    """Add the keys of a record's addresses, and give its codes: the identifiers that are no URL."""
    codes = [record.reference_code] if record.reference_code else []
    identifiers = record.identifiers
    for identifier in identifiers if record.url in identifiers else (record.url, *identifiers):
        for spelling in locators(identifier):
            keys.append(_key("locator", spelling))
        if identifier and "://" not in identifier:
            codes.append(identifier)
    return codes


@lru_cache(maxsize=8192)
def _dated(start: int | None, end: int | None) -> tuple[Document, tuple[str, ...]]:
    """Give the day to sort by, the range to filter by and the decades, and the decades' terms."""
    if start is None and end is None:
        return {}, ()
    fields: Document = {
        "day": ((end if start is None else start) or 0) * 10_000,
        "year_from": -OPEN_YEAR if start is None else start,
        "year_to": OPEN_YEAR if end is None else end,
    }
    add_facet(fields, "decade", _decades(start, end))
    return fields, fields.pop(FACET_LABELS)


def _decades(start: int | None, end: int | None) -> list[str]:
    """Every decade that a range touches, or only its known ends if it is open or very long."""
    ends = [year // 10 for year in (start, end) if year is not None]
    span = range(min(ends), max(ends) + 1)
    return [
        f"{decade * 10}s" if decade >= 0 else f"{-decade * 10}–{-decade * 10 - 9} BC"
        for decade in (span if len(span) <= _MAX_DECADES else ends)
    ]
