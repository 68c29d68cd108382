"""Against a real InvenioRDM, in a community and on records that each test makes for itself."""

import gzip
import hashlib
import json
import time
import unicodedata
import uuid

import httpx
import pytest

from tests.harvest.deposits.desks import METADATA, Person, confirmed, encoded
from tests.render.pdfs import text_pdf

JAPANESE = "論文 ガイド 第1版.pdf"


class Real:
    def __init__(self, sheaf, server):
        self.tokens = server["tokens"]
        self.http = sheaf.enter_context(httpx.Client(trust_env=False, verify=False, timeout=120))
        self.api = server["api"]
        self.slug = f"sheaf-{uuid.uuid4().hex[:12]}"
        community = {
            "slug": self.slug,
            "metadata": {"title": "Estuary studies"},
            # Its curators may skip review, unless they ask for it.
            "access": {"visibility": "public", "review_policy": "open"},
        }
        self.community = self.rest("curator", "POST", "communities", json=community).json()["id"]
        sheaf.add(server["url"], "--kind", "invenio", "--set", self.slug)
        self.depositor, self.curator, self.admin = (
            Person(sheaf, self.tokens[who]) for who in ("depositor", "curator", "admin")
        )

    def rest(self, who, method, path, **options):
        key = {"Authorization": f"Bearer {self.tokens[who]}"} if who else {}
        url = f"{self.api}/{path.replace('town:', '')}"
        return self.http.request(method, url, headers=key, **options)

    def visitor_sees(self, record):
        return self.rest(None, "GET", f"records/{record}").status_code == 200


@pytest.fixture
def real(sheaf, real_invenio):
    return Real(sheaf, real_invenio)


def once_indexed(ask, count=1):
    for _ in range(120):
        if (listing := ask())["total"] >= count:
            break
        time.sleep(0.5)
    return listing


def test_the_whole_story_runs_through_a_real_client(sheaf, real, monkeypatch, tmp_path):
    def assistant_of(who):
        monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", real.tokens[who])
        return sheaf.assistant(stdio=True)

    def found():
        return {hit["id"] for hit in depositor("search_records", query="saltmarsh")["hits"]}

    readings = bytes(range(256)) * 1000
    (folder := tmp_path / "outbox").mkdir()
    (folder / "readings.bin").write_bytes(readings)
    monkeypatch.setenv("SHEAF_UPLOAD_FOLDER", str(folder))
    monkeypatch.setenv("SHEAF_UPLOAD_PART_MB", "0.1")
    sheaf("harvest")
    depositor, curator, admin = map(assistant_of, ("depositor", "curator", "admin"))

    metadata = METADATA | {"title": "Saltmarsh levels"}
    first = depositor("create_record", catalogue="town", metadata=metadata)["id"]
    paper = encoded(text_pdf(["The samphire retreats."]))
    assert depositor("upload_file", id=first, filename=JAPANESE, content_base64=paper)["verified"]
    large = depositor("upload_file", id=first, filename="readings.bin", path="readings.bin")
    assert large["checksum"] == f"md5:{hashlib.md5(readings).hexdigest()}"
    request = depositor("submit_to_community", id=first, community=real.slug, comment="For review")
    request_id = request["request_id"]

    queue = once_indexed(lambda: curator("list_requests", status="open", community=real.slug))
    assert [(r["request_id"], r["record_id"]) for r in queue["items"]] == [(request_id, first)]
    assert "samphire" in curator("read_draft_file", id=first, filename=JAPANESE)["content"]
    curator("comment_on_request", request_id=request_id, comment="Is a<b & c?\n\nSee <b>.")
    events = once_indexed(lambda: depositor("get_request", request_id=request_id)["timeline"], 2)
    assert [event["text"] for event in events["items"]] == ["For review", "Is a<b & c?\n\nSee <b>."]
    sheaf("harvest")
    assert not real.visitor_sees(first)
    assert b"altmarsh" not in sheaf.public_bytes()
    assert b"samphire" not in sheaf.public_bytes()

    assert "may cancel it" in depositor.error(
        "request_action", request_id=request_id, action="accept"
    )
    accepted = confirmed(curator, "request_action", request_id=request_id, action="accept")
    assert accepted["request"]["status"] == "accepted"
    assert found() == {first}
    assert {f["name"] for f in depositor("list_files", id=first)["files"]} == {
        JAPANESE,
        "readings.bin",
    }

    # InvenioRDM now answers 410 for the id that all the versions share.
    depositor("delete_draft", id=depositor("new_version", id=first)["id"])
    second = depositor("new_version", id=first, version="v2", publication_date="2026")["id"]
    depositor("delete_file", id=second, filename="readings.bin")
    confirmed(depositor, "publish_record", id=second)
    assert found() == {first, second}
    assert "All versions" in json.dumps(depositor("get_record", id=first))
    assert [f["name"] for f in depositor("list_files", id=second)["files"]] == [JAPANESE]
    versions = once_indexed(lambda: depositor("list_versions", id=first), 2)["items"]
    assert [version["id"] for version in versions] == [second, first]

    confirmed(admin, "delete_record", id=second, reason_id="retracted", note="Wrong datum")
    assert found() == {first}
    assert "No public record" in depositor.error("get_record", id=second)
    assert "All versions" not in json.dumps(depositor("get_record", id=first))

    assert admin("restore_record", id=second)["record"]["state"] == "deleted"
    admin("restore_record", id=second, confirm=True)
    assert "All versions" in json.dumps(depositor("get_record", id=first))
    assert found() == {first, second}
    assert real.visitor_sees(second)


