import csv
import io
import time

import pytest

from index.records import AuthorityLink, Record
from index.store.catalogues import set_state
from serve.web.saved_queries import SAVED_QUERIES
from serve.web.served_views import ATTACHED_AS
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, publish_file, start_site, texts, visit
from tests.sheaf import Sheaf


def note(sheaf, catalogue, **state):
    with sheaf.mirror.database.writing() as connection:
        set_state(connection, catalogue, **state)


def withhold(sheaf, catalogue):
    note(sheaf, catalogue, verified_at=time.time() - 31 * 86400)


@pytest.fixture(params=["all served", "another catalogue withheld"])
def site(sheaf, request):
    if request.param != "all served":
        sheaf.store(Record("1", "Old", date="1901", subjects=["Mills"]), catalogue="stale")
        withhold(sheaf, "stale")
    sheaf.store(
        Record("1", "=1+1", date="1874", level="fonds", subjects=["Piers"], creators=["Bell"]),
        Record("2", "Two\nlines", date="50 BC", level="item", parent="1"),
        Record("3", "Undated"),
    )
    return start_site(sheaf, sql_time_limit=0.5)


def ask(site, sql):
    return site.get("/data/mirror.json", params={"sql": sql, "_shape": "array"})


def test_datasette_shows_the_records_with_facets_and_every_link_works(site):
    page = visit(site, "/data/mirror/records")
    assert "fonds 1" in texts(page, ".facet-info li")
    links = [a.attributes["href"] for p in (page, visit(site, "/data")) for a in p.css("main a")]
    for address in {a for a in links if not a.startswith("#")}:
        assert site.get(address, follow_redirects=True).status_code == 200, address
    form = {"_filter_column": "level", "_filter_op": "exact", "_filter_value": "item"}
    assert texts(visit(site, "/data/mirror/records", **form), "td.col-id") == ["town:2"]


def test_every_saved_query_runs(site):
    rows = {n: site.get(f"/data/mirror/{n}.json?_shape=array").json() for n in SAVED_QUERIES}
    assert rows.pop("by-decade") == [{"decade": 1870, "catalogue": "town", "records": 1}]
    assert rows.pop("subjects") == [{"subject": "Piers", "records": 1, "counted_one_in": 1}]
    assert rows.pop("creators") == [{"creator": "Bell", "records": 1, "counted_one_in": 1}]
    assert rows.pop("largest-series") == [{"id": "town:1", "title": "=1+1", "records": 1}]
    assert [row["id"] for row in rows.pop("undated")] == ["town:3"]
    assert len(rows.pop("latest-changes")) == 3
    assert rows == {"pages-holding": []}


def test_sql_cannot_write_run_long_fill_the_memory_or_reach_beyond_the_mirror(site, sheaf):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    for sql in (
        "DELETE FROM entries",
        "WITH x AS (SELECT 1) DELETE FROM entries",
        f"{endless} SELECT count(*) FROM n",
        "SELECT zeroblob(900000000)",
        f"{endless} SELECT zeroblob(4000000) FROM n",
        f"ATTACH '{sheaf.home / 'private.db'}' AS private",
        "SELECT file FROM pragma_database_list()",
    ):
        assert ask(site, sql).status_code == 400, sql
    assert ask(site, "SELECT count(*) AS n FROM records").json() == [{"n": 3}]
    for path in ("/mirror.db", "/-/databases", "/-/threads", "/_internal", "/private"):
        assert site.get(f"/data{path}").status_code in (403, 404), path
    assert site.post("/data/mirror").status_code == 405


def test_a_visitors_mistakes_stay_out_of_the_log(site, capfd):
    assert ask(site, "SELECT secret FROM nowhere").status_code == 400
    assert site.get("/data/mirror/secret").status_code == 404
    assert capfd.readouterr() == ("", "")


def test_its_csv_holds_no_formula(site):
    for query in ("", "?_stream=on"):
        text = site.get(f"/data/mirror/records.csv{query}").text
        rows = list(csv.DictReader(io.StringIO(text, newline="")))
        assert [row["title"] for row in rows] == ["'=1+1", "Two\nlines", "Undated"]
        assert rows[1]["year_from"] == "-50"


def test_it_opens_a_home_with_an_awkward_name(tmp_path):
    with Sheaf(tmp_path / "Box #1 at 100%25 é") as sheaf:
        sheaf.store(Record("1", "Plan"))
        assert ask(start_site(sheaf), "SELECT title FROM records").json() == [{"title": "Plan"}]


def test_it_shows_neither_a_harvests_faults_nor_the_hash_of_a_hidden_parent(site, sheaf):
    sheaf.store(Record("4", "Letter", parent="hidden"))
    note(sheaf, "town", error="town:hidden failed", mark="town:hidden", resume="town:hidden")
    assert "hidden" not in ask(site, "SELECT * FROM catalogues").text
    orphans = "SELECT id FROM entries WHERE awaited_parent IS NOT NULL"
    assert len(sheaf.mirror.database.rows(orphans)) == 1
    assert ask(site, orphans).json() == []


def test_no_query_reaches_a_withheld_catalogue_until_it_is_verified_again(sheaf, oai):
    publish_file(oai, "Zqlog", text_pdf(["The Zqship sank in the fairway."]), name="zqfile.pdf")
    harvest(sheaf, oai)
    sheaf.store(Record("zqid", "Letter", authorities=[AuthorityLink("zqann", "Zqann")]))
    sheaf.store(Record("1", "Plan"), catalogue="other")
    site = start_site(sheaf)
    tables = ["entries", "records", "files", "pages", "authority_links"]
    queries = [f"SELECT * FROM {table}" for table in tables]
    # A bad JSON path is quoted in the error, and an index would offer withheld ids to it.
    queries.append("SELECT 1 FROM entries WHERE id > 'town:z' AND json_extract('{}', id)")

    def leaking(queries):
        return [sql for sql in queries if "zq" in ask(site, sql).text.lower()]

    assert leaking(queries) == queries
    withhold(sheaf, "town")
    schemas = ["main", "temp", ATTACHED_AS, f'"{ATTACHED_AS.upper()}"']
    assert leaking(queries + [f"SELECT * FROM {schema}.entries" for schema in schemas]) == []
    assert ask(site, "SELECT title FROM records").json() == [{"title": "Plan"}]
    for table in ("documents", "landing_pages", "state"):
        assert ask(site, f"SELECT * FROM {table}").json() == []
    behind = {"_where": f"id IN (SELECT id FROM {ATTACHED_AS}.entries)"}
    assert site.get("/data/mirror/records.json", params=behind).status_code == 400
    assert "withheld" in visit(site, "/data/mirror").text()
    note(sheaf, "town", verified_at=time.time())
    assert leaking(queries) == queries
