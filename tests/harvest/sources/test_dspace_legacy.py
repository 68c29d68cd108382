from datetime import timedelta

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from harvest.reply import Reply
from harvest.source import Visibility
from harvest.sources.dspace.handles import handle_in
from harvest.sources.dspace_legacy.pages import VisitorPage, file_key
from harvest.sources.dspace_legacy.records import Listed, listed_in, read_item
from harvest.sources.oai.lists import headers_of
from serve.app import App
from tests.render.pdfs import text_pdf
from tests.upstreams.contract import night
from tests.upstreams.dspace_legacy import FakeLegacyDSpace
from tests.upstreams.server import FakeServer, Response

SITE = "https://repo.example.org"
PDF = text_pdf(["The dredger sank off the pier."])
both_interfaces = pytest.mark.parametrize("library", ["jspui", "xmlui"], indirect=True)


@pytest.fixture
def library(request):
    with FakeLegacyDSpace(ui=getattr(request, "param", "jspui")) as server:
        yield server


def harvested(sheaf, server, *options):
    server.reindex()
    sheaf.add(server.site, *options)
    return night(sheaf)


def files(sheaf, item):
    return {f["name"]: f["access"] for f in sheaf.mcp("list_files", id=item.id)["files"]}


def page_of(item):
    return lambda request: request.path.endswith(f"/handle/{item.handle}")


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/jspui", "/jspui/handle/20.500.99/1?mode=full"),
        ("/xmlui", "/xmlui/bitstream/handle/20.500.99/1/paper.pdf?sequence=1"),
        ("/xmlui", "/oai/request?verb=Identify"),
        ("", "/simple-search?query=iveria"),
        ("", "/about/opening-hours"),
    ],
)
def test_site_is_found_from_any_page(sheaf, path, page):
    with FakeLegacyDSpace(path=path) as library:
        assert "(DSpace 5.5)" in sheaf.add(library.origin + page).stdout
        added = App(sheaf.home).catalogue("town")
        assert (added.kind, added.url, added.format) == ("dspace-legacy", library.site, "xoai")


def test_site_without_oai_says_what_to_ask_for(sheaf, library):
    library.fail(lambda request: "oai" in request.path, Response("<html>No</html>", 404))
    assert "dspace oai import" in sheaf("add", library.site, "--rate", "0", code=1).stderr


@both_interfaces
@pytest.mark.parametrize("state", ["closed", "withdrawn", "deleted"])
def test_item_leaves_while_oai_still_lists_it(sheaf, library, state):
    gone, never, kept = (library.content.item(title) for title in ("Gone", "Never", "Kept"))
    library.reindex()
    never.state = state
    sheaf.add(library.site)
    night(sheaf)
    assert sheaf.held() == {gone.id, kept.id}
    gone.state = state
    night(sheaf)
    assert sheaf.held() == {kept.id}


@pytest.mark.parametrize("way", ["chooser", "elsewhere"])
def test_every_way_of_asking_to_sign_in_means_closed(sheaf, library, way):
    library.version = "5.8"
    group = library.content.collection("Reading room only")
    item = library.content.item("Ledger", group)
    harvested(sheaf, library)
    with FakeServer() as identity_provider:
        library.sign_in = way if way == "chooser" else f"{identity_provider.origin}/idp/profile"
        item.state = group.state = "closed"
        night(sheaf)
        assert sheaf.held() == set()
        assert not identity_provider.requests


@pytest.mark.parametrize(("version", "clean"), [("6.4", False), ("5.5", True)])
def test_private_item_leaves_once_oai_tells_though_its_page_opens(sheaf, version, clean):
    with FakeLegacyDSpace(version=version) as library:
        private, kept = library.content.item("Private"), library.content.item("Kept")
        harvested(sheaf, library)
        private.state = "private"
        library.reindex(clean=clean)
        night(sheaf)
        assert sheaf.held() == {kept.id}


@pytest.mark.parametrize(
    "answer",
    [
        Response("<html><h1>Back at noon</h1></html>"),
        Response("<html>Forbidden</html>", 403),
        Response(status=302, headers={"Location": "/"}),
        Response('<html><meta name="Generator" content="DSpace 5.5"><body><div>'),
        Response('<html><meta name="Generator" content="DSpace 5.5"><h1>Back at noon</h1></html>'),
    ],
    ids=["maintenance", "proxy", "front page", "cut", "maintenance in the site's own layout"],
)
def test_page_that_is_no_refusal_of_dspaces_removes_nothing(sheaf, library, answer):
    item = library.content.item("Ledger")
    harvested(sheaf, library)
    library.fail(page_of(item), answer)
    assert "could not be checked" in night(sheaf, code=1)["error"]
    assert sheaf.held() == {item.id}


