from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from harvest.errors import UpstreamError
from harvest.keys import KeyHolder, check_key
from serve.app import App
from serve.auth.caller import person_of
from tests.serve.auth.clients import assistant_at, bearer, message, rpc, tool
from tests.serve.auth.keyed import EDITOR, READER, key_site, keyed_catalogue, list_catalogue
from tests.upstreams.server import FakeServer, Response

NEXT_WEEK = datetime.now(UTC) + timedelta(7)


def checked(sheaf, key):
    with App(sheaf.home).client("town") as client:
        return check_key(client, key)


def test_ahg_tells_staff_from_other_holders_of_a_key(sheaf, town):
    assert checked(sheaf, EDITOR) == KeyHolder(staff=True)
    assert checked(sheaf, READER) == KeyHolder(staff=False)
    assert [checked(sheaf, key) for key in ("wrong", "", "鍵", "a\r\nb")] == [None] * 4


@pytest.mark.parametrize(
    ("kind", "header", "path", "body", "staff"),
    [
        ("atom", "REST-API-Key", "/api", {"version": "2.10.2"}, False),
        ("openric", "X-API-Key", "/api/ric/v1/proposals", {"results": []}, True),
    ],
)
def test_other_platforms_get_the_key_in_their_own_header(sheaf, kind, header, path, body, staff):
    fake = sheaf.enter_context(FakeServer())
    fake.fail(lambda request: request.headers[header] != "good", Response({}, 401))
    fake.fail(lambda request: request.path == path, Response(body))
    list_catalogue(sheaf, fake.origin, kind=kind)
    assert checked(sheaf, "good") == KeyHolder(staff)
    assert checked(sheaf, "bad") is None


def test_a_real_inveniordm_names_its_administrators(sheaf, real_invenio):
    list_catalogue(sheaf, real_invenio["url"], kind="invenio")
    tokens = real_invenio["tokens"]
    assert checked(sheaf, tokens["admin"]).staff
    assert checked(sheaf, tokens["depositor"]).staff is False
    assert checked(sheaf, "wrong") is None
    list_catalogue(sheaf, real_invenio["api"], kind="invenio")
    assert checked(sheaf, tokens["admin"]).staff


@pytest.mark.parametrize(
    "answer",
    [
        Response("<form>Sign in</form>"),
        Response("Checking your browser", 403),
        Response({"unrelated": True}),
        Response("", 302, {"Location": "/elsewhere"}),
        Response("", 503),
        Response({}, 429, {"Retry-After": 9}),
    ],
)
def test_an_unclear_answer_neither_accepts_nor_refuses_a_key(sheaf, town, answer):
    town.fail(lambda _: True, answer)
    with pytest.raises(UpstreamError):
        checked(sheaf, EDITOR)
    assert all(request.path.startswith("/api/") for request in town.requests)


def test_over_stdio_a_key_comes_from_the_environment(sheaf, town, probes, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "propose")
    assert "Set SHEAF_STAFF_KEY_TOWN" in sheaf.mcp.error("shown_key")
    monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", f" {EDITOR}\n")
    assert sheaf.mcp("shown_key") == {"secret": EDITOR, "person": person_of(EDITOR)}


def test_a_variable_never_serves_a_catalogue_with_a_like_name(sheaf, probes, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "propose")
    monkeypatch.setenv("SHEAF_STAFF_KEY_OLD_TOWN", EDITOR)
    list_catalogue(sheaf, "https://a.example", "old-town")
    list_catalogue(sheaf, "https://b.example", "old_town", trial_until=NEXT_WEEK)
    assert sheaf.mcp("shown_key", catalogue="old-town")["secret"] == EDITOR
    assert "trial" in sheaf.mcp.error("shown_key", catalogue="old_town")
    list_catalogue(sheaf, "https://b.example", "old_town")
    assert "two catalogues" in sheaf.mcp.error("shown_key", catalogue="old_town")


def test_callers_side_by_side_each_act_with_their_own_key(sheaf, town, probes, monkeypatch):
    monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", "the-operators-own")
    site, keys = key_site(sheaf), [EDITOR, READER]
    assistants = {key: assistant_at(sheaf, site, key) for key in keys}
    tests_of_keys = len(town.requests)
    with ThreadPoolExecutor(8) as pool:
        shown = list(pool.map(lambda key: assistants[key]("shown_key"), keys * 10))
    assert shown == [{"secret": key, "person": person_of(key)} for key in keys * 10]
    assert len(town.requests) == tests_of_keys


def test_a_key_goes_only_to_the_catalogue_that_it_belongs_to(sheaf, town, probes):
    county = keyed_catalogue(sheaf, "county")
    site = key_site(sheaf)
    assert "CATALOGUE:KEY" in rpc(site, message("ping"), EDITOR).text
    assert not town.requests
    assistant = assistant_at(sheaf, site, f"town:{EDITOR}")
    assert assistant("shown_key")["secret"] == EDITOR
    assert "never sent to county" in assistant.error("shown_key", catalogue="county")
    assert not county.requests


def test_staff_of_a_catalogue_that_is_merely_mirrored_are_not_staff_here(sheaf, town):
    keyed_catalogue(sheaf, "county")

    def usage(site, key):
        return site.get("/staff/usage", headers=bearer(key)).status_code

    assert usage(key_site(sheaf, []), f"county:{EDITOR}") == 403
    ours = key_site(sheaf, [], sign_in_catalogues=["town"])
    assert (usage(ours, EDITOR), usage(ours, f"county:{EDITOR}")) == (200, 401)


def test_a_trial_catalogue_signs_nobody_in(sheaf):
    trial = keyed_catalogue(sheaf, trial_until=NEXT_WEEK)
    site = key_site(sheaf, [])
    assert rpc(site, message("ping"), f"town:{EDITOR}").status_code == 401
    assert site.post("/sign-in", data={"catalogue": "town", "key": EDITOR}).status_code == 400
    assert not trial.requests


def test_an_outage_is_not_a_bad_key_and_guessing_is_slowed(sheaf, town, probes, monkeypatch):
    monkeypatch.setattr("serve.auth.authority.ATTEMPTS_A_MINUTE", 3)
    site = key_site(sheaf)
    town.fail(lambda _: True, Response("Down", 503), times=1)
    answers = [rpc(site, tool("shown_key"), key) for key in (EDITOR, EDITOR, "a", "b", EDITOR)]
    assert [answer.status_code for answer in answers] == [503, 200, 401, 429, 200]
    assert "retry-after" in answers[3].headers


def test_a_good_key_outlasts_a_short_outage_and_a_refused_one_does_not(sheaf, town, monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr("serve.auth.recent.time", SimpleNamespace(time=lambda: clock.now))
    site = key_site(sheaf, [])

    def status_after(minutes, answer=None):
        clock.now += minutes * 60
        if answer:
            town.fail(lambda _: True, answer, times=2 if answer.status == 401 else 1)
        return rpc(site, message("ping"), EDITOR).status_code

    down, refused = Response("Down", 503), Response({"success": False}, 401)
    assert [status_after(0), status_after(50, down), status_after(11, down)] == [200, 200, 503]
    assert [status_after(0), status_after(6, refused), status_after(0, down)] == [200, 401, 503]
