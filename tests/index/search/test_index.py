"""The index follows the store, and is disposable."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from index.errors import UsageError
from index.mirror import Mirror
from index.reading.search import matching_entries, search_records, similar_records
from index.records import Record
from index.search import derived
from index.search.folder import Folder
from index.store.catalogues import set_state

MARKER = "zqxwvmarker"


@pytest.fixture
def folder(sheaf):
    return Folder(sheaf.home / "search" / "records")


def held_words(sheaf):
    """Every title word in the index's files, those of deleted documents included."""
    searcher = sheaf.mirror.index.view().searcher.tantivy
    return {word for word, _ in searcher.terms_with_prefix("title", "")}


def test_a_running_server_sees_additions_changes_and_removals(sheaf, remove):
    def titles():
        return sorted(hit["title"] for hit in sheaf.mcp("search_records", query="dues")["hits"])

    assert titles() == []
    sheaf.store(Record("a", "Harbour dues"), Record("b", "Market dues"))
    assert titles() == ["Harbour dues", "Market dues"]
    sheaf.store(Record("a", "Harbour fees"), Record("c", "Canal dues"))
    sheaf.mirror.index.rebuild()
    assert titles() == ["Canal dues", "Market dues"]
    remove("b")
    assert titles() == ["Canal dues"]


def test_a_lagging_index_answers_at_once_with_no_trace_of_a_removed_record(
    sheaf, find, remove, folder
):
    sheaf.store(
        Record("gone", f"Dues {MARKER}", "https://town.example/gone", subjects=[MARKER]),
        Record("child", "Letters", parent="gone"),
        Record("kept", "Dues", subjects=["Tax"]),
    )
    assert set(find(MARKER)) == {"gone", "child"}
    with folder.lock(wait=True):
        remove("gone")
        everything = search_records(sheaf.mirror, facets=["subject", "collection"])
        assert MARKER not in everything.model_dump_json()
        assert "still being indexed" in everything.note
        assert search_records(sheaf.mirror, "dues").total == 1
        for query in (MARKER, MARKER[:-1], MARKER[:4] + "*"):
            results = search_records(sheaf.mirror, query)
            assert (results.total, results.spellings) == (0, {})
        with pytest.raises(UsageError, match=r"values are: Tax\.$"):
            find(filters={"subject": MARKER})
        assert sheaf.mirror.index.locate("https://town.example/gone") == []
        assert similar_records(sheaf.mirror, sheaf.mirror.find("town:kept")) == []
    assert (find(MARKER), set(find())) == ([], {"child", "kept"})


def test_a_withheld_catalogue_shows_nowhere(sheaf):
    sheaf.store(Record("a", f"Dues {MARKER}", subjects=[MARKER]), catalogue="stale")
    sheaf.store(Record("b", "Dues"))
    with sheaf.mirror.database.writing() as connection:
        set_state(connection, "stale", verified_at=1.0)
    with closing(Mirror(sheaf.home, max_age_days=30)) as served:
        results = search_records(served, "dues", facets=["subject", "catalogue"])
        assert (results.total, results.facets["subject"]) == (1, [])
        assert "withheld" in search_records(served, MARKER[:-1]).note
        assert [entry.id for entry in matching_entries(served)] == ["town:b"]
    assert search_records(sheaf.mirror, "dues").total == 2


def test_the_words_of_a_removed_record_leave_a_small_index_with_the_harvest(sheaf, find, remove):
    sheaf.store(Record("gone", MARKER), Record("kept", "Dues"))
    assert find(MARKER) == ["gone"]
    remove("gone")
    assert MARKER in held_words(sheaf)
    sheaf.mirror.index.catch_up(wait=True)
    assert held_words(sheaf) == {"dues"}
    assert len(list((sheaf.home / "search" / "records").glob("index-*"))) == 1


def test_they_leave_a_large_index_on_request_or_after_a_week(sheaf, remove, monkeypatch):
    monkeypatch.setattr(derived, "QUICK_REBUILD_BYTES", 0)
    index = sheaf.mirror.index
    sheaf.store(Record("a", "First"), Record("b", "Second"), Record("c", "Kept"))
    index.catch_up(wait=True)
    remove("a")
    index.catch_up(wait=True)
    assert "first" in held_words(sheaf)
    index.scrub()
    assert "first" not in held_words(sheaf)
    remove("b")
    monkeypatch.setattr(derived, "RESIDUE_SECONDS", -1)
    index.catch_up(wait=True)
    assert held_words(sheaf) == {"kept"}


def change_state(path, **values):
    state = path / "state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | values))


def replace(file, content):
    """Cutting a file that this process still has mapped would kill the process."""
    file.unlink()
    file.write_bytes(content)


