"""The web application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from index.errors import SheafError
from serve.app import App
from serve.auth.wiring import toolsets_over_http, wire
from serve.mcp.server import SheafServer
from serve.web.failures import explain
from serve.web.guards import Guard
from serve.web.limits import RateLimit
from serve.web.metrics import Metrics
from serve.web.routes import site_routes
from serve.web.settings import WebSettings
from serve.web.site import Site


def build_application(app: App) -> Starlette:
    app.settings = app.settings.model_copy(update={"toolsets": toolsets_over_http(app.settings)})
    site = Site(app)
    server = SheafServer(app)
    metrics = Metrics(app.mirror)
    wiring = wire(site, site_routes(site, metrics), server, _mcp_endpoint(server, app.settings))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with server.session_manager.run():
            yield

    failures = (HTTPException, SheafError, Exception)
    return Starlette(
        routes=wiring.routes,
        middleware=[Middleware(metrics.around), *_guards(app.settings), *wiring.middleware],
        exception_handlers=dict.fromkeys(failures, partial(explain, site)),
        lifespan=lifespan,
    )


def _body_limit(settings: WebSettings) -> int:
    return max(int(settings.max_request_mb * 2**20), 1)


def _mcp_endpoint(server: SheafServer, settings: WebSettings) -> ASGIApp:
    server.streamable_http_app(
        # With no sessions, a restart drops no client and an idle one costs no memory.
        stateless_http=True,
        max_request_body_size=_body_limit(settings),
        # `Guard` makes these checks for every route.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    return StreamableHTTPASGIApp(server.session_manager)


def _guards(settings: WebSettings) -> list[Middleware]:
    # `Guard` has already refused every origin that may not call.
    cross_origin = Middleware(
        CORSMiddleware,
        allow_origins=["*"],
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "WWW-Authenticate"],
    )
    return [
        Middleware(Guard, settings),
        cross_origin,
        Middleware(RateLimit, settings.requests_per_minute),
        Middleware(RequestBodyLimitMiddleware, _body_limit(settings)),
    ]
