"""Searching records and authorities."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from index.errors import UsageError
from index.files.queries import text_of
from index.languages import language_name
from index.mirror import Mirror
from index.query.parsing import parse
from index.query.tree import EVERYTHING, Has, Node, all_of
from index.reading.common import (
    RESULT_CHARACTERS,
    TITLE_CHARACTERS,
    CatalogueName,
    Cursor,
    Limit,
    Summary,
    cursor_after,
    fitting,
    offset_of,
    shorten,
    timestamp,
)
from index.reading.search_results import (
    Ancestor,
    AuthorityHit,
    AuthorityResults,
    FacetValue,
    RecordHit,
    RecordResults,
)
from index.reading.selection import (
    FilterValue,
    FilterValues,
    Selection,
    check_facet,
    narrowing,
    served,
    shown_texts,
)
from index.records import AuthorityType
from index.search.documents import FACETS, Facet, languages_of
from index.search.engine import Found, Order
from index.search.relaxing import Relaxed
from index.search.similar import resembling
from index.store.entries import Entry
from index.text.snippets import Highlighter, Snippet
from index.text.stemming import stemmer_for

Sort = Literal["relevance", "oldest", "newest", "title", "added"]

ORDERS: dict[str, Order | None] = {
    "relevance": None,
    "oldest": Order("year"),
    "newest": Order("year", descending=True),
    "title": Order("title_order"),
    "added": Order("number", descending=True),
}

SIMILAR_RECORDS = 5
_CREATORS_SHOWN = 5
_ANCESTORS_SHOWN = 12
_NAME_CHARACTERS = 120
_CATALOGUES_NAMED = 20

Query = Annotated[
    str,
    Field(
        description="Words, all of which must occur; case and accents do not matter. Also "
        '"a phrase", "near each other"~3, OR, NOT, brackets, prefix*, misspelt~, and title:, '
        "creator:, subject:, description:, reference:, collection:. Empty matches everything."
    ),
]
Within = Annotated[str | None, Field(description="Only records below this one, at any depth.")]
Filters = Annotated[
    dict[str, FilterValue | list[FilterValue]] | None,
    Field(
        description='Facet values to keep, such as {"language": "en", "type": ["Map", "Plan"]}. '
        f"A list means any of them. Facets: {', '.join(FACETS)}."
    ),
]
FromYear = Annotated[int | None, Field(description="Only records dated in or after this year.")]
ToYear = Annotated[int | None, Field(description="Only records dated in or before this year.")]


class _Outcome(NamedTuple):
    found: Found
    relaxed: Relaxed | None
    entries: list[Entry]
    highlighter: Highlighter


def search_records(
    mirror: Mirror,
    query: Query = "",
    catalogue: CatalogueName = None,
    within: Within = None,
    filters: Filters = None,
    from_year: FromYear = None,
    to_year: ToYear = None,
    facets: Annotated[
        list[Facet] | None, Field(description="Facets whose commonest values to count.")
    ] = None,
    sort: Annotated[
        Sort, Field(description="`added` puts the latest arrivals first.")
    ] = "relevance",
    limit: Limit = 10,
    cursor: Cursor = None,
    facet_size: Annotated[int, Field(ge=1, le=100, description="Values for each facet.")] = 10,
) -> RecordResults:
    """Search the records of every mirrored catalogue, by description and by their files' text.

    If nothing matches as typed, near spellings and then fewer words are tried, and `note` says so.
    """
    names = list(dict.fromkeys(facets or ()))
    for name in names:
        check_facet(name)
    selection = _select_records(mirror, query, catalogue, within, filters, from_year, to_year)
    offset = offset_of(cursor)
    outcome = _run(selection, _order(sort), offset, limit, names, facet_size)
    ancestors = mirror.store.ancestors(outcome.entries)
    hits = [
        RecordHit.of(
            entry,
            **_hit_fields(mirror, entry, ancestors[entry.number], outcome.highlighter),
            creators=[
                shorten(n, _NAME_CHARACTERS) for n in entry.record.creators[:_CREATORS_SHOWN]
            ],
            ancestors=[
                Ancestor(id=above.id, title=shorten(above.record.title, _NAME_CHARACTERS))
                for above in ancestors[entry.number][:_ANCESTORS_SHOWN]
            ],
        )
        for entry in outcome.entries
    ]
    hits = hits[: fitting(hits)]
    return RecordResults(
        **_answer(mirror, outcome, offset, len(hits), "record"),
        hits=hits,
        facets={name: _facet(name, outcome.found.facets[name], len(names)) for name in names},
    )


def search_authorities(
    mirror: Mirror,
    query: Query = "",
    type: Annotated[
        AuthorityType | None,
        Field(description="`agent` is a person, family or organisation of unstated kind."),
    ] = None,
    catalogue: CatalogueName = None,
    limit: Limit = 10,
    cursor: Cursor = None,
) -> AuthorityResults:
    """Search people, families, organisations and places. get_authority gives one's records."""
    limits = narrowing(mirror, catalogue) + ([Has("authority", (type,))] if type else [])
    selection = Selection(mirror, query, parse(query), served(mirror, authorities=True), limits)
    offset = offset_of(cursor)
    order = ORDERS["title"] if selection.parsed == EVERYTHING else None
    outcome = _run(selection, order, offset, limit)
    counts = mirror.store.link_counts([entry.id for entry in outcome.entries])
    hits = [
        AuthorityHit.of(
            entry,
            **_hit_fields(mirror, entry, (), outcome.highlighter),
            type=entry.record.entity,
            record_count=counts.get(entry.id, 0),
        )
        for entry in outcome.entries
    ]
    hits = hits[: fitting(hits)]
    return AuthorityResults(**_answer(mirror, outcome, offset, len(hits), "authority"), hits=hits)