def test_parts_arrive_in_any_order_and_a_missing_one_is_noticed(real):
    me, data = real.depositor, gzip.compress(b"tide tables " * 40, mtime=0)
    upload = {"id": me.draft(), "filename": "50% #1?.gz"}
    started = me("start_multipart_upload", **upload, size=len(data), part_size=30)
    assert [part["size"] for part in started["parts"]["items"]] == [30, len(data) - 30]
    me("upload_part", **upload, part=2, content_base64=encoded(data[30:]))
    assert "[1]" in me.error("complete_multipart_upload", **upload)
    me("upload_part", **upload, part=1, content_base64=encoded(data[:30]))
    assert me("complete_multipart_upload", **upload)["verified"]
    assert me("read_draft_file", **upload)["content"] == encoded(data)

    upload["filename"] = "holes.bin"
    me("start_multipart_upload", **upload, size=len(data), part_size=30)
    md5 = hashlib.md5(data).hexdigest()
    assert "does not match" in me.error("complete_multipart_upload", **upload, md5=md5)
    me("start_multipart_upload", **upload, size=len(data), part_size=30)
    me("abort_multipart_upload", **upload)
    assert "not waiting" in me.error(
        "abort_multipart_upload", id=upload["id"], filename="50% #1?.gz"
    )
    me("upload_file", id=upload["id"], filename=unicodedata.normalize("NFD", "ガ"), content_text="")
    files = me("get_draft", id=upload["id"])["files"]["items"]
    assert [file["name"] for file in files] == ["50% #1?.gz", "ガ"]
    me("delete_draft", id=upload["id"])
    assert "no such thing" in me.error("get_draft", id=upload["id"])


