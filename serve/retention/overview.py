"""The database as a whole: totals by department, the policy and the archival job's log."""

from collections import Counter

import sqlalchemy as sa

from serve.retention.dates import untyped
from serve.retention.paging import Page
from serve.retention.reading import Reading
from serve.retention.results import (
    Department,
    Departments,
    History,
    Period,
    Policy,
    Run,
    counted,
    within,
)
from serve.retention.rules import fold
from serve.retention.tables import Table, textual


def departments(reading: Reading, page: Page) -> Departments:
    """Spellings that differ only in case count as one department, under the commonest."""
    spellings: Counter[str | None] = Counter()

    def totals(table: Table) -> Counter[str]:
        name = textual(table["department"])
        folded: Counter[str] = Counter()
        query = sa.select(name, sa.func.count()).group_by(name)
        for spelling, records in reading.connection.execute(query):
            spellings[spelling] += records
            folded[fold(spelling)] += records
        return folded

    active, archived = totals(reading.active), totals(reading.archived)
    names = {fold(spelling): spelling for spelling, _ in reversed(spellings.most_common())}
    rows = (
        Department(
            department=names[key] if key else None, active=active[key], archived=archived[key]
        )
        for key in sorted(names)[page.offset : page.end]
    )
    shown = within(rows, page.characters)
    return Departments(
        summary=f"{counted(active.total(), 'active record')} and {archived.total():,} archived, "
        f"in {counted(len(names.keys() - {''}), 'department')}.",
        total=len(names),
        next_cursor=page.next_cursor(len(shown), len(names)),
        active=active.total(),
        archived=archived.total(),
        departments=shown,
    )


def history(reading: Reading, page: Page) -> History:
    log = reading.tables.require("audit_logs", Run.model_fields)
    total = reading.count(log)
    query = (
        sa.select(*(untyped(log[name]).label(name) for name in Run.model_fields))
        .order_by(log["timestamp"].desc().nulls_last(), log["log_id"].desc())
        .offset(page.offset)
        .limit(page.limit)
    )
    rows = reading.connection.execute(query).mappings().all()
    shown = within((Run.model_validate(dict(row)) for row in rows), page.characters)
    summary = f"The log holds {counted(total, 'run')} of the archival job."
    if shown and not page.offset:
        summary += f" The latest was at {shown[0].timestamp}."
    return History(
        summary=summary, total=total, next_cursor=page.next_cursor(len(shown), total), runs=shown
    )


def policy(reading: Reading) -> Policy:
    """Every type in the policy table or among the active records, so that gaps show."""
    schedule, settings = reading.schedule, reading.settings
    spellings = [
        *settings.retention_permanent_types,
        *reading.spellings(reading.active, "document_type"),
        *(name for name, _ in reading.policy),
    ]
    names = {fold(name): name for name in spellings if fold(name)}
    periods = [
        Period(
            document_type=name,
            retention_years=schedule.years.get(key),
            disposition="permanent"
            if key in schedule.permanent
            else ("archive" if key in schedule.years else "unscheduled"),
        )
        for key, name in sorted(names.items())
    ]
    trigger, year_end = settings.retention_trigger_column, settings.retention_year_end
    if year_end:
        summary = f"Periods run from the year end ({year_end}) on or after a record's {trigger}."
    else:
        summary = f"Periods run from a record's {trigger}, at 365.25 days a year, rounded up."
    if reading.holds:
        summary += f" Legal holds in {reading.holds_table} suspend archiving."
    return Policy(
        summary=summary,
        trigger_column=trigger,
        year_end=year_end,
        holds_table=reading.holds_table,
        periods=periods,
    )
