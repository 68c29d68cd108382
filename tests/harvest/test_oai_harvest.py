"""First and later harvests of a repository that keeps the rules."""

import json
from datetime import timedelta

import pytest

from tests.upstreams.oai import FakeOai
from tests.upstreams.server import Response

MODS = "http://www.loc.gov/mods/v3"


def report(sheaf, *options, code=0):
    return sheaf.json("harvest", *options, code=code)["catalogues"][0]


def test_harvested_records_are_found_with_the_catalogue_stopped(sheaf, oai):
    oai.fill(25)
    dues = oai.publish("Harbour dues", creator="Harbour Trust", identifier=f"{oai.origin}/r/1")
    sheaf.add(oai.url, "--files", "none")
    assert report(sheaf)["added"] == 26
    oai.stop()

    [hit] = sheaf.json("search", "harbour dues")["hits"]
    assert (hit["id"], hit["url"]) == (dues.id, f"{oai.origin}/r/1")
    assert sheaf.json("show", f"{oai.origin}/r/1")["creators"] == ["Harbour Trust"]


def test_a_record_with_no_page_of_its_own_still_has_a_link_that_opens(sheaf, oai):
    import httpx

    record = oai.publish("Tide table", id="oai:town:a b&c")
    sheaf.add(oai.url)
    sheaf("harvest")
    assert "Tide table" in httpx.get(sheaf.json("show", record.id)["url"], trust_env=False).text


def test_a_later_harvest_reads_only_what_changed(sheaf, oai):
    old = oai.fill(60)
    sheaf.add(oai.url)
    sheaf("harvest")
    assert "from" not in oai.asked("ListRecords")[0]
    oai.edit(old[0], title="Renamed ledger")
    oai.publish("New ledger")
    oai.hide(old[1], tombstone=True)
    oai.requests.clear()

    second = report(sheaf)

    assert (second["added"], second["changed"], second["removed"]) == (1, 1, 1)
    assert len(oai.asked("ListRecords")) == 1
    assert not oai.asked("GetRecord")
    assert sheaf.held() == oai.public_ids()


def test_a_catalogue_loaded_in_one_go_is_not_reread_every_night(sheaf, oai):
    oai.page_size = 500
    records = [oai.publish(f"Card {n}") for n in range(3000)]
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.edit(records[-1], title="Last card, corrected")

    assert report(sheaf)["unchanged"] == 1000
    assert sheaf.json("show", records[-1].id)["title"] == "Last card, corrected"


def test_a_second_edit_on_the_same_day_is_found_where_datestamps_are_days(sheaf, oai):
    oai.granularity, oai.page_size = "YYYY-MM-DD", 500
    records = [oai.publish(f"Card {n}") for n in range(1600)]
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.edit(records[-1], title="Corrected")

    assert report(sheaf)["changed"] == 1


def test_full_rereads_a_change_that_moved_no_datestamp(sheaf, oai):
    first = oai.fill(30)[0]
    sheaf.add(oai.url)
    sheaf("harvest")
    first.fields["title"] = "Quietly corrected"

    assert report(sheaf, "--full")["changed"] == 1


def test_a_limit_stops_early_removes_nothing_and_is_carried_on(sheaf, oai):
    oai.fill(35)
    sheaf.add(oai.url)

    first = report(sheaf, "--limit", "4")
    assert (first["records"], first["complete"]) == (4, False)
    assert report(sheaf, "--limit", "13")["records"] == 17
    assert not sheaf.mcp("list_catalogues")["catalogues"][0]["complete"]
    assert report(sheaf)["complete"]
    assert sheaf.held() == oai.public_ids()


def test_sets_scope_a_harvest_and_name_collections(sheaf, oai):
    oai.set_names = {"maps": "Maps", "maps:sea": "Sea charts", "deeds": "Deeds", "misc": "Other"}
    chart = oai.publish("Chart", sets=["maps:sea"])
    both = oai.publish("Deed with plan", sets=["maps", "deeds"])
    oai.publish("Recipe", sets=["misc"])
    assert "Sea charts" in sheaf("add", oai.url, "--list-sets", "--rate", "0").stdout
    sheaf.add(oai.url, "--set", "maps", "--set", "deeds")
    sheaf("harvest")
    assert sheaf.held() == {chart.id, both.id}
    assert sheaf.json("show", chart.id)["collections"] == ["Sea charts"]

    chart.sets = ("misc",)
    sheaf("harvest")
    assert sheaf.held() == {both.id}


def test_the_name_of_a_closed_set_leaves_its_records(sheaf, oai):
    oai.set_names = {"a": "Secretseries", "b": "Open"}
    oai.publish("Old deed", sets=["a"], days_ago=90)
    oai.publish("New deed", sets=["b"])
    sheaf.add(oai.url)
    sheaf("harvest")
    del oai.set_names["a"]
    sheaf("harvest")
    assert b"Secretseries" not in sheaf.public_bytes()


@pytest.mark.parametrize(("missing", "chosen"), [(0, "mods"), (1, "oai_dc")])
def test_add_picks_the_richest_format_that_covers_every_record(sheaf, missing, chosen):
    class TwoFormats(FakeOai):
        def select(self, query):
            return super().select(query)[missing if query["metadataPrefix"] == "mods" else 0 :]

    with TwoFormats() as oai:
        oai.formats["mods"] = MODS
        oai.fill(15)
        assert json.loads(sheaf.add(oai.url, "--json").stdout)["format"] == chosen


