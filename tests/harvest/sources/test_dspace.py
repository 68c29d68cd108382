import json

import pytest
from hypothesis import given

from harvest.sources.dspace import records
from harvest.sources.dspace.api import ITEM_EMBEDS, is_root
from serve.app import App
from tests.harvest.sources.damage import damaged
from tests.render.pdfs import text_pdf
from tests.upstreams.contract import night
from tests.upstreams.dspace import Embeds, FakeDSpace, error
from tests.upstreams.server import Response

SITE = "https://repo.example.org"
PDF = text_pdf(["The dredger sank off the pier."])


@pytest.fixture
def dspace():
    with FakeDSpace() as server:
        yield server


def harvested(sheaf, server, *options):
    sheaf.add(server.site, *options)
    return night(sheaf)


def files(sheaf, item):
    return {f["name"]: f["access"] for f in sheaf.mcp("list_files", id=item.id)["files"]}


def ancestors(sheaf, thing):
    return [each["title"] for each in sheaf.mcp("get_record", id=thing.id)["ancestors"]]


@pytest.mark.parametrize(
    ("layout", "page"),
    [
        ({}, "/entities/publication/00000000-0000-0000-0000-000000000001/full"),
        ({}, "/server/oai/request?verb=Identify"),
        ({}, "/server/api/core/communities"),
        ({"path": "/library/repo"}, "/search?query=weirs"),
        ({"path": "/repo"}, ""),
        ({"server_path": "/backend"}, "/home"),
    ],
)
def test_api_is_found_from_any_page(sheaf, layout, page):
    with FakeDSpace(**layout) as dspace:
        assert "Town University (DSpace 7.6.5)" in sheaf.add(dspace.site + page).stdout
        assert App(sheaf.home).catalogue("town").url == dspace.api


def test_api_on_another_host_is_named_but_not_contacted(sheaf, dspace):
    with FakeDSpace() as other:
        dspace.api = other.api
        assert other.api in sheaf("add", dspace.site, "--rate", "0", code=1).stderr
        assert not other.requests


@pytest.mark.parametrize("state", ["withdrawn", "private", "closed", "deleted"])
def test_item_leaves_though_some_states_still_answer_200(sheaf, dspace, state):
    gone, kept = dspace.content.item("Gone"), dspace.content.item("Kept")
    harvested(sheaf, dspace)
    gone.state = state
    night(sheaf)
    assert sheaf.held() == {kept.id}


def test_item_missing_from_discovery_alone_is_kept(sheaf, dspace):
    item = dspace.content.item("Superseded version")
    harvested(sheaf, dspace)
    dspace.unindexed.add(item)
    assert night(sheaf)["changed"] == 0
    assert sheaf.held() == {item.id}


def test_a_proxys_refusal_removes_nothing(sheaf, dspace):
    item = dspace.content.item("Ledger")
    harvested(sheaf, dspace)
    dspace.unindexed.add(item)
    dspace.fail(lambda request: item.uuid in request.path, Response("<html>No</html>", 403))
    night(sheaf, code=1)
    assert sheaf.held() == {item.id}


def test_item_restored_under_a_new_uuid_is_found_by_its_handle(sheaf, dspace):
    item = dspace.content.item("Ledger")
    harvested(sheaf, dspace)
    dspace.unindexed.add(item)
    item.uuid = item.uuid.replace("0", "a")
    assert night(sheaf)["removed"] == 0
    assert sheaf.held() == {item.id}


def test_closing_the_chosen_collection_empties_the_mirror(sheaf, dspace):
    chosen = dspace.content.collection("Theses")
    item = dspace.content.item("Weirs", chosen)
    harvested(sheaf, dspace, "--set", chosen.handle)
    chosen.state = item.state = "closed"
    assert "closed or gone" in night(sheaf)["notes"][0]
    assert sheaf.held() == set()


def test_failing_handle_resolver_does_not_pass_for_a_closed_collection(sheaf, dspace):
    chosen = dspace.content.collection("Theses")
    item = dspace.content.item("Weirs", chosen)
    harvested(sheaf, dspace, "--set", chosen.handle)
    dspace.fail(lambda request: "pid/find" in request.path, error(500))
    night(sheaf)
    assert sheaf.held() == {chosen.id, item.id}


