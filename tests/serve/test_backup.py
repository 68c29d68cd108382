import gc
import os
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from serve.app import App
from serve.auth.secret import derived_key
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import publish_file, start_site
from tests.upstreams.server import Response


@pytest.fixture
def store():
    return "sqlite"


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "back ups" / "monday"


def run(sheaf, *arguments, code=0):
    """Each command of a user has a process of its own, and so no connection left open."""
    gc.collect()
    return sheaf.json(*arguments, code=code)


def found(sheaf, query=""):
    return {hit["id"] for hit in run(sheaf, "search", query, "--limit", 100)["hits"]}


def harvested(sheaf, oai):
    sheaf.add(oai.url)
    sheaf("harvest")


def test_a_new_machine_gets_records_files_takedowns_and_the_secret(sheaf, oai, saved):
    log = publish_file(oai, "Dredger log", text_pdf(["The dredger sank."]))
    letter = oai.publish("Zqlibel letter")
    harvested(sheaf, oai)
    sheaf("withdraw", letter.id)
    derived_key(App(), "test")
    secret = (sheaf.home / "secret.key").read_text()
    made = run(sheaf, "backup", saved)
    assert (made["records"], made["documents"], made["takedowns"]) == (1, 1, 1)
    assert b"Zqlibel" not in (saved / "mirror.db").read_bytes()
    assert os.name == "nt" or saved.stat().st_mode & 0o077 == 0

    shutil.rmtree(sheaf.home)
    notes = run(sheaf, "restore", saved)["notes"]
    assert "repeat it with `sheaf withdraw`" in notes[0]
    assert (sheaf.home / "secret.key").read_text() == secret
    assert len(list(sheaf.home.rglob("*.pdf"))) == 1
    assert [hit["record_id"] for hit in run(sheaf, "pages", "sank")["hits"]] == [log.id]
    sheaf("harvest")
    assert found(sheaf) == {log.id}
    assert run(sheaf, "doctor")["healthy"]


def test_a_backup_in_mid_harvest_is_whole_and_the_harvest_carries_on_from_it(sheaf, oai, saved):
    oai.fill(45)
    sheaf.add(oai.url)
    arrived, backed_up = threading.Event(), threading.Event()

    def stall(request):
        arrived.set()
        backed_up.wait()
        return oai.answer(request)

    oai.fail(oai.on_page(5), stall, times=1)
    sheaf.callback(backed_up.set)
    harvest = sheaf.spawn("harvest")
    assert arrived.wait(120)
    with closing(sqlite3.connect(sheaf.home / "mirror.db", timeout=60)) as writer:
        while not writer.execute("SELECT count(*) FROM entries").fetchone()[0]:
            assert harvest.poll() is None
        # A page that is half written when the backup starts.
        writer.execute("DELETE FROM entries")
        records = run(sheaf, "backup", saved)["records"]
        writer.rollback()
    backed_up.set()
    assert harvest.wait() == 0
    assert records in (10, 20, 30, 40)

    shutil.rmtree(sheaf.home)
    assert run(sheaf, "restore", saved)["records"] == len(found(sheaf)) == records
    sheaf("harvest")
    assert found(sheaf) == oai.public_ids()


@pytest.mark.parametrize("damaged", [False, True])
def test_later_takedowns_outlast_a_restore(sheaf, oai, saved, damaged):
    kept = oai.publish("Harbour plan")
    letter = publish_file(oai, "Zqlibel letter", text_pdf(["Zqslander"]))
    harvested(sheaf, oai)
    run(sheaf, "backup", saved)
    sheaf("withdraw", letter.id)
    if damaged:
        gc.collect()
        (sheaf.home / "mirror.db").write_bytes(b"\0" * 9000)
    assert run(sheaf, "restore", saved)["left_out"] == 1
    left = sheaf.public_bytes().lower()
    assert b"zqlibel" not in left and b"zqslander" not in left
    sheaf("harvest")
    assert found(sheaf) == {kept.id}


def test_what_the_catalogue_hid_since_stays_out_of_a_home_that_knows(sheaf, oai, saved):
    log = publish_file(oai, "Dredger log", text_pdf(["Zqslander"]))
    letter = oai.publish("Zqlibel letter")
    harvested(sheaf, oai)
    run(sheaf, "backup", saved)
    oai.hide(letter)
    oai.fail(lambda request: request.path.endswith(".pdf"), Response("No", 403))
    sheaf("harvest")
    run(sheaf, "restore", saved)
    assert found(sheaf) == {log.id}
    left = sheaf.public_bytes().lower()
    assert b"zqlibel" not in left and b"zqslander" not in left


