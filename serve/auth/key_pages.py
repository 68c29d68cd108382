"""The page where a person enters their catalogue key, for an assistant or for this site."""

from mcp.server.auth.provider import construct_redirect_uri
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from index.errors import SheafError, UsageError
from serve.auth.authority import TooManyAttemptsError
from serve.auth.oauth import Pending, Provider
from serve.auth.sessions import own_page, read_form, start_session
from serve.web.guards import POLICY

SCOPE_WORDING = {
    "read": "Search and read the mirror",
    "propose": "Send proposals for review, in your name",
    "deposit": "Create, change and publish your deposits",
    "curate": "Decide requests, and withdraw records",
    "retention": "Read retention records, which name employees",
}


def key_page_routes(provider: Provider) -> list[BaseRoute]:
    authority = provider.authority

    def pending_in(values: dict[str, str]) -> Pending | None:
        if not values.get("request"):
            return None
        if (pending := provider.pending(values["request"])) is None:
            raise UsageError("This sign-in has expired. Start it again from your assistant.")
        return pending

    def show(values: dict[str, str], status: int = 200, problem: str = "") -> Response:
        pending = pending_in(values)
        response = authority.page(
            "sign_in.html",
            status,
            catalogues=list(authority.catalogues().values()),
            chosen=values.get("catalogue", ""),
            pending=pending,
            sealed=values.get("request", ""),
            then=own_page(values.get("next", "")),
            wording=SCOPE_WORDING,
            problem=problem,
        )
        if pending:
            # Browsers apply `form-action` to the redirect that takes the code to the client.
            allowed = f"form-action 'self' {pending.redirect_uri.scheme}:"
            response.headers["Content-Security-Policy"] = POLICY.replace(
                "form-action 'self'", allowed
            )
        return response

    def submit(request: Request, form: dict[str, str]) -> Response:
        pending = pending_in(form)
        if pending and "cancel" in form:
            return _back_to(pending, error="access_denied")
        catalogues = list(authority.catalogues())
        name = form.get("catalogue") or (catalogues[0] if len(catalogues) == 1 else "")
        if name not in catalogues:
            return show(form, 400, "Choose the catalogue that your key belongs to.")
        try:
            authority.count_attempt(request)
            identity = authority.identify(name, form.get("key", ""))
        except SheafError as error:
            return show(form, 429 if isinstance(error, TooManyAttemptsError) else 503, str(error))
        if identity is None:
            return show(form, 401, "The catalogue refused that key. Check it, and copy it again.")
        if pending:
            return _back_to(pending, code=provider.code_for(pending, identity))
        return start_session(authority, identity, form.get("next", ""))

    async def sign_in(request: Request) -> Response:
        if request.method == "POST":
            return await authority.waiting(submit, request, await read_form(request))
        return show(dict(request.query_params))

    return [Route("/sign-in", sign_in, methods=["GET", "POST"])]


def _back_to(pending: Pending, **answer: str) -> Response:
    callback = construct_redirect_uri(str(pending.redirect_uri), **answer, state=pending.state)
    return RedirectResponse(callback, 303, {"Cache-Control": "no-store"})
