"""From what a search found to what it shows: hits with snippets, facets and a note."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from index.files.queries import stream_text_of
from index.languages import language_name
from index.mirror import Mirror
from index.reading.common import TITLE_CHARACTERS, cursor_after, shorten, timestamp
from index.reading.search_results import AuthorityHit
from index.reading.selection import shown_texts
from index.search.documents import languages_of
from index.search.engine import Found
from index.search.relaxing import Relaxed
from index.store.entries import Entry
from index.text.snippets import Highlighter, Snippet
from index.text.stemming import stemmer_for

_CREATORS_SHOWN = 5
_ANCESTORS_SHOWN = 12
_NAME_CHARACTERS = 120
_CATALOGUES_NAMED = 20


class Outcome(NamedTuple):
    found: Found
    offset: int
    relaxed: Relaxed | None
    entries: list[Entry]
    highlighter: Highlighter
    notes: list[str]


def record_hits(mirror: Mirror, outcome: Outcome) -> list[dict[str, Any]]:
    """The fields of each `RecordHit`. Pydantic builds a whole answer faster than its parts."""
    ancestors = mirror.store.ancestors(outcome.entries)
    return [
        {
            **_hit_fields(mirror, entry, ancestors[entry.number], outcome.highlighter),
            "creators": list(map(_name, entry.record.creators[:_CREATORS_SHOWN])),
            "ancestors": [
                {"id": above.id, "title": _name(above.record.title)}
                for above in ancestors[entry.number][:_ANCESTORS_SHOWN]
            ],
        }
        for entry in outcome.entries
    ]


def authority_hits(mirror: Mirror, outcome: Outcome) -> list[AuthorityHit]:
    counts = mirror.store.link_counts([entry.id for entry in outcome.entries])
    return [
        AuthorityHit(
            **_hit_fields(mirror, entry, (), outcome.highlighter),
            type=entry.record.entity,
            record_count=counts.get(entry.id, 0),
        )
        for entry in outcome.entries
    ]


def facet_values(facet: str, counts: list[tuple[str, int]]) -> list[dict[str, Any]]:
    """The fields of each `FacetValue`."""
    return [
        {"value": value, "count": n, "name": language_name(value) if facet == "language" else ""}
        for value, n in counts
    ]


def answer(mirror: Mirror, outcome: Outcome, kind: str) -> dict[str, Any]:
    """The fields of `Answer`."""
    found, relaxed = outcome.found, outcome.relaxed
    notes = outcome.notes
    if not found.total:
        notes = [f"No {kind} matches.", *notes, _coverage(mirror, kind)]
    if found.behind:
        notes = [*notes, "New records are still being indexed, so some may be missing."]
    return {
        "total": found.total,
        "next_cursor": cursor_after(outcome.offset, len(found.numbers), found.total),
        "relaxed": relaxed and relaxed.how,
        "spellings": relaxed.spellings if relaxed else {},
        "note": " ".join(notes) or None,
    }


def _hit_fields(
    mirror: Mirror, entry: Entry, ancestors: Sequence[Entry], highlighter: Highlighter
) -> dict[str, Any]:
    record = entry.record
    stemmer = stemmer_for(languages_of(entry, ancestors))
    title = shorten(record.title, TITLE_CHARACTERS)
    in_title = highlighter.highlights(title, stemmer)
    snippet = highlighter.snippet(shown_texts(record), stemmer)
    if highlighter.seeks_words and not snippet.highlights and not in_title:
        in_files = highlighter.snippet(stream_text_of(mirror.database, entry.number), stemmer)
        snippet = in_files if in_files.highlights else snippet
    if not snippet.highlights and not (record.descriptions or record.text):
        snippet = Snippet(title, in_title)
    return {
        "id": entry.id,
        "title": title,
        "url": record.url,
        "date": shorten(record.date, TITLE_CHARACTERS),
        "level": _name(record.level),
        "reference_code": _name(record.reference_code),
        "catalogue": entry.catalogue,
        "verified_at": timestamp(entry.verified_at),
        "snippet": snippet.text,
        "highlights": snippet.highlights,
        "title_highlights": in_title,
    }


def _name(text: str) -> str:
    return shorten(text, _NAME_CHARACTERS)


def _coverage(mirror: Mirror, kind: str) -> str:
    """Say what was searched, so that nobody takes "not here" for "does not exist"."""
    withheld = mirror.withheld()
    states = list(mirror.catalogues().values())
    if not states:
        return "The mirror is empty. Run `sheaf add URL`, then `sheaf harvest`."
    if kind == "authority" and not any(state.authorities for state in states):
        return (
            "The mirrored catalogues publish no authority records. "
            "Search the records instead, with creator: or subject: before the name."
        )
    covered = []
    for state in states[:_CATALOGUES_NAMED]:
        size = f"{state.records:,} record{'s' * (state.records != 1)}"
        if state.name in withheld:
            size = "withheld until it is verified again"
        elif not state.verified_at:
            size += ", not verified yet"
        else:
            size += f", verified {timestamp(state.verified_at)[:10]}"
        covered.append(f"{shorten(state.title or state.name, 80)} ({state.name}: {size})")
    if len(states) > _CATALOGUES_NAMED:
        covered.append(f"{len(states) - _CATALOGUES_NAMED:,} more catalogues")
    return f"The mirror covers only what is public in: {'; '.join(covered)}."
