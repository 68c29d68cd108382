"""Answers as plain text: the summary, then a line for each item."""

from collections.abc import Iterator

from serve.retention.results import (
    Answer,
    Candidates,
    Departments,
    Forecast,
    History,
    Matches,
    Paged,
    Policy,
    RetentionRecord,
    counted,
)


def as_text(answer: Answer) -> str:
    lines = [answer.summary, *_items(answer)]
    if isinstance(answer, Paged) and answer.next_cursor:
        lines.append(f"More follow from cursor {answer.next_cursor}.")
    return "\n".join(lines)


def record_line(record: RetentionRecord) -> str:
    verdict = record.verdict
    state: str = verdict.status
    if record.archived_at:
        state += f" at {record.archived_at}"
    elif verdict.status == "due":
        days = verdict.days_overdue
        state = f"{counted(days, 'day')} overdue" if days else "due today"
    about = ", ".join(filter(None, [record.employee_name, record.department, record.document_type]))
    holds = "".join(
        f" Legal hold {hold.hold_id}: {hold.reason or 'no reason'} ({hold.owner or 'no owner'})."
        for hold in verdict.holds
    )
    return f"Record {record.record_id} ({about}): {state}. {verdict.explanation}{holds}"


def _items(answer: Answer) -> Iterator[str]:
    match answer:
        case Matches():
            yield from (f"- {record_line(record)}" for record in answer.records)
        case Candidates():
            yield from (f"- {record_line(record)}" for record in answer.candidates)
            if answer.held:
                yield f"On hold, not to be archived ({len(answer.held)} of {answer.held_total:,}):"
                yield from (f"- {record_line(record)}" for record in answer.held)
        case Forecast():
            yield from (f"- {month.month}: {month.count:,}" for month in answer.months)
        case Departments():
            for row in answer.departments:
                name = row.department or "No department"
                yield f"- {name}: {row.active:,} active, {row.archived:,} archived"
        case History():
            for run in answer.runs:
                yield f"- {run.timestamp}: {run.action} ({run.performed_by})"
        case Policy():
            for period in answer.periods:
                years = period.retention_years
                kept = period.disposition if years is None else counted(years, "year")
                yield f"- {period.document_type}: {kept}"
