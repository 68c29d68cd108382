"""A synthetic records database. Its people, periods and holds are all made up."""

import random
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from index.errors import SheafError
from serve.retention.rules import due_on

_DEPARTMENTS = ["Finance", "HR", "IT", "Marketing", "Operations", "Sales"]
_YEARS = {"Contract": 6, "Employee Record": 10, "Invoice": 7, "NDA": 5, "Payslip": 3}
_TYPE_WITHOUT_POLICY = "Training Certificate"
_DAYS_OF_HISTORY = 12 * 365
_RUNS = 30
_BATCH = 10_000

SCHEMA = sa.MetaData()


def _table(name: str, key: str, **columns: type[sa.types.TypeEngine]) -> sa.Table:  # type: ignore[type-arg]
    others = (sa.Column(column, kind) for column, kind in columns.items())
    return sa.Table(name, SCHEMA, sa.Column(key, sa.Integer, primary_key=True), *others)


_ABOUT = {"employee_name": sa.Text, "department": sa.Text, "document_type": sa.Text}
_RECORD = {**_ABOUT, "joining_date": sa.Date, "status": sa.Text}
ACTIVE = _table("active_records", "record_id", **_RECORD, created_at=sa.DateTime)
ARCHIVED = _table(
    "archived_records",
    "archive_id",
    original_record_id=sa.Integer,
    **_RECORD,
    archived_at=sa.DateTime,
)
POLICY = _table("retention_policy", "id", document_type=sa.Text, retention_years=sa.Integer)
AUDIT = _table("audit_logs", "log_id", action=sa.Text, performed_by=sa.Text, timestamp=sa.DateTime)
DOCUMENTS = _table(
    "documents",
    "document_id",
    **_ABOUT,
    file_name=sa.Text,
    file_path=sa.Text,
    upload_date=sa.Date,
    status=sa.Text,
)
HOLDS = _table(
    "legal_holds",
    "hold_id",
    record_id=sa.Integer,
    **_ABOUT,
    reason=sa.Text,
    owner=sa.Text,
    released_at=sa.Date,
)
INDEX = sa.Index("active_records_due", ACTIVE.c.document_type, ACTIVE.c.joining_date)


def write_demo(path: Path, records: int, today: date) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            aside = Path(folder, "records.db")
            url = sa.URL.create("sqlite", database=str(aside))
            with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
                fill(connection, records, today)
            aside.replace(path)
    except OSError as error:
        raise SheafError(f"Cannot write {path}: {error.strerror}. Name another file.") from None


def fill(connection: sa.Connection, records: int, today: date) -> None:
    """Create the tables, with this many active records and a tenth as many archived."""
    SCHEMA.create_all(connection)
    chance = random.Random(0)
    periods = [{"document_type": name, "retention_years": years} for name, years in _YEARS.items()]
    connection.execute(POLICY.insert(), periods)
    runs = [datetime.combine(today - timedelta(days=n), time(2)) for n in range(_RUNS, 0, -1)]
    active = (_active(chance, number, today, runs[0]) for number in range(1, records + 1))
    _insert(connection, ACTIVE, active)
    moved = range(records + 1, records + 1 + records // 10)
    _insert(connection, ARCHIVED, (_archived(chance, n, runs[n % _RUNS]) for n in moved))
    log = (
        {
            "action": f"Archived {sum(n % _RUNS == index for n in moved)} records",
            "performed_by": "System",
            "timestamp": run,
        }
        for index, run in enumerate(runs)
    )
    _insert(connection, AUDIT, log)
    audit = {"reason": "Tax audit", "owner": "Legal"}
    connection.execute(
        HOLDS.insert().values(department="Finance", document_type="Invoice", **audit)
    )


def _insert(connection: sa.Connection, table: sa.Table, rows: Iterator[dict[str, object]]) -> None:
    for batch in batched(rows, _BATCH, strict=False):
        connection.execute(table.insert(), batch)


def _described(chance: random.Random, number: int) -> dict[str, object]:
    return {
        "employee_name": f"Employee {number // 4 + 1:04}",
        "department": _DEPARTMENTS[number // 4 % len(_DEPARTMENTS)],
        "status": chance.choice(["Active", "Inactive"]),
    }


def _active(chance: random.Random, number: int, today: date, loaded: datetime) -> dict[str, object]:
    joined = today - timedelta(days=chance.randrange(_DAYS_OF_HISTORY))
    kind = _TYPE_WITHOUT_POLICY if chance.random() < 0.01 else chance.choice(list(_YEARS))
    return _described(chance, number) | {
        "record_id": number,
        "document_type": kind,
        "joining_date": None if chance.random() < 0.005 else joined,
        "created_at": loaded,
    }


def _archived(chance: random.Random, number: int, run: datetime) -> dict[str, object]:
    kind = chance.choice([name for name in _YEARS if name != "Invoice"])
    period = due_on(run.date(), _YEARS[kind]) - run.date()
    return _described(chance, number) | {
        "original_record_id": number,
        "document_type": kind,
        "joining_date": run.date() - period - timedelta(days=chance.randrange(365)),
        "archived_at": run,
    }
