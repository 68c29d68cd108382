from collections.abc import Iterator
from textwrap import indent
from typing import Annotated

import typer

from index.export.text import one_line
from index.mirror import Mirror
from index.reading.records import (
    AuthorityView,
    RecordView,
    get_authority,
    get_children,
    get_record,
    labelled_fields,
)
from index.store.entries import Entry
from serve.app import App
from serve.cli.output import AsJson, count, emit

LABEL_WIDTH = 16


def command(
    reference: Annotated[
        str, typer.Argument(metavar="ID", help="A record's id, or its URL, handle or DOI.")
    ],
    as_json: AsJson = False,
) -> None:
    """Show one record or authority, with its place in the archive.

    Example: sheaf show https://doi.org/10.1234/example
    """
    mirror = App().mirror
    entry = mirror.find(reference)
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
    for authority in view.authorities:
        yield _field(authority.role or authority.type, f"{authority.name}  {authority.id or ''}")
    yield _field("Id", view.id)
    if view.url:
        yield _field("Link", view.url)
    yield _field("Last verified", view.verified_at)
    if isinstance(view, AuthorityView):
        yield f"\nNamed by {count(view.total, 'record')}"
        yield from (f"  {one_line(named.title)}  {named.id}" for named in view.records)
    elif view.child_count:
        yield f"\nContains {count(view.child_count, 'record')}"
        children = get_children(mirror, entry.id, limit=50).children
        yield from (f"  {one_line(child.title)}  {child.id}" for child in children)


def _field(label: str, text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    line = f"{one_line(label):<{LABEL_WIDTH - 1}} {first}"
    return f"{line}\n{indent(rest, ' ' * LABEL_WIDTH)}" if rest else line
