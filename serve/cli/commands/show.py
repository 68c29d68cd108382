from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Annotated

import typer

from index.errors import NotFoundError, UsageError
from index.export.text import one_line
from index.files.queries import stream_pages
from index.mirror import Mirror
from index.reading.common import Summary
from index.reading.files import files_of, record_files
from index.reading.records import (
    AuthorityView,
    Children,
    RecordView,
    get_authority,
    get_children,
    get_record,
    labelled_fields,
)
from index.store.entries import Entry
from serve.app import App
from serve.cli.output import AsJson, count, emit, say

LABEL_WIDTH = 16
LIST_SIZE = 50


def command(
    reference: Annotated[
        str, typer.Argument(metavar="ID", help="A record's id, or its URL, handle or DOI.")
    ],
    text: Annotated[
        bool, typer.Option("--text", help="Print its transcription and its files' text instead.")
    ] = False,
    cursor: Annotated[
        str | None, typer.Option(help="Continue the list of records that it holds or is named by.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show one record or authority, with its files and its place in the archive.

    Example: sheaf show https://doi.org/10.1234/example
    """
    if as_json and (text or cursor):
        raise UsageError("--json goes with neither --text nor --cursor.")
    mirror = App().mirror
    entry = mirror.find(reference)
    if text:
        for part in _full_text(mirror, entry):
            say(part)
    elif cursor:
        say("\n".join(_listed(mirror, entry, cursor)))
    else:
        read = get_record if entry.record.entity == "record" else get_authority
        view: RecordView | AuthorityView = read(mirror, entry.id)
        emit(view, as_json, lambda view: _lines(mirror, entry, view))


def _lines(mirror: Mirror, entry: Entry, view: RecordView | AuthorityView) -> Iterator[str]:
    yield one_line(entry.record.title) or "[untitled]"
    yield ""
    if isinstance(view, RecordView) and view.ancestors:
        yield _field("Part of", " > ".join(ancestor.title for ancestor in view.ancestors))
    for label, text in labelled_fields(entry.record):
        yield _field(label, text)
    for name, id in dict.fromkeys((each.name, each.id) for each in view.authorities):
        yield _field("Authority", f"{name}  {id or ''}")
    for file in record_files(mirror, entry):
        pages = count(file.page_count, "page") if file.page_count else file.reason
        facts = [file.name or file.role, f"({pages})" if pages else "", file.source_url]
        yield _field("File", one_line(" ".join(facts)))
    yield _field("Id", view.id)
    if view.url:
        yield _field("Link", view.url)
    yield _field("Last verified", view.verified_at)
    if isinstance(view, RecordView) and view.has_text:
        yield "\nTo read its text, add --text"
    yield from _listed(mirror, entry, None)


def _listed(mirror: Mirror, entry: Entry, cursor: str | None) -> Iterator[str]:
    page: Children | AuthorityView
    listed: Sequence[Summary]
    if entry.record.entity == "record":
        page = get_children(mirror, entry.id, LIST_SIZE, cursor)
        heading, listed = "Contains", page.children
    else:
        page = get_authority(mirror, entry.id, LIST_SIZE, cursor)
        heading, listed = "Named by", page.records
    if page.total:
        yield f"\n{heading} {count(page.total, 'record')}"
    for each in listed:
        facts = " · ".join(filter(None, [each.title, each.date, each.reference_code]))
        yield f"  {one_line(facts)}  {one_line(each.id)}"
    if page.next_cursor:
        yield f"For more, add --cursor {page.next_cursor}"


def _full_text(mirror: Mirror, entry: Entry) -> Iterator[str]:
    files = [file for file in files_of(mirror, entry) if file.sha256 and file.role == "document"]
    if not (files or entry.record.text):
        raise NotFoundError("The mirror holds no full text of this record.")
    if entry.record.text:
        yield f"[transcription]\n{entry.record.text}\n"
    for file in files:
        for page in stream_pages(mirror.database, file.sha256 or ""):
            how = ", by OCR" if page.source == "ocr" else ", not read yet" * page.needs_ocr
            yield f"[{one_line(file.name)}, page {page.page}{how}]\n{page.text}\n"


def _field(label: str, text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    line = f"{one_line(label):<{LABEL_WIDTH - 1}} {first}"
    return f"{line}\n{indent(rest, ' ' * LABEL_WIDTH)}" if rest else line
