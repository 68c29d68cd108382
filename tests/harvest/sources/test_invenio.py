import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given

from harvest.sources.invenio import records, search
from serve.app import App
from tests.harvest.sources.damage import damaged
from tests.render.pdfs import text_pdf
from tests.upstreams.contract import night
from tests.upstreams.invenio import FakeInvenio, error, person
from tests.upstreams.server import FakeServer, Request, Response

SITE = "https://rdm.example.org"


@pytest.fixture
def rdm():
    with FakeInvenio() as server:
        yield server


def held(sheaf, record):
    return sheaf.mcp("get_record", id=f"town:{record.id}")


def parsed(server, record):
    return records.read_record(server.record_json(record, Request("GET", "/", {}, b"")), SITE)


def is_search(request):
    return request.path == "/api/records"


def test_walk_passes_the_result_window_and_pages_through_ties(sheaf):
    with FakeInvenio(window=300) as rdm:
        for number in range(520):
            # 230 share one millisecond, which is all that the index can tell apart.
            tied = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(microseconds=230 - number)
            rdm.publish(f"Survey {number}", created=tied if number < 230 else None)
        sheaf.add(rdm.origin)
        assert night(sheaf)["added"] == 520
        assert sheaf.held() == rdm.public_ids()
        assert len(rdm.searches()) <= 9


def test_more_ties_than_the_window_holds_is_never_called_whole(sheaf, monkeypatch):
    monkeypatch.setattr(search, "WINDOW", 100)
    with FakeInvenio(window=100) as rdm:
        for number in range(110):
            rdm.publish(f"Survey {number}", created=datetime(2020, 1, 1, tzinfo=UTC))
        later = rdm.publish("Later")
        sheaf.add(rdm.origin)
        assert "101 of the 111" in night(sheaf, code=1)["error"]
        assert f"town:{later.id}" in sheaf.held()


def test_zenodo_gets_its_own_page_size_shape_and_scope(sheaf):
    with FakeInvenio(zenodo=True) as zenodo:
        lab = zenodo.community("River Laboratory", slug="river-lab")
        inside = [zenodo.publish(f"Survey {n}", communities=[lab]) for n in range(60)]
        zenodo.publish("Elsewhere")
        assert (
            "River Laboratory (Zenodo)"
            in sheaf.add(f"{zenodo.origin}/communities/river-lab/").stdout
        )
        night(sheaf)
        assert sheaf.held() == {f"town:{each.id}" for each in [lab, *inside]}
        sizes = ["100", "25", "1", "25", "25"]
        assert [query["size"] for query in zenodo.searches()[1:]] == sizes


@pytest.mark.parametrize(("size", "every"), [(10, 3), (60, 3), (60, 59), (60, 1)])
def test_zenodo_is_read_whole_though_it_lists_verified_owners_first(sheaf, size, every):
    with FakeInvenio(zenodo=True) as zenodo:
        for number in range(size):
            zenodo.publish(f"Survey {number}", verified=bool(number % every))
            zenodo.community(f"Laboratory {number}").verified = bool(number % every)
        sheaf.add(zenodo.origin)
        night(sheaf)
        assert sheaf.held() == zenodo.public_ids()
        sheaf.configure(sweep_every=7)
        for record in zenodo.records.values():
            record.metadata["title"] += ", corrected"
            zenodo.touch(record)
        assert night(sheaf)["changed"] == size


def test_zenodo_is_paced_within_its_search_limit(sheaf):
    with FakeInvenio(zenodo=True) as zenodo:
        assert "--set" in sheaf("add", zenodo.origin, "--name", "z").stdout
        assert App(sheaf.home).catalogue("z").rate == 0.5


def test_unknown_community_is_refused_rather_than_matching_everything(sheaf, rdm):
    ran = sheaf("add", rdm.origin, "--rate", "0", "--set", "nowhere", code=2)
    assert "no public community 'nowhere'" in ran.stderr


def test_older_version_stays_when_the_latest_is_restricted(sheaf, rdm):
    first = rdm.publish("Atlas, first edition")
    second = rdm.new_version(first, "Atlas, second edition")
    sheaf.add(rdm.origin)
    night(sheaf)
    assert sheaf.held() == rdm.public_ids()
    assert ("Version number", "2 (latest)") in parsed(rdm, second).details
    second.state = "restricted"
    night(sheaf)
    assert sheaf.held() == {f"town:{first.id}"}


