from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from serve.app import App
from serve.backup.restoring import Restoration, restore
from serve.cli.output import AsJson, count, emit


def command(
    folder: Annotated[Path, typer.Argument(help="A folder that `sheaf backup` wrote.")],
    as_json: AsJson = False,
) -> None:
    """Replace the mirror with a backup's. Stop `sheaf serve` first, and harvest afterwards.

    This home's settings, secret, takedowns and proposals are kept, and what it knows to be
    withdrawn stays out. So restore over a damaged home; do not empty it first.

    Example: sheaf restore /var/backups/sheaf/2027-01-04
    """
    emit(restore(App(), folder.expanduser().absolute()), as_json, _lines)


def _lines(done: Restoration) -> Iterator[str]:
    yield f"Restored {count(done.records, 'record')} as of {done.made_at}."
    yield f"{done.left_out:,} withdrawn since then stayed out. Takedowns: {done.takedowns:,}."
    yield from done.notes
