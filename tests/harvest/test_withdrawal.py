"""What is withdrawn leaves, announced or not; what is merely unreachable stays."""

import json
import random

import pytest

from index.records import AuthorityLink, Record
from index.store.scrubbing import scrub
from index.store.writer import writing
from tests.upstreams.server import Response

MARKER = "Zanzibarite"


def get_record(request):
    return request.query.get("verb") == "GetRecord"


@pytest.fixture
def secret(sheaf, oai):
    oai.fill(30)
    fields = {"creator": f"{MARKER}, A.", "subject": MARKER, "description": f"{MARKER} " * 900}
    record = oai.publish(f"{MARKER} papers", id=f"oai:town:{MARKER}", days_ago=200, **fields)
    sheaf.add(oai.url)
    sheaf("harvest")
    return record


def assert_no_trace(sheaf, assistant):
    everything = assistant("search_records", query="", facets=["creator", "subject"], limit=100)
    answers = [
        everything,
        assistant("search_records", query=MARKER[:-1] + "x"),
        assistant("list_changes", since="2000-01-01", limit=100),
        assistant("list_catalogues"),
        sheaf.json("status"),
    ]
    assert everything["total"] == 30
    assert assistant("search_records", query=MARKER)["total"] == 0
    assert MARKER.lower() not in json.dumps(answers).lower()
    assert MARKER.lower().encode() not in sheaf.public_bytes().lower()


@pytest.mark.parametrize("tombstone", [True, False])
def test_a_hidden_record_leaves_a_server_that_was_already_running(sheaf, oai, secret, tombstone):
    assistant = sheaf.assistant(stdio=True)
    assert assistant("search_records", query=MARKER)["total"] == 1
    assert MARKER.encode() in sheaf.public_bytes()

    oai.hide(secret, tombstone=tombstone)
    sheaf("harvest")

    assert_no_trace(sheaf, assistant)
    never_existed = assistant.error("get_record", id="town:none").replace("town:none", secret.id)
    assert assistant.error("get_record", id=secret.id) == never_existed


def test_text_that_was_edited_out_leaves_the_bytes(sheaf, oai):
    record = oai.publish("Deed", description=f"Witnessed by {MARKER}")
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.edit(record, description="Witnessed")
    sheaf("harvest")
    assert MARKER.lower().encode() not in sheaf.public_bytes().lower()


def test_page_splits_leave_no_copy_of_a_removed_id(sheaf):
    chance = random.Random(7)
    ids = [f"{chance.choice([MARKER, 'kept'])}-{n}" for n in range(6000)]
    ids = [f"{chance.getrandbits(32):x}-{name}" for name in ids]
    for start in range(0, len(ids), 500):
        sheaf.store(*(Record(name, name * chance.randint(1, 9)) for name in ids[start:][:500]))
    with writing(sheaf.mirror.database, "town") as writer:
        writer.remove([f"town:{name}" for name in ids if MARKER in name])
    assert scrub(sheaf.mirror.database)
    assert MARKER.encode() not in sheaf.public_bytes()


def test_a_visible_child_never_names_a_hidden_parent(sheaf):
    parent = Record(MARKER, f"{MARKER} fonds")
    sheaf.store(Record("child", "Letters", parent=MARKER))
    assert MARKER.encode() not in sheaf.public_bytes()
    sheaf.store(parent)
    assert sheaf.json("show", "town:child")["ancestors"][0]["title"] == parent.title

    assert "1 record directly below" in sheaf("withdraw", f"town:{MARKER}").stdout
    assert sheaf.json("show", "town:child")["ancestors"] == []
    assert sheaf.json("search", MARKER)["total"] == 0
    assert MARKER.lower().encode() not in sheaf.public_bytes().lower()


def test_an_authority_with_no_page_leaves_with_its_last_record(sheaf):
    named = [AuthorityLink("who", MARKER, "person", has_page=False)]
    sheaf.store(Record("a", "A", authorities=named), Record("b", "B", authorities=named))
    sheaf("withdraw", "town:a")
    assert sheaf.json("show", "town:who")["total"] == 1
    sheaf.store(Record("b", "B"))
    sheaf("show", "town:who", code=1)
    assert sheaf.json("status")["catalogues"][0]["authorities"] == 0


