"""What is due now, and what falls due next. The database filters and counts."""

from collections import Counter
from datetime import date

from index.errors import UsageError
from serve.retention.paging import Page
from serve.retention.reading import Reading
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
from serve.retention.rules import fold, months_after
from serve.retention.survey import Survey

MAX_MONTHS = 240
_HELD_SHOWN = 5


def candidates(
    reading: Reading, page: Page, department: str | None = None, document_type: str | None = None
) -> Candidates:
    survey = _survey(reading, department, document_type)
    total, held_total = survey.due, survey.due_but_held
    held: list[RetentionRecord] = []
    room = page.characters
    if held_total and not page.offset:
        rows = survey.most_overdue(Page(min(page.limit, _HELD_SHOWN)), on_hold=True)
        held = within(map(reading.record, rows), room and room // 3)
        room = room and room - sum(len(record.model_dump_json()) for record in held)
    rows = survey.most_overdue(page, on_hold=False)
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
    survey = _survey(reading, department, document_type, through)
    by_month: Counter[tuple[int, int]] = Counter()
    for day, records in survey.upcoming.items():
        by_month[day.year, day.month] += records

    calendar = [months_after(today, ahead) for ahead in range(months + 1)]
    series = [Month(month=f"{day:%Y-%m}", count=by_month[day.year, day.month]) for day in calendar]
    summary = (
        f"{counted(by_month.total(), 'record')}{_scope(department, document_type)} will fall due "
        f"after {today} and by {through}, counting from "
        f"{reading.settings.retention_trigger_column}."
    )
    if by_month:
        busiest = max(series, key=lambda month: month.count)
        summary += f" The busiest month is {busiest.month}, with {busiest.count:,}."
    summary += f" Already due: {survey.due:,}."
    return Forecast(
        summary=summary + _set_apart(survey.upcoming_but_held, survey.unscheduled),
        as_of=today,
        through=through,
        total=by_month.total(),
        months=series,
        already_due=survey.due,
        held_total=survey.upcoming_but_held,
        unscheduled=survey.unscheduled,
    )


def _survey(
    reading: Reading, department: str | None, document_type: str | None, through: date | None = None
) -> Survey:
    filters = reading.matching(reading.active, department=department, document_type=document_type)
    return Survey(reading, filters, through)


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