def test_a_newer_backup_over_an_older_one_loses_nothing(sheaf, oai, saved, tmp_path):
    oai.fill(2)
    harvested(sheaf, oai)
    run(sheaf, "backup", saved)
    oai.publish("Harbour plan")
    sheaf("harvest")
    run(sheaf, "backup", tmp_path / "tuesday")
    assert run(sheaf, "restore", saved)["records"] == 2
    assert run(sheaf, "restore", tmp_path / "tuesday")["records"] == 3


def test_a_restored_site_shows_nothing_until_a_sweep_has_verified_it(sheaf, oai, saved):
    kept, letter = oai.publish("Harbour plan"), oai.publish("Libellous letter")
    harvested(sheaf, oai)
    sheaf.configure(sweep_every=30)
    run(sheaf, "backup", saved)
    oai.hide(letter)
    shutil.rmtree(sheaf.home)
    run(sheaf, "restore", saved)
    site = start_site(sheaf)
    assert site.get("/search.json").json()["hits"] == []
    assert site.get(f"/record/{letter.id}").status_code == 404
    assert "Restored from a backup" in sheaf("status").stdout
    sheaf("harvest")
    assert [hit["id"] for hit in site.get("/search.json").json()["hits"]] == [kept.id]


def test_a_removed_catalogue_and_a_replaced_secret_do_not_return(sheaf, oai, saved):
    oai.fill(3)
    harvested(sheaf, oai)
    (sheaf.home / "secret.key").write_text("leaked" * 8)
    run(sheaf, "backup", saved)
    sheaf("remove", "town", "--yes")
    (sheaf.home / "secret.key").write_text("sound" * 8)
    notes = " ".join(run(sheaf, "restore", saved)["notes"])
    assert "own secret.key was kept" in notes and "town was left out" in notes
    assert (sheaf.home / "secret.key").read_text() == "sound" * 8
    assert sheaf.held() == set()


def test_revoked_sign_ins_stay_revoked_and_later_ones_last(sheaf, oai, saved):
    def private(statement):
        with closing(sqlite3.connect(sheaf.home / "private.db")) as connection, connection:
            return connection.execute(statement).fetchall()

    oai.fill(1)
    harvested(sheaf, oai)
    private("INSERT INTO tokens VALUES ('revoked', 'a', x'00', 9e9)")
    run(sheaf, "backup", saved)
    private("UPDATE tokens SET hash = 'later'")
    run(sheaf, "restore", saved)
    assert private("SELECT hash FROM tokens") == [("later",)]


def test_a_restore_is_refused_under_a_running_server(sheaf, oai, saved):
    oai.fill(2)
    harvested(sheaf, oai)
    run(sheaf, "backup", saved)
    gc.collect()
    assert "reading room" in sheaf.spawn("serve", "--port", 0).stdout.readline()
    assert "Stop `sheaf serve`" in sheaf("restore", saved, code=1).stderr
    assert run(sheaf, "status")["catalogues"][0]["last_error"] is None


@pytest.mark.parametrize("name", ["mirror.db", "private.db", "sheaf.toml"])
def test_a_damaged_backup_is_refused_before_anything_changes(sheaf, oai, saved, name):
    oai.fill(2)
    harvested(sheaf, oai)
    run(sheaf, "backup", saved)
    (saved / name).write_bytes((saved / name).read_bytes()[:-1])
    assert f"{name} is missing or changed" in sheaf("restore", saved, code=1).stderr
    assert found(sheaf) == oai.public_ids()


def test_mistakes_get_one_line_and_write_nothing(sheaf, oai, saved, tmp_path, monkeypatch):
    assert "There is no mirror" in sheaf("backup", saved, code=2).stderr
    assert "no whole backup" in sheaf("restore", tmp_path, code=2).stderr
    assert not (sheaf.home.exists() or saved.parent.exists())
    sheaf.store()
    assert "already exists" in sheaf("backup", tmp_path, code=2).stderr
    monkeypatch.setenv("SHEAF_DATABASE_URL", "postgresql:///unused")
    assert "PostgreSQL" in sheaf("backup", saved, code=2).stderr
