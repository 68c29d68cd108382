import csv
import io

import pytest

from index.records import Record

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture(autouse=True)
def records(sheaf):
    sheaf.store(
        Record("1", "Harbour plan", date="1910s", subjects=["Docks"], descriptions=["Inked."]),
        Record("2", "=Tide table\x1b[2J"),
    )


def test_rows_print_as_a_table_that_a_terminal_will_not_obey(sheaf):
    assert sheaf("sql", "SELECT title, year_to FROM records ORDER BY id;").stdout.splitlines() == [
        "title           year_to",
        "Harbour plan    1919",
        "=Tide table[2J",
    ]


def test_json_keeps_types_and_every_column(sheaf):
    query = "SELECT r.id, s.id, year_from, x'ff' AS b, value, description"
    query += " FROM records r, (SELECT 7 AS id) s, json_each(r.subjects)"
    assert sheaf.json("sql", query) == [
        {"id": "town:1", "id_": 7, "year_from": 1910, "b": "ff", "value": "Docks"}
        | {"description": "Inked."}
    ]
    assert sheaf.json("sql", "SELECT * FROM records WHERE 0") == []


def test_csv_cells_are_not_formulas(sheaf):
    text = sheaf("sql", "SELECT title, -5 AS '=n' FROM records WHERE id = 'town:2'", "--csv").stdout
    assert list(csv.reader(io.StringIO(text))) == [["title", "'=n"], ["'=Tide table[2J", "-5"]]


def test_a_table_says_when_it_is_cut_and_csv_is_whole(sheaf):
    query = f"{ENDLESS} SELECT i FROM n LIMIT 1500"
    assert "first 1,000 rows" in sheaf("sql", query).stderr
    assert len(sheaf("sql", query, "--csv").stdout.splitlines()) == 1501


def test_the_columns_can_be_listed(sheaf):
    for query in ("PRAGMA table_info(records)", "SELECT * FROM pragma_table_info('records')"):
        assert "year_from" in [column["name"] for column in sheaf.json("sql", query)]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM entries",
        "DELETE FROM records",
        "WITH x AS (SELECT 1) UPDATE entries SET body = '{{}}' RETURNING id",
        "UPDATE sqlite_master SET sql = ''",
        "DROP VIEW records",
        "CREATE TEMP TABLE copy AS SELECT * FROM records",
        "ATTACH '{home}/private.db' AS private",
        "ATTACH '{home}/new.db' AS new",
        "VACUUM",
        "VACUUM INTO '{home}/new.db'",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "SELECT 1; DELETE FROM entries",
        "SELECT load_extension('{home}/none')",
    ],
)
def test_nothing_but_reading_the_mirror_is_possible(sheaf, statement):
    assert sheaf.mirror.private.path.exists()
    before = sheaf.json("sql", "SELECT * FROM records")
    ran = sheaf("sql", statement.format(home=sheaf.home), code=2)
    assert (ran.stdout, len(ran.stderr.splitlines())) == ("", 1)
    assert sheaf.json("sql", "SELECT * FROM records") == before
    assert not (sheaf.home / "new.db").exists()


@pytest.mark.parametrize("select", ["count(*)", "i"])
def test_an_endless_query_is_stopped(sheaf, select):
    ran = sheaf("sql", f"{ENDLESS} SELECT {select} FROM n", "--csv", "--timeout", "0.05", code=1)
    assert "--timeout" in ran.stderr


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("", "Give a query"),
        ("SELEC 1", "syntax error"),
        ("SELECT * FROM record", "`records`"),
        ("SELECT titel FROM records", "table_info"),
        ("SELECT zeroblob(900000000)", "too big"),
    ],
)
def test_a_wrong_query_is_explained(sheaf, query, advice):
    assert advice in sheaf("sql", query, code=2).stderr
