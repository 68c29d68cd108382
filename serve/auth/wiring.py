"""Where sign-in joins the web application."""

from pathlib import Path
from typing import NamedTuple

from jinja2 import FileSystemLoader
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from index.errors import UsageError
from serve.auth.settings import is_private_channel
from serve.mcp.server import SheafServer
from serve.settings import Settings, Toolset
from serve.web.site import Site
lazy from serve.auth.catalogue_key import KeyAuthority
lazy from serve.auth.challenges import MCP_PATHS, metadata_routes
lazy from serve.auth.gate import Gate
lazy from serve.auth.oidc import OidcAuthority
lazy from serve.auth.sessions import account_routes
lazy from serve.staff import pages as staff

HERE = Path(__file__).parent


class Wiring(NamedTuple):
    routes: list[BaseRoute]
    middleware: list[Middleware]
    """Outermost first. It runs inside the Host, Origin, rate and size guards."""


def toolsets_over_http(settings: Settings) -> list[Toolset]:
    """With sign-in off, callers can only read, whatever toolsets are on."""
    return [name for name in settings.toolsets if name == "read" or settings.auth != "off"]


def wire(site: Site, routes: list[BaseRoute], server: SheafServer, mcp: ASGIApp) -> Wiring:
    """`mcp` answers MCP for `server` at whatever path it is routed to."""
    settings = site.app.settings
    server.check_scopes()
    if settings.auth == "off":
        if settings.require_sign_in:
            raise UsageError("require_sign_in needs SHEAF_AUTH set to catalogue-key or oidc.")
        return Wiring([Route("/mcp", mcp), *routes], [])
    if not is_private_channel(settings.public_url or f"http://{_bracketed(settings.host)}"):
        raise UsageError(
            "Keys and tokens would cross the network unencrypted. Put Sheaf behind a proxy with "
            "TLS, and set public_url to its https address."
        )
    return _wire_sign_in(site, routes, server, mcp)


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _wire_sign_in(site: Site, routes: list[BaseRoute], server: SheafServer, mcp: ASGIApp) -> Wiring:
    assert isinstance(site.templates.loader, FileSystemLoader)
    site.templates.loader.searchpath += [str(HERE / "templates"), str(staff.HERE / "templates")]
    authority = OidcAuthority(site) if site.app.settings.auth == "oidc" else KeyAuthority(site)
    before_sign_in = [
        *metadata_routes(authority),
        *authority.routes(),
        *account_routes(authority, server.trail),
    ]
    open_paths = {"/robots.txt", *(r.path for r in before_sign_in if isinstance(r, Route))}
    return Wiring(
        [
            *(Route(path, mcp) for path in MCP_PATHS),
            *before_sign_in,
            *staff.StaffPages(authority, server.trail).routes(),
            Mount("/static/account", StaticFiles(directory=HERE / "static"), name="account"),
            *routes,
        ],
        [Middleware(Gate, authority, server, open_paths)],
    )
