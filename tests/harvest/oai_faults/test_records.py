"""Records that are repeated, deleted, empty, huge or in an unread format."""

import pytest

from tests.harvest.oai_faults.helpers import whole
from tests.upstreams.oai import dublin_core


def test_pages_of_tombstones_are_progress_and_a_deleted_record_may_return(sheaf, oai):
    records = oai.fill(150)
    oai.hide(*records[:140], tombstone=True)
    sheaf.add(oai.url)
    whole(sheaf, oai)
    records[0].state = "public"
    oai.edit(records[0])
    assert whole(sheaf, oai)["added"] == 1


@pytest.mark.parametrize("place", [1, 30])
@pytest.mark.parametrize("newer_first", [True, False])
def test_of_two_copies_of_an_identifier_the_newer_wins(sheaf, town, place, newer_first):
    first, second = (list(town.records.values())[n] for n in (0, place))
    newer, older = (first, second) if newer_first else (second, first)
    town.edit(newer, title="Newer")
    newer.identifier = older.identifier = "../../1"
    whole(sheaf, town)
    assert sheaf.json("show", "town:../../1")["title"] == "Newer"
    assert whole(sheaf, town)["changed"] == 0


@pytest.mark.parametrize("tombstone_first", [True, False])
@pytest.mark.parametrize("truth", ["public", "hidden"])
def test_an_identifier_both_live_and_deleted_is_asked_for(sheaf, town, tombstone_first, truth):
    ends = [list(town.records.values())[n] for n in (0, 30)]
    tombstone, live = ends if tombstone_first else reversed(ends)
    tombstone.identifier, tombstone.state = live.identifier, "deleted"
    if truth == "hidden":
        town.fail(lambda r: r.query.get("verb") == "GetRecord", town.error("idDoesNotExist"))
    sheaf("harvest")
    assert (live.id in sheaf.held()) == (truth == "public")


def test_a_header_with_no_metadata_is_counted_and_is_no_deletion(sheaf, town):
    sheaf("harvest")
    emptied = town.records["oai:town.example:13"]
    emptied.payload = ""
    town.edit(emptied)
    town.publish("Never readable", payload="")
    untitled = town.publish(None, subject="Tides")

    [report] = sheaf.json("harvest")["catalogues"]
    assert report["notes"] == ["Records that came with no metadata: 2"]
    assert {emptied.id, untitled.id} <= sheaf.held()


def test_a_huge_record_is_read_and_the_size_limit_is_an_error(sheaf, oai, monkeypatch):
    oai.publish(
        "Huge",
        payload=dublin_core({"title": "Huge"}).replace("><", f"><!--{'x' * 17_000_000}--><", 1),
    )
    sheaf.add(oai.url)
    monkeypatch.setenv("SHEAF_MAX_RESPONSE_MB", "16")
    assert "max_response_mb" in sheaf("harvest", code=1).stderr
    monkeypatch.delenv("SHEAF_MAX_RESPONSE_MB")
    whole(sheaf, oai)


def test_markup_in_a_value_is_searched_and_shown_as_text(sheaf, oai):
    record = oai.publish("Tides", description="<p>Spring <strong>floods</strong></p>")
    sheaf.add(oai.url)
    sheaf("harvest")
    assert sheaf.json("show", record.id)["descriptions"] == ["Spring floods"]


def test_a_format_that_sheaf_does_not_read_is_named(sheaf, oai):
    oai.publish("x", payload='<thing xmlns="urn:example:things"/>')
    sheaf.add(oai.url)
    assert "urn:example:things" in sheaf("harvest", code=1).stderr
