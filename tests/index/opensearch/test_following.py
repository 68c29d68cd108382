"""An index on OpenSearch follows the store, is disposable, and belongs to no one node."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from index.errors import UsageError
from index.mirror import Mirror
from index.opensearch import reader, writer
from index.reading.search import matching_entries, search_records, similar_records
from index.records import Record
from index.store.writer import writing
from tests.upstreams.library import library, pages_with  # noqa: F401
from tests.upstreams.opensearch import ask

pytestmark = pytest.mark.parametrize("search_engine", ["opensearch"], indirect=True)

MARKER = "zqxwvmarker"


@pytest.fixture
def server(opensearch_url, search_engine):
    """Ask OpenSearch itself. `{}` in a path is this test's name for its indexes."""
    name = os.environ["SHEAF_SEARCH_URL"].rpartition("/")[2]
    return lambda method, path, body=None: ask(opensearch_url, method, path.format(name), body)


def remove(sheaf, *ids):
    with writing(sheaf.mirror.database, "town") as store:
        store.remove(list(ids))


def another_node(sheaf):
    mirror = sheaf.mirror
    home = sheaf.home.with_name("other") if mirror.shared else sheaf.home
    return closing(Mirror(home, database_url=mirror.database_url, search_url=mirror.search_url))


def titles(mirror, query=""):
    results = search_records(mirror, query)
    assert results.total == len(results.hits)
    return sorted(hit.title for hit in results.hits)


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_no_node_shows_or_counts_a_removed_record_while_another_holds_up_the_index(sheaf):
    sheaf.store(
        Record("gone", f"Dues {MARKER}", "https://town.example/gone", subjects=[MARKER]),
        Record("child", "Letters", parent="gone"),
        Record("kept", "Dues", subjects=["Tax"]),
    )
    with another_node(sheaf) as other:
        assert search_records(other, MARKER).total == 2
        assert other.find("https://town.example/gone").id == "town:gone"
        with sheaf.mirror.index.engine.writing(wait=True):
            remove(sheaf, "town:gone")
            everything = search_records(other, facets=["subject", "collection"])
            assert MARKER not in everything.model_dump_json()
            assert "still being indexed" in everything.note
            assert titles(other, "dues") == ["Dues"]
            for query in (MARKER, MARKER[:-1], MARKER[:4] + "*"):
                results = search_records(other, query)
                assert (results.total, results.spellings) == (0, {})
            with pytest.raises(UsageError, match=r"values are: Tax\.$"):
                search_records(other, filters={"subject": MARKER})
            assert other.index.locate("https://town.example/gone") == []
            assert similar_records(other, other.find("town:kept")) == []
        assert (titles(other), search_records(other).note) == (["Dues", "Letters"], None)
        assert sheaf.mirror.index.engine.state().sequence == other.store.head().sequence
        assert not [*sheaf.home.glob("search"), *other.home.glob("search")]


def test_a_missing_outdated_or_foreign_index_is_rebuilt_by_the_next_search(sheaf, server):
    sheaf.store(Record("a", "Harbour dues"))
    assert titles(sheaf.mirror) == ["Harbour dues"]
    for change in (None, {"version": "0"}, {"store": "other"}, {"sequence": 99}, {"sequence": "?"}):
        [(before, held)] = server("GET", "/{}-records/_mapping").items()
        if change:
            server("PUT", f"/{before}/_mapping", {"_meta": held["mappings"]["_meta"] | change})
        else:
            server("DELETE", f"/{before}")
        assert titles(sheaf.mirror) == ["Harbour dues"], change
        [after] = server("GET", "/{}-*/_alias")
        assert after != before


def test_searches_get_whole_answers_while_another_node_rebuilds(sheaf):
    sheaf.store(*(Record(str(n), f"Dues {n}", types=["Letter"]) for n in range(50)))

    def rebuild():
        with another_node(sheaf) as other:
            for _ in range(3):
                other.index.rebuild()

    answers = []
    with ThreadPoolExecutor() as pool:
        rebuilding = pool.submit(rebuild)
        while not (answers and rebuilding.done()):
            results = search_records(sheaf.mirror, f"dues OR w{len(answers)}", facets=["type"])
            answers.append((results.total, results.facets["type"][0].count))
        rebuilding.result()
    assert set(answers) == {(50, 50)}