@pytest.mark.parametrize("state", ["restricted", "deleted", "draft"])
def test_record_that_leaves_no_trace_is_confirmed_and_removed(sheaf, rdm, state):
    gone, _ = rdm.publish("Gone"), rdm.publish("Kept")
    sheaf.add(rdm.origin)
    night(sheaf)
    gone.state = state
    assert night(sheaf)["removed"] == 1
    assert rdm.requests[-1].path == f"/api/records/{gone.id}"


@pytest.mark.parametrize(
    "answer", [Response("<html>Forbidden</html>", 403), error(500), Response({})]
)
def test_only_the_platforms_own_refusal_removes_a_record(sheaf, rdm, answer):
    record = rdm.publish("Survey")
    sheaf.add(rdm.origin)
    night(sheaf)
    record.state = "restricted"
    rdm.fail(lambda request: request.path.endswith(record.id), answer)
    night(sheaf, code=1)
    assert sheaf.held() == {f"town:{record.id}"}


def test_query_that_finds_nothing_is_not_read_as_all_deleted(sheaf, rdm):
    for number in range(120):
        rdm.publish(f"Survey {number}")
    sheaf.add(rdm.origin)
    night(sheaf)
    rdm.understands_queries = False
    assert "100 of the 120" in night(sheaf, code=1)["error"]
    assert sheaf.held() == rdm.public_ids()


def test_server_that_ignores_the_query_cannot_hold_the_walk_in_a_loop(sheaf, rdm):
    for number in range(120):
        rdm.publish(f"Survey {number}")
    sheaf.add(rdm.origin)
    rdm.matching = lambda found, _clause: found
    assert "ignores the order or the dates" in night(sheaf, code=1)["error"]


def test_cut_page_is_fetched_again(sheaf, rdm):
    rdm.publish("Survey")
    sheaf.add(rdm.origin)
    rdm.fail(is_search, Response('{"hits": {"hits": [{"id": "r0'), times=1)
    assert night(sheaf)["retries"] == 1
    assert sheaf.held() == rdm.public_ids()


def test_move_between_communities_shows_though_no_timestamp_changes(sheaf, rdm):
    lab, other = rdm.community("River Laboratory", slug="lab"), rdm.community("Other")
    leaving = rdm.publish("Leaving", communities=[other, lab])
    joining = rdm.publish("Joining", communities=[other])
    sheaf.add(rdm.origin, "--set", "community-lab")
    night(sheaf)
    assert [each["title"] for each in held(sheaf, leaving)["ancestors"]] == ["River Laboratory"]
    leaving.communities, joining.communities = [other], [lab]
    night(sheaf)
    assert sheaf.held() == {f"town:{lab.id}", f"town:{joining.id}"}


def test_closing_the_chosen_community_empties_the_mirror_and_never_widens_it(sheaf, rdm):
    lab = rdm.community("River Laboratory", slug="lab")
    rdm.publish("Inside", communities=[lab])
    rdm.publish("Outside")
    sheaf.add(rdm.origin, "--set", "lab")
    night(sheaf)
    lab.state = "restricted"
    assert "closed" in night(sheaf)["notes"][0]
    assert sheaf.held() == set()


def test_subcommunities_nest(sheaf, rdm):
    lab = rdm.community("River Laboratory", parent=rdm.community("Faculty"))
    record = rdm.publish("Survey", communities=[lab])
    sheaf.add(rdm.origin)
    night(sheaf)
    assert [a["title"] for a in held(sheaf, record)["ancestors"]] == ["Faculty", "River Laboratory"]


def test_between_sweeps_only_what_was_updated_is_asked_for(sheaf, rdm):
    edited, _ = rdm.publish("Survey"), rdm.publish("Untouched")
    sheaf.add(rdm.origin)
    sheaf.configure(sweep_every=7)
    night(sheaf)
    edited.metadata["title"] = "Survey, corrected"
    rdm.touch(edited)
    # The index trails the database, so the edit is dated before the last run.
    edited.updated -= timedelta(minutes=2)
    rdm.requests.clear()
    report = night(sheaf)
    assert (report["changed"], report["unchanged"]) == (1, 0)
    assert [query["sort"] for query in rdm.searches()] == ["updated-asc"]


