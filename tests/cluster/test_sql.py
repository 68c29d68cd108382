import os
import secrets
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import make_url

from index.records import Record
from tests.cluster.nodes import administrator, on_postgresql

pytestmark = on_postgresql


@pytest.fixture
def reader(sheaf, monkeypatch):
    """The role that docs/cluster.md describes, over a mirror with one takedown."""
    sheaf.store(Record("1", "Harbour dues", date="1898", creators=["Ito"]), Record("zqhiddenx"))
    sheaf("withdraw", "town:zqhiddenx")
    role = f"reader_{secrets.token_hex(4)}"
    with administrator() as connection:
        connection.execute(
            f"CREATE ROLE {role} LOGIN PASSWORD 'quiet'; GRANT USAGE ON SCHEMA sheaf TO {role};"
            f"GRANT SELECT ON ALL TABLES IN SCHEMA sheaf TO {role}"
        )
    url = make_url(os.environ["SHEAF_DATABASE_URL"]).set(username=role, password="quiet")
    monkeypatch.setenv("SHEAF_DATABASE_READER_URL", url.render_as_string(hide_password=False))
    return role


def test_queries_read_public_data_and_can_do_nothing_else(sheaf, reader):
    query = "SELECT title, creators, avg(year_from) AS year FROM records WHERE title LIKE 'H%'"
    assert sheaf.json("sql", f"{query} GROUP BY 1, 2;") == [
        {"title": "Harbour dues", "creators": '["Ito"]', "year": 1898}
    ]
    assert len(sheaf.json("sql", "SELECT generate_series(1, 2500)")) == 2500
    assert sheaf.json("sql", "SELECT added_at FROM records")[0]["added_at"].endswith("Z")
    for refused in (
        "SELECT * FROM sheaf_private.takedowns",
        "SELECT query_to_xml('SELECT * FROM sheaf_private.takedowns', true, true, '')",
        "SELECT set_config('role', 'sheaf', false)",
        "SELECT 1; DELETE FROM entries",
        "DELETE FROM entries",
        "",
    ):
        ran = sheaf("sql", refused, code=2)
        assert (ran.stdout, ran.stderr.count("\n")) == ("", 1)
    assert "--timeout" in sheaf("sql", "SELECT pg_sleep(100)", "--timeout", 1, code=1).stderr
    assert sheaf.held() == {"town:1"}


def test_the_planners_samples_forget_a_withdrawn_record(sheaf, reader):
    sheaf.store(Record("zqsampledx"), Record("3"))
    with administrator() as connection:
        connection.execute("ANALYZE sheaf.entries")
    assert "zqsampledx" in sheaf("sql", "SELECT * FROM pg_stats", "--json").stdout
    sheaf("withdraw", "town:zqsampledx")
    assert "zqsampledx" not in sheaf("sql", "SELECT * FROM pg_stats", "--json").stdout


def test_no_query_runs_as_a_role_that_can_reach_private_data(sheaf, reader, monkeypatch):
    for grant in ("pg_read_all_data", "USAGE ON SCHEMA sheaf_private", "sheaf"):
        with administrator() as connection:
            connection.execute(f"ALTER ROLE {reader} NOINHERIT; GRANT {grant} TO {reader}")
            assert "can reach private data" in sheaf("sql", "SELECT 1", code=2).stderr
            connection.execute(f"REVOKE {grant} FROM {reader}")
    assert sheaf.json("sql", "SELECT 1 AS one") == [{"one": 1}]
    monkeypatch.delenv("SHEAF_DATABASE_READER_URL")
    assert "SHEAF_DATABASE_READER_URL" in sheaf("sql", "SELECT 1", code=2).stderr


def test_a_snapshot_is_still_a_sqlite_file_of_public_data(sheaf, reader, tmp_path):
    sheaf("snapshot", file := tmp_path / "copy.db")
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("SELECT title FROM records").fetchall() == [("Harbour dues",)]
    assert b"zqhiddenx" not in file.read_bytes()
