"""What is due now, and what falls due next. The database filters and counts."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from itertools import chain
from math import isqrt

import sqlalchemy as sa

from index.errors import UsageError
from serve.retention.dates import Condition
from serve.retention.paging import Page
from serve.retention.reading import Reading, as_date
from serve.retention.results import (
    Candidates,
    Forecast,
    Month,
    RetentionRecord,
    Unscheduled,
    counted,
    one_line,
    within,
)
from serve.retention.rules import due_on, fold, months_after
from serve.retention.survey import Survey
from serve.retention.tables import Row

MAX_MONTHS = 240
_HELD_SHOWN = 5
_ROWS_AT_A_TIME = 500


def candidates(
    reading: Reading, page: Page, department: str | None = None, document_type: str | None = None
) -> Candidates:
    survey = _survey(reading, department, document_type)
    total, held_total = _count_due(reading, survey)
    held: list[RetentionRecord] = []
    room = page.characters
    if reading.held is not None and held_total and not page.offset:
        first = Page(min(page.limit, _HELD_SHOWN))
        rows = _most_overdue(reading, survey, reading.held, held_total, first)
        held = within(map(reading.record, rows), room and room // 3)
        room = room and room - sum(len(record.model_dump_json()) for record in held)
    free = sa.true() if reading.held is None else ~reading.held
    rows = _most_overdue(reading, survey, free, total, page) if page.offset < total else []
    shown = within((reading.record(row, may_be_held=False) for row in rows), room)

    summary = (
        f"{counted(total, 'record')}{_scope(department, document_type)} can be archived "
        f"as of {reading.today}, counting from {reading.settings.retention_trigger_column}."
    )
    if shown and not page.offset:
        summary += f" The most overdue has been due since {shown[0].verdict.due_on}."
    return Candidates(
        summary=summary + _set_apart(held_total, survey.unscheduled),
        as_of=reading.today,
        total=total,
        next_cursor=page.next_cursor(len(shown), total),
        candidates=shown,
        held_total=held_total,
        held=held,
        unscheduled=survey.unscheduled,
    )


def forecast(
    reading: Reading,
    months: int = 12,
    department: str | None = None,
    document_type: str | None = None,
) -> Forecast:
    if not 1 <= months <= MAX_MONTHS:
        raise UsageError(f"A forecast covers from 1 to {MAX_MONTHS} months.")
    today = reading.today
    through = months_after(today, months)
    survey = _survey(reading, department, document_type)
    by_month: Counter[tuple[int, int]] = Counter()
    held_total = 0
    due_date = _due_dates(reading)
    for name, day, is_held, records in _days_due(reading, survey, through):
        if is_held:
            held_total += records
        else:
            due = due_date(name, day)
            by_month[due.year, due.month] += records

    calendar = [months_after(today, ahead) for ahead in range(months + 1)]
    series = [Month(month=f"{day:%Y-%m}", count=by_month[day.year, day.month]) for day in calendar]
    already_due, _ = _count_due(reading, survey)
    summary = (
        f"{counted(by_month.total(), 'record')}{_scope(department, document_type)} will fall due "
        f"after {today} and by {through}, counting from "
        f"{reading.settings.retention_trigger_column}."
    )
    if by_month:
        busiest = max(series, key=lambda month: month.count)
        summary += f" The busiest month is {busiest.month}, with {busiest.count:,}."
    summary += f" Already due: {already_due:,}."
    return Forecast(
        summary=summary + _set_apart(held_total, survey.unscheduled),
        as_of=today,
        through=through,
        total=by_month.total(),
        months=series,
        already_due=already_due,
        held_total=held_total,
        unscheduled=survey.unscheduled,
    )


def _due_dates(reading: Reading) -> Callable[[str, str | date], date]:
    """For the type and trigger day of rows that SQL found to be scheduled."""
    schedule = reading.schedule
    years_of = cache(lambda name: schedule.years[fold(name)])
    return lambda name, day: due_on(as_date(day), years_of(name), schedule.year_end)


def _survey(reading: Reading, department: str | None, document_type: str | None) -> Survey:
    filters = reading.matching(reading.active, department=department, document_type=document_type)
    return Survey(reading, filters)


def _days_due(reading: Reading, survey: Survey, through: date) -> Iterator[Row]:
    """How many upcoming records share each type, trigger day and state of hold."""
    held = sa.false() if reading.held is None else reading.held
    keys = sa.select(survey.type.label("type"), survey.trigger.day.label("day"), held.label("held"))
    for part in survey.falling_due(after=reading.today, through=through):
        found = keys.where(part).subquery().c
        days = reading.connection.execute(sa.select(*found, sa.func.count()).group_by(*found))
        yield from chain.from_iterable(days.partitions(_ROWS_AT_A_TIME))


def _count_due(reading: Reading, survey: Survey) -> tuple[int, int]:
    """Records past their due date: those free to archive, and those on hold."""
    on_hold = sa.literal(0) if reading.held is None else sa.func.count().filter(reading.held)
    query = sa.select(sa.func.count(), on_hold).select_from(reading.active.clause)
    counts = [reading.connection.execute(query.where(part)).one() for part in survey.already_due]
    records, held = map(sum, zip(*counts, strict=True))
    return records - held, held


def _most_overdue(
    reading: Reading, survey: Survey, among: Condition, total: int, page: Page
) -> list[Row]:
    """Within one type the oldest trigger is the most overdue, so SQL ranks and Python merges."""
    due_date, execute = _due_dates(reading), reading.connection.execute
    # Any `page.end` due records bound the page's due dates, which spares SQL sorting the rest.
    parts = survey.already_due
    # At this size, about as many records are sampled as are left to sort.
    size = max(isqrt(total * page.end) // len(parts), page.end)
    sample = sa.select(survey.type, survey.trigger.day).where(among).limit(size)
    dues = (due_date(*row) for part in parts for row in execute(sample.where(part)).all())
    latest = heapq.nsmallest(page.end, dues)[-1]
    rank = sa.func.row_number().over(
        partition_by=survey.type, order_by=[survey.trigger.stored, reading.active["record_id"]]
    )
    ranked = (
        sa.select(*reading.columns(reading.active), rank.label("rank"))
        .where(sa.or_(*survey.falling_due(through=latest)), among)
        .subquery()
    )
    first = heapq.nsmallest(
        page.end,
        execute(sa.select(ranked).where(ranked.c.rank <= page.end)),
        key=lambda row: (due_date(row.document_type, row.day), row.rank, row.document_type),
    )
    return first[page.offset :]


def _scope(department: str | None, document_type: str | None) -> str:
    return (f" of type {one_line(document_type)}" if fold(document_type) else "") + (
        f" in {one_line(department)}" if fold(department) else ""
    )


def _set_apart(held: int, unscheduled: Unscheduled) -> str:
    text = f" Left out for a legal hold: {held:,}." if held else ""
    if unscheduled.total:
        text += (
            f" Unscheduled, so kept: {unscheduled.total:,} ({unscheduled.no_policy:,} with no "
            f"policy, {unscheduled.no_usable_date:,} with no usable date)."
        )
    return text
