from collections.abc import Iterator
from typing import Annotated

import typer

from index.export.text import one_line
from index.reading.catalogues import Changes, list_changes
from serve.app import App
from serve.cli.output import AsJson, emit


def command(
    since: Annotated[
        str, typer.Option(help="A date such as 2026-03-01 (UTC), or an age such as 7d.")
    ] = "7d",
    catalogue: Annotated[str | None, typer.Option(help="Only this catalogue.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100, help="How many to list.")] = 20,
    cursor: Annotated[str | None, typer.Option(help="Continue an earlier list.")] = None,
    as_json: AsJson = False,
) -> None:
    """List what is new or changed since a date. Removals are only counted.

    Example: sheaf changes --since 2026-03-01
    """
    emit(list_changes(App().mirror, since, catalogue, limit, cursor), as_json, _lines)


def _lines(result: Changes) -> Iterator[str]:
    yield (
        f"Since {result.since}: {result.added:,} added, {result.changed:,} changed, "
        f"{result.removed:,} removed."
    )
    for change in result.changes:
        yield f"{change.changed_at[:10]}  {change.change:<7}  {one_line(change.title)}  {change.id}"
    if result.next_cursor:
        yield f"For more, add --cursor {result.next_cursor}"
