"""The gate before every route: who is asking, and whether they may."""

from collections.abc import Collection
from typing import Any
from urllib.parse import quote, urlencode

from pydantic_core import from_json, to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from index.errors import SheafError
from serve.auth import signed_links
from serve.auth.authority import Authority
from serve.auth.caller import ANONYMOUS, SCOPE_KEY, Caller
from serve.auth.challenges import MCP_PATHS, cannot_judge, challenge, scopes_offered
from serve.auth.identity import STAFF, BadTokenError
from serve.auth.sessions import session_of
from serve.mcp.server import SheafServer

SIGN_IN = "Sign in to use this."
MAX_DENIALS_NOTED = 20


class Gate:
    def __init__(
        self, app: ASGIApp, authority: Authority, server: SheafServer, open_paths: Collection[str]
    ) -> None:
        self.app = app
        self.authority = authority
        self.server = server
        self.open_paths = open_paths
        self.settings = authority.app.settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or path in self.open_paths or path.startswith("/static/"):
            await self.app(scope, receive, send)
        elif path in MCP_PATHS:
            await self._mcp(Request(scope, receive), send)
        else:
            await self._page(Request(scope, receive), send)

    async def _mcp(self, request: Request, send: Send) -> None:
        """Cookies count for nothing here, so no page can call a tool in a visitor's name."""
        try:
            body = await request.body()
        except ClientDisconnect:
            return None
        calls, caller = _calls(body), ANONYMOUS
        try:
            if "authorization" in request.headers:
                caller = await self._bearer(request)
            refusal = self._refuse_calls(request, caller, calls)
        except (BadTokenError, SheafError) as error:
            refusal = self._refuse_token(request, error)
        if refusal:
            for method, params in calls[:MAX_DENIALS_NOTED]:
                self.server.note_denial(caller, method, params)
            return await refusal(request.scope, request.receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        request.scope[SCOPE_KEY] = caller
        return await self.app(request.scope, replay, send)

    def _refuse_calls(
        self, request: Request, caller: Caller, calls: list[tuple[str, dict[str, Any]]]
    ) -> Response | None:
        closed = self.settings.require_sign_in
        if caller is ANONYMOUS and (closed or request.scope["path"] == "/mcp-auth"):
            return self._challenge(request, None, SIGN_IN, scopes_offered(self.settings))
        needed = {self.server.scope_of(method, params) for method, params in calls} | {"read"}
        missing = needed - caller.scopes - (set() if closed else {"read"})
        if not missing:
            return None
        # Some clients replace their scopes with those named here, so name the held ones too.
        scopes = [s for s in scopes_offered(self.settings) if s in needed or s in caller.scopes]
        if caller is ANONYMOUS:
            return self._challenge(request, None, SIGN_IN, scopes)
        return self._lacks(request, " ".join(sorted(missing)), scopes)

    async def _page(self, request: Request, send: Send) -> None:
        scope, path = request.scope, request.scope["path"]
        if (plain := signed_links.without_signature(path)) != path:
            # An expired link still works for someone who is signed in.
            expiry = signed_links.valid_until(self.authority.app, path)
            raw = scope.get("raw_path") or quote(path).encode()
            raw = signed_links.without_signature(raw.decode("latin-1")).encode("latin-1")
            scope.update(path=plain, raw_path=raw)
            if expiry and scope["method"] in ("GET", "HEAD"):
                token = signed_links.latest_expiry.set(expiry)
                try:
                    return await self.app(scope, request.receive, send)
                finally:
                    signed_links.latest_expiry.reset(token)
        needed = STAFF if plain.split("/")[1:2] == ["staff"] else "read"
        if needed == "read" and not self.settings.require_sign_in:
            return await self.app(scope, request.receive, send)
        try:
            caller = scope[SCOPE_KEY] = await self._visitor(request)
        except (BadTokenError, SheafError) as error:
            return await self._refuse_token(request, error)(scope, request.receive, send)
        if needed in caller.scopes:
            return await self.app(scope, request.receive, send)
        if plain == "/healthz":
            return await self._status_only(request, send)
        return await self._refuse_page(request, caller, needed)(scope, request.receive, send)

    def _refuse_page(self, request: Request, caller: Caller, needed: str) -> Response:
        in_browser = "text/html" in request.headers.get("accept", "")
        if caller is not ANONYMOUS:
            if in_browser and needed == STAFF:
                return self.authority.page("not_staff.html", 403)
            return self._lacks(request, needed, [needed])
        if not in_browser:
            return self._challenge(request, None, SIGN_IN, [needed])
        query = request.scope["query_string"].decode("latin-1")
        then = quote(request.scope["path"]) + (f"?{query}" if query else "")
        return RedirectResponse(f"/sign-in?{urlencode({'next': then})}", 303)

    async def _status_only(self, request: Request, send: Send) -> None:
        """A load balancer cannot sign in, and learns no more than it needs."""
        sent: list[Message] = []

        async def collect(message: Message) -> None:
            sent.append(message)

        await self.app({**request.scope, "method": "GET"}, request.receive, collect)
        status = sent[0]["status"]
        report = from_json(sent[1]["body"])["status"] if status == 200 else "broken"
        response = Response(to_json({"status": report}), status, media_type="application/json")
        await response(request.scope, request.receive, send)

    async def _visitor(self, request: Request) -> Caller:
        if request.headers.get("authorization", "").lower().startswith("bearer"):
            return await self._bearer(request)
        session = await run_in_threadpool(session_of, self.authority, request)
        if session and (scopes := self.authority.scopes_of(session.identity)):
            return Caller(session.identity.person, scopes)
        return ANONYMOUS

    async def _bearer(self, request: Request) -> Caller:
        match " ".join(request.headers.getlist("authorization")).split():
            case [scheme, token] if scheme.lower() == "bearer":
                return await self.authority.bearer(token, request)
        raise BadTokenError("Send one token, as Authorization: Bearer TOKEN.")

    def _refuse_token(self, request: Request, error: Exception) -> Response:
        if isinstance(error, SheafError):
            return cannot_judge(error, self.server.language)
        return self._challenge(request, "invalid_token", str(error), scopes_offered(self.settings))

    def _lacks(self, request: Request, missing: str, scopes: list[str]) -> Response:
        reason = f"This needs the scope {missing}. Sign in again, or ask the operator to grant it."
        return self._challenge(request, "insufficient_scope", reason, scopes)

    def _challenge(
        self, request: Request, error: str | None, reason: str, scopes: list[str]
    ) -> Response:
        path, language = request.scope["path"], self.server.language
        return challenge(self.authority, language, path, error, reason, scopes)


def _calls(body: bytes) -> list[tuple[str, dict[str, Any]]]:
    """The method and parameters of each message, read by the parser that the SDK will use."""
    try:
        parsed = from_json(body)
    except ValueError:
        return []
    return [
        (message["method"], message["params"])
        for message in (parsed if isinstance(parsed, list) else [parsed])
        if isinstance(message, dict)
        and isinstance(message.get("method"), str)
        and isinstance(message.get("params"), dict)
    ]
