"""What answers at `/data/`. Datasette is slow to load, so that waits for its first visitor."""

from pathlib import Path

import anyio
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from index.store.sqlite import SqliteDatabase
from serve.web.site import Site
lazy from serve.web.data import DataBrowser

PREFIX = "/data"


def data_browser(site: Site) -> ASGIApp:
    database = site.mirror.database
    if not isinstance(database, SqliteDatabase):
        return _no_browser
    browser: ASGIApp | None = None
    loading = anyio.Lock()

    async def browse(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal browser
        async with loading:
            loaded = browser = browser or await anyio.to_thread.run_sync(_load, site, database.path)
        await loaded(scope, receive, send)

    return browse


def _load(site: Site, path: Path) -> ASGIApp:
    return DataBrowser(site, path)


async def _no_browser(_scope: Scope, _receive: Receive, _send: Send) -> None:
    raise HTTPException(
        404,
        "This server keeps its mirror in PostgreSQL, so it has no data browser. "
        "Search results can be downloaded as CSV or JSON.",
    )
