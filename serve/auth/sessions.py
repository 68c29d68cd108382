"""A browser's sign-in: its cookie, its account page, and proof that a form came from our page."""

import hmac
import re

from msgspec import structs
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from serve.app import App
from serve.auth.authority import Authority
from serve.auth.identity import Identity
from serve.auth.tokens import LIFETIMES, Grant
from serve.usage.trail import Trail
from serve.web.links import site_url

COOKIE = "sheaf_session"
MAX_FORM_FIELD = 16_384


def set_cookie(app: App, response: Response, name: str, value: str, seconds: int) -> None:
    secure = site_url(app).startswith("https:")
    response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="lax")


def own_page(path: str) -> str:
    """Where to go after signing in, which is never another site."""
    return path if re.fullmatch(r"/(?!/)[!-\[\]-~]{0,2000}", path) else "/account"


def start_session(authority: Authority, identity: Identity, then: str) -> Response:
    # Pages never act on a catalogue, so a browser's sign-in keeps no key.
    token = authority.tokens.issue("session", Grant(structs.replace(identity, key="")))
    response = RedirectResponse(own_page(then), 303)
    set_cookie(authority.app, response, COOKIE, token, LIFETIMES["session"])
    return response


def session_of(authority: Authority, request: Request) -> Grant | None:
    return authority.tokens.find("session", request.cookies.get(COOKIE, ""))


def form_proof(request: Request) -> str:
    """Only a page of ours can hold this, since no script can read the cookie."""
    return hmac.new(request.cookies.get(COOKIE, "").encode(), b"form", "sha256").hexdigest()


async def read_form(request: Request) -> dict[str, str]:
    form = await request.form(max_files=0, max_fields=20, max_part_size=MAX_FORM_FIELD)
    return {name: str(value).strip() for name, value in form.items()}


async def read_proven_form(request: Request) -> dict[str, str]:
    form = await read_form(request)
    proven = hmac.compare_digest(form.get("proof", "").encode(), form_proof(request).encode())
    if COOKIE in request.cookies and not proven:
        raise HTTPException(403, "That form is out of date. Open the page again.")
    return form


def account_routes(authority: Authority, trail: Trail) -> list[BaseRoute]:
    def account(request: Request) -> Response:
        if (session := session_of(authority, request)) is None:
            return RedirectResponse("/sign-in", 303)
        return authority.page(
            "account.html",
            identity=session.identity,
            scopes=sorted(authority.scopes_of(session.identity)),
            label=trail.label(session.identity.person),
            proof=form_proof(request),
        )

    async def sign_out(request: Request) -> Response:
        await read_proven_form(request)
        if session := session_of(authority, request):
            await authority.waiting(authority.tokens.revoke, session.family)
        response = RedirectResponse("/", 303)
        response.delete_cookie(COOKIE)
        return response

    return [Route("/account", account), Route("/sign-out", sign_out, methods=["POST"])]
