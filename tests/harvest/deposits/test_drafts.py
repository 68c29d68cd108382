import json
from datetime import UTC, datetime

import pytest

from tests.harvest.deposits.desks import METADATA, Person, confirmed
from tests.upstreams.server import HANG_UP, Response


def upstream(identifier):
    return identifier.removeprefix("town:")


def test_nothing_read_or_written_with_a_key_is_stored(sheaf, invenio, ana):
    draft = ana.draft(title="Unreleased quagga survey")
    ana("upload_file", id=draft, filename="quagga.txt", content_text="quagga counts")
    assert ana("read_draft_file", id=draft, filename="quagga.txt")["content"] == "quagga counts"
    ana("update_record", id=draft, access={"record": "restricted"})
    assert "not in the mirror" in confirmed(ana, "publish_record", id=draft)["note"]
    sheaf("harvest")
    assert b"quagga" not in sheaf.public_bytes()
    assert b"ana-key" not in sheaf.public_bytes()
    with sheaf.mirror.private.reading() as connection:
        assert not any("quagga" in line for line in connection.connection.iterdump())


def test_the_mirror_follows_a_publication_a_withdrawal_and_a_return(sheaf, invenio, ana, admin):
    record = ana.published(title="Samphire beds")
    assert [hit["id"] for hit in ana("search_records", query="samphire")["hits"]] == [record]
    assert "retracted" in admin.error("delete_record", id=record, reason_id="boring")
    assert "not withdrawn" in admin.error("restore_record", id=record)
    confirmed(admin, "delete_record", id=record)
    assert ana("search_records", query="samphire")["total"] == 0
    assert b"amphire" not in sheaf.public_bytes()
    confirmed(admin, "restore_record", id=record)
    assert record in sheaf.held()


@pytest.mark.parametrize("order", ["updated-asc", "oldest"])
def test_a_harvest_under_way_does_not_bring_back_what_is_withdrawn(
    sheaf, invenio, ana, admin, order
):
    sheaf("harvest")
    record = ana.published(title="Samphire beds")
    invenio.records[record.removeprefix("town:")].updated = datetime.now(UTC)

    def answer_then_withdraw(request):
        page = invenio.answer(request)
        confirmed(admin, "delete_record", id=record)
        return page

    def is_listing(request):
        return request.path == "/api/records" and request.query.get("sort") == order

    invenio.fail(is_listing, answer_then_withdraw, times=1)
    sheaf.configure(sweep_every=7 if order == "updated-asc" else 0)
    sheaf("harvest")
    assert not invenio.faults[0].times
    assert record not in sheaf.held()
    assert b"amphire" not in sheaf.public_bytes()


def test_the_mirror_follows_a_withdrawal_whose_answer_was_lost(sheaf, invenio, ana, admin):
    record = ana.published()
    admin("delete_record", id=record)
    invenio.fail(lambda r: r.method == "DELETE", lambda r: invenio.answer(r) and HANG_UP)
    assert "may have been made" in admin.error("delete_record", id=record, confirm=True)
    assert record not in sheaf.held()
    assert [request.method for request in invenio.writes()].count("DELETE") == 1


def test_a_publication_succeeds_though_the_recheck_fails(invenio, ana):
    draft = ana.draft()
    invenio.fail(lambda r: "Authorization" not in r.headers, Response(status=503))
    assert "next harvest" in confirmed(ana, "publish_record", id=draft)["note"]


def test_confirming_needs_ones_own_preview_of_the_same_state(invenio, ana, admin):
    draft = ana.draft()
    assert "needs a preview" in ana.error("publish_record", id=draft, confirm=True)
    ana("upload_file", id=draft, filename="a.txt", content_text="one")
    writes = len(invenio.writes())
    shown = ana("publish_record", id=draft)
    assert len(invenio.writes()) == writes
    assert "Anyone could read its metadata and its files" in shown["note"]
    assert {"files.a.txt", "metadata.title"} <= {change["field"] for change in shown["changes"]}
    admin("upload_file", id=draft, filename="a.txt", content_text="two", overwrite=True)
    assert "no longer what" in ana.error("publish_record", id=draft, confirm=True)
    assert not invenio.records

    confirmed(ana, "publish_record", id=draft)
    ana("delete_record", id=draft)
    assert "needs a preview" in admin.error("delete_record", id=draft, confirm=True)
    assert "no longer what" in ana.error("delete_record", id=draft, note="New", confirm=True)


def test_a_curator_accepts_only_the_draft_that_they_saw(sheaf, invenio, ana, admin):
    draft = ana.draft()
    request = ana("submit_to_community", id=draft, community="estuary")["request_id"]
    accept = {"request_id": request, "action": "accept"}
    assert not admin("request_action", **accept)["done"]
    ana("update_record", id=draft, metadata={"description": "Slipped in"})
    assert "no longer what" in admin.error("request_action", **accept, confirm=True)
    assert not invenio.records
    confirmed(admin, "request_action", **accept)
    assert draft in sheaf.held()
    assert "is accepted" in admin.error("request_action", **accept)


def test_a_preview_of_an_edit_shows_where_long_values_differ(ana):
    record = ana.published(description="word " * 400 + "ebb")
    ana("update_record", id=record, metadata={"description": "word " * 400 + "flood"})
    (change,) = ana("publish_record", id=record)["changes"]
    assert change["before"].endswith("word ebb")
    assert change["after"].endswith("word flood")


