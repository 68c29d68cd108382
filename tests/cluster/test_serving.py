"""Any node can serve, and all give the same answers."""

import pytest

from harvest.proposals.items import AccessPoint
from harvest.proposals.ledger import AllowanceSpentError, Ledger
from schedules.following import Follower
from tests.cluster.nodes import administrator, another_node, cut_connections, on_postgresql
from tests.render.pdfs import text_pdf
from tests.serve.auth.clients import OAuthClient, rpc, tool
from tests.serve.auth.keyed import EDITOR, key_site, keyed_catalogue
from tests.serve.web.serving import harvest, publish_file, start_site, texts, visit

pytestmark = on_postgresql


def test_a_withdrawal_shows_on_every_node_at_once_and_then_leaves_its_disk(sheaf, oai):
    record = publish_file(oai, "Harbour zqtitlex", text_pdf(["The zqpagex dredger sank."]))
    oai.publish("Harbour dues")
    file = harvest(sheaf, oai)["log.pdf"]
    other = another_node(sheaf)
    site, follower = start_site(other), Follower(other.mirror)

    def seen():
        return (
            other.mcp("search_records", query="harbour")["total"],
            other.mcp("search_pages", query="dredger")["total"],
            site.get(f"/record/{record.id}").status_code,
            site.get(f"/files/{file}").status_code,
        )

    assert seen() == (2, 1, 200, 200)
    follower.step()
    assert list(other.home.rglob("*.pdf"))
    assert b"zqtitlex" in other.public_bytes()

    sheaf("withdraw", record.id)
    assert seen() == (1, 0, 404, 404)
    follower.step()
    assert not list(other.home.rglob("*.pdf"))
    assert b"zqtitlex" not in other.public_bytes()
    assert b"zqpagex" not in other.public_bytes()
    other("harvest", "--full")
    assert record.id not in sheaf.held()


def test_nodes_can_share_one_file_cache(sheaf, oai):
    pdf = text_pdf(["The dredger sank."])
    record = publish_file(oai, "Harbour letter", pdf)
    file = harvest(sheaf, oai)["log.pdf"]
    other = another_node(sheaf)
    (other.home / "files").symlink_to(sheaf.home / "files")
    oai.stop()
    Follower(other.mirror).step()
    assert start_site(other).get(f"/files/{file}").content == pdf
    other("withdraw", record.id)
    assert not list(sheaf.home.rglob("*.pdf"))


def test_a_sign_in_begun_on_one_node_ends_and_holds_on_another(sheaf):
    keyed_catalogue(sheaf)
    other = another_node(sheaf)
    first, second = key_site(sheaf), key_site(other)
    client, call = OAuthClient(first), tool("list_my_proposals")
    code = client.code(EDITOR)
    client.site = second
    tokens = client.redeem(code).json()
    assert [rpc(s, call, tokens["access_token"]).status_code for s in (first, second)] == [200, 200]

    client.site = first
    assert client.redeem(code).status_code == 400
    assert rpc(second, call, tokens["access_token"]).status_code == 401
    assert not list(sheaf.home.parent.rglob("secret.key"))


def test_an_allowance_is_spent_across_nodes(sheaf):
    sheaf.mirror.catalogues()
    ledgers = [Ledger(node.mirror.private, 2) for node in (sheaf, another_node(sheaf))]

    def propose(ledger, name):
        ledger.claim(["ann"], "town:1", [AccessPoint(kind="person", value=name)], busy_seconds=0)

    propose(ledgers[0], "One")
    propose(ledgers[1], "Two")
    with pytest.raises(AllowanceSpentError):
        propose(ledgers[0], "Three")


def test_the_site_explains_an_outage_and_outlives_it(sheaf, oai, postgres_url, caplog):
    import psycopg

    oai.publish("Harbour dues")
    harvest(sheaf, oai)
    site = start_site(sheaf)
    assert site.get("/search.json").json()["total"] == 1
    cut_connections()
    assert site.get("/search.json").json()["total"] == 1

    with administrator() as connection:
        name, password = connection.info.dbname, connection.info.password
        with psycopg.connect(postgres_url.replace("+psycopg", ""), autocommit=True) as server:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            ours = f"datname = '{name}' AND application_name = 'sheaf'"
            server.execute(
                f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE {ours}"
            )
            statuses = [site.get(path).status_code for path in ("/search", "/healthz")]
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert statuses == [503, 503]
    assert "Cannot connect to PostgreSQL" in caplog.text
    assert password not in caplog.text
    assert name not in caplog.text
    assert site.get("/search.json").json()["total"] == 1


def test_the_data_browser_is_closed_and_says_why(sheaf):
    site = start_site(sheaf)
    assert "PostgreSQL" in " ".join(texts(visit(site, "/data/mirror", 404), "main"))
    assert not visit(site, "/about").css('a[href^="/data"]')
