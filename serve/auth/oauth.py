"""Sheaf as an OAuth server for MCP clients. The SDK's handlers speak it and check PKCE."""

import time
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from msgspec import structs
from pydantic import AnyUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from index.errors import SheafError
from serve.auth.catalogue_key import KeyAuthority
from serve.auth.challenges import MCP_PATHS, cannot_judge, scopes_offered
from serve.auth.identity import EVERYDAY, Identity
from serve.auth.settings import is_private_channel
from serve.auth.tokens import LIFETIMES, Grant, cipher, unseal
from serve.locales.language import Language

MAX_DESCRIPTION_BYTES = 8192
REQUEST_SECONDS = 600
SCRIPT_SCHEMES = frozenset({"javascript", "data", "vbscript", "file", "blob", "about"})


class RegisteredClient(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Scopes belong to the person, so a client may later ask for more than it registered."""
        return (requested_scope or "").split() or None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A desktop client listens on whichever loopback port is free (RFC 8252, 7.3)."""
        if redirect_uri and redirect_uri.scheme == "http":
            wanted = _without_port(redirect_uri)
            if wanted in map(_without_port, self.redirect_uris or ()):
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.host, uri.path, uri.query, uri.fragment


def is_safe_callback(uri: str) -> bool:
    """HTTPS, this machine, or an application's own scheme, such as `cursor:`."""
    parts = urlsplit(uri)
    if parts.fragment or parts.username is not None or parts.scheme in SCRIPT_SCHEMES:
        return False
    return is_private_channel(uri) or parts.scheme not in ("http", "https", "ftp", "ws", "wss")


class Pending(AuthorizationParams):
    """A client's request, which travels sealed through the sign-in page."""

    client_id: str
    client_name: str


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, authority: KeyAuthority) -> None:
        self.authority = authority
        self.tokens = authority.tokens
        self.offered = scopes_offered(authority.app.settings)
        self._cipher = cipher(authority.app, "authorisation requests")

    async def get_client(self, client_id: str) -> RegisteredClient | None:
        description = self.tokens.client(client_id)
        return RegisteredClient.model_validate_json(description) if description else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        description = client_info.model_dump_json(exclude_none=True).encode()
        if len(description) > MAX_DESCRIPTION_BYTES:
            advice = f"Describe the client in at most {MAX_DESCRIPTION_BYTES} bytes."
            raise RegistrationError("invalid_client_metadata", advice)
        callbacks = [str(uri) for uri in client_info.redirect_uris or ()]
        if not (callbacks and all(map(is_safe_callback, callbacks))):
            advice = "Use https, a loopback address or the application's own scheme."
            raise RegistrationError("invalid_redirect_uri", advice)
        await self.authority.waiting(self.tokens.add_client, client_info.client_id, description)

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        ours = [self.authority.issuer() + path for path in (*MCP_PATHS, "")]
        if params.resource and params.resource.rstrip("/") not in ours:
            raise AuthorizeError("invalid_target", f"Tokens here are only for {ours[0]}.")
        asked = {"read", *(params.scopes or EVERYDAY)}
        pending = Pending(
            **params.model_dump(exclude={"scopes"}),
            scopes=[scope for scope in self.offered if scope in asked],
            client_id=client.client_id,
            client_name=(client.client_name or "")[:80],
        )
        if len(plain := pending.model_dump_json().encode()) > MAX_DESCRIPTION_BYTES:
            raise AuthorizeError("invalid_request", "The request is too long.")
        return "/sign-in?" + urlencode({"request": self._cipher.encrypt(plain)})

    def pending(self, sealed: str) -> Pending | None:
        plain = unseal(self._cipher, sealed, REQUEST_SECONDS)
        return Pending.model_validate_json(plain) if plain else None

    def code_for(self, pending: Pending, identity: Identity) -> str:
        entitled = self.authority.scopes_of(identity)
        scopes = tuple(scope for scope in pending.scopes or () if scope in entitled)
        grant = Grant(identity, scopes, pending.client_id, pending.model_dump_json())
        return self.tokens.issue("code", grant)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        grant = await self.authority.waiting(self.tokens.find, "code", authorization_code)
        if grant is None:
            return None
        asked = Pending.model_validate_json(grant.request).model_dump()
        unexpired = time.time() + LIFETIMES["code"]
        return AuthorizationCode(**asked, code=authorization_code, expires_at=unexpired)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        code = authorization_code.code
        grant = await self.authority.waiting(self.tokens.find, "code", code)
        return await self._trade(code, grant, authorization_code.scopes)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        grant = await self.authority.waiting(self.tokens.find, "refresh", refresh_token)
        if grant is None:
            return None
        return RefreshToken(token=refresh_token, client_id=grant.client_id, scopes=[*grant.scopes])

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        grant = await self.authority.waiting(self._retested, refresh_token.token)
        return await self._trade(refresh_token.token, grant, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        if (grant := self.tokens.find("access", token)) is None:
            return None
        return AccessToken(token=token, client_id=grant.client_id, scopes=[*grant.scopes])

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        kind = "access" if isinstance(token, AccessToken) else "refresh"
        if grant := await self.authority.waiting(self.tokens.find, kind, token.token):
            await self.authority.waiting(self.tokens.revoke, grant.family)

    def _retested(self, refresh_token: str) -> Grant | None:
        """An outage raises before anything is spent, so the same token works afterwards."""
        if (grant := self.tokens.find("refresh", refresh_token)) is None:
            return None
        was, authority = grant.identity, self.authority
        if authority.stands(was) and (now := authority.identify(was.catalogue, was.key)):
            return structs.replace(grant, identity=now)
        self.tokens.revoke(grant.family)
        return None

    async def _trade(self, spent: str, grant: Grant | None, asked: list[str]) -> OAuthToken:
        if grant is not None:
            allowed = self.authority.scopes_of(grant.identity).intersection(asked)
            refresh = structs.replace(grant, request="")
            access = structs.replace(refresh, scopes=tuple(s for s in grant.scopes if s in allowed))
            if pair := await self.authority.waiting(self.tokens.trade, spent, access, refresh):
                return OAuthToken(
                    access_token=pair[0],
                    refresh_token=pair[1],
                    expires_in=LIFETIMES["access"],
                    scope=" ".join(access.scopes),
                )
        raise TokenError("invalid_grant", "This sign-in has ended. Sign in again.")


def oauth_routes(provider: Provider) -> list[BaseRoute]:
    authority, clients = provider.authority, ClientAuthenticator(provider)
    registration = RegistrationHandler(provider, ClientRegistrationOptions(enabled=True))

    async def metadata(_: Request) -> Response:
        issuer, methods = authority.issuer(), ["client_secret_post", "client_secret_basic", "none"]
        return JSONResponse(
            {
                "issuer": issuer,
                "authorization_endpoint": f"{issuer}/authorize",
                "token_endpoint": f"{issuer}/token",
                "registration_endpoint": f"{issuer}/register",
                "revocation_endpoint": f"{issuer}/revoke",
                "scopes_supported": provider.offered,
                "response_types_supported": ["code"],
                "grant_types_supported": ["authorization_code", "refresh_token"],
                "token_endpoint_auth_methods_supported": methods,
                "revocation_endpoint_auth_methods_supported": methods,
                "code_challenge_methods_supported": ["S256"],
            }
        )

    async def register(request: Request) -> Response:
        authority.count_attempt(request)
        return await registration.handle(request)

    def post(path: str, handle: Callable[[Request], Awaitable[Response]]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await handle(request)
            except SheafError as error:
                return cannot_judge(error, Language())

        return Route(path, endpoint, methods=["POST"], name=path)

    return [
        Route("/.well-known/oauth-authorization-server", metadata),
        Route("/authorize", AuthorizationHandler(provider).handle, methods=["GET", "POST"]),
        post("/register", register),
        post("/token", TokenHandler(provider, clients).handle),
        post("/revoke", RevocationHandler(provider, clients).handle),
    ]