def test_files_keep_checksums_and_odd_names_and_skip_hidden_ones(rdm):
    files = {"論文 1/2?.pdf": b"%PDF-", "working copy.pdf": b"%PDF-"}
    record = rdm.publish("Survey", files=files, hidden_files=("working copy.pdf",))
    [file] = parsed(rdm, record).files
    assert (
        file.url
        == f"{SITE}/api/records/{record.id}/files/%E8%AB%96%E6%96%87%201%2F2%3F.pdf/content"
    )
    assert (file.name, file.size, file.checksum[:4]) == ("論文 1/2?.pdf", 5, "md5:")


def test_file_in_a_bucket_is_fetched_only_by_redirect_to_a_trusted_host(sheaf, rdm):
    pdf = text_pdf(["The dredger sank off the pier."])
    rdm.publish("Redirected", files={"a.pdf": pdf})
    rdm.publish("Named in the body", files={"b.pdf": pdf})
    with FakeServer() as bucket:
        bucket.answer = lambda _request: Response(pdf)
        moved = Response(status=302, headers={"Location": f"{bucket.origin}/a"})
        rdm.fail(lambda request: "a.pdf" in request.path, moved)
        rdm.fail(lambda request: "b.pdf" in request.path, Response(f"{bucket.origin}/b"))
        sheaf.add(rdm.origin)
        assert any(bucket.origin in note for note in night(sheaf)["notes"])
        assert not bucket.requests
        sheaf.configure(file_hosts=[bucket.origin])
        assert night(sheaf)["files"] == 1
        assert {request.path for request in bucket.requests} == {"/a"}


def test_only_identified_names_become_authorities(rdm):
    known = person("Ito, Ana", "0000-0002-1825-0097")
    known["affiliations"] = [{"id": "01ggx4157", "name": "CERN"}, {"name": "A shed"}]
    record = parsed(rdm, rdm.publish("Survey", metadata={"creators": [known, person("Ito, A.")]}))
    assert record.creators == ["Ito, Ana", "Ito, A."]
    assert [(link.upstream_id, link.type) for link in record.authorities] == [
        ("orcid:0000-0002-1825-0097", "person"),
        ("ror:01ggx4157", "organisation"),
    ]


def sample(shared, name):
    hit = json.loads((shared / "samples/invenio" / f"{name}.json").read_text(encoding="utf-8"))
    return records.read_record(hit, SITE)


def test_recorded_record_is_read_in_full(shared):
    record = sample(shared, "rest-record-in-community")
    assert (record.title, record.date) == ("Salmon passage at low weirs", "2024-05-17")
    assert record.descriptions == ["Field notes & results of metaincommunity work."]
    assert (record.creators, record.types) == (["Okafor, Mei"], ["Journal article"])
    assert record.parent == "e1a8a55c-f586-49c1-b45c-946391e62fb0"
    assert record.files[0].checksum == "md5:93932ecb7843cd540f34b6ab7d830bb5"
    assert "River" not in repr(record)


@pytest.mark.parametrize(
    ("name", "files", "access"),
    [
        ("rest-record-embargoed-files", 0, "Files embargoed until 2099-01-01"),
        ("rest-record-files-restricted", 0, "Files restricted"),
        ("rest-record-metadata-only", 0, None),
        ("change-files-embargo-lifted-record", 1, None),
    ],
)
def test_recorded_access_states(shared, name, files, access):
    record = sample(shared, name)
    assert (len(record.files), dict(record.details).get("Access")) == (files, access)


def test_recorded_hidden_file_is_left_out(shared):
    files = sample(shared, "rest-record-hidden-file").files
    assert [file.name for file in files] == ["a.txt", "m.bin"]


def rich_hit():
    with FakeInvenio() as rdm:
        metadata = {
            "creators": [person("Ito, Ana", "0000")],
            "rights": [{"id": "cc0", "props": {}}],
        }
        record = rdm.publish(
            "Survey", communities=[rdm.community("Lab")], files={"a.pdf": b""}, metadata=metadata
        )
        return rdm.record_json(record, None)


@given(damaged(rich_hit))
def test_any_shape_of_record_is_read_without_a_crash(hit):
    record = records.read_record(hit, SITE)
    assert record.url.startswith(SITE)
    assert all(file.url.startswith(SITE) for file in record.files)
