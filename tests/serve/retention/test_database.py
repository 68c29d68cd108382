import logging
import socket
import traceback

import pytest
import sqlalchemy as sa

from index.errors import SheafError, UsageError
from serve.retention.due import candidates
from serve.retention.overview import history
from serve.retention.paging import Page
from serve.retention.reading import reading
from serve.retention.settings import RetentionSettings


def ask(address):
    with reading(RetentionSettings(records_database_url=address)) as records:
        return candidates(records, Page())


def failure(address, caplog):
    """The message, and everything that could reach a log with it."""
    caplog.set_level(logging.DEBUG)
    with pytest.raises(SheafError) as caught:
        ask(address)
    assert "\n" not in str(caught.value)
    return str(caught.value), "".join(traceback.format_exception(caught.value)) + caplog.text


@pytest.mark.parametrize(
    "statement", ["DELETE FROM active_records", "CREATE TABLE t (a INT)", "DROP TABLE audit_logs"]
)
def test_the_database_itself_refuses_a_write(records, statement):
    records.add("2010-01-01")
    with pytest.raises(SheafError, match=r"read-?only"), records.read() as open_now:
        open_now.connection.exec_driver_sql(statement)
    assert records.ask(candidates, Page()).total == 1


def test_answers_are_live(records):
    record = records.add("2010-01-01")
    assert records.ask(candidates, Page()).total == 1
    records.archive(record)
    assert records.ask(candidates, Page()).total == 0


def test_one_answer_sees_one_state_while_the_job_runs(records):
    if records.is_sqlite:
        records.sql("PRAGMA journal_mode = WAL")
    record = records.add("2010-01-01")
    with records.read() as open_now:
        assert open_now.count(open_now.active) == 1
        records.archive(record)
        assert open_now.count(open_now.archived) == 0


def test_a_server_that_drops_its_connections_between_questions_does_no_harm(postgres_records):
    postgres_records.add("2010-01-01")
    drop = (
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE application_name = 'sheaf' AND datname = current_database()"
    )
    with pytest.raises(SheafError, match="Try again"), postgres_records.read() as open_now:
        postgres_records.sql(drop)
        candidates(open_now, Page())
    for _ in range(2):
        assert postgres_records.ask(candidates, Page()).total == 1
        postgres_records.sql(drop)


def test_an_endless_query_is_stopped(records):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with pytest.raises(SheafError, match="TIMEOUT"), records.read(timeout=0.2) as open_now:
        open_now.connection.exec_driver_sql(endless)


def test_a_missing_table_or_column_is_named(records):
    records.sql("DROP TABLE audit_logs")
    with pytest.raises(SheafError, match="no table audit_logs"):
        records.ask(history, Page())
    assert records.ask(candidates, Page()).total == 0
    records.sql("ALTER TABLE active_records RENAME COLUMN joining_date TO hired")
    with pytest.raises(SheafError, match=r"active_records has no column joining_date\..*hired"):
        records.ask(candidates, Page())


def test_a_view_can_stand_in_for_a_table(records):
    records.add("2010-01-01")
    records.sql(
        "ALTER TABLE active_records RENAME TO files",
        "CREATE VIEW active_records AS SELECT record_id + 100 AS record_id, employee_name, "
        "department, upper(document_type) AS document_type, "
        "coalesce(joining_date, NULL) AS joining_date FROM files",
    )
    assert records.ask(candidates, Page()).candidates[0].record_id == 101


@pytest.mark.parametrize("address", [None, "", " "])
def test_with_no_database_the_error_says_how_to_set_one_up(address):
    with pytest.raises(UsageError, match=r"SHEAF_RECORDS_DATABASE_URL.*sheaf retention demo"):
        ask(address)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_the_usual_spellings_of_a_postgres_url_work(postgres_records, scheme):
    postgres_records.add("2010-01-01")
    assert ask(postgres_records.url.replace("postgresql+psycopg", scheme)).total == 1


def test_a_plain_path_works_whatever_its_characters(sqlite_records, tmp_path):
    sqlite_records.add("2010-01-01")
    assert ask(str((tmp_path / "records.db").rename(tmp_path / "HR #1 é 100%.db"))).total == 1


@pytest.mark.parametrize(
    ("change", "gist"),
    [
        ({"password": "hush"}, "refused the user or password"),
        ({"username": "hush"}, "refused the user or password"),
        ({"database": "hush"}, "no such user or database"),
        ({"query": {"hush": "1"}}, "connection failed"),
    ],
)
def test_a_refusal_repeats_no_part_of_the_url(postgres_url, caplog, change, gist):
    url = sa.make_url(postgres_url).set(**change)
    message, seen = failure(url.render_as_string(hide_password=False), caplog)
    assert gist in message
    assert not any(part in seen for part in ["hush", url.password, url.host])


def test_a_server_that_is_down_is_reported_without_its_address(caplog):
    pytest.importorskip("psycopg")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        message, seen = failure(f"postgresql://u:hush@127.0.0.1:{port}/d?connect_timeout=2", caplog)
    assert message.startswith("Cannot open the records database")
    assert "hush" not in seen and "127.0.0.1" not in seen


@pytest.mark.parametrize(
    "address", ["oracle://u:hush@/d", "postgresql://u:x@:hush/d", "://hush", "user=u password=hush"]
)
def test_a_malformed_url_is_not_repeated(address, caplog):
    message, seen = failure(address, caplog)
    assert "must be sqlite:///PATH" in message
    assert "hush" not in seen


def test_a_wrong_file_is_neither_created_nor_named(tmp_path, caplog):
    path = tmp_path / "hush.db"
    message, seen = failure(f"sqlite:///{path}", caplog)
    assert ("is missing" in message, path.exists(), "hush" in seen) == (True, False, False)
    path.write_text("record_id,employee_name\n" * 50)
    message, seen = failure(f"sqlite:///{path}", caplog)
    assert ("not a database" in message, "hush" in seen) == (True, False)
