import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.sources.openric import records
from harvest.sources.openric.directory import Directory
from serve.app import App
from tests.render.pdfs import text_pdf
from tests.upstreams.mirrored import children, harvest, held, record, traces
from tests.upstreams.openric import API, FakeReferenceService, FakeWorkspace
from tests.upstreams.server import Response

CREATOR = "rico:hasCreator"


@pytest.fixture
def workspace():
    with FakeWorkspace() as fake:
        yield fake


@pytest.fixture
def reference():
    with FakeReferenceService() as fake:
        yield fake


@pytest.fixture(params=["workspace", "reference"])
def server(request):
    return request.getfixturevalue(request.param)


def tagged(value, language="en"):
    return {"@value": value, "@language": language}


def period(kind, **ends):
    dated = {f"rico:{term}": value for term, value in ends.items()}
    return dated | {"rico:hasDateType": {"@id": f"https://openric.org/vocab/date-type/{kind}"}}


@pytest.mark.parametrize("path", ["", "/record/1", f"{API}/records?page=2", f"{API}/oai"])
def test_add_knows_both_servers_from_any_address(sheaf, server, path):
    added = sheaf.json("add", server.url + path, "--rate", "0")
    assert (added["kind"], added["url"]) == ("openric", server.url)
    assert ("Workspace" in added["platform"]) == (type(server) is FakeWorkspace)


def test_the_reference_service_is_paced_below_its_limit(sheaf, reference):
    sheaf("add", reference.url, "--name", "town", "--kind", "openric")
    assert App(sheaf.home).catalogue("town").rate * 60 < 60


def test_records_agents_places_dates_and_hierarchy_are_mirrored(sheaf, server, monkeypatch):
    monkeypatch.setenv("TOWN_KEY", "never-sent")
    ann, riverton = (
        server.agent("Dube, Ann", values={"rico:date": "1870-"}),
        server.place("Riverton"),
    )
    values = {
        "rico:title": [tagged("Minutes ]]> 1"), tagged("Notule", "af")],
        "rico:identifier": "RA P",
        "rico:scopeAndContent": tagged("Of the vestry."),
        "rico:hasExtent": {"rico:textualValue": tagged("2 boxes")},
        "openricx:hasDateRangeSet": [
            period("accumulation", expressedDate="1960s"),
            period("creation", beginningDate={"@value": "1880"}, endDate="1950"),
        ],
    }
    relations = [(CREATOR, ann), ("rico:isAssociatedWithPlace", riverton)]
    fonds = server.publish("Parish", "RecordSet")
    minutes = server.publish("Minutes", parent=fonds, values=values, relations=relations)
    server.publish("Accounts", parent=fonds)
    server.entities.reverse()
    harvest(sheaf, server.url, "--key-env", "TOWN_KEY")
    found = record(sheaf, server.key(minutes))
    assert (found.other_titles, found.reference_code, found.date) == (
        ["Notule"],
        "RA P",
        "1880/1950",
    )
    assert (found.creators, found.places) == (["Dube, Ann"], ["Riverton"])
    assert found.descriptions == ["Of the vestry."]
    assert found.details == [("Date (accumulation)", "1960s"), ("Extent and medium", "2 boxes")]
    assert children(sheaf, server.key(fonds)) == ["Accounts", "Minutes ]]> 1"]
    person = sheaf.mcp("get_authority", id=f"town:agents/{server.key(ann)}")
    assert (person["type"], person["date"], person["total"]) == ("person", "1870-", 1)
    assert sheaf.mcp("get_authority", id=f"town:places/{server.key(riverton)}")["total"] == 1
    assert not any("never-sent" in str(request.headers) for request in server.requests)


@pytest.mark.parametrize("state", ["draft", "deleted"])
def test_a_withdrawal_needs_no_tombstone(sheaf, server, state):
    fonds = server.publish("Quagga fonds", "RecordSet")
    deed = server.publish("Deed", parent=fonds)
    server.publish("Okapi", state="draft")
    harvest(sheaf, server.url)
    fonds.state = state
    harvest(sheaf)
    assert held(sheaf) == {server.key(deed)}
    assert not any(traces(sheaf, word) for word in ("quagga", "okapi", server.key(fonds)))


@pytest.mark.parametrize("has_oai", [True, False])
def test_a_withdrawn_field_leaves_though_no_datestamp_moves(sheaf, server, has_oai):
    server.has_oai = has_oai
    deed = server.publish("Deed", values={"openricx:descriptiveNote": "Quagga"})
    harvest(sheaf, server.url)
    assert traces(sheaf, "quagga")
    deed.values.clear()
    harvest(sheaf)
    assert not traces(sheaf, "quagga")


