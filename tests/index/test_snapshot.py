import asyncio
import sqlite3
from contextlib import closing

import pytest

from index.files.model import PDF, Document, Page
from index.files.queries import files_of
from index.files.writing import hold, set_outcome
from index.records import AuthorityLink, FileLink, Record
from index.store.writer import writing

PILOT = AuthorityLink("pilot", "Ann Bell", "person", "creator")
UNHELD = AuthorityLink("unheld", "Tom Reed", "person")


@pytest.fixture
def file(sheaf, tmp_path):
    sheaf.store(
        Record("fonds", "Harbour Board fonds"),
        Record("pilot", "Ann Bell", entity="person", date="1850-1920"),
        Record(
            "letter",
            "Letter from the café",
            date="191-?",
            subjects=["Dredging", "Łódź"],
            descriptions=["The dredger sank."],
            parent="fonds",
            authorities=[PILOT, UNHELD],
        ),
    )
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "archive.db"


def query(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(sql).fetchall()


def test_datasette_searches_facets_and_links_a_snapshot(sheaf, file):
    from datasette.app import Datasette

    assert "2 records and 1 authority" in sheaf("snapshot", file).stdout

    async def visit():
        client = Datasette(immutables=[str(file)]).client
        for words in ("dredger", "cafe", "Łódź"):
            found = await client.get(f"/archive/records.json?_search={words}&_shape=array")
            assert [(r["id"], r["year_to"]) for r in found.json()] == [("town:letter", 1919)]
        facets = (await client.get("/archive/records.json?_facet_array=subjects")).json()
        values = [facet["value"] for facet in facets["facet_results"]["subjects"]["results"]]
        assert sorted(values) == ["Dredging", "Łódź"]
        assert "Ann Bell" in (await client.get("/archive/authorities?_search=bell")).text
        assert "Letter from the café" in (await client.get("/archive/authority_links")).text

    asyncio.run(visit())


def test_a_snapshot_is_one_sound_file(sheaf, file):
    sheaf("snapshot", file)
    assert list(file.parent.iterdir()) == [file]
    assert query(file, "PRAGMA integrity_check") == [("ok",)]
    assert query(file, "PRAGMA foreign_key_check") == []
    assert query(file, "PRAGMA journal_mode") == [("delete",)]


def test_writing_it_again_leaves_no_trace_of_what_was_withdrawn(sheaf, file):
    sheaf("snapshot", file)
    with writing(sheaf.mirror.database, "town") as writer:
        writer.remove(["town:fonds"])
    assert sheaf.json("snapshot", file)["records"] == 1
    assert b"fonds" not in file.read_bytes()


def test_pages_are_searchable_only_while_their_file_is_public(sheaf, file):
    sheaf.store(Record("log", "Log", files=[FileLink("https://town.example/a.pdf", "a.pdf", PDF)]))
    ((pdf,),) = files_of(sheaf.mirror.database, [sheaf.mirror.find("town:log").number]).values()
    pages = [Page(1, "", "pdf", False, "Calm."), Page(2, "", "pdf", False, "A squall rose.")]
    with writing(sheaf.mirror.database, "town") as writer:
        hold(writer, pdf, Document("0" * 64, PDF, 10, 2), pages)
    sheaf("snapshot", file)
    search = "SELECT record_id, page FROM pages JOIN pages_fts('squall') f ON f.rowid = pages.rowid"
    assert query(file, search) == [("town:log", 2)]

    with writing(sheaf.mirror.database, "town") as writer:
        set_outcome(writer, pdf, "refused", "closed")
    sheaf("snapshot", file)
    assert b"squall" not in file.read_bytes()


def test_one_catalogue_can_be_taken_alone(sheaf, file):
    sheaf.store(Record("1", "Pit plan"), catalogue="mine")
    sheaf("snapshot", file, "--catalogue", "mine")
    assert query(file, "SELECT id FROM records") == [("mine:1",)]
    assert b"town:" not in file.read_bytes()
    assert "mine, town" in sheaf("snapshot", file, "--catalogue", "mien", code=2).stderr


def test_another_kind_of_file_is_replaced_only_by_force(sheaf, file):
    file.write_text("my notes")
    assert "--force" in sheaf("snapshot", file, code=2).stderr
    assert (file.read_text(), list(file.parent.iterdir())) == ("my notes", [file])
    sheaf("snapshot", file, "--force")
    assert query(file, "SELECT count(*) FROM records") == [(2,)]


@pytest.mark.parametrize(
    "name", ["mirror.db", "mirror.db-wal", "private.db", "sheaf.toml", "search/x", "../link.db"]
)
def test_the_mirror_is_never_overwritten(sheaf, file, name):
    (sheaf.home.parent / "link.db").symlink_to(sheaf.home / "mirror.db")
    assert "mirror itself" in sheaf("snapshot", sheaf.home / name, "--force", code=2).stderr
    assert sheaf.held() == {"town:fonds", "town:letter"}


def test_a_database_in_use_is_not_replaced(sheaf, file):
    sheaf("snapshot", file)
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text);")
        assert "open" in sheaf("snapshot", file, code=2).stderr


def test_a_place_that_cannot_hold_the_file_is_explained(sheaf, file):
    assert "folder" in sheaf("snapshot", file.parent, code=2).stderr
    assert "no folder" in sheaf("snapshot", file.parent / "missing" / "a.db", code=2).stderr