def test_an_update_never_overwrites_a_change_that_was_not_seen(invenio, ana, admin):
    draft = ana.draft()
    admin("update_record", id=draft, metadata={"title": "Corrected"})
    change = {"id": draft, "metadata": {"title": "Mine"}}
    assert "get_draft" in ana.error("update_record", **change)
    revision = ana("get_draft", id=draft)["revision"]
    assert "get_draft" in ana.error("update_record", **change, revision=revision - 1)

    def overtaken(request):
        invenio.drafts[upstream(draft)]["revision_id"] += 1
        return invenio.answer(request)

    invenio.fail(lambda r: r.method == "PUT", overtaken, times=1)
    assert "changed it just now" in ana.error("update_record", **change)
    assert ana("get_draft", id=draft)["title"] == "Corrected"


def test_someone_elses_drafts_are_left_alone(invenio, ana, admin):
    draft = ana.draft()
    for tool in ("publish_record", "delete_draft"):
        assert "someone else's" in admin.error(tool, id=draft)
    record = ana.published()
    admin("update_record", id=record, metadata={"title": "Half done"})
    assert "not opened by you" in ana.error("update_record", id=record, metadata={"title": "Mine"})
    assert "not opened by you" in ana.error("publish_record", id=record)


def test_an_edit_draft_opened_again_by_someone_else_is_not_taken_for_ones_own(invenio, ana, admin):
    record = ana.published()
    mine = ana("update_record", id=record, metadata={"title": "Mine"})
    del invenio.drafts[upstream(record)]
    theirs = admin("update_record", id=record, metadata={"title": "Theirs"})
    assert theirs["revision"] == mine["revision"]
    assert "changed elsewhere" in ana.error("publish_record", id=record)


def test_a_refused_edit_leaves_no_draft_open_and_names_valid_terms(invenio, ana):
    record = ana.published()
    refusal = ana.error("update_record", id=record, metadata={"resource_type": {"id": "data"}})
    assert "metadata.resource_type cannot be 'data'. Valid values: dataset, image." in refusal
    assert not invenio.drafts


def test_an_update_keeps_everything_that_it_does_not_name(invenio, ana):
    draft = ana("create_record", metadata=METADATA, access={"embargo_until": "2999-01-01"})["id"]
    others = {"custom_fields": {"a:b": 1}, "pids": {"doi": {}}, "internal_notes": [{"id": "1"}]}
    invenio.drafts[upstream(draft)] |= others
    ana("get_draft", id=draft)
    saved = ana("update_record", id=draft, metadata={"title": "x", "rights": None, "version": "2"})
    assert (saved["title"], saved["problems"][0]["field"]) == (METADATA["title"], "metadata.title")
    assert (saved["files_access"], saved["embargo_until"]) == ("restricted", "2999-01-01")
    sent = json.loads(invenio.writes()[-1].body)
    assert others.items() <= sent.items()
    assert sent["metadata"].keys() == METADATA.keys() - {"rights"} | {"version"}


@pytest.mark.parametrize(
    "arguments",
    [
        {"metadata": METADATA | {"access": {"record": "restricted"}}},
        {"metadata": METADATA, "access": {"records": "restricted"}},
        {"metadata": METADATA, "access": {"files": "public", "embargo_until": "2999-01-01"}},
        {"metadata": METADATA, "publish": True},
    ],
)
def test_a_misplaced_restriction_or_wish_to_publish_creates_nothing(invenio, ana, arguments):
    ana.error("create_record", **arguments)
    assert not invenio.writes()


def test_long_records_lists_and_conversations_come_in_bounded_pieces(invenio, ana):
    def whole(tool, part, **arguments):
        cursor, pieces = None, []
        while not pieces or cursor:
            answer = ana(tool, cursor=cursor, **arguments)
            assert len(json.dumps(answer, separators=",:")) < 22_000
            pieces.append(answer := part(answer))
            cursor = answer["next_cursor"]
        return pieces

    creators = [{"person_or_org": {"name": f"Author {n}"}} for n in range(2000)]
    draft = ana.draft(creators=creators)
    assert whole("get_draft", lambda answer: answer["files"], id=draft)
    assert ana("get_draft", id=draft)["too_long"] == ["creators"]
    pieces = whole("export_deposit", dict, id=draft, draft=True, format="json")
    assert json.loads("".join(p["text"] for p in pieces))["metadata"]["creators"] == creators

    request = ana("submit_to_community", id=draft, community="estuary")["request_id"]
    comments = [f"{n} " + "x" * 6000 for n in range(8)]
    for comment in comments:
        ana("comment_on_request", request_id=request, comment=comment)
    pages = whole("get_request", lambda answer: answer["timeline"], request_id=request, limit=5)
    assert [event["text"] for page in pages for event in page["items"]] == comments
    assert ana("get_request", request_id=request, timeline=False)["timeline"] is None


def test_a_missing_key_and_a_bad_one_each_say_what_to_do(sheaf, invenio):
    assert "SHEAF_STAFF_KEY_TOWN" in sheaf.mcp.error("whoami")
    assert "Make a new one" in Person(sheaf, "old").error("create_record", metadata=METADATA)


def test_a_publication_is_reported_even_if_the_mirror_cannot_follow(ana, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    draft = ana.draft()
    ana("publish_record", id=draft)
    monkeypatch.setattr("harvest.deposits.following.recheck", full_disk)
    outcome = ana("publish_record", id=draft, confirm=True)
    assert (outcome["done"], outcome["record"]["state"]) == (True, "published")
    assert "follows at the next harvest" in outcome["note"]
