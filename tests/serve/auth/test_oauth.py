import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr
from sqlalchemy import create_engine

from serve.app import App
from serve.auth import tokens as stored
from serve.auth.identity import Identity
from serve.staff.lapsing import lapse
from tests.serve.auth.clients import (
    CALLBACK,
    OAuthClient,
    assistant_at,
    bearer,
    message,
    query_of,
    rpc,
    tool,
)
from tests.serve.auth.keyed import (
    ALL_TOOLSETS,
    EDITOR,
    READER,
    key_site,
    keyed_catalogue,
    list_catalogue,
)
from tests.upstreams.postgres import new_database
from tests.upstreams.server import Response

pytestmark = pytest.mark.usefixtures("probes")


@pytest.fixture
def site(sheaf, town):
    return key_site(sheaf)


@pytest.fixture
def client(site):
    return OAuthClient(site)


def works(site, tokens):
    status = rpc(site, tool("shown_key"), tokens["access_token"]).status_code
    assert status in (200, 401)
    return status == 200


def rows(sheaf, query):
    with sheaf.mirror.private.reading() as connection:
        return connection.exec_driver_sql(query).all()


def test_a_token_stands_for_the_key_and_neither_is_stored_readably(sheaf, site):
    client = OAuthClient(site, token_endpoint_auth_method="client_secret_post")
    tokens = client.sign_in(f" {EDITOR}\n")
    assert assistant_at(sheaf, site, tokens["access_token"])("shown_key")["secret"] == EDITOR
    kept = repr(rows(sheaf, "SELECT * FROM tokens") + rows(sheaf, "SELECT * FROM oauth_clients"))
    kept = kept.encode() + sheaf.public_bytes()
    secrets = (tokens["access_token"], tokens["refresh_token"], client.credentials["client_secret"])
    assert not [secret for secret in (EDITOR, *secrets) if secret.encode() in kept]


def test_a_token_acts_as_its_owner_on_a_real_inveniordm(sheaf, real_invenio):
    list_catalogue(sheaf, real_invenio["url"], kind="invenio")
    site = key_site(sheaf, ["deposit", "curate"])
    client, keys = OAuthClient(site), real_invenio["tokens"]
    admin, depositor = (
        client.sign_in(keys[name], scope="deposit curate") for name in ("admin", "depositor")
    )
    assert (admin["scope"], depositor["scope"]) == ("read deposit curate", "read deposit")
    renewed = client.refresh(admin).json()
    assert "admin" in assistant_at(sheaf, site, renewed["access_token"])("whoami")["roles"]
    assert "admin" not in assistant_at(sheaf, site, depositor["access_token"])("whoami")["roles"]


def test_the_secret_is_generated_for_its_owner_or_supplied_and_never_weak(sheaf, town, monkeypatch):
    supplied = key_site(sheaf, auth_secret=SecretStr("s" * 32))
    tokens = OAuthClient(supplied).sign_in(EDITOR)
    assert not (sheaf.home / "secret.key").exists()
    assert works(key_site(sheaf, auth_secret=SecretStr("s" * 32)), tokens)
    assert not works(key_site(sheaf), tokens)
    mode = stat.S_IMODE((sheaf.home / "secret.key").stat().st_mode)
    assert mode == 0o600 or os.name == "nt"
    monkeypatch.setenv("SHEAF_AUTH_SECRET", "changeme")
    refusal = sheaf("status", code=2).stderr
    assert "at least 32" in refusal
    assert "changeme" not in refusal


def test_a_code_needs_its_own_verifier_client_and_callback(site, client):
    code = client.code(EDITOR)
    assert client.redeem(code, code_verifier="x" * 43).status_code == 400
    assert client.redeem(code, redirect_uri=f"{CALLBACK}2").status_code == 400
    assert OAuthClient(site).redeem(code).status_code == 400
    assert rpc(site, message("ping"), code).status_code == 401
    assert works(site, client.redeem(code).json())


def test_a_code_used_twice_ends_the_sign_in(site, client):
    code = client.code(EDITOR)
    tokens = client.redeem(code).json()
    assert client.redeem(code).json()["error"] == "invalid_grant"
    assert not works(site, tokens)


def test_of_many_tries_at_once_with_one_code_one_succeeds(client):
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(client.redeem, [client.code(EDITOR)] * 6)
    assert sorted(answer.status_code for answer in answers) == [200] + [400] * 5


def test_refresh_rotates_and_a_replay_ends_the_sign_in(site, client):
    first = client.sign_in(EDITOR)
    second = client.refresh(first).json()
    assert second["refresh_token"] != first["refresh_token"]
    assert works(site, second)
    assert client.refresh(first).json()["error"] == "invalid_grant"
    assert not works(site, second)
    assert client.refresh(second).status_code == 400


def test_refresh_tests_the_key_again_and_outlasts_an_outage(site, client, town):
    tokens = client.sign_in(EDITOR)
    town.fail(lambda _: True, Response("Down", 502), times=1)
    assert client.refresh(tokens).status_code == 503
    tokens = client.refresh(tokens).json()
    assert works(site, tokens)
    del town.keys[EDITOR]
    assert client.refresh(tokens).json()["error"] == "invalid_grant"
    assert not works(site, tokens)


