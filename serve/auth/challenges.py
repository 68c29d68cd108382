"""Telling a client that it must sign in, and where (RFC 6750 and RFC 9728)."""

from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from index.errors import SheafError
from serve.auth.authority import Authority, TooManyAttemptsError
from serve.locales.language import Language
from serve.settings import Settings
from serve.web.links import site_url

MCP_PATHS = ("/mcp", "/mcp-auth")
METADATA = "/.well-known/oauth-protected-resource"


def scopes_offered(settings: Settings) -> list[str]:
    return list(dict.fromkeys(["read", *settings.toolsets]))


def metadata_routes(authority: Authority) -> list[BaseRoute]:
    app = authority.app

    async def describe(request: Request) -> Response:
        path = request.scope["path"].removeprefix(METADATA)
        return JSONResponse(
            {
                "resource": site_url(app, path),
                "resource_name": app.settings.site_title,
                "authorization_servers": [authority.issuer()],
                "scopes_supported": scopes_offered(app.settings),
                "bearer_methods_supported": ["header"],
            }
        )

    return [Route(METADATA + path, describe) for path in (*MCP_PATHS, "")]


def challenge(
    authority: Authority,
    language: Language,
    path: str,
    error: str | None,
    reason: str,
    scopes: Iterable[str],
) -> Response:
    """With no `error`, the request carried no token. A header cannot hold a translation."""
    metadata = site_url(authority.app, METADATA + (path if path in MCP_PATHS else ""))
    scope = " ".join(scopes)
    told = {"error": error, "error_description": reason} if error else {}
    told |= {"scope": scope, "resource_metadata": metadata}
    header = "Bearer " + ", ".join(f'{name}="{value}"' for name, value in told.items())
    body = {"error": error or "unauthorized", "error_description": language.message(reason)}
    status = 403 if error == "insufficient_scope" else 401
    return JSONResponse(body | {"required_scope": scope}, status, {"WWW-Authenticate": header})


def cannot_judge(error: SheafError, language: Language) -> Response:
    """Not a 401, which would make a client throw away a token that may be good."""
    status, wait = (429, error.seconds) if isinstance(error, TooManyAttemptsError) else (503, 30)
    body = {"error": "temporarily_unavailable", "error_description": language.message(str(error))}
    return JSONResponse(body, status, {"Retry-After": str(wait)})
