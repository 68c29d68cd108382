"""A small records database, built with plain SQL on SQLite and on a real PostgreSQL."""

from contextlib import contextmanager
from datetime import date

import pytest
import sqlalchemy as sa

from serve.retention.reading import reading
from serve.retention.settings import RetentionSettings
from tests.upstreams.postgres import new_database

PERSON = "employee_name TEXT, department TEXT, document_type TEXT"
TABLES = {
    "active_records": f"record_id INTEGER PRIMARY KEY, {PERSON}, joining_date DATE, status TEXT",
    "archived_records": f"archive_id INTEGER, original_record_id INTEGER, {PERSON}, "
    "joining_date DATE, archived_at TIMESTAMP",
    "retention_policy": "document_type TEXT, retention_years REAL",
    "audit_logs": "log_id INTEGER, action TEXT, performed_by TEXT, timestamp TIMESTAMP",
    "legal_holds": f"hold_id INTEGER, record_id INTEGER, {PERSON}, reason TEXT, owner TEXT, "
    "released_at DATE",
}


class Records:
    today = date(2027, 1, 15)

    def __init__(self, url):
        self.url = url
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        self.is_sqlite = self.engine.name == "sqlite"
        self._last_id = 0
        self.sql(*(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()))
        self.policy(Invoice=7, Payslip=3, Contract=5)

    def sql(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)

    def retype(self, table, old, new):
        """Remake an empty table with another column type."""
        self.sql(f"DROP TABLE {table}", f"CREATE TABLE {table} ({TABLES[table].replace(old, new)})")

    def insert(self, table, *rows):
        values = ", ".join(f":{name}" for name in rows[0])
        with self.engine.begin() as connection:
            statement = f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES ({values})"
            connection.execute(sa.text(statement), list(rows))

    def policy(self, **years):
        rows = ({"document_type": name, "retention_years": n} for name, n in years.items())
        self.insert("retention_policy", *rows)

    def row(self, joined, kind="Invoice", department="Finance", name="Employee One", **more):
        self._last_id += 1
        described = {"employee_name": name, "department": department, "document_type": kind}
        return {"record_id": self._last_id, "joining_date": joined, **described, **more}

    def add(self, *arguments, **options):
        row = self.row(*arguments, **options)
        self.insert("active_records", row)
        return row["record_id"]

    def archive(self, record_id, archive_id=900, at="2026-06-13 02:00:00"):
        shared = "employee_name, department, document_type, joining_date"
        self.sql(
            f"INSERT INTO archived_records (archive_id, original_record_id, {shared}, archived_at) "
            f"SELECT {archive_id}, record_id, {shared}, '{at}' FROM active_records "
            f"WHERE record_id = {record_id}",
            f"DELETE FROM active_records WHERE record_id = {record_id}",
        )

    def hold(self, hold_id=1, **scope):
        self.insert(
            "legal_holds", {"hold_id": hold_id, "reason": "Audit", "owner": "Legal"} | scope
        )

    @contextmanager
    def read(self, as_of=today, **settings):
        named = {f"retention_{name}": value for name, value in settings.items()}
        with reading(RetentionSettings(records_database_url=self.url, **named), as_of) as open_now:
            yield open_now

    def ask(self, question, *arguments, as_of=today, settings=None, **options):
        with self.read(as_of, **(settings or {})) as open_now:
            return question(open_now, *arguments, **options)


@pytest.fixture(scope="session")
def _postgres_database(postgres_url):
    with new_database(postgres_url) as url:
        yield url


@pytest.fixture
def postgres_records(_postgres_database):
    with sa.create_engine(_postgres_database, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return Records(_postgres_database)


@pytest.fixture
def sqlite_records(tmp_path):
    return Records(f"sqlite:///{tmp_path}/records.db")


@pytest.fixture(params=["sqlite", "postgres"])
def records(request):
    return request.getfixturevalue(f"{request.param}_records")