def test_an_expired_token_is_refused_deleted_and_sent_nowhere(sheaf, town, client, monkeypatch):
    monkeypatch.setitem(stored.LIFETIMES, "access", -1)
    tokens = client.sign_in(EDITOR)
    town.requests.clear()
    assert not works(client.site, tokens)
    assert not town.requests
    expired = f"SELECT hash FROM tokens WHERE expires_at < {time.time()}"
    assert rows(sheaf, expired)
    monkeypatch.setenv("SHEAF_AUTH", "catalogue-key")
    lapse(App(sheaf.home))
    assert not rows(sheaf, expired)
    assert client.refresh(tokens).status_code == 200


def test_revoking_either_token_ends_both(site, client):
    for kind in ("access_token", "refresh_token"):
        tokens = client.sign_in(EDITOR)
        assert site.post("/revoke", data=client.credentials | {"token": tokens[kind]}).is_success
        assert not works(site, tokens)
        assert client.refresh(tokens).status_code == 400


def test_a_sign_in_ends_when_its_catalogue_moves_to_another_address(sheaf, site, client):
    tokens = client.sign_in(EDITOR)
    namesake = keyed_catalogue(sheaf)
    assert not works(site, tokens)
    assert client.refresh(tokens).status_code == 400
    assert not namesake.requests


def test_a_token_has_only_the_scopes_that_were_both_asked_for_and_granted(sheaf, town):
    site = key_site(sheaf, ALL_TOOLSETS)
    client, everything = OAuthClient(site, scope="read"), " ".join([*ALL_TOOLSETS, "staff"])
    assert client.sign_in(READER, scope=everything)["scope"] == "read propose deposit"
    assert client.sign_in(EDITOR)["scope"] == "read propose deposit"
    tokens = client.sign_in(EDITOR, scope=everything)
    assert tokens["scope"] == "read propose deposit curate"
    assert site.get("/staff/usage", headers=bearer(tokens["access_token"])).status_code == 403
    reading = client.sign_in(EDITOR, scope="read")
    assert rpc(site, tool("shown_key"), reading["access_token"]).status_code == 403
    assert client.refresh(reading, scope="propose").json()["error"] == "invalid_scope"


def test_a_request_without_pkce_or_for_another_server_gets_no_sign_in_page(client):
    for changes, error in [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ]:
        assert query_of(client.authorize(**changes).headers["location"])["error"] == error
    assert client.authorize(redirect_uri="https://other.example/").status_code == 400
    another_port = client.authorize(redirect_uri=CALLBACK.replace(":9/", ":10/"))
    assert another_port.headers["location"].startswith("/sign-in?")
    assert client.site.get("/sign-in?request=forged").status_code == 400


def test_only_safe_callbacks_and_small_descriptions_register(site):
    def status(uri, **more):
        return OAuthClient(site, redirect_uris=[uri], **more).registered.status_code

    safe = ("https://app.example/cb", "http://localhost:7/cb", "cursor://app/cb")
    unsafe = ("http://app.example/cb", "javascript:alert(1)", "https://app.example/#x")
    assert [status(uri) for uri in (*safe, *unsafe)] == [201] * 3 + [400] * 3
    assert status(CALLBACK, client_name="x" * 9000) == 400


def test_unused_registrations_cannot_push_out_one_in_use(sheaf, site, client, monkeypatch):
    monkeypatch.setattr(stored, "MAX_UNUSED_CLIENTS", 2)
    tokens = client.sign_in(EDITOR)
    for _ in range(5):
        OAuthClient(site)
    assert len(rows(sheaf, "SELECT id FROM oauth_clients")) == 3
    assert client.refresh(tokens).status_code == 200


def test_the_page_shows_a_clients_name_as_text_and_can_be_cancelled(site):
    client = OAuthClient(site, client_name="<b>Helper</b>")
    refused = client.enter({"key": "not-my-key"})
    assert refused.status_code == 401
    assert "&lt;b&gt;Helper" in refused.text
    assert "not-my-key" not in refused.text
    answer = query_of(client.enter({"cancel": "yes"}).headers["location"])
    assert answer == {"error": "access_denied", "state": "kept"}


def test_the_tables_and_their_queries_work_on_postgresql(sheaf, postgres_url):
    class Shared:
        def __init__(self, engine):
            self.reading, self.writing = engine.connect, engine.begin

    with new_database(postgres_url) as url:
        engine = create_engine(url)
        stored.metadata.create_all(engine, [stored.tokens, stored.oauth_clients])
        app = App(sheaf.home)
        app.mirror.private = Shared(engine)
        one, other = stored.Tokens(app), stored.Tokens(app)
        one.add_client("client", b"{}")
        code = one.issue("code", stored.Grant(Identity("person", key=EDITOR), client_id="client"))
        grant = other.find("code", code)
        access, _ = other.trade(code, grant, grant)
        assert one.trade(code, grant, grant) is None
        stored.forget_expired(app.mirror.private)
        assert (one.find("access", access).identity.key, other.client("client")) == (EDITOR, b"{}")
        engine.dispose()