def test_the_sweep_finds_records_published_or_changed_under_an_old_datestamp(sheaf, oai, secret):
    oai.edit(secret, title="Backdated", days_ago=300)
    for n in range(60):
        oai.publish(f"Released {n}", days_ago=500 + n)
    sheaf("harvest")

    assert sheaf.held() == oai.public_ids()
    assert sheaf.json("show", secret.id)["title"] == "Backdated"
    assert len(oai.asked("GetRecord")) < 5


def test_an_absentee_that_a_visitor_can_still_open_stays(sheaf, oai, secret):
    select = oai.select
    oai.select = lambda query: [record for record in select(query) if record is not secret]
    sheaf("harvest")
    assert secret.id in sheaf.held()


@pytest.mark.parametrize("answer", [Response("Oops", 500), Response("<html>Sign in</html>")])
def test_an_absentee_with_no_clear_answer_stays_and_stops_counting_as_verified(
    sheaf, oai, secret, answer
):
    before = sheaf.mirror.find(secret.id).verified_at
    oai.hide(secret)
    oai.fail(get_record, answer)

    assert "could not be checked" in sheaf("harvest", code=1).stderr
    assert sheaf.mirror.find(secret.id).verified_at == before
    assert sheaf.mirror.find("town:oai:town.example:1").verified_at > before
    assert MARKER not in sheaf("status").stdout


def test_a_record_unverifiable_for_max_age_stops_being_served(sheaf, oai, secret, monkeypatch):
    oai.hide(secret)
    oai.fail(get_record, Response("Oops", 500))
    sheaf("harvest", code=1)
    monkeypatch.setenv("SHEAF_MAX_AGE", "1e-9")
    assert "no longer served" in sheaf("harvest", code=1).stderr
    assert secret.id not in sheaf.held()


def test_a_gone_landing_page_settles_a_check_that_fails(sheaf, oai):
    record = oai.publish("Deleted", identifier=f"{oai.origin}/records/1")
    sheaf.add(oai.url, "--files", "none")
    sheaf("harvest")
    oai.hide(record)
    oai.fail(get_record, Response("Oops", 500))
    oai.pages["/records/1"] = Response("Gone", 410)
    sheaf("harvest")
    assert not sheaf.held()


def test_an_unfinished_listing_removes_nothing(sheaf, oai, secret):
    oai.hide(secret)
    oai.fail(oai.on_page(3, "ListIdentifiers"), Response("Down", 503))
    sheaf("harvest", code=1)
    assert len(sheaf.held()) == 31


def test_sweep_every_relaxes_the_sweep(sheaf, oai, secret):
    sheaf.configure(sweep_every=7)
    oai.hide(secret)
    sheaf("harvest")
    assert not oai.asked("ListIdentifiers")
    sheaf.configure(sweep_every=1e-9)
    sheaf("harvest")
    assert secret.id not in sheaf.held()


@pytest.fixture
def vanished(sheaf, oai):
    oai.page_size = 100
    records = oai.fill(500)
    oai.edit(records[0], title=MARKER, days_ago=600)
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.hide(*records[:300])
    assert "300 of 500 records vanished at once" in sheaf("harvest", code=1).stderr
    return records[:300]


@pytest.mark.both_stores
def test_a_mass_disappearance_is_unserved_and_returns_without_a_download(sheaf, oai, vanished):
    assert sheaf.held() == oai.public_ids()
    assert MARKER.encode() not in sheaf.public_bytes()
    assert sheaf.json("status")["catalogues"][0]["set_aside"] == 300
    assert len(oai.asked("GetRecord")) == 100
    assert sheaf.mirror.shared or (sheaf.home / "private.db").stat().st_mode & 0o077 == 0
    sheaf("harvest")

    for record in vanished:
        record.state = "public"
    oai.edit(vanished[1], title="Changed while away", days_ago=700)
    oai.requests.clear()
    sheaf("harvest")

    assert sheaf.held() == oai.public_ids()
    assert sheaf.json("search", MARKER)["total"] == 1
    assert sheaf.json("show", vanished[1].id)["title"] == "Changed while away"
    assert (len(oai.asked("ListRecords")), len(oai.asked("GetRecord"))) == (1, 1)
    assert sheaf.json("status")["catalogues"][0]["set_aside"] == 0


