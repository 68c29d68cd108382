"""What every page shares: the mirror, the templates, and the threads and lanes that run it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from serve.app import App
from serve.web import links, wording
from serve.web.limits import Lane

HERE = Path(__file__).parent

PAGE_THREADS = 2
"""Pages are mostly Python, so more threads would only take turns."""

View = Callable[["Site", Request], Response]


class Site:
    def __init__(self, app: App) -> None:
        self.app = app
        self.mirror = app.mirror
        self.pages = Lane("requests", 256)
        self.renders = Lane("page images", app.settings.max_renders)
        self.downloads = Lane("downloads", app.settings.max_downloads, retry_after=10)
        self.checks = Lane("health checks", 8)
        # Each lane has threads of its own, so that slow renders cannot hold up a search.
        self._threads = {
            lane: anyio.CapacityLimiter(PAGE_THREADS if lane is self.pages else lane.size)
            for lane in (self.pages, self.renders, self.downloads, self.checks)
        }
        self.templates = Environment(
            loader=FileSystemLoader(HERE / "templates"),
            autoescape=True,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=StrictUndefined,
        )
        self.templates.filters |= wording.FILTERS
        self.templates.globals |= {
            "app": app,
            "links": links,
            "site_title": app.settings.site_title,
        }

    def route(self, path: str, view: View, lane: Lane | None = None) -> Route:
        """Answer GET and HEAD with a blocking view."""
        lane = lane or self.pages

        async def endpoint(request: Request) -> Response:
            return await anyio.to_thread.run_sync(view, self, request, limiter=self._threads[lane])

        return Route(path, endpoint, name=path, middleware=[Middleware(lane.around)])

    def page(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        return HTMLResponse(self.templates.get_template(template).render(values), status)

    def catalogue_titles(self) -> dict[str, str]:
        return {name: state.title or name for name, state in self.mirror.catalogues().items()}
