import time

import jwt
import pytest
from pydantic import SecretStr

from serve.auth import openid
from tests.serve.auth.clients import assistant_at, bearer, message, origin, rpc, tool
from tests.serve.auth.keyed import EDITOR, key_site, list_catalogue
from tests.upstreams.openid import CLIENT_ID, CLIENT_SECRET, FakeOpenId
from tests.upstreams.server import Response


@pytest.fixture
def provider(sheaf):
    return sheaf.enter_context(FakeOpenId())


@pytest.fixture
def site(sheaf, provider, probes):
    list_catalogue(sheaf, "https://town.example", kind="invenio")
    list_catalogue(sheaf, "https://county.example", "county", kind="invenio")
    return key_site(
        sheaf,
        ["propose", "retention"],
        auth="oidc",
        oidc_issuer=provider.issuer,
        oidc_client_id=CLIENT_ID,
        oidc_client_secret=SecretStr(CLIENT_SECRET),
        oidc_exchange=["town=invenio-api invenio:api"],
        grant_staff=["role:archivists"],
        grant_retention=["sub:records-manager"],
    )


@pytest.fixture
def token(provider, site):
    usual = {"aud": f"{origin(site)}/mcp", "scope": "openid propose"}
    return lambda **claims: provider.token(**usual | claims)


def status(site, token, call=None):
    return rpc(site, call or message("ping"), token).status_code


def test_clients_are_sent_to_the_provider(site, provider):
    described = site.get("/.well-known/oauth-protected-resource/mcp").json()
    assert described["authorization_servers"] == [provider.issuer]
    assert site.post("/register", json={}).status_code == 404


def test_only_a_current_token_from_the_issuer_for_this_server_is_accepted(site, token):
    claims = jwt.decode(token(), options={"verify_signature": False})
    bad = {
        "expired": token(exp=int(time.time()) - 60),
        "early": token(nbf=int(time.time()) + 600),
        "endless": token(exp=None),
        "other audience": token(aud="https://other.example/mcp"),
        "no audience": token(aud=None),
        "other issuer": token(iss="https://other.example"),
        "nobody's": token(sub=None),
        "forged": token(signed_by="second"),
        "unknown key": token(kid="second"),
        "unsigned": jwt.encode(claims, None, "none", {"kid": "first"}),
        "symmetric": jwt.encode(claims, jwt.Key.load("k" * 32, "HS256"), "HS256", {"kid": "first"}),
        "an ID token": token(typ="ID"),
        "a catalogue key": EDITOR,
    }
    assert {name: status(site, each) for name, each in bad.items()} == dict.fromkeys(bad, 401)
    assert status(site, token(aud=["account", f"{origin(site)}/mcp-auth"])) == 200


def test_a_scope_must_be_in_the_token_and_retention_granted_as_well(site, token):
    assert status(site, token(scope="openid"), tool("shown_key")) == 403
    assert status(site, token(scope=None, scp=["propose"]), tool("shown_key")) == 200
    summary = tool("department_summary")
    assert status(site, token(scope="retention"), summary) == 403
    assert status(site, token(sub="records-manager"), summary) == 403
    assert status(site, token(sub="records-manager", scope="retention"), summary) == 200
    assert site.get("/staff/usage", headers=bearer(token(scope="staff"))).status_code == 403


def test_a_catalogue_gets_an_exchanged_token_and_never_the_received_one(
    sheaf, site, provider, token
):
    received = token()
    assistant = assistant_at(sheaf, site, received)
    shown = assistant("shown_key")
    assert jwt.decode(shown["secret"], options={"verify_signature": False})["aud"] == "invenio-api"
    assert assistant("shown_key") == shown
    [asked] = provider.exchanges
    assert (asked["subject_token"], asked["scope"]) == (received, "invenio:api")
    assert "oidc_exchange" in assistant.error("shown_key", catalogue="county")
    assert assistant_at(sheaf, site, token(jti="later"))("shown_key")["person"] == shown["person"]


@pytest.mark.parametrize("echoes", [True, False])
def test_a_failed_exchange_has_no_fallback(sheaf, site, provider, token, echoes):
    received = token()
    answer = Response({"access_token": received}) if echoes else Response({"error": "no"}, 403)
    provider.fail(lambda request: request.method == "POST", answer)
    assert "gave no token for town" in assistant_at(sheaf, site, received).error("shown_key")


def test_new_keys_are_fetched_but_not_for_every_unknown_one(site, provider, token, monkeypatch):
    monkeypatch.setattr(openid, "REFETCH_SECONDS", 3600)
    assert status(site, token()) == 200
    provider.published, asked = ["second"], len(provider.requests)
    assert status(site, token(kid="second")) == 401
    assert len(provider.requests) == asked
    monkeypatch.setattr(openid, "REFETCH_SECONDS", 0)
    assert (status(site, token(kid="second")), status(site, token())) == (200, 401)


def test_an_outage_of_the_provider_is_not_a_bad_token(site, provider, token, monkeypatch):
    monkeypatch.setattr(openid, "REFETCH_SECONDS", 0)
    monkeypatch.setattr(openid, "KEYS_FRESH_SECONDS", 0)
    provider.fail(lambda _: True, Response("Down", 502), times=1)
    assert [status(site, token()) for _ in range(2)] == [503, 200]
    provider.stop()
    assert status(site, token()) == 200


@pytest.mark.parametrize(
    ("claims", "ends_with"),
    [
        ({"realm_access": {"roles": ["archivists"]}}, 200),
        ({"groups": ["readers"]}, 403),
        ({"roles": ["archivists"], "nonce": "another"}, 400),
        ({"roles": ["archivists"], "aud": "another-client"}, 400),
    ],
)
def test_staff_sign_in_to_the_pages_at_the_provider(site, provider, claims, ends_with):
    provider.at_the_browser = claims
    page = site.get("/staff/usage?days=7", headers={"Accept": "text/html"}, follow_redirects=True)
    assert page.status_code == ends_with
    assert ("in the last 7 days" in page.text) == (ends_with == 200)


def test_a_sign_in_that_began_in_another_browser_is_refused(site):
    back = site.get(site.get("/sign-in").headers["location"]).headers["location"]
    site.cookies.clear()
    assert site.get(back).status_code == 400
