"""Clients of a server that has sign-in: an assistant, bare JSON-RPC, and OAuth step by step."""

import re
from base64 import urlsafe_b64encode
from contextlib import asynccontextmanager
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

from tests.sheaf import Assistant

CALLBACK = "http://127.0.0.1:9/callback"
VERIFIER = "a-verifier-of-more-than-forty-three-characters"


def assistant_at(sheaf, site, token=None, *, path="/mcp", auth=None, **options):
    """The official client over HTTP, with a bearer token or one of the SDK's `auth` objects."""
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    @asynccontextmanager
    async def transport():
        settings = {"trust_env": False, "verify": False, "timeout": 60}
        async with (
            httpx2.AsyncClient(headers=bearer(token), auth=auth, **settings) as http,
            streamable_http_client(origin(site) + path, http_client=http) as streams,
        ):
            yield streams

    return Assistant(sheaf, transport(), **options)


def origin(site):
    return str(site.base_url).rstrip("/")


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def tool(name, **arguments):
    return message("tools/call", name=name, arguments=arguments)


def rpc(site, body, token=None, path="/mcp", **headers):
    headers |= {"Accept": "application/json, text/event-stream", **bearer(token)}
    return site.post(path, json=body, headers=headers)


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def proof_on(site, path):
    return re.search(r'name="proof" value="(\w+)"', site.get(path).text)[1]


class OAuthClient:
    """Nothing follows a redirect to `CALLBACK`: the code is read from the `Location`."""

    def __init__(self, site, **description):
        self.site = site
        public = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        self.registered = site.post("/register", json=public | description)
        self.credentials = {
            name: value
            for name, value in self.registered.json().items()
            if name in ("client_id", "client_secret") and value
        }

    def authorize(self, **changes):
        challenge = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        asked = {
            "client_id": self.credentials["client_id"],
            "response_type": "code",
            "redirect_uri": CALLBACK,
            "code_challenge": challenge,
            "state": "kept",
        }
        return self.site.get("/authorize", params={k: v for k, v in (asked | changes).items() if v})

    def enter(self, form, **changes):
        sealed = query_of(self.authorize(**changes).headers["location"])
        return self.site.post("/sign-in", data=sealed | form)

    def code(self, key, **changes):
        return query_of(self.enter({"key": key}, **changes).headers["location"])["code"]

    def redeem(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self._token(grant_type="authorization_code", **form | changes)

    def sign_in(self, key, **changes):
        return self.redeem(self.code(key, **changes)).json()

    def refresh(self, tokens, **changes):
        return self._token(
            grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes
        )

    def _token(self, **form):
        return self.site.post("/token", data=self.credentials | form)
