from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from serve.app import App
from serve.backup.saving import Backup, back_up
from serve.cli.output import AsJson, count, emit


def command(
    folder: Annotated[Path, typer.Argument(help="A folder that does not exist yet.")],
    no_files: Annotated[
        bool, typer.Option("--no-files", help="Leave out PDFs and images. Their text is kept.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a consistent copy of this home, even while it is served and harvested.

    The copy holds the secret and the takedowns, so only its owner can open it.

    Example: sheaf backup /var/backups/sheaf/2027-01-04
    """
    app = App()
    emit(back_up(app, folder.expanduser().absolute(), documents=not no_files), as_json, _lines)


def _lines(backup: Backup) -> Iterator[str]:
    held = f"{count(backup.records, 'record')}, {count(backup.documents, 'file')}"
    yield f"Wrote {held} and {count(backup.takedowns, 'takedown')} to {backup.folder}"
    yield from backup.notes
