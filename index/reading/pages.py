"""Searching the pages of documents, and reading one."""

from typing import Annotated, Literal

from pydantic import Field

from index.errors import NotFoundError
from index.files import queries
from index.files.model import File, Page, TextSource
from index.files.page_index import FoundPages, content_key, page_index
from index.mirror import Mirror
from index.query.parsing import parse
from index.query.tree import EVERYTHING, Has, Node, Not, all_of
from index.reading.common import (
    TITLE_CHARACTERS,
    CatalogueName,
    Cursor,
    Limit,
    Result,
    cursor_after,
    fitting,
    offset_of,
    shorten,
    timestamp,
)
from index.reading.files import find_file
from index.reading.search import FromYear, ToYear
from index.reading.search_results import Spans
from index.reading.selection import narrowing
from index.search.documents import languages_of
from index.search.engine import Order
from index.text.snippets import Highlighter
from index.text.stemming import stemmer_for

PageSort = Literal["relevance", "oldest", "newest", "page"]
ORDERS: dict[PageSort, Order | None] = {
    "relevance": None,
    "oldest": Order("date_order"),
    "newest": Order("date_order", descending=True),
    "page": Order("place"),
}

Source = Annotated[
    TextSource,
    Field(description="`ocr` is Sheaf's reading of a scan. A PDF's own text can be OCR too."),
]


class PageText(Result):
    file_id: str
    page: int
    label: str = Field(description="The page's printed number, where the PDF gives one.")
    source: Source
    text: str
    needs_ocr: bool = Field(description="It has no usable text yet. Look at its image.")


class PageHit(Result):
    record_id: str
    title: str
    date: str
    file_id: str
    file_name: str
    page: int = Field(description="Counted from 1, as render_pdf_pages takes it.")
    label: str = Field(description="The page's printed number, where the PDF gives one.")
    source: Source
    snippet: str
    highlights: Spans = Field(description="[start, end) of each match in `snippet`, in characters.")
    url: str = Field(description="This page of the catalogue's own file.")
    record_url: str
    verified_at: str = Field(description="When a visitor was last given the file.")


class PageResults(Result):
    total: int = Field(description="The exact number of matching pages.")
    hits: list[PageHit]
    next_cursor: str | None
    note: str | None = Field(description="What to know about these results. Pass it on.")


def search_pages(
    mirror: Mirror,
    query: Annotated[
        str,
        Field(
            description="Words that must all be on one page; case and accents do not matter. Also "
            '"a phrase", "near each other"~3, OR, NOT, prefix*, and word~ to allow for OCR slips.'
        ),
    ],
    within: Annotated[
        str | None, Field(description="Only this record's files, and those of records below it.")
    ] = None,
    file_id: Annotated[str | None, Field(description="Only this file.")] = None,
    catalogue: CatalogueName = None,
    from_year: FromYear = None,
    to_year: ToYear = None,
    sort: Annotated[
        PageSort, Field(description="`page` is reading order. Dates are the records'.")
    ] = "relevance",
    limit: Limit = 10,
    cursor: Cursor = None,
) -> PageResults:
    """Search inside documents, and get the pages on which the words occur.

    Check a hit against the page itself with render_pdf_pages before quoting it.
    """
    parsed, offset = parse(query), offset_of(cursor)
    limits: list[Node] = [Not(Has("catalogue", tuple(mirror.withheld())))]
    limits += narrowing(mirror, catalogue, within, None, from_year, to_year)
    if file_id:
        limits.append(Has("content", (content_key(find_file(mirror, file_id)[0]),)))
    if not queries.any_documents(mirror.database):
        note = "The mirror holds no documents. Search the records instead."
        return PageResults(total=0, hits=[], next_cursor=None, note=note)
    order = ORDERS[sort] or (ORDERS["page"] if parsed == EVERYTHING else None)
    found = page_index(mirror).find(all_of([parsed, *limits]), order, offset, limit)
    placed = _hits(mirror, found, Highlighter(parsed))
    hits = list(placed.values())
    hits = hits[: fitting(hits)]
    passed = list(placed)[len(hits) - 1] + 1 if len(hits) < len(placed) else len(found.matches)
    return PageResults(
        total=found.total,
        hits=hits,
        next_cursor=cursor_after(offset, passed, found.total),
        note=_note(mirror, found),
    )


def page_text(mirror: Mirror, file_id: str, page: int) -> PageText:
    file, _ = find_file(mirror, file_id)
    stored = stored_page(mirror, file, page)
    return PageText(
        file_id=file.id,
        page=page,
        label=stored.label,
        source=stored.source,
        text=stored.text,
        needs_ocr=stored.needs_ocr,
    )


def stored_page(mirror: Mirror, file: File, page: int, *, with_words: bool = False) -> Page:
    """A page as the store has it. An image's one page has no text."""
    document = queries.get_document(mirror.database, file.sha256)
    if document is None:
        raise NotFoundError("That file has not been read. download_file fetches it.")
    require_page(page, document.page_count)
    found = queries.get_pages(mirror.database, document.sha256, page, page, with_words=with_words)
    return found[0] if found else Page(page, "", "pdf", needs_ocr=False, text="")


def require_page(page: int, count: int) -> None:
    if not 1 <= page <= count:
        pages = "only page 1" if count == 1 else f"pages 1 to {count}"
        raise NotFoundError(f"There is no page {page}: this file has {pages}.")


def _hits(mirror: Mirror, found: FoundPages, highlighter: Highlighter) -> dict[int, PageHit]:
    """Read matches back from the store, by their place in the list, less any that have left."""
    numbers = list({match.entry for match in found.matches})
    entries = {entry.number: entry for entry in mirror.store.by_number(numbers)}
    ancestors = mirror.store.ancestors(list(entries.values()))
    listed = queries.files_of(mirror.database, list(entries)).values()
    files = {content_key(file): file for each in listed for file in each if file.sha256}
    hits = {}
    for place, match in enumerate(found.matches):
        if (file := files.get(match.content)) is None:
            continue
        entry = entries[file.entry]
        for page in queries.get_pages(mirror.database, file.sha256 or "", match.page, match.page):
            stemmer = stemmer_for(languages_of(entry, ancestors[entry.number]))
            snippet = highlighter.snippet([page.text], stemmer)
            hits[place] = PageHit(
                record_id=entry.id,
                title=shorten(entry.record.title, TITLE_CHARACTERS),
                date=shorten(entry.record.date, TITLE_CHARACTERS),
                file_id=file.id,
                file_name=shorten(file.name, TITLE_CHARACTERS),
                page=page.page,
                label=page.label,
                source=page.source,
                snippet=snippet.text,
                highlights=snippet.highlights,
                url=f"{file.url.partition('#')[0]}#page={page.page}",
                record_url=entry.record.url,
                verified_at=timestamp(file.seen_at),
            )
    return hits


def _note(mirror: Mirror, found: FoundPages) -> str | None:
    notes = []
    if not found.total:
        notes.append(
            "No page of the documents that the mirror has read matches. "
            "Scans are often misread: try word~ or prefix*."
        )
        if queries.any_awaiting_ocr(mirror.database):
            notes.append("Some scans have no text to search until `sheaf ocr` has read them.")
    if found.behind:
        notes.append("New pages are still being indexed, so some may be missing.")
    return " ".join(notes) or None
