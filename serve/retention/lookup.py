"""Finding records, active or archived."""

import re

import sqlalchemy as sa

from index.errors import NotFoundError
from serve.retention.dates import Condition, untyped
from serve.retention.paging import Page
from serve.retention.reading import Reading
from serve.retention.results import (
    Matches,
    RecordAnswer,
    RetentionRecord,
    Status,
    counted,
    one_line,
    within,
)
from serve.retention.survey import Survey
from serve.retention.tables import Row, Table, textual
from serve.retention.wording import record_line


def search(
    reading: Reading,
    page: Page,
    employee_name: str | None = None,
    department: str | None = None,
    document_type: str | None = None,
    status: Status | None = None,
) -> Matches:
    """Active records come first, then archived ones, each in order of id."""
    totals: list[int] = []
    rows: list[Row] = []
    for table in reading.active, reading.archived:
        if status and (status == "archived") != (table is reading.archived):
            totals.append(0)
            continue
        where = reading.matching(table, department=department, document_type=document_type)
        where += _named(reading, table, employee_name or "")
        if status and table is reading.active:
            where = [Survey(reading, where, count_held=False).having(status)]
        skip = max(0, page.offset - sum(totals))
        totals.append(reading.count(table, *where))
        if skip < totals[-1] and len(rows) < page.limit:
            query = sa.select(*reading.columns(table)).where(*where).order_by(table["record_id"])
            rows += reading.connection.execute(query.offset(skip).limit(page.limit - len(rows)))
    shown = within(map(reading.record, rows), page.characters)
    active, archived = totals
    total = active + archived
    return Matches(
        summary=f"Found {counted(total, 'record')}: {active:,} active and {archived:,} archived.",
        as_of=reading.today,
        total=total,
        next_cursor=page.next_cursor(len(shown), total),
        records=shown,
    )


def _named(reading: Reading, table: Table, name: str) -> list[Condition]:
    """Each word occurs somewhere in the name, so "Okafor, Ada" finds "Ada Okafor"."""
    folded = reading.tables.folded
    return [
        folded(table["employee_name"]).contains(
            folded(sa.literal(re.sub(r"([/%_])", r"/\1", word), sa.Text)), escape="/"
        )
        for word in one_line(name).replace(",", " ").split()
    ]


def find(reading: Reading, record_id: int | str) -> RecordAnswer:
    wanted = one_line(record_id)
    record = _find_in(reading, reading.active, wanted) or _find_in(
        reading, reading.archived, wanted
    )
    if record is None:
        raise NotFoundError(
            f'No active or archived record has the id "{wanted}". '
            "Search by employee, department or type to find ids."
        )
    return RecordAnswer(summary=record_line(record), as_of=reading.today, **dict(record))


def _find_in(reading: Reading, table: Table, wanted: str) -> RetentionRecord | None:
    column = table["record_id"]
    # Comparing numbers as numbers lets the database use its key.
    if isinstance(column.type, sa.Integer) and re.fullmatch(r"-?[0-9]{1,18}", wanted):
        same = column == sa.literal(int(wanted), sa.BigInteger)
    else:
        same = textual(column) == wanted
    query = sa.select(*reading.columns(table)).where(same).limit(1)
    if table is not reading.active:
        query = query.order_by(untyped(table["archived_at"]).desc().nulls_last())
    row = reading.connection.execute(query).first()
    return reading.record(row) if row else None