def test_relations_name_only_public_agents(sheaf, workspace):
    sam = workspace.agent("Quagga, Sam")
    dated = {
        "rico:relationHasTarget": {"@id": workspace.iri(sam)},
        "openricx:hasDateRangeSet": [{"rico:beginningDate": "1898"}],
    }
    values = {"rico:thingIsSourceOfRelation": [dated]}
    ann = workspace.agent("Dube, Ann", relations=[("rico:hasOrHadSpouse", sam)], values=values)
    deed = workspace.publish("Deed", relations=[("rico:hasOrHadSubject", sam)])
    harvest(sheaf, workspace.url)
    spouse = ("Has or had spouse", "Quagga, Sam (1898)")
    assert record(sheaf, f"agents/{workspace.key(ann)}").details == [spouse]
    assert record(sheaf, workspace.key(deed)).subjects == ["Quagga, Sam"]
    sam.state = "draft"
    harvest(sheaf)
    assert not traces(sheaf, "quagga")


def test_the_reference_service_gives_no_unnamed_agent_or_classified_record(sheaf, reference):
    reference.agent("Okapi, a donor")
    rule = {"openricx:securityLevelCode": "SECRET"}
    reference.publish("Quagga", values={"rico:isOrWasRegulatedBy": rule})
    deed = reference.publish("Deed")
    harvest(sheaf, reference.url)
    assert held(sheaf) == {reference.key(deed)}
    assert not traces(sheaf, "quagga")
    assert not traces(sheaf, "okapi")


def test_a_record_that_is_classified_later_leaves_at_the_next_harvest(sheaf, server):
    deed = server.publish("Quagga")
    harvest(sheaf, server.url)
    deed.values["rico:isOrWasRegulatedBy"] = {"openricx:securityLevelCode": "SECRET"}
    assert harvest(sheaf)["removed"] == 1
    assert not traces(sheaf, "quagga")


def rule(restriction):
    return {"rules": [{"grants": {"disseminate": {"restriction": restriction}}}]}


@pytest.mark.parametrize(
    ("of_record", "of_copy", "is_open"),
    [
        ({}, {}, True),
        ({"labels": [{"code": "tk_wr"}]}, {}, False),
        ({}, {"labels": [{"code": "tk_ss"}]}, True),
        (rule("disallow"), {}, False),
        (rule("disallow"), rule("allow"), True),
        (rule("allow"), rule("disallow"), False),
    ],
)
def test_labels_and_rules_decide_on_files_and_text(sheaf, workspace, of_record, of_copy, is_open):
    copy = {"content": text_pdf(["Song"]), "text": "Quagga", "rights": of_copy}
    workspace.publish("Song", rights=of_record, copies=[copy])
    assert harvest(sheaf, workspace.url)["files"] == is_open
    assert traces(sheaf, "quagga") == is_open
    assert any(r.path.startswith("/files/") for r in workspace.requests) == is_open


def test_a_file_that_a_rule_closes_leaves_though_it_still_downloads(sheaf, workspace):
    copy = {"content": text_pdf(["Quagga"]), "rights": {}}
    workspace.publish("Song", copies=[copy])
    harvest(sheaf, workspace.url)
    assert harvest(sheaf)["unchanged"] == 0
    assert traces(sheaf, "quagga")
    copy["rights"] = rule("disallow")
    harvest(sheaf)
    assert not traces(sheaf, "quagga")


def test_workspace_costs_one_request_a_record_and_then_almost_none(sheaf, workspace):
    for number in range(201):
        workspace.publish(f"Ledger {number}")
    first, second = harvest(sheaf, workspace.url), harvest(sheaf)
    assert (first["records"], first["requests"]) == (201, 201 + 3 + second["requests"])
    assert second["requests"] == 3 + 3 + 2


@pytest.mark.parametrize(
    "answer", [Response({"title": "Forbidden"}, 403), Response("<html>Not found</html>", 404)]
)
def test_only_the_apis_own_404_or_410_removes_a_record(sheaf, server, answer):
    deed = server.publish("Deed")
    harvest(sheaf, server.url)
    deed.state = "draft"
    server.fail(lambda request: request.path.endswith(server.key(deed)), answer)
    harvest(sheaf, code=1)
    assert held(sheaf) == {server.key(deed)}


TERMS = st.sampled_from(
    ["@id", "@type", "@value", "instantiations", "files", "rights", "rules", "outgoing"]
    + [f"rico:{term}" for term in ("title", "hasCreator", "hasDateRangeSet", "hasExtent", "name")]
)
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TERMS, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(TERMS, ANY_JSON, max_size=5))
def test_documents_of_any_shape_give_plain_text(described):
    directory = Directory([described], [])
    found = records.read_record(described, directory)
    records.add_files(found, described, "https://town.example")
    records.add_relations(found, described, directory)
    name = records.read_authority(described, "agents/1", directory).title
    assert all(isinstance(text, str) for text in (found.title, found.date, name, *found.creators))