def matching_entries(
    mirror: Mirror,
    query: str = "",
    catalogue: str | None = None,
    within: str | None = None,
    filters: FilterValues | None = None,
    from_year: int | None = None,
    to_year: int | None = None,
    sort: str = "relevance",
    *,
    relax: bool = False,
) -> Iterator[Entry]:
    """Stream every record that a search finds, in its order. Bad arguments are refused at once.

    With `relax`, a search that finds nothing is loosened just as `search_records` loosens it.
    """
    selection = _select_records(mirror, query, catalogue, within, filters, from_year, to_year)
    order, sought = _order(sort), selection.as_typed()
    selection.check_filters()
    if relax and not mirror.index.find(sought, limit=0).total and (looser := selection.relaxed()):
        sought = selection.limited(looser.query)
    return (
        entry
        for numbers in mirror.index.find_all(sought, order)
        for start in range(0, len(numbers), 1000)
        for entry in mirror.store.by_number(numbers[start : start + 1000])
    )


def similar_records(mirror: Mirror, entry: Entry) -> list[Summary]:
    """Records that share the rarer words of this one's title, subjects and names."""
    if entry.record.entity != "record":
        return []
    query = all_of([resembling(entry, mirror.index), served(mirror)])
    found = mirror.index.find(query, limit=SIMILAR_RECORDS)
    return [Summary.of(similar) for similar in mirror.store.by_number(found.numbers)]


def _select_records(mirror: Mirror, query: str, *limits: Any) -> Selection:
    return Selection(mirror, query, parse(query), served(mirror), narrowing(mirror, *limits))


def _order(sort: str) -> Order | None:
    if sort not in ORDERS:
        raise UsageError(f"Cannot sort by {sort[:40]!r}. Choose from: {', '.join(ORDERS)}.")
    return ORDERS[sort]


def _run(
    selection: Selection,
    order: Order | None,
    offset: int,
    limit: int,
    facets: Sequence[str] = (),
    facet_size: int = 10,
) -> _Outcome:
    mirror = selection.mirror

    def find(query: Node) -> Found:
        return mirror.index.find(
            query, order=order, offset=offset, limit=limit, facets=facets, facet_size=facet_size
        )

    found, relaxed = find(selection.as_typed()), None
    if not found.total:
        selection.check_filters()
        if relaxed := selection.relaxed():
            found = find(selection.limited(relaxed.query))
    highlighter = Highlighter(relaxed.query if relaxed else selection.parsed)
    return _Outcome(found, relaxed, mirror.store.by_number(found.numbers), highlighter)


