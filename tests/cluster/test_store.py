"""What the rest of Sheaf relies on in a store, whichever engine holds it."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from index.records import Item, Record
from index.store.catalogues import enrol
from index.store.entries import decode_record
from index.store.tables import entries
from index.store.writer import writing
from serve.app import App

pytestmark = pytest.mark.both_stores


@pytest.fixture
def connect(sheaf):
    """Opens the mirror afresh, as another process would."""

    def connect():
        mirror = App(sheaf.home).mirror
        sheaf.callback(mirror.close)
        return mirror

    return connect


@pytest.mark.parametrize("part", ["database", "private"])
def test_writers_take_turns_even_where_they_touch_no_common_row(sheaf, connect, part):
    with getattr(sheaf.mirror, part).writing() as connection:
        connection.exec_driver_sql("CREATE TABLE tickets (number integer)")

    def draw(database):
        for _ in range(25):
            with database.writing() as connection:
                drawn = connection.exec_driver_sql("SELECT count(*) FROM tickets").scalar()
                connection.exec_driver_sql(f"INSERT INTO tickets VALUES ({drawn})")

    with ThreadPoolExecutor() as pool:
        list(pool.map(draw, [getattr(connect(), part) for _ in range(4)]))
    with getattr(sheaf.mirror, part).reading() as connection:
        numbers = connection.exec_driver_sql("SELECT number FROM tickets").scalars()
        assert sorted(numbers) == list(range(100))


def test_a_follower_misses_no_change_of_writers_that_dawdle_or_give_up(sheaf, connect):
    def write(name):
        mirror, chance = mirrors[name], random.Random(name)
        enrol(mirror.database, name, name, "https://town.example", "oai")
        for turn in range(30):
            try:
                with writing(mirror.database, name) as writer:
                    writer.put([Item(Record(str(chance.randrange(12)), f"Version {turn}"), "1")])
                    writer.remove([f"{name}:{chance.randrange(24)}"])
                    # It has its sequence numbers, and a later writer could now overtake it.
                    threading.Event().wait(chance.random() / 200)
                    if chance.random() < 0.2:
                        raise InterruptedError
            except InterruptedError:
                pass

    mirrors, store = {name: connect() for name in "abc"}, sheaf.mirror.store
    followed, reached = {}, 0
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, name) for name in mirrors]
        while not all(each.done() for each in writers) or reached < store.head().sequence:
            changed, removed, reached = store.changes_after(reached, 3)
            followed |= {each.number: decode_record(each.body).title for each in changed}
            for number in removed:
                followed.pop(number, None)
        assert [each.result() for each in writers] == [None] * 3

    assert followed == {e.number: e.record.title for page in store.scan() for e in page}
    assert sum(state.records for state in sheaf.mirror.catalogues().values()) == len(followed) > 9


def test_processes_that_find_it_empty_together_lay_it_out_once(sheaf, connect):
    with ThreadPoolExecutor() as pool:
        mirrors = list(pool.map(lambda _: connect(), range(4)))
        assert len(set(pool.map(lambda mirror: mirror.private, mirrors))) == 4
    assert len({mirror.store.head() for mirror in mirrors}) == 1


def test_a_read_neither_waits_for_a_writer_nor_sees_its_work(sheaf, connect):
    sheaf.store(Record("1", "Before"))
    reader = connect()
    with writing(sheaf.mirror.database, "town") as writer:
        writer.put([Item(Record("1", "After"), "2")])
        assert reader.find("town:1").record.title == "Before"
    assert reader.find("town:1").record.title == "After"


def test_a_named_lock_has_one_holder(sheaf, connect):
    ours, theirs = sheaf.mirror.database, connect().database
    with ours.lock("one") as held, theirs.lock("one") as refused, theirs.lock("two") as other:
        assert (bool(held), refused, bool(other)) == (True, None, True)
        assert theirs.is_locked("one")
        with ours.fenced(held).writing():
            pass
    assert not theirs.is_locked("one")
    with theirs.lock("one", wait=True) as held:
        assert held


def test_a_page_far_past_the_end_is_only_empty(sheaf):
    sheaf.store(Record("1", "Fonds"), Record("2", "File", parent="1"))
    assert len(sheaf.mirror.store.children("town:1", limit=10)) == 1
    assert sheaf.mirror.store.children("town:1", limit=10, offset=10**11) == []


def test_awkward_text_is_kept_and_an_awkward_id_is_only_missing(sheaf):
    title = "50% \\N \\u0000 \\. tab\t 'quote' \"𠮷\"\r\n"
    sheaf.store(
        Record("a\\b%s\t:x", title, creators=["Ito", "Ōe"], descriptions=["One", "Two"]),
        Record("nul", "With \0 inside"),
        Record("ito", "Ito", entity="person"),
    )
    assert sheaf.mirror.find("town:a\\b%s\t:x").record.title == title
    assert "No public record" in sheaf.mcp.error("get_record", id="town:nul\0x")
    with sheaf.mirror.database.reading() as connection:
        ask = connection.exec_driver_sql
        query = "SELECT title, CAST(creators AS text), description FROM records ORDER BY id"
        awkward, with_nul = ask(query).all()
        assert ask("SELECT name, type FROM authorities").all() == [("Ito", "person")]
    assert (awkward[0], json.loads(awkward[1]), awkward[2]) == (title, ["Ito", "Ōe"], "One\n\nTwo")
    assert with_nul[0].startswith("With ")


@pytest.mark.parametrize("picked_out_below", [3, 100])
def test_one_catalogue_is_scanned_alone_in_order_of_arrival(sheaf, monkeypatch, picked_out_below):
    monkeypatch.setattr("index.store.entries.PICKED_OUT_BELOW", picked_out_below)
    for name in "dbca":
        for catalogue in ("town", "town-hall"):
            sheaf.store(Record(name, name.upper()), catalogue=catalogue)
    pages = sheaf.mirror.store.scan(entries.c.id != "town:c", catalogue="town")
    assert [entry.id for page in pages for entry in page] == ["town:d", "town:b", "town:a"]
