"""The short cuts that spare a large mirror from being read whole give the right answers."""

import sqlite3
from contextlib import closing

import pytest

from index.reading import catalogues
from index.records import Record
from serve.web.saved_queries import MOST_COUNTED, SAVED_QUERIES


def change(sheaf, statement):
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql(statement)


@pytest.mark.both_stores
@pytest.mark.parametrize("few", [0, catalogues.FEW_RECORDS])
def test_changes_are_counted_alike_whether_all_or_some_are_new(sheaf, monkeypatch, few):
    def changes(**arguments):
        found = sheaf.mcp("list_changes", **arguments)
        return found["added"], found["changed"], [each["id"] for each in found["changes"]]

    monkeypatch.setattr(catalogues, "FEW_RECORDS", few)
    sheaf.store(Record("1", "Old"), Record("2", "Edited"), Record("ann", "Ann", entity="person"))
    sheaf.store(Record("3", "New"), catalogue="county")
    assert changes() == (3, 0, ["county:3", "town:2", "town:1"])
    assert changes(catalogue="town") == (2, 0, ["town:2", "town:1"])

    change(sheaf, "UPDATE entries SET added_at = 1 WHERE catalogue = 'town'")
    change(sheaf, "UPDATE entries SET changed_at = 1 WHERE id = 'town:1'")
    assert changes() == (1, 1, ["county:3", "town:2"])
    assert changes(catalogue="town") == (0, 1, ["town:2"])


def test_the_commonest_subjects_are_estimated_only_where_there_are_too_many_to_count(sheaf):
    def commonest(catalogue):
        with closing(sqlite3.connect(sheaf.home / "mirror.db")) as database:
            query = SAVED_QUERIES["subjects"]["sql"]
            return database.execute(query, {"catalogue": catalogue}).fetchall()

    sheaf.store(*(Record(str(number), subjects=["Piers"]) for number in range(7)))
    sheaf.store(Record("1", subjects=["Mills"]), catalogue="county")
    assert commonest("") == [("Piers", 7, 1), ("Mills", 1, 1)]
    change(sheaf, f"UPDATE catalogues SET records = {3 * MOST_COUNTED} WHERE name = 'town'")
    assert commonest("town") == [("Piers", 6, 3)]
    assert commonest("county") == [("Mills", 1, 1)]


def test_authorities_are_listed_without_reading_the_records(sheaf):
    [(*_, plan)] = sheaf.mirror.database.rows("EXPLAIN QUERY PLAN SELECT * FROM authorities")
    assert "authorities_by_type" in plan
