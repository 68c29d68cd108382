"""Talking to an OpenID provider: discovery, its signing keys, and its token endpoint."""

import threading
import time
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx
import jwt

from index.errors import SheafError
from serve.auth.identity import BadTokenError
from serve.auth.settings import AuthSettings, is_private_channel

ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
LEEWAY_SECONDS = 10
KEYS_FRESH_SECONDS = 300
KEYS_STALE_SECONDS = 3600
"""Keys outlast a short outage of the provider, but a retired one is not trusted for ever."""
REFETCH_SECONDS = 10
"""However many tokens name an unknown key, the provider is asked no more often than this."""


class ProviderError(SheafError):
    pass


class OpenIdProvider:
    def __init__(self, settings: AuthSettings) -> None:
        self.settings = settings
        self._keys: list[jwt.PyJWK] = []
        self._fetched_at = self._asked_at = 0.0
        self._fetching = threading.Lock()

    def endpoint(self, name: str) -> str:
        address = self._configuration.get(name)
        if not isinstance(address, str) or not is_private_channel(address):
            raise ProviderError(f"The OpenID provider names no https address as its {name}.")
        return address

    def claims(self, token: str, audiences: list[str]) -> dict[str, Any]:
        try:
            return jwt.decode(
                token,
                self._key(jwt.get_unverified_header(token).get("kid")),
                algorithms=ALGORITHMS,
                audience=audiences,
                issuer=[self.settings.oidc_issuer],
                leeway=LEEWAY_SECONDS,
                options={"require": ["exp", "iat", "iss", "aud", "sub"]},
            )
        except jwt.ExpiredSignatureError:
            raise BadTokenError("The token has expired.") from None
        except jwt.InvalidAudienceError:
            raise BadTokenError("The token is meant for another audience.") from None
        except jwt.PyJWTError:
            raise BadTokenError("The token is not one that the provider issued.") from None

    def request_token(self, **form: str) -> dict[str, Any]:
        """The provider's answer, which may be an OAuth error."""
        client_id, secret = self.settings.oidc_client_id, self.settings.oidc_client_secret
        endpoint = self.endpoint("token_endpoint")
        if secret is None:
            return self._ask("POST", endpoint, data=form | {"client_id": client_id})
        credentials = (quote(client_id, safe=""), quote(secret.get_secret_value(), safe=""))
        return self._ask("POST", endpoint, data=form, auth=credentials)

    @cached_property
    def _configuration(self) -> dict[str, Any]:
        issuer = self.settings.oidc_issuer
        found = self._ask("GET", f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        if found.get("issuer") != issuer:
            raise ProviderError("The OpenID provider goes by another name. Check oidc_issuer.")
        return found

    def _key(self, key_id: object) -> jwt.PyJWK:
        def held(seconds: float) -> jwt.PyJWK | None:
            keys = self._keys if time.time() - self._fetched_at < seconds else []
            return next((key for key in keys if key_id in (key.key_id, None)), None)

        if key := held(KEYS_FRESH_SECONDS):
            return key
        # While one request waits for a silent provider, the others carry on.
        if self._fetching.locked() and (key := held(KEYS_STALE_SECONDS)):
            return key
        problem = ProviderError("The OpenID provider's keys cannot be read just now.")
        with self._fetching:
            if time.time() - self._asked_at >= REFETCH_SECONDS:
                try:
                    self._fetch_keys()
                except ProviderError as error:
                    problem = error
            if key := held(KEYS_STALE_SECONDS):
                return key
            if self._fetched_at < self._asked_at:
                raise problem
        raise BadTokenError("The token is not one that the provider issued.")

    def _fetch_keys(self) -> None:
        try:
            published = jwt.PyJWKSet.from_dict(self._ask("GET", self.endpoint("jwks_uri")))
        except jwt.PyJWTError as error:
            raise ProviderError("The OpenID provider publishes no usable key.") from error
        finally:
            self._asked_at = time.time()
        self._keys = [key for key in published.keys if key.public_key_use in ("sig", None)]
        self._fetched_at = self._asked_at

    def _ask(self, method: str, url: str, **options: Any) -> dict[str, Any]:
        secure = url.startswith("https:")
        try:
            # Plain HTTP stays on this machine, where neither proxies nor certificates apply.
            reply = httpx.request(
                method, url, timeout=10, verify=secure, trust_env=secure, **options
            )
            answer = reply.json() if reply.status_code in (200, 400, 401, 403) else None
        except httpx.HTTPError, httpx.InvalidURL, ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ProviderError("The OpenID provider does not answer. Try again later.")
        return answer