def test_a_changed_scope_starts_afresh(sheaf, oai):
    oai.set_names = {"a": "A", "b": "B"}
    oai.publish("First", sets=["a"])
    second = oai.publish("Second", sets=["b"], days_ago=400)
    sheaf.add(oai.url, "--set", "a")
    sheaf("harvest")
    sheaf.configure(sets=["b"])
    sheaf("harvest")
    assert sheaf.held() == {second.id}


@pytest.mark.parametrize("granularity", ["YYYY-MM-DD", "YYYY-MM-DDThh:mm:ssZ"])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_windows_side_by_side_bring_every_record_once(sheaf, oai, granularity, order):
    import random

    oai.granularity = granularity
    records = oai.fill(400)
    if order != "oldest first":
        records.reverse() if order == "newest first" else random.Random(1).shuffle(records)
        oai.records = {record.identifier: record for record in records}
    sheaf.add(oai.url, "--connections", "4")

    assert report(sheaf)["added"] == 400
    assert sum("until" in query for query in oai.asked("ListRecords")) >= 4
    assert len(oai.asked("ListRecords")) < 70
    assert not oai.asked("ListIdentifiers")
    oai.hide(records[7])
    assert report(sheaf)["removed"] == 1


@pytest.mark.parametrize("fault", ["ignored", "until finds nothing", "until is refused"])
def test_windows_survive_a_server_whose_dates_are_broken(sheaf, oai, fault):
    oai.fill(300)
    oai.honours_dates = fault != "ignored"
    if fault != "ignored":
        code = "badArgument" if "refused" in fault else "noRecordsMatch"
        oai.fail(lambda request: "until" in request.query, oai.error(code))
    sheaf.add(oai.url, "--connections", "4")
    sheaf("harvest")
    assert sheaf.held() == oai.public_ids()


def test_connections_back_off_when_the_server_is_strained(sheaf):
    import threading

    class Strained(FakeOai):
        places, refused = threading.Semaphore(1), 0

        def answer(self, request):
            if not self.places.acquire(blocking=False):
                self.refused += 1
                return Response("Busy", 503, {"Retry-After": "0.05"})
            self.closing.wait(0.005)
            self.places.release()
            return super().answer(request)

    with Strained() as oai:
        oai.fill(800)
        sheaf.add(oai.url, "--connections", "4")
        assert report(sheaf)["added"] == 800
        assert 0 < oai.refused < 40


@pytest.mark.parametrize(("refusals", "code"), [(6, 0), (float("inf"), 1)])
def test_a_window_that_the_others_crowd_out_is_read_alone(sheaf, oai, refusals, code):
    oai.fill(800)
    sheaf.add(oai.url, "--connections", "4")
    unlucky = []

    def is_unlucky(request):
        if "until" in request.query and not unlucky:
            unlucky.append(request.target)
        return [request.target] == unlucky[:1]

    oai.fail(is_unlucky, Response("Busy", 503, {"Retry-After": "0.05"}), times=refusals)
    assert report(sheaf, code=code)["complete"] == (code == 0)
    assert (sheaf.held() == oai.public_ids()) == (code == 0)
    assert sum(map(is_unlucky, oai.requests)) <= 18


def test_changes_lists_what_is_new_and_only_counts_removals(sheaf, oai):
    from datetime import UTC, datetime

    records = oai.fill(5)
    sheaf.add(oai.url)
    sheaf("harvest")
    since = datetime.now(UTC).isoformat()
    oai.edit(records[0], title="Corrected")
    oai.hide(records[1])
    new = [oai.publish(f"Arrival {n}") for n in range(3)]
    sheaf("harvest")

    first = sheaf.mcp("list_changes", since=since, limit=3)
    rest = sheaf.json("changes", "--since", since, "--cursor", first["next_cursor"])
    assert (first["added"], first["changed"], first["removed"]) == (3, 1, 1)
    listed = {change["id"]: change["change"] for change in first["changes"] + rest["changes"]}
    assert listed == {records[0].id: "changed"} | {record.id: "added" for record in new}
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).date().isoformat()
    assert sheaf.json("changes", "--since", tomorrow)["added"] == 0
    assert "2026-03-01" in sheaf("changes", "--since", "01/02/2026", code=2).stderr


def test_a_good_run_is_silent_without_a_terminal_and_a_bad_one_explains_itself(sheaf, oai):
    oai.fill(3)
    sheaf.add(oai.url)
    good = sheaf("harvest")
    assert (good.stdout, good.stderr) == ("", "")

    oai.stop()
    assert "town is incomplete" in sheaf("harvest", code=1).stderr
    [status] = sheaf.json("status")["catalogues"]
    assert status["records"] == 3
    assert "cannot connect" in status["last_error"]
    assert all(status[key] for key in ("last_success", "last_sweep", "next_run"))


def test_an_outage_of_list_sets_costs_no_collection_for_good(sheaf, oai):
    oai.set_names = {"maps": "Maps"}
    old = oai.publish("Old chart", sets=["maps"], days_ago=90)
    new = oai.publish("New chart", sets=["maps"])
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.fail(lambda request: request.query.get("verb") == "ListSets", Response("Down", 502))
    sheaf("harvest")
    assert sheaf.json("show", old.id)["collections"] == ["Maps"]
    oai.faults.clear()
    sheaf("harvest")
    assert sheaf.json("show", new.id)["collections"] == ["Maps"]