def test_an_export_outlives_the_index_that_it_began_on(sheaf, monkeypatch):
    monkeypatch.setattr(reader, "_SCROLL_BATCH", 4)
    sheaf.store(*(Record(str(n), "Dues") for n in range(10)))
    entries = matching_entries(sheaf.mirror, "dues")
    first = next(entries)
    sheaf("reindex")
    assert [entry.id for entry in (first, *entries)] == [f"town:{n}" for n in range(10)]


def test_a_writer_that_stops_before_it_publishes_loses_and_doubles_nothing(sheaf):
    sheaf.store(Record("a", "Old"), Record("b", "Dues"))
    index = sheaf.mirror.index
    index.catch_up(wait=True)
    state = index.engine.state()
    sheaf.store(Record("a", "Older news"), Record("c", "New"), Record("d", "Brief"))
    delayed = index.batch_after(state.sequence)
    delayed = delayed._replace(documents=list(delayed.documents))

    def send(batch):
        with closing(index.engine.writer(state.generation, index.layout)) as stopped:
            stopped.apply(batch)

    send(index.batch_after(state.sequence))
    sheaf.store(Record("a", "New"))
    remove(sheaf, "town:b", "town:d")
    assert titles(sheaf.mirror) == ["New", "New"]
    send(delayed)
    sheaf.store(Record("e", "Last"))
    assert titles(sheaf.mirror) == ["Last", "New", "New"]


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_long_harvest_on_one_node_does_not_hold_up_a_takedown_on_another(sheaf):
    following, done = threading.Event(), threading.Event()

    def stop():
        following.set()
        return done.is_set()

    sheaf.store(Record("a", "Gone"), Record("b", "Kept"))
    with another_node(sheaf) as other, ThreadPoolExecutor() as pool:
        other.index.engine.turn_seconds = 0.2
        follower = pool.submit(other.index.follow, stop)
        try:
            following.wait()
            sheaf("withdraw", "town:a")
            assert not follower.done()
            sheaf.store(Record("c", "Last"))
        finally:
            done.set()
        follower.result()
    assert sheaf.mirror.index.engine.state().sequence == sheaf.mirror.store.head().sequence
    assert titles(sheaf.mirror) == ["Kept", "Last"]


def test_a_busy_server_is_asked_again(sheaf, monkeypatch):
    bulk, refusals = writer.OpenSearchWriter._bulk, [429, 429]

    def busy(self, body):
        if refusals:
            raise self._server.refusal(refusals.pop(), None)
        bulk(self, body)

    monkeypatch.setattr(writer, "BUSY_WAITS", (0, 0))
    monkeypatch.setattr(writer.OpenSearchWriter, "_bulk", busy)
    sheaf.store(Record("a", "Dues"))
    assert (titles(sheaf.mirror), refusals) == (["Dues"], [])


def test_pages_are_found_in_order_and_leave_with_their_record(sheaf, library, server):  # noqa: F811
    late = library.deposit("Late", ["herring", "no fish", "salt herrings"], date="1920")
    early = library.deposit("Early", [f"herring {MARKER}"], date="1901")
    sheaf("harvest")
    in_late = [(late.id, 1), (late.id, 3)]
    assert pages_with(sheaf, "herring", sort="page") == [*in_late, (early.id, 1)]
    assert pages_with(sheaf, "herring", sort="oldest") == [(early.id, 1), *in_late]
    assert pages_with(sheaf, "herring", from_year=1910) == in_late
    assert pages_with(sheaf, '"salt herrings"', within=late.id) == [(late.id, 3)]
    library.serve(late.path, ["mackerel"])
    sheaf("harvest", "--full")
    assert pages_with(sheaf, "herring OR mackerel", sort="page") == [(late.id, 1), (early.id, 1)]
    with sheaf.mirror.database.lock("index.pages", wait=True):
        remove(sheaf, early.id)
        assert pages_with(sheaf, MARKER) == []


def test_a_takedown_leaves_no_word_in_the_indexes(sheaf, library, server):  # noqa: F811
    def held(index, field):
        """Statistics count deleted documents for as long as their words are kept."""
        asked = {"doc": {field: MARKER}, "term_statistics": True}
        vectors = server("POST", f"/{{}}-{index}/_termvectors", asked)["term_vectors"]
        return vectors[field]["terms"][MARKER].get("doc_freq", 0)

    secret = library.deposit(MARKER, [f"says {MARKER}"])
    for n in range(12):
        library.deposit(f"Kept {n}", [f"herring {n}"])
    sheaf("harvest")
    assert held("records", "title") and held("pages", "text")
    sheaf("withdraw", secret.id)
    assert held("records", "title") == held("pages", "text") == 0
    assert len(server("GET", "/{}-*/_alias")) == 2
