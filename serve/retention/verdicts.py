"""One record's verdict, with the reasoning in words."""

from dataclasses import dataclass
from datetime import date

from serve.retention.results import Hold, Status, Verdict, counted, one_line
from serve.retention.rules import Schedule, due_on, fold


@dataclass(frozen=True)
class Trigger:
    column: str
    stored: object
    day: date | None


def judge(
    schedule: Schedule,
    document_type: object,
    trigger: Trigger,
    today: date,
    holds: list[Hold],
    *,
    archived: bool,
) -> Verdict:
    years = schedule.years.get(fold(document_type))
    due = None
    status: Status
    if fold(document_type) in schedule.permanent:
        status, why = "permanent", "Its type is kept for good."
    elif years is None:
        status, why = "unscheduled", "Its type has no retention policy."
    elif trigger.day is None:
        status, why = "unscheduled", _why_undated(trigger)
    else:
        due = due_on(trigger.day, years, schedule.year_end)
        status = "held" if holds else "due" if due <= today else "upcoming"
        start = f"{trigger.column} {trigger.day}"
        if schedule.year_end:
            start = f"the end of the records year containing {start}"
        why = f"Due on {due}, {counted(years, 'year')} from {start}."
    if archived:
        status = "archived"
    return Verdict(
        status=status,
        explanation=why,
        retention_years=years,
        trigger_column=trigger.column,
        counted_from=trigger.day if due else None,
        due_on=due,
        days_overdue=(today - due).days if due and due <= today and not archived else None,
        holds=holds,
    )


def _why_undated(trigger: Trigger) -> str:
    if not fold(trigger.stored):
        return f"It has no {trigger.column}, so its period has not started."
    return f'Its {trigger.column}, "{one_line(trigger.stored)}", is not a usable YYYY-MM-DD date.'