def test_undeployed_interface_is_not_read_as_all_deleted(sheaf, library):
    item = library.content.item("Ledger")
    harvested(sheaf, library)
    library.fail(lambda request: "oai" not in request.path, Response("<html>Tomcat</html>", 404))
    night(sheaf, code=1)
    assert sheaf.held() == {item.id}


@pytest.mark.parametrize("prefix", ["xoai", "dim", "oai_dc"])
@pytest.mark.parametrize("full_view", [True, False])
def test_fields_that_the_page_hides_stay_out(sheaf, prefix, full_view):
    with FakeLegacyDSpace(prefix=prefix) as library:
        library.full_view = full_view
        hidden = [(name, "staffonly") for name in library.hidden_fields]
        shown = [("dc.date.issued", "1898-07-30"), ("dc.subject", "Tea & trade")]
        item = library.content.item("ივერია N7", fields=shown + hidden)
        harvested(sheaf, library)
        record = sheaf.mcp("get_record", id=item.id)
        assert (record["title"], record["date"]) == ("ივერია N7", "1898-07-30")
        assert record["subjects"] == ["Tea & trade"]
        assert b"staffonly" not in sheaf.public_bytes()
        assert night(sheaf)["changed"] == 0


@both_interfaces
def test_closed_file_is_listed_as_restricted_and_fetched_once_it_opens(sheaf, library):
    item = library.content.item("Thesis", pdf=text_pdf(["A summary of it."]))
    closed = library.content.attach(item, "სრული ტექსტი.pdf", PDF, open=False)
    library.content.attach(item, "thesis.pdf.txt", b"dredger", bundle="TEXT")
    harvested(sheaf, library)
    assert files(sheaf, item) == {"paper.pdf": "public", closed.name: "restricted"}
    assert all(path.endswith("paper.pdf") for path in library.downloads())
    closed.open = True
    night(sheaf)
    assert sheaf.mcp("search_pages", query="dredger")["total"] == 1


@both_interfaces
def test_closed_file_with_the_link_of_an_open_one_is_dropped(sheaf, library):
    library.marks_closed_files = False
    item = library.content.item("Thesis", pdf=PDF)
    harvested(sheaf, library)
    assert files(sheaf, item) == {"paper.pdf": "public"}
    item.files[0].open = False
    night(sheaf)
    assert files(sheaf, item) == {}
    assert b"dredger" not in sheaf.public_bytes()


def test_edit_that_the_index_learns_of_late_is_not_missed(sheaf, library):
    late = library.content.item("Ledger")
    library.content.item("Newest", days_ago=5)
    harvested(sheaf, library)
    sheaf.configure(sweep_every=7, recheck_days=7)
    library.content.retitle(late, "Ledger, corrected")
    late.modified -= timedelta(days=6)
    assert night(sheaf)["changed"] == 0
    library.reindex()
    assert night(sheaf)["changed"] == 1


def test_large_library_spreads_its_rechecks_and_reads_edits_in_bulk(sheaf, library, monkeypatch):
    monkeypatch.setattr("harvest.catalogue.Catalogue.nightly_rechecks", 10)
    items = [library.content.item(f"Ledger {number}") for number in range(30)]
    harvested(sheaf, library)
    for item in items[:5]:
        library.content.retitle(item, "Corrected")
    library.reindex()
    library.requests.clear()
    assert night(sheaf)["changed"] == 5
    assert 5 <= len(library.page_requests()) <= 15
    assert not library.asked("GetRecord")


def test_large_library_learns_of_a_deletion_from_the_sitemap(sheaf, library, monkeypatch):
    monkeypatch.setattr("harvest.catalogue.Catalogue.nightly_rechecks", 10)
    maps = library.content.collection("Maps")
    items = [library.content.item(f"Ledger {number}") for number in range(15)]
    items[7].state = "deleted"
    library.generate_sitemap()
    items[7].state = "public"
    library.content.item("Newer than the sitemap")
    harvested(sheaf, library)
    items[7].state = maps.state = "deleted"
    library.requests.clear()
    night(sheaf)
    assert sheaf.held() == library.content.public_ids()
    assert len(library.page_requests()) == 2


def test_item_whose_oai_record_breaks_is_read_from_its_page(sheaf, library):
    item = library.content.item("Ledger")
    library.fail(lambda request: "Record" in request.query.get("verb", ""), Response("Oops", 500))
    library.reindex()
    sheaf.add(library.site)
    night(sheaf, code=None)
    assert sheaf.held() == {item.id}


@both_interfaces
def test_hierarchy_and_scope(sheaf, library):
    content = library.content
    top = content.community("Library")
    press, maps = content.community("Press", top), content.collection("Maps", top)
    year = content.collection("1898", press)
    item, moved = content.item("Iveria", year), content.item("Plan", year)
    content.item("Outside", maps)
    harvested(sheaf, library, "--set", f"{library.site}/handle/{press.handle}")
    assert sheaf.held() == {top.id, press.id, year.id, item.id, moved.id}
    ancestors = sheaf.mcp("get_record", id=item.id)["ancestors"]
    assert [(each["title"], each["level"]) for each in ancestors] == [
        ("Library", "Community"),
        ("Press", "Community"),
        ("1898", "Collection"),
    ]
    library.version = "5.8"
    moved.parent, top.state = maps, "closed"
    library.reindex()
    night(sheaf)
    assert sheaf.held() == {press.id, year.id, item.id}


