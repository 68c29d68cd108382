"""The routes that `sheaf serve` has when people sign in, by a catalogue's key or with OpenID."""

from datetime import UTC, datetime, timedelta
from functools import cache

from harvest.catalogue import Catalogue
from serve.auth.caller import person_of
from serve.auth.challenges import MCP_PATHS, METADATA
from serve.auth.oidc import CALLBACK
from serve.settings_file import save_catalogue
from tests.benchmarks.suite import pages
from tests.serve.auth.clients import OAuthClient, proof_on, query_of
from tests.upstreams.openid import CLIENT_ID, CLIENT_SECRET, FakeOpenId
from tests.upstreams.review_queues import ANN_KEY

FORM = {"catalogue": "archive", "key": ANN_KEY}


def visitor(rig, **settings):
    """Each round is someone else behind the proxy, since one may not sign in that often."""
    site = rig.site(**settings)
    site.cookies.clear()
    site.headers["X-Forwarded-For"] = f"192.0.2.{rig.draw.number(1, 254)}"
    return site


def keyed(subject, ask):
    settings = {"SHEAF_AUTH": "catalogue-key", "SHEAF_GRANT_STAFF": person_of(ANN_KEY)}
    return pages.route(subject, lambda rig: ask(visitor(rig, **settings), rig), rounds=10)


def signed_in(site):
    site.post("/sign-in", data=FORM)
    return site


def redeem(client):
    return client.redeem(query_of(client.enter(FORM).headers["location"])["code"]).json()


def revoke(site, _):
    client = OAuthClient(site, token_endpoint_auth_method="client_secret_post")
    site.post("/revoke", data=client.credentials | {"token": redeem(client)["refresh_token"]})


def search_signed_in(site, rig):
    token = redeem(OAuthClient(site))["access_token"]
    pages.search_over_http(rig, site, token=token, path="/mcp-auth")


def sign_out(site, _):
    site.post("/sign-out", data={"proof": proof_on(signed_in(site), "/account")})


def end_trial(site, rig):
    """Adding one is not timed, because a trial's address must be public."""
    until = datetime.now(UTC).replace(microsecond=0) + timedelta(1)
    save_catalogue(rig.home, Catalogue(name="trial", url=rig.url, trial_until=until))
    proof = proof_on(signed_in(site), "/staff/catalogues")
    site.post("/staff/catalogues", data={"remove": "trial", "proof": proof})


@cache
def provider(rig):
    return rig.enter_context(FakeOpenId())


def come_back(rig):
    client = {"SHEAF_OIDC_CLIENT_ID": CLIENT_ID, "SHEAF_OIDC_CLIENT_SECRET": CLIENT_SECRET}
    site = visitor(rig, SHEAF_AUTH="oidc", SHEAF_OIDC_ISSUER=provider(rig).issuer, **client)
    at_provider = site.get(site.get("/sign-in").headers["location"])
    site.get(at_provider.headers["location"])


def get(path, prepare=lambda site: site):
    return keyed(f"GET {path}", lambda site, _: prepare(site).get(path))


CASES = [
    *(get(METADATA + path) for path in (*MCP_PATHS, "")),
    get("/.well-known/oauth-authorization-server"),
    get("/sign-in"),
    *(get(f"/staff/{name}", signed_in) for name in ("", "usage", "catalogues")),
    get("/account", signed_in),
    keyed("GET /static/account/{path:path}", lambda s, _: s.get("/static/account/account.css")),
    keyed("POST /sign-in", lambda site, _: signed_in(site)),
    keyed("POST /sign-out", sign_out),
    keyed("POST /register", lambda site, _: OAuthClient(site)),
    keyed("GET /authorize", lambda site, _: OAuthClient(site).authorize()),
    keyed("POST /token", lambda site, _: redeem(OAuthClient(site))),
    keyed("POST /revoke", revoke),
    keyed("POST /mcp-auth", search_signed_in),
    keyed("POST /staff/catalogues", end_trial),
    pages.route(f"GET {CALLBACK}", come_back, rounds=10),
]