def test_bad_fields_are_reported_with_valid_values_and_cost_no_old_value(real):
    me = real.depositor
    refusal = me.error("create_record", metadata=METADATA | {"languages": [{"id": "en"}]})
    assert "metadata.languages" in refusal
    assert "eng" in refusal
    nameless = [{"person_or_org": {"type": "personal"}}]
    bad = {"resource_type": "dataset", "publication_date": "May", "contributors": nameless}
    made = me("create_record", metadata=METADATA | bad | {"colour": "red"})
    problems = {problem["field"]: problem for problem in made["problems"]}
    assert {"metadata.publication_date", "metadata.colour"} <= problems.keys()
    assert "dataset" in problems["metadata.resource_type._schema"]["valid_values"]
    assert "editor" in problems["metadata.contributors.0.role"]["valid_values"]

    assert "publication_date" in me.error("submit_to_community", id=made["id"], community=real.slug)
    fixed = me("update_record", id=made["id"], metadata=METADATA | {"contributors": None})
    assert (fixed["problems"], fixed["request_id"]) == ([], None)
    spoilt = me(
        "update_record", id=made["id"], metadata={"publication_date": "May", "version": "2"}
    )
    assert [problem["field"] for problem in spoilt["problems"]] == ["metadata.publication_date"]
    metadata = me("get_draft", id=made["id"])["metadata"]
    assert (metadata["publication_date"], metadata["version"]) == ("2025-02", "2")
    assert metadata["rights"] == METADATA["rights"]

    refusal = me.error("upload_file_from_url", id=made["id"], filename="a", url=f"{real.api}/me")
    assert "use upload_file" in refusal
    assert not real.rest("depositor", "GET", f"records/{made['id']}/draft").json()["files"][
        "enabled"
    ]


def test_a_curators_own_submission_still_waits_for_review(sheaf, real):
    me = real.curator
    draft = me.draft()
    request = me("submit_to_community", id=draft, community=real.slug)
    assert request["status"] == "submitted"
    assert not real.visitor_sees(draft)
    assert "in review" in me.error("publish_record", id=draft)
    declined = me(
        "request_action", request_id=request["request_id"], action="decline", comment="No"
    )
    assert declined["request"]["status"] == "declined"
    again = me("submit_to_community", id=draft, community=f"town:{real.community}")
    cancelled = me("request_action", request_id=again["request_id"], action="cancel")
    assert cancelled["request"]["status"] == "cancelled"

    outcome = confirmed(me, "publish_record", id=draft)
    assert "not in the mirror" in outcome["note"]
    offer = me("submit_to_community", id=draft, community=real.slug, comment="Ours")
    assert (offer["type"], offer["status"]) == ("community-inclusion", "submitted")
    assert draft not in sheaf.held()
    confirmed(me, "request_action", request_id=offer["request_id"], action="accept")
    assert draft in sheaf.held()

    me("update_record", id=draft, access={"record": "restricted"})
    assert real.visitor_sees(draft)
    changes = me("publish_record", id=draft)["changes"]
    assert {change["field"] for change in changes} == {"access.record", "access.files"}
    me("publish_record", id=draft, confirm=True)
    assert draft not in sheaf.held()
    assert me("get_draft", id=draft)["record_access"] == "restricted"


def test_drafts_that_someone_else_left_open_are_left_alone(real):
    me = real.depositor
    record = me.published()
    theirs = real.rest("admin", "POST", f"records/{record}/draft").json()
    next_version = real.rest("admin", "POST", f"records/{record}/versions").json()["id"]
    for tool, arguments in [
        ("update_record", {"id": record, "metadata": {"title": "Mine"}}),
        ("publish_record", {"id": record}),
        ("delete_draft", {"id": record}),
        ("new_version", {"id": record}),
        ("publish_record", {"id": next_version}),
    ]:
        assert "not opened by you" in me.error(tool, **arguments)
    assert me("get_draft", id=record)["revision"] == theirs["revision_id"]

    real.rest("admin", "DELETE", f"records/{record}/draft")
    mine = me("update_record", id=record, metadata={"title": "Mine at last"})
    assert mine["state"] == "editing"
    real.rest("admin", "PUT", f"records/{record}/draft", json=theirs)
    assert "changed elsewhere" in me.error("publish_record", id=record)


