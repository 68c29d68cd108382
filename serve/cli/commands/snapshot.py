import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from index.snapshot import Snapshot, write_snapshot
from serve.app import App
from serve.cli.output import AsJson, count, emit


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The SQLite file to write.")],
    catalogue: Annotated[str | None, typer.Option(help="Only this catalogue.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that is not an earlier snapshot.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the mirror as one portable SQLite file, with full-text search, for Datasette.

    A snapshot is a copy: records that are withdrawn later stay in it until you write it again.

    Example: sheaf snapshot archive.db
    """
    emit(write_snapshot(App().mirror, file, catalogue, replace=force), as_json, _lines)


def _lines(snapshot: Snapshot) -> Iterator[str]:
    authorities = count(snapshot.authorities, "authority", "authorities")
    yield (
        f"Wrote {count(snapshot.records, 'record')} and {authorities} to {snapshot.path} "
        f"({snapshot.size / 1e6:,.1f} MB)."
    )
    yield f"To browse it: datasette {shlex.quote(snapshot.path)}"
