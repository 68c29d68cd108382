from collections.abc import Iterator
from typing import Annotated

import typer

from index.export.text import one_line
from index.reading.pages import PageResults, PageSort, search_pages
from serve.app import App
from serve.cli.output import AsJson, count, emit, marked
from serve.cli.search_options import CatalogueOption, FromYearOption, ToYearOption


def command(
    query: Annotated[list[str], typer.Argument(help="Words that must all be on one page.")],
    within: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this record, and those below it.")
    ] = None,
    catalogue: CatalogueOption = None,
    from_year: FromYearOption = None,
    to_year: ToYearOption = None,
    sort: Annotated[PageSort, typer.Option(help="`page` is reading order.")] = "relevance",
    limit: Annotated[int, typer.Option(min=1, max=100, help="How many to list.")] = 10,
    cursor: Annotated[str | None, typer.Option(help="Continue an earlier list.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search inside documents, page by page.

    Also: "a phrase", OR, NOT, prefix*, and word~ to allow for OCR slips.

    Example: sheaf pages Pettigrew~ dredger --from-year 1880 --sort oldest
    """
    # Bytes that are not in the terminal's encoding arrive as lone surrogates.
    typed = " ".join(query).encode(errors="replace").decode()
    result = search_pages(
        App().mirror, typed, within, None, catalogue, from_year, to_year, sort, limit, cursor
    )
    if as_json:
        emit(result, True, _lines)
    else:
        print(*_lines(result), sep="\n")


def _lines(result: PageResults) -> Iterator[str]:
    if result.note:
        yield one_line(result.note)
    if result.total:
        yield count(result.total, "page")
    for hit in result.hits:
        printed = f" (printed as {hit.label})" if hit.label not in ("", str(hit.page)) else ""
        place = f"{hit.file_name}, page {hit.page}{printed}"
        yield ""
        yield one_line(hit.title) or "[untitled]"
        yield "  " + one_line(
            " · ".join(filter(None, [hit.date, place, "OCR" * (hit.source == "ocr")]))
        )
        yield "  " + marked(hit.snippet, hit.highlights)
        yield f"  {one_line(hit.record_id)}  {one_line(hit.url)}"
    if result.next_cursor:
        yield f"\nFor more, add --cursor {result.next_cursor}"
