"""Where sign-in joins the web application."""

from typing import NamedTuple

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from serve.mcp.server import SheafServer
from serve.settings import Settings, Toolset
from serve.web.site import Site


class Wiring(NamedTuple):
    routes: list[BaseRoute]
    middleware: list[Middleware]
    """Outermost first. It runs inside the Host, Origin, rate and size guards."""


def toolsets_over_http(settings: Settings) -> list[Toolset]:
    """Anonymous callers can only read, whatever toolsets are on."""
    return [toolset for toolset in settings.toolsets if toolset == "read"]


def wire(site: Site, routes: list[BaseRoute], server: SheafServer, mcp: ASGIApp) -> Wiring:
    """`mcp` answers MCP for `server` at whatever path it is routed to."""
    return Wiring([Route("/mcp", mcp), *routes], [])
