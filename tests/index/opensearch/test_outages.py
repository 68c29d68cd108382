"""Without OpenSearch, searches fail in one line that holds no password, and nothing is lost."""

import logging
import ssl
from base64 import b64encode

import pytest
import trustme

from index.errors import UsageError
from index.opensearch.address import read_address
from index.records import Record
from serve.web.links import record_path
from tests.serve.web.serving import start_site
from tests.upstreams.library import SIGN_IN, cached_files, library, pages_with  # noqa: F401
from tests.upstreams.opensearch import running_opensearch, why_unavailable
from tests.upstreams.server import HANG_UP, FakeServer, Response

PASSWORD = "hunter%2F2"


@pytest.fixture
def own_server(own_home, monkeypatch):
    if reason := why_unavailable():
        pytest.skip(reason)
    with running_opensearch() as server:
        monkeypatch.setenv("SHEAF_SEARCH_URL", server.url.replace("//", f"//sheaf:{PASSWORD}@"))
        yield server


def test_harvests_go_on_through_an_outage_and_the_index_catches_up(own_server, sheaf, library):  # noqa: F811
    kept, hidden, closed = (library.deposit(f"Dues {n}", [f"herring {n}"]) for n in range(3))
    library.fill(5)
    sheaf("harvest")
    assert sheaf.mcp("search_records", query="dues")["total"] == 3
    generation = sheaf.mirror.index.engine.state().generation

    own_server.kill()
    library.hide(hidden)
    library.pages[closed.path] = SIGN_IN
    new = library.deposit("Dues, new", ["herring again"])
    harvest = sheaf("harvest", "--full", code=1).stderr
    searches = [sheaf(command, "herring", code=1).stderr for command in ("search", "pages")]
    for said in (harvest, *searches, sheaf.mcp.error("search_records", query="dues")):
        assert "OpenSearch cannot be reached" in said
        assert "hunter" not in said and "127.0.0.1" not in said
        assert len(said.splitlines()) == 1
    assert {kept.id, new.id} <= sheaf.held()
    assert hidden.id not in sheaf.held()
    assert len(cached_files(sheaf)) == 2
    assert sheaf.mcp("get_record", id=new.id)["title"] == "Dues, new"

    own_server.start()
    own_server.wait_until_ready()
    found = sheaf.mcp("search_records", query="dues")
    assert ({hit["id"] for hit in found["hits"]}, found["total"], found["note"]) == (
        {kept.id, closed.id, new.id},
        3,
        None,
    )
    assert pages_with(sheaf, "herring", sort="page") == [(kept.id, 1), (new.id, 1)]
    assert sheaf.mirror.index.engine.state().generation == generation
    sheaf("harvest")


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Response("Unauthorized", 401), "Check the password"),
        (Response({"error": {"type": "cluster_block_exception"}}, 403), "health, disk and log"),
        (Response("<html>Bad gateway</html>", 502), "HTTP 502"),
        (Response("<html>Welcome</html>"), "does not answer as OpenSearch does"),
        (Response({"hello": "world"}), "does not answer as OpenSearch does"),
        (HANG_UP, "cannot be reached"),
    ],
)
def test_a_server_that_refuses_is_named_in_one_line(sheaf, monkeypatch, caplog, answer, advice):
    pytest.importorskip("opensearchpy")
    caplog.set_level(logging.DEBUG)
    with FakeServer() as server:
        server.fail(lambda request: True, answer)
        monkeypatch.setenv("SHEAF_SEARCH_URL", server.origin.replace("//", f"//sheaf:{PASSWORD}@"))
        sheaf.store(Record("a", "Dues"))
        [line] = sheaf("search", "dues", code=1).stderr.splitlines()
    assert advice in line
    assert "hunter" not in line + caplog.text
    login = b64encode(b"sheaf:hunter/2").decode()
    assert server.requests[0].headers["Authorization"] == f"Basic {login}"


def test_the_password_goes_only_to_a_trusted_server(sheaf, monkeypatch, tmp_path):
    pytest.importorskip("opensearchpy")
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with FakeServer(tls) as server:
        server.fail(lambda request: True, Response("Unauthorized", 401))
        monkeypatch.setenv("SHEAF_SEARCH_URL", server.origin.replace("//", f"//sheaf:{PASSWORD}@"))
        assert "SSL_CERT_FILE" in sheaf("search", "dues", code=1).stderr
        assert not server.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert "Check the password" in sheaf.spawn("search", "dues").communicate()[1]


def test_the_site_shows_records_and_takedowns_hold_without_opensearch(sheaf, monkeypatch):
    pytest.importorskip("opensearchpy")
    with FakeServer() as server:
        server.fail(lambda request: True, HANG_UP)
        monkeypatch.setenv("SHEAF_SEARCH_URL", server.origin)
        sheaf.store(Record("a", "Harbour dues"))
        site = start_site(sheaf)
        search = site.get("/search?q=dues")
        assert (search.status_code, search.headers["Retry-After"]) == (503, "30")
        assert "Harbour dues" in site.get(record_path("town:a")).text
        assert "OpenSearch cannot be reached" in sheaf("withdraw", "town:a", code=1).stderr
        assert "Harbour dues" not in site.get(record_path("town:a")).text
        assert "town:a" in sheaf("withdraw", "--list").stdout


def test_an_address_names_the_server_the_user_and_the_indexes():
    assert read_address(" http://search:9200/ ") == ("http://search:9200", None, "sheaf")
    assert read_address("https://a:p@ss%23@[::1]/town") == ("https://[::1]", ("a", "p@ss#"), "town")


@pytest.mark.parametrize(
    "url",
    [
        "search:9200",
        "ftp://search",
        "https://a:hunter/2@search",
        "https://a:9/hunter@search",
        "https://a:9#hunter@search",
        "https://a:9?hunter@search",
        "https://a:hunter@search:port",
        "https://a:hunter@search/Town",
        "https://a:hunter@search/town-*",
    ],
)
def test_a_misspelt_address_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError, match="Write SHEAF_SEARCH_URL as") as refusal:
        read_address(url)
    assert "hunter" not in str(refusal.value)