@pytest.mark.parametrize("limit", [100, 30])
def test_no_item_is_skipped_where_discovery_gives_fewer_than_asked(sheaf, dspace, limit):
    dspace.max_results, dspace.sorts = limit, []
    for number in range(130):
        dspace.content.item(f"Ledger {number}")
    harvested(sheaf, dspace)
    assert sheaf.held() == dspace.content.public_ids()
    assert len(dspace.searches()) == 1 + -(-130 // limit)


def test_withdrawal_during_the_walk_does_not_cost_the_item_that_slides_back(sheaf, dspace):
    items = [dspace.content.item(f"Ledger {number}") for number in range(130)]

    def withdraw_then_answer(request):
        items[0].state = "withdrawn"
        return dspace.answer(request)

    dspace.fail(lambda request: request.query.get("page") == "1", withdraw_then_answer, times=1)
    harvested(sheaf, dspace)
    assert items[100].id in sheaf.held()


def test_communities_and_collections_form_the_hierarchy(sheaf, dspace):
    content = dspace.content
    top = content.community("Library", fields=[("dc.provenance", "managersonly")])
    content.collection("maps", top)
    content.collection("Atlases", top)
    item = content.item("Iveria", content.collection("1898", content.community("Press", top)))
    harvested(sheaf, dspace)
    children = sheaf.mcp("get_children", id=top.id)["children"]
    assert [child["title"] for child in children] == ["Press", "Atlases", "maps"]
    assert ancestors(sheaf, item) == ["Library", "Press", "1898"]
    assert b"managersonly" not in sheaf.public_bytes()
    for address in (f"{dspace.site}/items/{item.uuid}", f"{dspace.site}/handle/{item.handle}"):
        assert sheaf.mcp("get_record", id=address)["id"] == item.id


@pytest.mark.parametrize("spelling", ["{handle}", "{uuid}", "{site}/communities/{uuid}", "{set}"])
def test_scope_holds_what_is_below_it_and_follows_moves(sheaf, dspace, spelling):
    content = dspace.content
    top = content.community("Library")
    press, maps = content.community("Press", top), content.collection("Maps", top)
    year = content.collection("1898", press)
    owned, mapped = content.item("Iveria", year), content.item("Plan", maps)
    content.item("Outside", maps)
    mapped.mapped.append(year)
    name = f"com_{press.handle.replace('/', '_')}"
    harvested(sheaf, dspace, "--set", spelling.format(**vars(press), site=dspace.site, set=name))
    assert sheaf.held() == {top.id, press.id, year.id, owned.id, mapped.id}
    assert ancestors(sheaf, mapped) == ["Library", "Press", "1898"]
    owned.parent = maps
    night(sheaf)
    assert sheaf.held() == {top.id, press.id, year.id, mapped.id}


def test_unknown_scope_is_refused(sheaf, dspace):
    assert "'1/2'" in sheaf("add", dspace.site, "--rate", "0", "--set", "1/2", code=2).stderr


@pytest.mark.parametrize("version", ["7.6.5", "9.3"])
def test_closed_file_is_listed_as_restricted_and_fetched_once_it_opens(sheaf, version):
    with FakeDSpace(version=version) as dspace:
        item = dspace.content.item("Thesis")
        dspace.content.attach(item, "abstract.pdf", text_pdf(["A summary of it."]))
        closed = dspace.content.attach(item, "thesis.pdf", PDF, open=False)
        dspace.content.attach(item, "thesis.pdf.txt", b"dredger", bundle="TEXT")
        item.primary = closed if version < "9" else None
        harvested(sheaf, dspace)
        assert files(sheaf, item) == {"abstract.pdf": "public", "thesis.pdf": "restricted"}
        assert not any(closed.uuid in path for path in dspace.downloads())
        closed.open = True
        night(sheaf)
        assert sheaf.mcp("search_pages", query="dredger")["total"] == 1


def test_open_status_of_an_item_does_not_speak_for_its_other_files(sheaf, dspace):
    item = dspace.content.item("Thesis", pdf=text_pdf(["A summary of it."]))
    dspace.content.attach(item, "thesis.pdf", PDF, open=False)
    harvested(sheaf, dspace)
    assert files(sheaf, item) == {"paper.pdf": "public", "thesis.pdf": "restricted"}


@pytest.mark.parametrize("embeds", [True, False])
def test_files_beyond_an_embedded_page_are_listed(sheaf, dspace, embeds):
    dspace.embeds_in_search = embeds
    item = dspace.content.item("Data")
    for number in range(105):
        dspace.content.attach(item, f"{number}.txt", b"1")
    harvested(sheaf, dspace)
    with sheaf.mirror.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM files").scalar() == 105


def test_file_altered_by_a_citation_cover_page_is_reported_and_not_stored(sheaf, dspace):
    dspace.content.item("Thesis", pdf=PDF)
    covered = Response(text_pdf(["Please cite this thesis.", "The dredger sank off the pier."]))
    dspace.fail(lambda request: request.path.endswith("/content"), covered)
    assert any("checksum" in note for note in harvested(sheaf, dspace)["notes"])
    assert sheaf.mcp("search_pages", query="dredger")["total"] == 0


def test_person_entity_is_an_authority_that_leaves_when_hidden(sheaf, dspace):
    names = [("person.familyName", "Okafor"), ("person.givenName", "Mei")]
    author = dspace.content.item("", fields=[*names, ("dspace.entity.type", "Person")])
    link = [("dc.contributor.author", "Okafor, Mei", "virtual::7")]
    link.append(("relation.isAuthorOfPublication", author.uuid, "virtual::7"))
    paper = dspace.content.item("Weirs", fields=link)
    harvested(sheaf, dspace)
    found = sheaf.mcp("get_authority", id=f"town:{author.uuid}")
    assert (found["type"], [each["id"] for each in found["records"]]) == ("person", [paper.id])
    author.state = "private"
    night(sheaf)
    assert sheaf.mcp.error("get_authority", id=f"town:{author.uuid}")


def test_between_sweeps_only_what_was_modified_is_asked_for(sheaf, dspace):
    edited, _ = dspace.content.item("Ledger"), dspace.content.item("Untouched")
    harvested(sheaf, dspace)
    sheaf.configure(sweep_every=7)
    dspace.content.retitle(edited, "Ledger, corrected")
    report = night(sheaf)
    assert (report["changed"], report["unchanged"]) == (1, 0)


def sample(shared, name):
    return json.loads((shared / "samples/dspace/rest" / f"{name}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("version", ["dspace7", "dspace10"])
def test_recorded_searches_are_read(shared, version):
    assert is_root(sample(shared, f"{version}_root"))
    result = sample(shared, f"{version}_search_objects")["_embedded"]["searchResult"]
    items = [hit["_embedded"]["indexableObject"] for hit in result["_embedded"]["objects"]]
    assert len(items) == 2
    for item in items:
        record = records.read_item(item, SITE, (), "")
        assert records.is_public(item)
        assert (record.title, record.url) == (item["name"], f"{SITE}/handle/{item['handle']}")
        assert record.date == item["metadata"]["dc.date.issued"][0]["value"]
        assert record.creators


class RecordedApi:
    url = f"{SITE}/server/api"

    def __init__(self, lists):
        self.embedded = lambda _owner, relation, _query: lists(relation)
        self.related = lambda _item, _relation: None


def test_recorded_files_and_communities_are_read(shared):
    api = RecordedApi(lambda name: sample(shared, f"dspace10_{name}")["_embedded"][name])
    [file] = records.files_of(sample(shared, "dspace10_item"), api)
    assert file.url == f"{api.url}/core/bitstreams/45382064-a29a-402f-bb1b-5304f5031f30/content"
    assert (file.name, file.size, file.media_type) == ("Test.pdf", 14884, "application/pdf")
    assert file.checksum == "md5:9e55704856c7798762321e4011451d98"
    top = sample(shared, "dspace10_communities_top")["_embedded"]["communities"][1]
    group = records.read_group(top, SITE)
    assert (group.upstream_id, group.level) == ("10673/1147", "Community")


def rich_item():
    with FakeDSpace() as dspace:
        fields = [("dc.contributor.author", "Ito, Ana", "key")]
        item = dspace.content.item("Weirs", dspace.content.collection("Theses"), fields, pdf=PDF)
        return dspace.thing_json(item, Embeds([path for _, path in ITEM_EMBEDS], {}))


@given(damaged(rich_item))
def test_any_shape_of_item_is_read_without_a_crash(item):
    assert records.read_item(item, SITE, (), "").url.startswith(SITE)
    assert records.read_group(item, SITE).url.startswith(SITE)
