import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import insert
from starlette.datastructures import State

from harvest.locks import catalogue_lock
from harvest.proposals.table import proposals
from serve.app import App
from serve.auth.caller import person_of
from serve.staff import charts
from serve.staff.lapsing import lapse
from tests.serve.auth.clients import assistant_at, bearer, proof_on, rpc, tool
from tests.serve.auth.keyed import EDITOR, READER, key_site, keyed_catalogue
from tests.serve.web.serving import texts, visit

PAGE = "/staff/catalogues"


def signed_in(sheaf, toolsets=(), key=EDITOR, **settings):
    keyed_catalogue(sheaf, "home", schedule="off")
    site = key_site(sheaf, toolsets, **settings)
    site.post("/sign-in", data={"key": key})
    return site


def submit(site, **form):
    return site.post(PAGE, data=form | {"proof": proof_on(site, "/account")})


@pytest.fixture
def public_loopback(monkeypatch):
    """Lets this test's own fake pass for a public catalogue."""
    monkeypatch.setattr("harvest.addresses.is_public", lambda address: address == "127.0.0.1")


def test_only_staff_get_in(sheaf, oai, public_loopback):
    site = signed_in(sheaf, key=READER)
    for path in ("/staff/", "/staff/usage", PAGE, "/%73taff/usage"):
        assert site.get(path).status_code == 403
    assert submit(site, url=oai.url).status_code == 403
    site.cookies.clear()
    assert site.get(PAGE).status_code == site.post(PAGE, data={"url": oai.url}).status_code == 401
    assert not oai.requests
    granted = key_site(sheaf, [], grant_staff=[person_of(READER)])
    assert granted.get(PAGE, headers=bearer(READER)).status_code == 200


def test_usage_counts_calls_by_day_tool_outcome_and_key_and_proposals_by_fate(sheaf):
    site = signed_in(sheaf, ["read", "retention"])
    assert texts(visit(site, "/staff/usage"), ".lede")[0].startswith("0 calls and 0 proposals")
    assistant = assistant_at(sheaf, site, EDITOR)
    assistant("search_records", query="dredger")
    assert texts(visit(site, "/staff/usage"), "#tools tr .figure") == ["1"]
    assistant("search_records", query="harbour")
    assistant.error("get_record", id="home:missing")
    rpc(site, tool("archival_candidates"))
    earlier = (datetime.now(UTC) - timedelta(10)).date()
    old = json.dumps({"who": "local", "tool": "fetch", "outcome": "ok"})
    (sheaf.home / f"audit/{earlier}.jsonl").write_text(f'{{"cut\n{old}\n')
    blank = {column.name: column.type.python_type() for column in proposals.columns}
    now = {"proposed_at": datetime.now(UTC).timestamp()}
    fates = ["accepted", "accepted", "rejected"]
    with sheaf.mirror.private.writing() as connection:
        rows = [blank | now | {"id": str(n), "status": fate} for n, fate in enumerate(fates)]
        connection.execute(insert(proposals), [*rows, blank | {"status": "pending"}])

    page = visit(site, "/staff/usage", days=7)
    assert texts(page, "#tools title") == [
        "search_records: 2 ok",
        "archival_candidates: 1 denied",
        "get_record: 1 error",
    ]
    assert texts(page, "#outcomes .figure") == ["2", "1", "1"]
    assert [label[-5:] for label in texts(page, "#keys th")] == ["(you)", "ymous"]
    assert texts(page, "#proposals title") == ["accepted: 2 accepted", "rejected: 1 rejected"]
    assert len(page.css("#days g")) == 7
    assert f"{earlier}: 1 ok" in texts(visit(site, "/staff/usage"), "#days title")
    visit(site, "/staff/usage", 400, days="many")


@given(st.dictionaries(st.text(max_size=2), st.integers(1, 10**6), max_size=30))
def test_a_ranking_loses_no_call_and_fits_its_chart(totals):
    bars = charts.ranked({label: Counter(ok=n, error=1) for label, n in totals.items()}, most=5)
    assert sum(bar.counts["ok"] for bar in bars) == sum(totals.values())
    assert all(part.start + part.length <= 100.02 for bar in bars for part in bar.parts)


def test_a_private_address_is_refused_without_a_request(sheaf, oai):
    refused = submit(signed_in(sheaf), url=oai.url)
    assert (refused.status_code, oai.requests) == (400, [])
    assert "not a public address" in refused.text
    assert list(App(sheaf.home).catalogues()) == ["home"]


def test_a_trial_lasts_a_week_and_takes_nothing_but_an_address(sheaf, oai, public_loopback):
    oai.fill(1)
    site = signed_in(sheaf, max_trials=1)
    assert site.post(PAGE, data={"url": oai.url}).status_code == 403
    for form in ({"url": ""}, {"url": "ftp://x"}, {"name": "home"}, {"name": "../x"}):
        assert submit(site, **{"url": oai.url} | form).status_code == 400
    more = {"key_env": "HOME", "file_hosts": "a.example", "trial_until": "2099-01-01"}
    assert submit(site, url=oai.url, name="Town", **more).status_code == 303
    trial = App(sheaf.home).catalogue("town")
    assert (trial.key_env, trial.file_hosts) == ("", [])
    assert round((trial.trial_until - datetime.now(UTC)) / timedelta(1)) == 7
    assert "On trial until" in site.get(PAGE).text
    assert "Remove one first" in submit(site, url=oai.url, name="second").text
    assert submit(site, remove="home").status_code == 400
    assert submit(site, remove="town").status_code == 303
    assert list(App(sheaf.home).catalogues()) == ["home"]


def test_a_new_trial_is_handed_to_the_schedule_at_once(sheaf, oai, public_loopback, monkeypatch):
    oai.fill(1)
    harvested = []
    scheduler = SimpleNamespace(run_now=harvested.append)
    monkeypatch.setattr(State, "scheduler", scheduler, raising=False)
    submit(signed_in(sheaf), url=oai.url, name="town")
    assert harvested == ["town"]


def test_a_trial_whose_address_turns_private_is_not_connected_to(sheaf, oai):
    oai.fill(1)
    sheaf.add(oai.url)
    sheaf.configure(trial_until=datetime.now(UTC) + timedelta(1))
    oai.requests.clear()
    assert "not a public address" in sheaf("harvest", code=1).stderr
    assert not oai.requests


def test_a_trial_lapses_with_its_data_where_only_harvests_run(sheaf, oai):
    oai.publish("Quarantine register")
    sheaf.add(oai.url)
    sheaf("harvest")
    sheaf.configure(trial_until=datetime.now(UTC) - timedelta(seconds=1))
    with catalogue_lock(sheaf.mirror, "town"):
        lapse(App(sheaf.home))
    assert sheaf.held()
    sheaf("harvest", code=None)
    assert (sheaf.held(), App(sheaf.home).catalogues()) == (set(), {})
    assert b"uarantine" not in sheaf.public_bytes()
