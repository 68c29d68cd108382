import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.runs import harvest
from index.errors import SheafError
from index.reading.search import search_records
from serve.app import App
from serve.cli.output import AsJson, count, emit, how_to_set
from serve.demo.home import DEMO_TITLE, demo_app, demo_catalogue
from serve.demo.repository import demo_repository
from serve.settings_file import save_catalogue
lazy from serve.web.server import serve as serve_site

EXAMPLE = "harbour dues"


class Demo(BaseModel):
    home: str
    catalogue: str
    records: int
    example_query: str
    example_titles: list[str]


def command(
    serve: Annotated[bool, typer.Option(help="Open the reading room afterwards.")] = True,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Default: 8000.")] = None,
    as_json: AsJson = False,
) -> None:
    """Harvest a small invented archive over loopback HTTP, then serve it.

    It needs no internet, and never mixes with your own catalogues.
    """
    app = demo_app()
    with demo_repository() as url:
        catalogue = demo_catalogue(url)
        save_catalogue(app.home, catalogue, replace=True)
        [report] = harvest(app.mirror, [catalogue], app.settings)
        if report.error:
            raise SheafError(f"The demo could not be harvested. {report.error}")
        hits = search_records(app.mirror, EXAMPLE, limit=3).hits
        result = Demo(
            home=str(app.home),
            catalogue=catalogue.name,
            records=report.records,
            example_query=EXAMPLE,
            example_titles=[hit.title for hit in hits],
        )
        emit(result, as_json, _lines)
        if serve and not as_json:
            serve_site(App(app.home, over_http=True), None, port)


def _lines(demo: Demo) -> Iterator[str]:
    yield f"Harvested {count(demo.records, 'record')} from {DEMO_TITLE}."
    yield f'\nA search for "{demo.example_query}" finds:'
    yield from (f"  {title}" for title in demo.example_titles)
    yield "\nTo try more, in a terminal:"
    if Path(os.environ.get("SHEAF_HOME", "")).absolute() != Path(demo.home):
        yield f"  {how_to_set('SHEAF_HOME', demo.home)}"
    yield f'  sheaf search "{demo.example_query}"\n  sheaf pages dredger'
    yield "  sheaf connect claude-desktop\n"
