"""The promises that every source keeps, each against a fake of its own platform."""

from typing import get_args

import pytest

from harvest.catalogue import Kind
from serve.app import App
from tests.render.pdfs import text_pdf
from tests.upstreams.contract import STAGES, add_and_harvest, night, record_ids, stage_class, staged
from tests.upstreams.server import HANG_UP, Response

CHALLENGE = Response("<html><head><title>Just a moment...</title></head><body></body></html>")


@pytest.fixture(params=STAGES)
def kind(request):
    return request.param


@pytest.fixture
def stage(kind, monkeypatch):
    with staged(kind, monkeypatch) as made:
        yield made


def kinds_with(feature):
    return pytest.mark.parametrize("kind", [k for k in STAGES if getattr(stage_class(k), feature)])


def ledgers(stage, count, **options):
    return [stage.publish(f"Ledger {number}", **options) for number in range(count)]


def record(sheaf, placed):
    return sheaf.mcp("get_record", id=f"town:{placed.upstream_id}")


def test_every_kind_has_a_stage():
    assert set(STAGES) == set(get_args(Kind))


def test_platform_is_recognised_from_a_record_page_and_from_the_front_page(sheaf, stage, kind):
    page = stage.publish("Harbour letter").page
    sheaf.add(page, *stage.add_options, name="deep")
    deep = App(sheaf.home).catalogue("deep")
    sheaf("remove", "deep", "--yes")
    sheaf.add(stage.server.origin, *stage.add_options, name="front")
    front = App(sheaf.home).catalogue("front")
    assert (deep.kind, front.kind, deep.url) == (kind, kind, front.url)


def test_mirror_follows_the_catalogue_night_by_night(sheaf, stage):
    kept, edited, hidden, draft = ledgers(stage, 4)
    stage.hide(draft)
    add_and_harvest(sheaf, stage, kept.page)
    assert sheaf.held() == record_ids(kept, edited, hidden)
    assert record(sheaf, kept)["title"] == "Ledger 0"
    assert record(sheaf, kept)["url"].startswith(stage.server.origin)

    quiet = night(sheaf)
    assert (quiet["added"], quiet["changed"], quiet["removed"]) == (0, 0, 0)

    stage.retitle(edited, "Harbour dues")
    stage.hide(hidden)
    added = stage.publish("Pilot's log")
    busy = night(sheaf)
    assert (busy["added"], busy["changed"], busy["removed"]) == (1, 1, 1)
    assert sheaf.held() == record_ids(kept, edited, added)
    assert record(sheaf, edited)["title"] == "Harbour dues"

    stage.show(hidden)
    stage.show(draft)
    night(sheaf)
    assert sheaf.held() == record_ids(kept, edited, added, hidden, draft)


def test_harvest_stopped_at_a_limit_carries_on_across_pages(sheaf, stage):
    placed = ledgers(stage, 105)
    sheaf.add(placed[0].page, *stage.add_options)
    assert not night(sheaf, "--limit", "102")["complete"]
    assert len(sheaf.held()) == 102
    assert night(sheaf)["complete"]
    assert sheaf.held() == record_ids(*placed)


@pytest.mark.parametrize(
    "answer", [Response("Down", 503), HANG_UP, CHALLENGE], ids=["503", "hang-up", "challenge"]
)
def test_trouble_at_any_point_of_a_night_removes_nothing_and_is_reported(sheaf, stage, answer):
    placed = ledgers(stage, 2)
    add_and_harvest(sheaf, stage, placed[0].page)
    server = stage.server
    for good in range(night(sheaf)["requests"]):
        start = len(server.requests)
        server.fail(lambda _, after=start + good: len(server.requests) > after, answer)
        report = night(sheaf, code=None)
        server.faults.clear()
        assert sheaf.held() == record_ids(*placed), good
        assert report["error"] or len(server.requests) == start + good, good
        assert "Please report it" not in (report["error"] or "")
    assert night(sheaf)["complete"]
    assert record(sheaf, placed[0])["title"] == "Ledger 0"


def test_requests_only_read_and_keep_no_session(sheaf, stage):
    server, honest = stage.server, stage.server.answer

    def with_cookie(request):
        response = honest(request)
        return Response(response.body, response.status, response.headers | {"Set-Cookie": "s=1"})

    server.fail(lambda _: True, with_cookie)
    add_and_harvest(sheaf, stage, stage.publish("Harbour letter").page)
    assert {request.method for request in server.requests} <= {"GET", "HEAD"}
    assert not any("Cookie" in request.headers for request in server.requests)
    assert all(request.headers["User-Agent"].startswith("Sheaf/") for request in server.requests)


def test_text_arrives_as_written(sheaf, stage):
    title = "ივერია N7 — Smith & Söhne: 5 < 6, «論文»"
    placed = stage.publish(title)
    add_and_harvest(sheaf, stage, placed.page)
    assert record(sheaf, placed)["title"] == title


@kinds_with("hierarchy")
def test_children_come_in_order_and_name_their_ancestor(sheaf, stage):
    group = stage.group("Harbour Board")
    children = [stage.publish(title, parent=group) for title in ("Minutes", "Accounts", "Plans")]
    add_and_harvest(sheaf, stage, group.page)
    listed = sheaf.mcp("get_children", id=f"town:{group.upstream_id}")["children"]
    assert [child["title"] for child in listed] == ["Minutes", "Accounts", "Plans"]
    assert [each["title"] for each in record(sheaf, children[0])["ancestors"]] == ["Harbour Board"]
    assert record(sheaf, group)["level"]


@kinds_with("authorities")
def test_a_creator_is_one_authority_with_all_their_records(sheaf, stage):
    placed = ledgers(stage, 2, creator="Okafor, Mei")
    stage.publish("Unrelated", creator="Ito, Ana")
    add_and_harvest(sheaf, stage, placed[0].page)
    [hit] = sheaf.mcp("search_authorities", query="Okafor")["hits"]
    found = sheaf.mcp("get_authority", id=hit["id"])
    assert {each["id"] for each in found["records"]} == record_ids(*placed)


@kinds_with("files")
def test_a_file_is_read_and_leaves_when_it_closes(sheaf, stage):
    letter = stage.publish("Harbour letter", pdf=text_pdf(["The dredger sank off the pier."]))
    assert add_and_harvest(sheaf, stage, letter.page)["files"] == 1
    assert sheaf.mcp("search_pages", query="dredger")["total"] == 1
    assert night(sheaf)["files"] == 0

    stage.close_file(letter)
    night(sheaf)

    assert sheaf.mcp("search_pages", query="dredger")["total"] == 0
    assert sheaf.held() == record_ids(letter)
