"""Searching records and authorities."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, batched
from typing import Annotated, Any, Literal

from pydantic import Field

from index.errors import UsageError
from index.mirror import Mirror
from index.query.parsing import parse
from index.query.tree import EVERYTHING, Has, all_of
from index.reading.common import (
    RESULT_CHARACTERS,
    CatalogueName,
    Cursor,
    Limit,
    Summary,
    cursor_after,
    offset_of,
)
from index.reading.search_hits import Outcome, answer, authority_hits, facet_values, record_hits
from index.reading.search_notes import notes_on
from index.reading.search_results import (
    AuthorityResults,
    RecordResults,
)
from index.reading.selection import (
    FilterValue,
    FilterValues,
    Selection,
    check_facet,
    narrowing,
    served,
)
from index.records import AuthorityType
from index.search.documents import FACETS, Facet
from index.search.engine import Order, SearchUnavailableError
from index.search.similar import resembling
from index.store.entries import Entry
from index.text.snippets import Highlighter

Sort = Literal["relevance", "oldest", "newest", "title", "added"]

ORDERS: dict[str, Order | None] = {
    "relevance": None,
    "oldest": Order("day"),
    "newest": Order("day", descending=True),
    "title": Order("title_order"),
    "added": Order("number", descending=True),
}

SIMILAR_RECORDS = 5
_ALL_DECADES = 100

Query = Annotated[
    str,
    Field(
        description="Words, all of which must occur; case and accents do not matter. Also "
        '"a phrase", "near each other"~3, OR, NOT, brackets, prefix*, wom?n, misspelt~, and '
        "title:, creator:, subject:, description:, reference:, collection:, date:1840-1855. "
        "Empty matches everything."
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
    limits = (catalogue, within, filters, from_year, to_year)
    results, _ = find_records(mirror, query, *limits, facets, sort, limit, cursor, facet_size)
    room = RESULT_CHARACTERS // 2 // max(len(results.facets), 1)
    for values in results.facets.values():
        sizes = [len(value.value) + len(value.name) + 25 for value in values[:facet_size]]
        del values[max(bisect_right(list(accumulate(sizes)), room), 1) :]
    _trim(results, cursor)
    return results


def find_records(
    mirror: Mirror,
    query: str = "",
    catalogue: str | None = None,
    within: str | None = None,
    filters: FilterValues | None = None,
    from_year: int | None = None,
    to_year: int | None = None,
    facets: Sequence[str] | None = None,
    sort: str = "relevance",
    limit: int = 10,
    cursor: str | None = None,
    facet_size: int = 10,
) -> tuple[RecordResults, list[Entry]]:
    """`search_records` for a web page: uncut, with every decade, and with the hits' entries."""
    sizes = {name: _ALL_DECADES if name == "decade" else facet_size for name in facets or ()}
    for name in sizes:
        check_facet(name)
    selection = _select_records(mirror, query, catalogue, within, filters, from_year, to_year)
    outcome = _run(selection, _order(sort), offset_of(cursor), limit, sizes)
    counted = {name: facet_values(name, outcome.found.facets[name]) for name in sizes}
    results = RecordResults(
        **answer(mirror, outcome, "record"), hits=record_hits(mirror, outcome), facets=counted
    )
    return results, outcome.entries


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
    order = ORDERS["title"] if selection.parsed == EVERYTHING else None
    outcome = _run(selection, order, offset_of(cursor), limit, {})
    results = AuthorityResults(
        **answer(mirror, outcome, "authority"), hits=authority_hits(mirror, outcome)
    )
    _trim(results, cursor)
    return results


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
        for batch in batched(numbers, 1000, strict=False)
        for entry in mirror.store.by_number(batch)
    )


def similar_records(mirror: Mirror, entry: Entry) -> list[Summary]:
    """Records that share the rarer words of this one's title, subjects and names."""
    if entry.record.entity != "record":
        return []
    try:
        query = all_of([resembling(entry, mirror.index), served(mirror)])
        found = mirror.index.find(query, limit=SIMILAR_RECORDS)
    except SearchUnavailableError:
        # The record itself comes from the store, and can still be read.
        return []
    return [Summary.of(similar) for similar in mirror.store.by_number(found.numbers)]


def _select_records(mirror: Mirror, query: str, *limits: Any) -> Selection:
    return Selection(mirror, query, parse(query), served(mirror), narrowing(mirror, *limits))


def _order(sort: str) -> Order | None:
    if sort not in ORDERS:
        raise UsageError(f"Cannot sort by {sort[:40]!r}. Choose from: {', '.join(ORDERS)}.")
    return ORDERS[sort]


def _run(
    selection: Selection, order: Order | None, offset: int, limit: int, facets: Mapping[str, int]
) -> Outcome:
    mirror = selection.mirror
    find = partial(mirror.index.find, order=order, offset=offset, limit=limit, facets=facets)
    found, relaxed = find(selection.as_typed()), None
    selection.check_filters(matched=found.total > 0)
    if not found.total and (relaxed := selection.relaxed()):
        found = find(selection.limited(relaxed.query))
    highlighter = Highlighter(relaxed.query if relaxed else selection.parsed)
    entries, notes = (
        mirror.store.by_number(found.numbers),
        notes_on(selection, relaxed, found.total),
    )
    return Outcome(found, offset, relaxed, entries, highlighter, notes)


def _trim(results: RecordResults | AuthorityResults, cursor: str | None) -> None:
    """Leave the hits that do not fit into one answer for the next."""
    excess = len(results.model_dump_json()) - RESULT_CHARACTERS
    while excess > 0 and len(results.hits) > 1:
        excess -= len(results.hits.pop().model_dump_json())
        results.next_cursor = cursor_after(offset_of(cursor), len(results.hits), results.total)