def overwrite(path, pattern):
    for file in path.glob(f"index-*/{pattern}"):
        content = file.read_bytes()
        kept = len(content) - int.from_bytes(content[-8:-4], "little") - 8
        replace(file, b"\xff" * kept + content[kept:])


DAMAGE = {
    "missing": shutil.rmtree,
    "empty state": lambda path: (path / "state.json").write_bytes(b""),
    "another version": lambda path: change_state(path, version="0"),
    "another store": lambda path: change_state(path, store="other"),
    "ahead of a restored store": lambda path: change_state(path, sequence=99),
    "no segment": lambda path: next(path.glob("index-*/*.idx")).unlink(),
    "cut segment": lambda path: replace(next(path.glob("index-*/*.term")), b"cut"),
    "bad list of segments": lambda path: next(path.glob("index-*/meta.json")).write_text("{"),
    "overwritten terms": lambda path: overwrite(path, "*.term"),
    "overwritten columns": lambda path: overwrite(path, "*.fast"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_by_the_next_search(sheaf, folder, damage):
    sheaf.store(Record("a", "Harbour dues"))
    sheaf("search", "dues")
    before = folder.state().generation
    DAMAGE[damage](folder.path)
    assert sheaf.json("search", "dues")["total"] == 1
    assert folder.state().generation != before


def test_a_harvest_notices_damage_that_no_search_has_met(sheaf, folder):
    sheaf.store(Record("a", "Harbour dues"))
    sheaf("search", "dues")
    before = folder.state().generation
    assert folder.is_intact(before)
    positions = next(folder.path.glob("index-*/*.pos"))
    replace(positions, b"\x7f" + positions.read_bytes()[1:])
    sheaf.mirror.index.catch_up(wait=True)
    assert folder.state().generation != before


KILLED_WRITER = """
import os, sys
from pathlib import Path
from index.mirror import Mirror
from index.search import embedded, folder
owner, name = {"commit": (embedded.TantivyWriter, "commit"), "publish": (folder.Folder, "publish")}[sys.argv[2]]
setattr(owner, name, lambda *_: os._exit(9))
Mirror(Path(sys.argv[1])).index.catch_up(wait=True)
"""  # noqa: E501


@pytest.mark.parametrize("before", ["commit", "publish"])
def test_a_writer_that_dies_loses_and_doubles_nothing(sheaf, find, remove, before):
    sheaf.store(Record("a", "Old"), Record("b", "Dues"))
    assert find("old") == ["a"]
    sheaf.store(Record("a", "New"), Record("c", "New"))
    remove("b")
    died = subprocess.run([sys.executable, "-c", KILLED_WRITER, sheaf.home, before], check=False)
    assert died.returncode == 9
    assert search_records(sheaf.mirror).total == 2
    assert sorted(find("new")) == ["a", "c"]


def test_searches_answer_while_a_follower_indexes_and_it_ends_with_the_backlog(
    sheaf, find, monkeypatch
):
    monkeypatch.setattr(derived, "COMMIT_SECONDS", 0)
    following, done = threading.Event(), threading.Event()

    def stop():
        following.set()
        return done.is_set()

    with closing(Mirror(sheaf.home)) as other, ThreadPoolExecutor() as pool:
        follower = pool.submit(other.index.follow, stop)
        try:
            following.wait()
            sheaf.store(Record("a", "Dues"))
            while find("dues") != ["a"]:
                assert not follower.done()
            sheaf.store(Record("b", "Dues"))
        finally:
            done.set()
        follower.result()
    assert Folder(sheaf.home / "search" / "records").state().sequence == 2
    assert sorted(find("dues")) == ["a", "b"]


def test_many_threads_get_whole_answers_from_a_missing_index_and_during_rebuilds(sheaf):
    sheaf.store(*(Record(str(n), "Dues", types=["Letter"]) for n in range(50)))

    def search(turn):
        if turn % 20 == 19:
            with closing(Mirror(sheaf.home)) as other:
                other.index.rebuild()
        results = search_records(sheaf.mirror, "dues", facets=["type"])
        return results.total, results.facets["type"][0].count

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(search, range(100))) == {(50, 50)}


def test_an_index_that_cannot_be_written_says_so_or_answers_with_what_it_has(sheaf, folder):
    sheaf.store(Record("a", "Dues"))
    sheaf("search", "dues")
    sheaf.store(Record("b", "Dues"))
    (folder.path / "state.new").mkdir()
    assert "still being indexed" in sheaf.json("search", "dues")["note"]
    (folder.path / "state.json").unlink()
    assert "Cannot write the search index" in sheaf("search", "dues", code=1).stderr
