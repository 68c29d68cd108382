"""Who may ask, checked before any route: the Host and Origin of every request."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serve.web.links import request_origin
from serve.web.settings import WebSettings, origin_of

LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::(\d{1,5}))?")

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

# A route that sets one of these itself keeps its own.
DEFAULT_HEADERS = {
    b"content-security-policy": POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    # Catalogues are not told what a reader searched for.
    b"referrer-policy": b"same-origin",
    # No cache may go on showing what has been withdrawn.
    b"cache-control": b"private, no-cache",
}


def host_name(header: str) -> str | None:
    match = HOST.fullmatch(header.lower())
    return match[1] or match[2] if match else None


class Admission:
    """Stops another site's page from using a visitor's browser to reach this server."""

    def __init__(self, settings: WebSettings) -> None:
        self.public_url = settings.public_url
        self.origins = {*settings.allowed_origins, settings.public_url} - {""}
        self.hosts = {*LOOPBACK, *settings.allowed_hosts, settings.host.lower()} - {""}
        if settings.public_url:
            self.hosts.add(host_name(settings.public_url.partition("://")[2]) or "")

    def admits_host(self, header: str, own_address: str = "") -> bool:
        """`own_address` is the one that the connection came in on, which no name can rebind."""
        name = host_name(header)
        return bool(name) and (name in self.hosts or name == own_address)

    def admits_origin(self, origin: str, host: str) -> bool:
        try:
            origin = origin_of(origin)
            own = {origin_of(f"{scheme}://{host}") for scheme in ("http", "https")}
        except ValueError:
            return False
        if host_name(host) in LOOPBACK and (match := HOST.fullmatch(host.lower())) and match[3]:
            own |= {f"http://{name}:{match[3]}" for name in ("localhost", "127.0.0.1", "[::1]")}
        return origin in own or origin in self.origins

    def opens_to_all(self, method: str, path: str) -> bool:
        """A published site's IIIF is meant for viewers on other sites."""
        reads = method in ("GET", "HEAD", "OPTIONS")
        return bool(self.public_url) and reads and path.startswith("/iiif/")


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSettings) -> None:
        self.app = app
        self.admission = Admission(settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                named = {name.lower() for name, _ in own}
                message["headers"] = own + [h for h in DEFAULT_HEADERS.items() if h[0] not in named]
            await send(message)

        headers = Headers(scope=scope)
        if refusal := self._refusal(scope, headers):
            return await refusal(scope, receive, send_with_defaults)
        self._undo_proxy(scope, headers)
        token = request_origin.set(f"{scope['scheme']}://{Headers(scope=scope)['host'].lower()}")
        try:
            await self.app(scope, receive, send_with_defaults)
        finally:
            request_origin.reset(token)

    def _undo_proxy(self, scope: Scope, headers: Headers) -> None:
        """Starlette and Datasette build redirects and links from the scheme and the Host."""
        scheme, _, host = self.admission.public_url.partition("://")
        if host and ("x-forwarded-for" in headers or host_name(headers["host"]) == host_name(host)):
            scope["scheme"] = scheme
            MutableHeaders(scope=scope)["host"] = host

    def _refusal(self, scope: Scope, headers: Headers) -> PlainTextResponse | None:
        hosts = headers.getlist("host")
        own_address = (scope.get("server") or ("",))[0]
        if len(hosts) != 1 or not self.admission.admits_host(hosts[0], own_address):
            advice = "Its operator can set public_url or allowed_hosts."
            return PlainTextResponse(f"This server does not answer to that name. {advice}\n", 421)
        if self.admission.opens_to_all(scope["method"], scope["path"]):
            return None
        if not all(self.admission.admits_origin(o, hosts[0]) for o in headers.getlist("origin")):
            advice = "Its operator can set allowed_origins."
            return PlainTextResponse(f"That site may not call this server. {advice}\n", 403)
        return None
