"""One consistent look at the records database: its tables, schedule, names and rows."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any

import sqlalchemy as sa

from index.errors import UsageError
from serve.retention.database import read_only
from serve.retention.dates import EARLIEST, LATEST, Condition, DateColumn, Expression, untyped
from serve.retention.holds import DEFAULT_TABLE, Holds
from serve.retention.results import RetentionRecord, one_line
from serve.retention.rules import Schedule, fold
from serve.retention.settings import RetentionSettings
from serve.retention.tables import Query, Row, Table, Tables, textual
from serve.retention.verdicts import Trigger, judge

_DESCRIPTION = ["employee_name", "department", "document_type"]
_MOST_NAMES_OFFERED = 60


class Reading:
    """Tables are checked when first used, so a question needs only those that it reads."""

    def __init__(self, connection: sa.Connection, settings: RetentionSettings, today: date) -> None:
        self.connection = connection
        self.settings = settings
        self.today = today
        self.tables = Tables(connection)

    @cached_property
    def active(self) -> Table:
        trigger = self.settings.retention_trigger_column
        return self.tables.require("active_records", ["record_id", *_DESCRIPTION, trigger])

    @cached_property
    def archived(self) -> Table:
        needed = ["original_record_id", *_DESCRIPTION, "archived_at"]
        table = self.tables.require("archived_records", needed)
        return Table(table.clause, {**table.columns, "record_id": table["original_record_id"]})

    @cached_property
    def policy(self) -> list[tuple[Any, Any]]:
        table = self.tables.require("retention_policy", ["document_type", "retention_years"])
        return [(name, years) for name, years in self.connection.execute(_periods(table))]

    @cached_property
    def schedule(self) -> Schedule:
        permanent = self.settings.retention_permanent_types
        for name in permanent:
            # A misspelt permanent type would leave the real one falling due.
            try:
                self.check_known("document_type", name)
            except UsageError as error:
                raise UsageError(f"Correct retention_permanent_types. {error}") from None
        return Schedule.from_policy(self.policy, permanent, self.settings.retention_year_end)

    @cached_property
    def holds_table(self) -> str | None:
        named = self.settings.retention_holds_table
        return named or (DEFAULT_TABLE if self.tables.find(DEFAULT_TABLE) else None)

    @cached_property
    def holds(self) -> Holds | None:
        name = self.holds_table
        return Holds(self.connection, self.tables, name, self.today) if name else None

    @cached_property
    def held(self) -> Condition | None:
        """True for active records on hold; None when no hold is in force."""
        return self.holds.cover(self.active) if self.holds else None

    def spellings(self, table: Table, column: str) -> list[str]:
        values = self.connection.scalars(sa.select(textual(table[column])).distinct())
        return [value for value in values if fold(value)]

    def matching(self, table: Table, **wanted: str | None) -> list[Condition]:
        """Filters on department or type that match in any case and refuse an unknown name."""
        conditions: list[Condition] = []
        for column, name in wanted.items():
            if name and fold(name):
                same = [each for each in self.spellings(table, column) if fold(each) == fold(name)]
                if not same:
                    self.check_known(column, name)
                conditions.append(_among(table[column], tuple(sorted(same, key=str))))
        return conditions

    def check_known(self, column: str, name: str) -> None:
        known: dict[str, str] = {}
        for spelling in self._known(column):
            if fold(spelling) == fold(name):
                return
            known.setdefault(fold(spelling), one_line(spelling))
        offered = get_close_matches(fold(name)[:100], known, _MOST_NAMES_OFFERED, cutoff=0)
        valid = ", ".join(sorted(known[key] for key in offered)) or "none"
        if len(known) > len(offered):
            valid += f" (the nearest of {len(known):,})"
        raise UsageError(f'Unknown {column.replace("_", " ")} "{one_line(name)}". Valid: {valid}.')

    def _known(self, column: str) -> Iterable[str]:
        if column == "document_type":
            yield from (name for name, _ in self.policy if fold(name))
        yield from self.spellings(self.active, column)
        yield from self.spellings(self.archived, column)

    def count(self, table: Table, *conditions: Condition) -> int:
        query = sa.select(sa.func.count()).select_from(table.clause).where(*conditions)
        return self.connection.execute(query).scalar_one()

    def columns(self, table: Table) -> tuple[sa.Label[Any], ...]:
        """What `record` needs of a row."""
        name = self.settings.retention_trigger_column
        trigger = self.tables.dates(table[name], "tidied") if name in table else None
        return _columns(table, name, trigger, table is not self.active)

    def record(self, row: Row, *, may_be_held: bool = True) -> RetentionRecord:
        scope = row.id_text, row.employee_name, row.department, row.document_type
        holds = self.holds.on(*scope) if may_be_held and self.holds else []
        day = None if row.day is None else as_date(row.day)
        trigger = Trigger(self.settings.retention_trigger_column, row.stored, day)
        return RetentionRecord(
            record_id=row.record_id,
            employee_name=row.employee_name,
            department=row.department,
            document_type=row.document_type,
            employee_status=row.status,
            archived_at=row.archived_at,
            verdict=judge(
                self.schedule,
                row.document_type,
                trigger,
                self.today,
                holds,
                archived=row.is_archived,
            ),
        )


@lru_cache(maxsize=8)
def _periods(policy: Table) -> Query:
    return sa.select(textual(policy["document_type"]), untyped(policy["retention_years"]))


@lru_cache(maxsize=64)
def _among(column: Expression, names: tuple[str, ...]) -> Condition:
    """The same object for the same filter, so that statements built on it are reused."""
    return textual(column).in_(names)


@lru_cache(maxsize=8)
def _columns(
    table: Table, name: str, trigger: DateColumn | None, is_archived: bool
) -> tuple[sa.Label[Any], ...]:
    values: dict[str, Expression] = {
        "record_id": table["record_id"],
        "id_text": textual(table["record_id"]),
        **{each: textual(table[each]) for each in _DESCRIPTION},
        "status": table["status"] if "status" in table else sa.null(),
        "archived_at": table["archived_at"] if is_archived else sa.null(),
        "is_archived": sa.literal(is_archived),
        # As text, since the driver cannot load PostgreSQL's infinite dates.
        "stored": sa.cast(table[name], sa.Text) if trigger else sa.null(),
        "day": trigger.usable_day if trigger else sa.null(),
    }
    return tuple(untyped(value).label(label) for label, value in values.items())


def as_date(day: str | date) -> date:
    return date.fromisoformat(day) if isinstance(day, str) else day


@contextmanager
def reading(settings: RetentionSettings, as_of: date | None = None) -> Iterator[Reading]:
    today = as_of or datetime.now().astimezone().date()
    if not EARLIEST <= today < LATEST:
        raise UsageError(f"Give a day from {EARLIEST} and before {LATEST}, not {today}.")
    with read_only(settings) as connection:
        yield Reading(connection, settings, today)
