"""What the retention questions answer, alike over MCP and on the command line."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from index.export import text
from index.reading.common import Result, shorten

_LONGEST_VALUE = 200
_SPLIT_SECOND = re.compile(r"(?<=:\d\d)\.\d+")


def one_line(value: object) -> str:
    """A database value as short text that cannot steer a terminal or pose as another line."""
    return text.one_line(shorten(str(value), _LONGEST_VALUE))


Value = Annotated[str | None, BeforeValidator(lambda raw: None if raw is None else one_line(raw))]
Moment = Annotated[
    str | None,
    BeforeValidator(lambda raw: None if raw is None else _SPLIT_SECOND.sub("", one_line(raw))),
]
Id = Annotated[
    int | str | None,
    BeforeValidator(lambda raw: raw if raw is None or isinstance(raw, int) else one_line(raw)),
]
Status = Literal["due", "upcoming", "held", "permanent", "unscheduled", "archived"]


class Hold(Result):
    hold_id: Id
    reason: Value
    owner: Value


class Verdict(Result):
    status: Status
    explanation: str
    retention_years: float | None = None
    trigger_column: str = Field(description="The column that the period counts from.")
    counted_from: date | None = Field(default=None, description="The date in that column.")
    due_on: date | None = Field(default=None, description="The first day it may be archived.")
    days_overdue: int | None = Field(default=None, description="0 on the day it falls due.")
    holds: list[Hold] = Field(default=[], description="Up to three of the legal holds on it.")


class RetentionRecord(Result):
    record_id: Id = Field(description="The lasting id, which archiving does not change.")
    employee_name: Value
    department: Value
    document_type: Value
    employee_status: Value = Field(description="Describes the employee, not the record.")
    archived_at: Moment
    verdict: Verdict


class Answer(Result):
    summary: str = Field(description="The answer in a few sentences, fit to quote.")


class Paged(Answer):
    total: int
    next_cursor: str | None = Field(description="Pass as `cursor` to continue; null at the end.")


class RecordAnswer(RetentionRecord, Answer):
    as_of: date


class Matches(Paged):
    as_of: date
    records: list[RetentionRecord]


class Unscheduled(Result):
    """Active records that cannot be given a due date, and so are kept."""

    total: int
    no_policy: int
    no_usable_date: int
    types_without_policy: list[Value] = Field(description="The ten with most records.")


class Candidates(Paged):
    as_of: date
    candidates: list[RetentionRecord]
    held_total: int = Field(description="Past their due date but on hold. Not part of `total`.")
    held: list[RetentionRecord] = Field(description="The most overdue of those, on the first page.")
    unscheduled: Unscheduled


class Month(Result):
    month: str = Field(description="YYYY-MM")
    count: int


class Forecast(Answer):
    as_of: date
    through: date
    total: int = Field(description="Falling due after `as_of`, up to and including `through`.")
    months: list[Month]
    already_due: int = Field(description="Today's candidates. Not part of `total`.")
    held_total: int = Field(description="Would fall due in this time, but are on hold.")
    unscheduled: Unscheduled


class Department(Result):
    department: Value
    active: int
    archived: int


class Departments(Paged):
    active: int
    archived: int
    departments: list[Department]


class Run(Result):
    log_id: Id
    timestamp: Moment
    action: Value
    performed_by: Value


class History(Paged):
    runs: list[Run]


class Period(Result):
    document_type: Value
    retention_years: float | None
    disposition: Literal["archive", "permanent", "unscheduled"]


class Policy(Answer):
    trigger_column: str
    year_end: str | None
    holds_table: str | None
    periods: list[Period]


def within[Item: Result](items: Iterable[Item], characters: int | None) -> list[Item]:
    """The leading items whose JSON fits, and always the first, so that paging advances."""
    if characters is None:
        return list(items)
    kept: list[Item] = []
    for item in items:
        characters -= len(item.model_dump_json()) + 1
        if characters < 0 and kept:
            break
        kept.append(item)
    return kept


def counted(number: float, noun: str) -> str:
    amount = f"{number:,}" if isinstance(number, int) else f"{number:g}"
    return f"{amount} {noun}{'' if number == 1 else 's'}"
