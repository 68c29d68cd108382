from collections.abc import Iterator
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.catalogue import FilePolicy, Kind
from harvest.client import Client
from harvest.detection import detect
from harvest.sources.oai.endpoint import Endpoint
from harvest.sources.oai.repository import set_names
from index.export.text import one_line
from serve.adding import Added, add_catalogue, wanted_catalogue
from serve.app import App
from serve.cli.output import AsJson, emit, table


class Sets(BaseModel):
    sets: dict[str, str]


def command(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="An OAI-PMH address, or any page of the site.")
    ],
    name: Annotated[
        str | None, typer.Option(help="A short name. It starts its records' ids.")
    ] = None,
    kind: Annotated[Kind | None, typer.Option(help="The platform, if it is misjudged.")] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", help="Only this set, community or collection. May be repeated."),
    ] = None,
    format: Annotated[
        str | None, typer.Option(help="An OAI-PMH metadata prefix. Default: the richest safe one.")
    ] = None,
    key_env: Annotated[
        str | None, typer.Option(help="The environment variable that holds a service key.")
    ] = None,
    files: Annotated[
        FilePolicy | None, typer.Option(help="When to fetch PDFs and images. Default: all.")
    ] = None,
    rate: Annotated[
        float | None, typer.Option(help="Requests a second at most; 0 for no pacing. Default: 1.")
    ] = None,
    connections: Annotated[
        int | None, typer.Option(help="Requests side by side, for your own catalogue. Default: 1.")
    ] = None,
    list_sets: Annotated[
        bool, typer.Option("--list-sets", help="List its OAI-PMH sets, and add nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a catalogue. Sheaf works out the platform, and says what it found and what it needs.

    Adding a known catalogue again changes the options that you give.

    Example: sheaf add https://repository.example.org/oai --name example
    """
    app = App()
    if list_sets:
        emit(_sets(app, url, rate), as_json, _set_lines)
        return
    chosen = {"sets": sets, "format": format, "key_env": key_env, "files": files}
    added = add_catalogue(app, url, name, kind, rate=rate, connections=connections, **chosen)
    emit(added, as_json, _lines)


def _sets(app: App, url: str, rate: float | None) -> Sets:
    wanted = wanted_catalogue(url, rate=rate)
    _, found = detect(wanted, app.settings, "oai")
    with Client(wanted.model_copy(update={"url": found.url}), app.settings) as client:
        return Sets(sets=set_names(Endpoint(client, found.url)))


def _set_lines(result: Sets) -> list[str]:
    return table(list(result.sets.items())) or ["This repository has no sets."]


def _lines(added: Added) -> Iterator[str]:
    done = "Updated" if added.updated else "Added"
    yield f"{done} {added.name}: {one_line(added.title)} ({added.platform})"
    yield f"  {added.url}"
    yield from (f"  {note}" for note in added.notes)
    if added.needs:
        yield f"It needs: {added.needs}"
    yield f"Next: sheaf harvest {added.name}"