def test_requests_avoid_what_dspace_gets_wrong_or_forbids(sheaf, library):
    library.content.item("Ledger", pdf=PDF)
    harvested(sheaf, library)
    library.requests.clear()
    night(sheaf)
    for request in library.requests:
        assert not any(part in request.path for part in ("mets.xml", "search", "discover"))
        assert "If-Modified-Since" not in request.headers
        assert "verb" not in request.query or request.headers["Accept"] == "text/xml"


@pytest.mark.parametrize(
    ("text", "handle"),
    [
        ("col_20.500.11956_1940", "20.500.11956/1940"),
        ("https://hdl.handle.net/1721.1/140856.2", "1721.1/140856.2"),
        ("/jspui/handle/1234/5;jsessionid=AB?mode=full", "1234/5"),
        ("hdl_1721.1_49432", ""),
    ],
)
def test_handles_are_read_in_every_spelling(text, handle):
    assert handle_in(text) == handle


def visitor_page(body, handle):
    return VisitorPage(Reply(200, httpx.URL(f"{SITE}/handle/{handle}"), httpx.Headers(), body))


def recorded(shared, name, handle):
    page = visitor_page((shared / f"samples/dspace/html/{name}.html").read_bytes(), handle)
    assert page.item_visibility(handle) is Visibility.PUBLIC
    return page


def test_recorded_xmlui_pages_are_read(shared):
    page = recorded(shared, "xmlui-mirage-full-mit", "1721.1/99287")
    mit = read_item(page, "1721.1/99287", SITE, Listed())
    assert (mit.creators, mit.date) == (["Tomasik, Michelle Ruth"], "2015")
    assert [file.name for file in mit.files] == ["922886248-MIT.pdf"]

    page = recorded(shared, "xmlui-mirage2-full-who", "10665/279983")
    who = read_item(page, "10665/279983", SITE, Listed())
    assert (who.date, who.places, page.collections()) == ("1967", ["Geneva"], ["10665/26723"])
    assert [file.url for file in who.files] == [
        f"{SITE}/iris/bitstream/handle/10665/279983/EP-68.2-eng.pdf?sequence=1"
    ]


def test_recorded_jspui_short_page_admits_only_the_values_that_it_shows(shared):
    page = recorded(shared, "jspui-4.3-item-anu", "1885/10005")
    listed = [("dc.contributor.author", "Butt, Rachel Deborah"), ("dc.subject", "Embargo waived")]
    record = read_item(page, "1885/10005", SITE, Listed(listed))
    assert (record.creators, record.subjects) == (["Butt, Rachel Deborah"], ())
    assert [file.name for file in record.files] == ["Butt_R.D._2003.pdf"]
    assert (page.version, page.parent("1885/10005")) == ("DSpace 4.3", "1885/3")


def test_recorded_xoai_gives_fields_and_files_that_a_page_can_be_matched_to(shared):
    paths = sorted((shared / "samples/dspace/oai").glob("xoai-*.xml"))
    assert len(paths) == 9
    for path in paths:
        [header] = headers_of([etree.parse(path).getroot()])
        listed, handle = listed_in(header.payload, SITE), header.identifier.rpartition(":")[2]
        assert {"dc.title", "dc.date.issued"} <= dict(listed.fields).keys()
        assert {file_key(file.url)[0] for file in listed.files} == {handle}
        assert all(file.checksum for file in listed.files)


def test_recorded_dim_and_headers_are_read(shared):
    folder = shared / "samples/dspace/oai"
    answer = etree.parse(folder / "getrecord-whoas-01.xml").getroot().find("{*}GetRecord")
    [header] = headers_of(answer)
    assert "dc.contributor.author" in dict(listed_in(header.payload, SITE).fields)

    listing = etree.parse(folder / "mit-listidentifiers-page1.xml").getroot()
    first = headers_of(listing.find("{*}ListIdentifiers"))[0]
    assert list(map(handle_in, first.sets)) == ["1721.1/49432", "", "1721.1/49433", ""]


PIECES = ['<a href="', "/bitstream/1/2/3/", "http://[", "javascript:", "%", '">', "<td>", "<tr>"]


@given(st.lists(st.sampled_from([*PIECES, '<table class="detailtable">', "dc.title", "\0", "?"])))
def test_any_page_is_read_without_a_crash(pieces):
    record = read_item(visitor_page("".join(pieces).encode(), "1/2"), "1/2", SITE, Listed())
    assert all(file.url.startswith("http") for file in record.files)