def test_records_set_aside_are_dropped_after_seven_days(sheaf, vanished):
    with sheaf.mirror.private.writing() as connection:
        connection.exec_driver_sql("UPDATE set_aside SET expires_at = expires_at - 7 * 86400")
    sheaf("harvest")
    assert sheaf.json("status")["catalogues"][0]["set_aside"] == 0


def test_an_emptied_listing_of_records_that_still_open_removes_none(sheaf, oai):
    oai.fill(120)
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.select = lambda query: []
    sheaf("harvest")
    assert len(sheaf.held()) == 120


def test_only_the_website_withholds_a_catalogue_past_max_age(sheaf, secret, monkeypatch):
    from index.errors import NotFoundError
    from index.reading.search import search_records
    from serve.app import App

    monkeypatch.setenv("SHEAF_MAX_AGE", "1e-9")
    served = App(sheaf.home, over_http=True).mirror
    assert search_records(served, MARKER).total == 0
    with pytest.raises(NotFoundError):
        served.find(secret.id)
    assert sheaf.mcp("get_record", id=secret.id)["verified_at"]


def test_a_takedown_is_at_once_and_outlasts_harvests_until_undone(sheaf, oai, secret):
    sheaf.mcp("search_records", query=MARKER)
    sheaf("withdraw", secret.id)
    assert_no_trace(sheaf, sheaf.mcp)

    oai.edit(secret)
    sheaf("harvest")
    sheaf("harvest", "--full")
    assert_no_trace(sheaf, sheaf.mcp)
    assert secret.id in sheaf("withdraw", "--list").stdout

    oai.edit(secret, days_ago=200)
    sheaf("withdraw", "--undo", secret.id)
    sheaf("harvest")
    assert secret.id in sheaf.held()


def finding_aid(*components):
    inner = "".join(f'<c id="{c}"><did><unittitle>{c}</unittitle></did></c>' for c in components)
    return (
        '<ead xmlns="urn:isbn:1-931666-22-9"><archdesc><did><unittitle>Fonds</unittitle></did>'
        f"<dsc>{inner}</dsc></archdesc></ead>"
    )


def test_components_come_and_go_with_their_finding_aid(sheaf, oai):
    aid = oai.publish("", payload=finding_aid("one", "two", "three"), days_ago=50)
    oai.publish("Other")
    sheaf.add(oai.url)
    sheaf("harvest")

    def children():
        return [child["title"] for child in sheaf.mcp("get_children", id=aid.id)["children"]]

    sheaf("withdraw", f"{aid.id}~two")
    sheaf("harvest", "--full")
    assert children() == ["one", "three"]
    sheaf("withdraw", "--undo", f"{aid.id}~two")
    sheaf("harvest")
    assert children() == ["one", "two", "three"]

    aid.payload = finding_aid("three", "one")
    assert f"{aid.id}~two" in sheaf("audit", code=1).stdout
    oai.edit(aid)
    sheaf("harvest")
    assert children() == ["three", "one"]
    oai.hide(aid)
    sheaf("harvest")
    assert len(sheaf.held()) == 1


def test_an_audit_tells_public_hidden_and_unknown_apart_and_changes_nothing(sheaf, oai, secret):
    assert sheaf.json("audit", "--sample", "5")["public"] == 5
    oai.fail(lambda r: r.query.get("identifier", "").endswith(":3"), Response("Oops", 503))
    assert sheaf.json("audit", "--all")["unknown"] == 1

    oai.hide(secret)
    found = sheaf.json("audit", "--all", code=1)
    assert (found["public"], found["hidden"], found["unknown"]) == (29, 1, 1)
    assert found["catalogues"][0]["leaks"] == [secret.id]
    assert secret.id in sheaf.held()

    oai.stop()
    assert sheaf.json("audit", "--all", code=1)["unknown"] == 31


