"""Naming the database, and moving an embedded mirror into it."""

import gc
import socket
import sys

import pytest
from sqlalchemy import make_url

from index.records import Record
from index.store.database import insert_rows
from serve.app import App
from serve.auth.identity import Identity
from serve.auth.tokens import Grant, Tokens
from tests.cluster.nodes import administrator, another_node
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, publish_file
from tests.upstreams.postgres import new_database


@pytest.fixture
def empty_database(postgres_url):
    with new_database(postgres_url) as url:
        yield url


def spelt(url, **changes):
    return make_url(url).set(**changes).render_as_string(hide_password=False)


def let_go(sheaf):
    """Close what this process still has open of the embedded mirror."""
    sheaf.mirror.close()
    gc.collect()


def test_a_wrong_url_is_explained_and_never_repeated(sheaf, empty_database, monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for url, code, reason in [
            (spelt(empty_database, password="zqx"), 1, "refused the user or the password"),
            (spelt(empty_database, database="zqx"), 1, "does not exist"),
            (spelt(empty_database, password="zqx", port=silent.getsockname()[1]), 1, "is down"),
            (f"{empty_database}?zqx=1", 1, "not a valid PostgreSQL URL"),
            (spelt(empty_database, password="zqx").replace("zqx", "zqx%zz"), 1, "not a valid"),
            ("postgresql://sheaf:a@zqx@/sheaf", 2, "%40"),
            ("mysql://sheaf:zqx@/sheaf", 2, "postgresql://USER"),
        ]:
            monkeypatch.setenv("SHEAF_DATABASE_URL", url)
            [line] = sheaf("status", code=code).stderr.splitlines()
            assert reason in line
            assert not [part for part in ("zqx", "127.0.0.1", "test_") if part in line]
    assert not (sheaf.home / "mirror.db").exists()


def test_a_missing_driver_is_named(sheaf, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "index.store.postgres", raising=False)
    monkeypatch.setenv("SHEAF_DATABASE_URL", "postgresql:///sheaf")
    assert ".[cluster]" in sheaf("status", code=1).stderr


def test_an_embedded_search_loads_nothing_of_postgresql(sheaf, monkeypatch):
    sheaf.store(Record("1", "Harbour dues"))
    assert sheaf.mirror.private
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = sheaf.spawn("search", "harbour").communicate(timeout=120)[1]
    assert "index.store.sqlite" in imported
    assert "postgres" not in imported
    assert "psycopg" not in imported


def test_owning_the_database_is_all_the_privilege_needed(sheaf, empty_database, monkeypatch):
    name = make_url(empty_database).database
    monkeypatch.setenv("SHEAF_DATABASE_URL", empty_database)
    with administrator() as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'p@ss/word'")
        connection.execute(f"ALTER DATABASE {name} OWNER TO {name}")
    url = spelt(empty_database, drivername="postgres", username=name, password="p@ss/word")
    monkeypatch.setenv("SHEAF_DATABASE_URL", url)
    sheaf.store(Record("1", "Harbour dues"), Record("2", "Harbour letter"))
    sheaf("withdraw", "town:2")
    assert sheaf.json("search", "harbour")["total"] == 1


def test_migrate_moves_everything_and_the_next_harvest_carries_on(
    sheaf, oai, empty_database, monkeypatch
):
    records = oai.fill(25)
    publish_file(oai, "Harbour letter", text_pdf(["The dredger sank."]))
    harvest(sheaf, oai)
    sheaf("withdraw", records[0].id)
    app = App(sheaf.home)
    token = Tokens(app).issue("session", Grant(Identity("ann")))
    app.mirror.close()
    asked = [("search", "ledger"), ("pages", "dredger"), ("show", records[1].id), ("changes",)]
    before = [sheaf.json(*command) for command in asked]
    let_go(sheaf)

    monkeypatch.setenv("SHEAF_DATABASE_URL", empty_database)
    assert "sheaf migrate" in sheaf("harvest", code=2).stderr
    other = another_node(sheaf)
    other("status")
    rows = sheaf.json("migrate")["rows"]

    assert [rows[name] for name in ("records", "pages", "takedowns", "tokens")] == [25, 1, 1, 1]
    for node in (sheaf, other):
        assert [node.json(*command) for command in asked[:3]] == before[:3]
    assert Tokens(App(other.home)).find("session", token)
    assert not list(sheaf.home.glob("*.db*"))
    oai.publish("Overnight")
    [report] = other.json("harvest")["catalogues"]
    assert [report[key] for key in ("added", "changed", "records", "files")] == [1, 0, 26, 0]

    monkeypatch.delenv("SHEAF_DATABASE_URL")
    assert "belongs to a cluster" in sheaf("harvest", code=2).stderr


def test_a_migration_that_cannot_be_whole_moves_nothing(sheaf, empty_database, monkeypatch):
    assert "SHEAF_DATABASE_URL" in sheaf("migrate", code=2).stderr
    sheaf.store(Record("1", "Harbour dues"), Record("2", "Harbour letter"))
    monkeypatch.setenv("SHEAF_DATABASE_URL", empty_database)
    assert "Stop `sheaf serve`" in sheaf("migrate", code=1).stderr
    let_go(sheaf)

    with monkeypatch.context() as patch:
        patch.setattr("index.store.moving.insert_rows", lambda c, t, r: insert_rows(c, t, r[:1]))
        assert "1 of the 2 rows of entries" in sheaf("migrate", code=1).stderr
    other = another_node(sheaf)
    assert other.held() == set()

    other.store(Record("3", "Another mirror"))
    assert "already holds a mirror" in sheaf("migrate", code=2).stderr
    assert other.held() == {"town:3"}
    monkeypatch.delenv("SHEAF_DATABASE_URL")
    assert sheaf.json("search", "harbour")["total"] == 2
