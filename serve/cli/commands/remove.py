import sys
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.upkeep import remove_catalogue
from serve.app import App
from serve.cli.output import AsJson, count, emit
from serve.settings_file import delete_catalogue


class Removed(BaseModel):
    catalogue: str
    records: int


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As in `sheaf status`.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, at a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a catalogue from sheaf.toml, with its records and files.

    Its takedowns stay, in case it is added again under the same name.
    """
    app = App()
    if name not in app.catalogues():
        app.mirror.catalogue(name)
    if not yes and sys.stdin is not None and sys.stdin.isatty():
        typer.confirm(f"Remove {name} and all that was harvested from it?", abort=True, err=True)
    removed = Removed(catalogue=name, records=remove_catalogue(app.mirror, name))
    delete_catalogue(app.home, name)
    emit(removed, as_json, lambda r: [f"Removed {name} and its {count(r.records, 'record')}."])