def test_removing_a_catalogue_leaves_the_others(sheaf, oai, secret):
    sheaf.store(Record("1", "Elsewhere"), catalogue="town2")
    assert sheaf.json("remove", "town")["records"] == 31
    assert sheaf.held() == {"town2:1"}
    assert MARKER.lower().encode() not in sheaf.public_bytes().lower()
    assert oai.url not in (sheaf.home / "sheaf.toml").read_text()
    assert sheaf.json("changes")["removed"] == 0


def _unreadable_record(oai):
    record = oai.records["oai:town.example:15"]
    record.payload = '<error xmlns="urn:example"/>'
    oai.edit(record)


def _looping_read(oai):
    looping = "<ListRecords>{}<resumptionToken>again</resumptionToken></ListRecords>"
    page = oai.envelope(looping.format(oai.record_xml(oai.records["oai:town.example:1"])))
    oai.fail(lambda request: request.query.get("verb") == "ListRecords", page)


def _others_cannot_be_checked(oai):
    oai.hide(*list(oai.records.values())[:20])
    oai.fail(lambda r: "town.example" in r.query.get("identifier", ""), Response("Oops", 500))


def _miscounted_and_throttled(oai):
    oai.size_error, asked = 3, []
    oai.fail(
        lambda r: "resumptionToken" in r.query and not (asked.append(r) or len(asked) % 2 == 0),
        Response("Wait", 503, {"Retry-After": "0"}),
    )


def _no_list_identifiers(oai):
    oai.fail(lambda request: request.query.get("verb") == "ListIdentifiers", oai.error("badVerb"))


def _refused_when_asked_for(oai):
    oai.fail(get_record, Response("<html>Forbidden</html>", 403))


@pytest.mark.parametrize(
    "fault",
    [
        _unreadable_record,
        _looping_read,
        _others_cannot_be_checked,
        _miscounted_and_throttled,
        _no_list_identifiers,
        _refused_when_asked_for,
    ],
)
def test_another_lasting_fault_does_not_shield_a_withdrawn_record(sheaf, oai, secret, fault):
    oai.hide(secret)
    fault(oai)
    sheaf("harvest", code=None)
    assert secret.id not in sheaf.held()


def test_a_page_that_fails_on_a_second_night_is_gone_around(sheaf, oai):
    oai.fill(35)
    sheaf.add(oai.url)
    oai.fail(oai.on_page(2), Response("Bad gateway", 502))
    sheaf("harvest", code=1)
    sheaf("harvest", code=1)
    assert sheaf.held() == oai.public_ids()


def test_an_old_tombstone_beside_a_live_record_does_not_remove_it_later(sheaf, oai):
    live, *_, tombstone = oai.fill(35)
    tombstone.identifier, tombstone.state = live.identifier, "deleted"
    tombstone.datestamp = "2001-01-01T00:00:00Z"
    sheaf.add(oai.url)
    for _ in range(3):
        assert sheaf.json("harvest")["catalogues"][0]["removed"] == 0
        assert live.id in sheaf.held()


def test_a_record_hidden_in_mid_list_does_not_push_another_out(sheaf, oai):
    records = oai.fill(35)
    sheaf.add(oai.url)
    oai.fail(oai.on_page(2), lambda request: oai.hide(records[2]) or oai.answer(request), times=1)
    sheaf("harvest")
    assert records[10].id in sheaf.held()


def test_a_withdrawn_component_does_not_return_under_a_new_title(sheaf, oai):
    unnamed = finding_aid("one", MARKER).replace(f' id="{MARKER}"', "")
    aid = oai.publish("", payload=unnamed)
    sheaf.add(oai.url)
    sheaf("harvest")
    sheaf("withdraw", sheaf.json("search", MARKER)["hits"][0]["id"])
    aid.payload = unnamed.replace(MARKER, f"{MARKER}, corrected")
    oai.edit(aid)
    assert "held back" in sheaf("harvest", code=1).stderr
    assert sheaf.json("search", MARKER)["total"] == 0