def test_accounts_vocabularies_communities_and_exports_are_read_live(sheaf, real):
    me = real.depositor
    assert me("whoami")["email"] == "depositor@example.org"
    assert "admin" in real.admin("whoami")["roles"]
    assert "does not accept your key" in Person(sheaf, "stale").error("create_record", metadata={})
    assert "licenses" in [each["id"] for each in me("list_vocabulary_types")["items"]]
    page = me("list_vocabulary", vocab_type="resourcetypes", limit=3)
    more = me("list_vocabulary", vocab_type="resourcetypes", limit=3, cursor=page["next_cursor"])
    assert len({term["id"] for term in page["items"] + more["items"]}) == 6
    languages = me("list_vocabulary", vocab_type="languages", query="Engl")["items"]
    assert languages == [{"id": "eng", "title": "English"}]
    assert "resourcetypes" in me.error("list_vocabulary", vocab_type="kinds")

    word = f"w{uuid.uuid4().hex}"
    made = real.curator("create_community", slug=word, title=f"Club {word}", description="Tides")
    assert me("get_community", community=made["url"])["description"] == "Tides"
    found = once_indexed(lambda: me("search_communities", query=word))
    assert [community["id"] for community in found["items"]] == [made["id"]]

    record, draft = me.published(title=f"Creeks {word}"), me.draft(title=f"Mud {word}")
    assert once_indexed(lambda: me("my_records", query=word), 2)["total"] == 2
    # The published record stays indexed as a draft for a moment.
    for _ in range(120):
        drafts = [r["id"] for r in me("my_records", query=word, state="draft")["items"]]
        if drafts == [draft]:
            break
        time.sleep(0.5)
    assert drafts == [draft]
    schema = next(t for t in sheaf.mcp.ask("list_tools").tools if t.name == "export_deposit")
    formats = schema.input_schema["properties"]["format"]["enum"]
    texts = {name: me("export_deposit", id=record, format=name)["text"] for name in formats}
    assert len(set(texts.values())) == 12
    assert all(word in text.lower() for name, text in texts.items() if name != "geojson")
    assert word in me("export_deposit", id=draft, draft=True, format="json")["text"]

    me("update_record", id=record, metadata={"publisher": "Harbour Trust"})
    confirmed(me, "publish_record", id=record)
    assert real.admin("list_revisions", id=record)["items"][0]["changed"] == ["metadata.publisher"]
    assert "may not" in me.error("list_revisions", id=record)
    me("delete_record", id=record)
    assert "may not" in me.error("delete_record", id=record, confirm=True)


def test_an_edit_changes_only_what_it_names_in_a_richly_described_record(real):
    me = real.depositor
    team = {"person_or_org": {"type": "organizational", "name": "Trust"}, "role": {"id": "editor"}}
    rich = METADATA | {
        "description": "<p>Ebb &amp; <em>flow</em></p>",
        "contributors": [team | {"affiliations": [{"name": "Harbour College"}]}],
        "rights": [{"id": "cc-by-4.0"}, {"title": {"en": "Ask first"}}],
        "additional_titles": [{"title": "Priele", "type": {"id": "other"}, "lang": {"id": "eng"}}],
        "dates": [{"date": "2020/2021", "type": {"id": "collected"}}],
        "subjects": [{"subject": "tides"}],
        "funding": [{"funder": {"name": "Tide Fund"}, "award": {"number": "7"}}],
        "locations": {"features": [{"place": "Saltmere"}]},
    }
    access = {"embargo_until": "2999-01-01", "embargo_reason": "In press"}
    made = me("create_record", metadata=rich, access=access)
    assert made["problems"] == []
    me("upload_file", id=made["id"], filename="a.txt", content_text="Not yet")
    confirmed(me, "publish_record", id=made["id"])
    before = real.rest(None, "GET", f"records/{made['id']}").json()
    assert before["access"]["status"] == "embargoed"
    assert me("read_draft_file", id=made["id"], filename="a.txt")["content"] == "Not yet"

    assert me("update_record", id=made["id"], metadata={"version": "1b"})["problems"] == []
    assert "new_version" in me.error("delete_file", id=made["id"], filename="a.txt")
    changes = me("publish_record", id=made["id"])["changes"]
    assert changes == [{"field": "metadata.version", "before": None, "after": "1b"}]
    me("publish_record", id=made["id"], confirm=True)
    after = real.rest(None, "GET", f"records/{made['id']}").json()
    assert after["metadata"] == before["metadata"] | {"version": "1b"}
    assert after["access"] == before["access"]