def _hit_fields(
    mirror: Mirror, entry: Entry, ancestors: Sequence[Entry], highlighter: Highlighter
) -> dict[str, Any]:
    record = entry.record
    stemmer = stemmer_for(languages_of(entry, ancestors))
    title = shorten(record.title, TITLE_CHARACTERS)
    snippet = highlighter.snippet(shown_texts(record), stemmer)
    in_title = highlighter.highlights(title, stemmer)
    if highlighter.seeks_words and not snippet.highlights and not in_title:
        in_files = highlighter.snippet(text_of(mirror.database, entry.number), stemmer)
        snippet = in_files if in_files.highlights else snippet
    if not snippet.highlights and not (record.descriptions or record.text):
        snippet = Snippet(title, in_title)
    return {
        "catalogue": entry.catalogue,
        "verified_at": timestamp(entry.verified_at),
        "snippet": snippet.text,
        "highlights": snippet.highlights,
        "title_highlights": in_title,
    }


def _facet(name: str, counts: list[tuple[str, int]], facets: int) -> list[FacetValue]:
    values: list[FacetValue] = []
    room = RESULT_CHARACTERS // 2 // facets
    for value, count in counts:
        spoken = language_name(value) if name == "language" else ""
        values.append(FacetValue(value=value, count=count, name=spoken))
        if (room := room - len(value) - len(spoken) - 25) < 0:
            break
    return values


def _answer(
    mirror: Mirror, outcome: _Outcome, offset: int, shown: int, kind: str
) -> dict[str, Any]:
    found, relaxed = outcome.found, outcome.relaxed
    notes = [_loosening(relaxed)] if relaxed else []
    if not found.total:
        notes.append(f"No {kind} matches. {_coverage(mirror, kind)}")
    if found.behind:
        notes.append("New records are still being indexed, so some may be missing.")
    # A record that left the store in this very instant still had a place on the page.
    passed = found.numbers.index(outcome.entries[shown - 1].number) + 1 if shown else 0
    return {
        "total": found.total,
        "next_cursor": cursor_after(offset, passed, found.total),
        "relaxed": relaxed and ("fewer_words" if relaxed.fewer_words else "near_spellings"),
        "spellings": relaxed.spellings if relaxed else {},
        "note": " ".join(notes) or None,
    }


def _loosening(relaxed: Relaxed) -> str:
    sentences = ["Nothing matched the query as typed."]
    if relaxed.spellings:
        swaps = [f"{' or '.join(near)} for {typed}" for typed, near in relaxed.spellings.items()]
        sentences.append(f"Near spellings were searched instead: {', '.join(swaps)}.")
    if relaxed.fewer_words:
        sentences.append("These results match fewer words than you gave.")
    return " ".join(sentences)


def _coverage(mirror: Mirror, kind: str) -> str:
    """Say what was searched, so that nobody takes "not here" for "does not exist"."""
    withheld = mirror.withheld()
    states = list(mirror.catalogues().values())
    if not states:
        return "The mirror is empty. Run `sheaf add URL`, then `sheaf harvest`."
    if kind == "authority" and not any(state.authorities for state in states):
        return (
            "The mirrored catalogues publish no authority records. "
            "Try search_records with creator: or subject: before the name."
        )
    covered = []
    for state in states[:_CATALOGUES_NAMED]:
        size = f"{state.records:,} record{'s' * (state.records != 1)}"
        if state.name in withheld:
            size = "withheld until it is verified again"
        elif state.verified_at is None:
            size += ", no complete harvest yet"
        else:
            size += f", verified {timestamp(state.verified_at)[:10]}"
        covered.append(f"{shorten(state.title or state.name, 80)} ({state.name}: {size})")
    if len(states) > _CATALOGUES_NAMED:
        covered.append(f"{len(states) - _CATALOGUES_NAMED:,} more catalogues")
    return f"The mirror covers only what is public in: {'; '.join(covered)}."
