from collections.abc import Iterator
from typing import Annotated, cast

import typer

from index.errors import UsageError
from index.export.text import one_line
from index.reading.search import Sort, search_authorities, search_records
from index.reading.search_results import AuthorityResults, RecordHit, RecordResults
from index.search.documents import FACETS, Facet
from serve.app import App
from serve.cli.output import AsJson, count, emit, marked
from serve.cli.search_options import (
    CatalogueOption,
    FilterOption,
    FromYearOption,
    ToYearOption,
    WithinOption,
    read_filters,
)


def command(
    query: Annotated[
        list[str] | None, typer.Argument(help="What to look for. With none, everything matches.")
    ] = None,
    catalogue: CatalogueOption = None,
    within: WithinOption = None,
    filters: FilterOption = None,
    from_year: FromYearOption = None,
    to_year: ToYearOption = None,
    facets: Annotated[
        list[str] | None,
        typer.Option("--facet", metavar="FACET", help=f"Count values of: {', '.join(FACETS)}."),
    ] = None,
    sort: Annotated[
        Sort, typer.Option(help="`added` puts the latest arrivals first.")
    ] = "relevance",
    limit: Annotated[int, typer.Option(min=1, max=100, help="How many to list.")] = 10,
    cursor: Annotated[str | None, typer.Option(help="Continue an earlier list.")] = None,
    authorities: Annotated[
        bool, typer.Option("--authorities", help="Search people, organisations and places instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Search the records.

    All words must occur. Also: "a phrase", OR, NOT, prefix*, wom?n, misspelt~, title:word,
    creator:word, date:1840-1855.

    Example: sheaf search harbour dues --from-year 1880 --facet creator
    """
    typed = " ".join(query or ())
    result: RecordResults | AuthorityResults
    if not authorities:
        named = [cast("Facet", name.strip()) for names in facets or () for name in names.split(",")]
        limits = (catalogue, within, read_filters(filters), from_year, to_year)
        result = search_records(App().mirror, typed, *limits, named, sort, limit, cursor)
    elif within or filters or facets or from_year or to_year or sort != "relevance":
        raise UsageError("--authorities goes only with --catalogue, --limit and --cursor.")
    else:
        result = search_authorities(App().mirror, typed, None, catalogue, limit, cursor)
    if as_json:
        emit(result, True, _lines)
    else:
        # The lines are made printable piece by piece, since bold is itself a control sequence.
        print(*_lines(result), sep="\n")


def _lines(result: RecordResults | AuthorityResults) -> Iterator[str]:
    if result.note:
        yield one_line(result.note)
    if result.total:
        records = isinstance(result, RecordResults)
        yield count(result.total, *(["record"] if records else ["authority", "authorities"]))
    for hit in result.hits:
        yield ""
        yield marked(hit.title, hit.title_highlights) or "[untitled]"
        if isinstance(hit, RecordHit):
            facts = ["; ".join(hit.creators), hit.date, hit.reference_code]
            if hit.ancestors:
                yield "  in " + one_line(" > ".join(ancestor.title for ancestor in hit.ancestors))
        else:
            facts = [hit.type, hit.date, f"named by {count(hit.record_count, 'record')}"]
        if any(facts):
            yield "  " + one_line(" · ".join(filter(None, facts)))
        if hit.snippet not in (hit.title, "", *facts):
            yield "  " + marked(hit.snippet, hit.highlights)
        yield f"  {one_line(hit.id)}  {one_line(hit.url)}".rstrip()
    for facet, values in result.facets.items() if isinstance(result, RecordResults) else ():
        yield f"\n{facet}"
        yield from (f"  {value.count:>9,}  {one_line(value.label)}" for value in values)
    if result.next_cursor:
        yield f"\nFor more, add --cursor {result.next_cursor}"
