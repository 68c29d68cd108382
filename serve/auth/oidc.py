"""`SHEAF_AUTH=oidc`: a provider such as Keycloak says who people are."""

import hmac
import secrets
from base64 import urlsafe_b64encode
from functools import partial
from hashlib import sha256
from typing import Any

from mcp.server.auth.provider import construct_redirect_uri
from msgspec import json
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from harvest.catalogue import Catalogue
from index.errors import UsageError
from serve.auth.authority import Authority
from serve.auth.caller import Caller, person_of
from serve.auth.challenges import MCP_PATHS
from serve.auth.identity import BadTokenError, Identity, entitlements
from serve.auth.openid import OpenIdProvider, ProviderError
from serve.auth.recent import Recent
from serve.auth.sessions import own_page, set_cookie, start_session
from serve.auth.tokens import cipher, unseal
from serve.web.links import local_origin, site_url
from serve.web.site import Site

ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"
EXPIRY_MARGIN_SECONDS = 30
VISIT_COOKIE = "sheaf_sign_in"
VISIT_SECONDS = 600
CALLBACK = "/sign-in/done"


class OidcAuthority(Authority):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        settings = self.app.settings
        if not settings.oidc_issuer:
            raise UsageError("Set oidc_issuer to the address of your OpenID provider.")
        if settings.oidc_exchange and not (settings.oidc_client_id and settings.oidc_client_secret):
            raise UsageError("oidc_exchange needs oidc_client_id and oidc_client_secret.")
        self.provider = OpenIdProvider(settings)
        # Never from the request's Host, which the sender of a token chooses.
        origin = settings.public_url or local_origin(settings.host, settings.port)
        resources = [origin + path for path in MCP_PATHS]
        self._audiences = [settings.oidc_audience] if settings.oidc_audience else resources
        entries = (entry.partition("=") for entry in settings.oidc_exchange)
        self._targets = {name.strip(): target.split() for name, _, target in entries}
        self._exchanged: Recent[str] = Recent()
        self._cipher = cipher(self.app, "visits to the provider")

    def issuer(self) -> str:
        return self.app.settings.oidc_issuer

    def scopes_of(self, identity: Identity) -> frozenset[str]:
        # A session from the days of another way of signing in counts for nothing.
        return frozenset() if identity.catalogue else entitlements(identity, self.app.settings)

    async def bearer(self, token: str, request: Request) -> Caller:
        claims = await self.waiting(self.provider.claims, token, self._audiences)
        if claims.get("typ") in ("ID", "Refresh", "Logout"):
            raise BadTokenError("That is not an access token.")
        identity, carried = _identity(claims), claims.get("scope") or claims.get("scp")
        scopes = carried.split() if isinstance(carried, str) else _texts(carried)
        granted = self.scopes_of(identity).intersection(scopes)
        return Caller(identity.person, granted, partial(self._exchange, token))

    def _exchange(self, token: str, catalogue: Catalogue) -> str:
        """RFC 8693. The token that we received was meant for us, and goes no further."""
        if catalogue.name not in self._targets:
            raise UsageError(
                f"{catalogue.name} does not take this sign-in. The operator can add it to "
                "oidc_exchange."
            )
        if kept := self._exchanged.get(token, catalogue.name):
            return kept
        audience, *scopes = self._targets[catalogue.name]
        answer = self.provider.request_token(
            grant_type="urn:ietf:params:oauth:grant-type:token-exchange",
            subject_token=token,
            subject_token_type=ACCESS_TOKEN,
            requested_token_type=ACCESS_TOKEN,
            audience=audience,
            **({"scope": " ".join(scopes)} if scopes else {}),
        )
        issued, seconds = answer.get("access_token"), answer.get("expires_in")
        if not isinstance(issued, str) or issued in ("", token):
            reason = str(answer.get("error", "no new token"))[:60]
            raise ProviderError(
                f"The OpenID provider gave no token for {catalogue.name} ({reason}). "
                "Ask the operator to check its token exchange."
            )
        if isinstance(seconds, int):
            self._exchanged.keep(issued, seconds - EXPIRY_MARGIN_SECONDS, token, catalogue.name)
        return issued

    def routes(self) -> list[BaseRoute]:
        async def leave(request: Request) -> Response:
            return await self.waiting(self._to_provider, request)

        async def come_back(request: Request) -> Response:
            return await self.waiting(self._from_provider, request)

        return [Route("/sign-in", leave), Route(CALLBACK, come_back)]

    def _to_provider(self, request: Request) -> Response:
        if not (client_id := self.app.settings.oidc_client_id):
            raise ProviderError("Browsers cannot sign in until the operator sets oidc_client_id.")
        state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
        digest = urlsafe_b64encode(sha256(verifier.encode()).digest())
        address = construct_redirect_uri(
            self.provider.endpoint("authorization_endpoint"),
            response_type="code",
            client_id=client_id,
            redirect_uri=site_url(self.app, CALLBACK),
            scope="openid",
            state=state,
            nonce=nonce,
            code_challenge=digest.decode().rstrip("="),
            code_challenge_method="S256",
        )
        visit = [state, nonce, verifier, own_page(request.query_params.get("next", ""))]
        response = RedirectResponse(address, 303)
        sealed = self._cipher.encrypt(json.encode(visit)).decode()
        set_cookie(self.app, response, VISIT_COOKIE, sealed, VISIT_SECONDS)
        return response

    def _from_provider(self, request: Request) -> Response:
        told = request.query_params
        visit = unseal(self._cipher, request.cookies.get(VISIT_COOKIE), VISIT_SECONDS)
        state, nonce, verifier, then = json.decode(visit) if visit else [""] * 4
        if not (state and hmac.compare_digest(state.encode(), told.get("state", "").encode())):
            raise UsageError("This sign-in has expired, or began in another browser. Start again.")
        if "code" not in told:
            raise UsageError("The provider did not sign you in.")
        self.count_attempt(request)
        answer = self.provider.request_token(
            grant_type="authorization_code",
            code=told["code"],
            redirect_uri=site_url(self.app, CALLBACK),
            code_verifier=verifier,
        )
        try:
            audiences = [self.app.settings.oidc_client_id]
            claims = self.provider.claims(str(answer.get("id_token")), audiences)
        except BadTokenError as error:
            raise UsageError(f"The provider did not sign you in. {error}") from None
        if claims.get("nonce") != nonce:
            raise UsageError("The provider answered another sign-in. Start again.")
        response = start_session(self, _identity(claims), then)
        response.delete_cookie(VISIT_COOKIE)
        return response


def _identity(claims: dict[str, Any]) -> Identity:
    realm = claims.get("realm_access")
    lists = [
        claims.get("roles"),
        claims.get("groups"),
        isinstance(realm, dict) and realm.get("roles"),
    ]
    roles = dict.fromkeys(f"role:{role}" for listed in lists for role in _texts(listed))
    person = person_of(f"{claims['iss']} {claims['sub']}")
    return Identity(person, (f"sub:{claims['sub']}", *roles))


def _texts(claim: object) -> list[str]:
    return [value for value in claim if isinstance(value, str)] if isinstance(claim, list) else []
