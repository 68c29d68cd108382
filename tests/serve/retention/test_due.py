import random
from collections import Counter
from datetime import date, timedelta

import pytest

from index.errors import UsageError
from serve.retention.due import candidates, forecast
from serve.retention.lookup import find, search
from serve.retention.paging import Page

INDEX = "CREATE INDEX due ON active_records (document_type, joining_date)"


@pytest.fixture(autouse=True)
def _every_table_is_large(monkeypatch):
    """So that an index, where a test makes one, is used."""
    monkeypatch.setattr("serve.retention.tables.LARGE_TABLE", 0)


def ids(records):
    return [record.record_id for record in records]


def test_candidates_are_most_overdue_first_across_types(records):
    oldest = records.add("2015-01-01", "Invoice")
    most_overdue = records.add("2017-01-01", "Payslip")
    records.add("2021-01-01", "Invoice")
    answer = records.ask(candidates, Page())
    assert (answer.total, ids(answer.candidates)) == (2, [most_overdue, oldest])
    verdict = answer.candidates[0].verdict
    assert (verdict.trigger_column, verdict.counted_from) == ("joining_date", date(2017, 1, 1))
    assert (verdict.due_on, verdict.days_overdue) == (date(2020, 1, 2), 2570)


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("year_end", [None, "02-28", "12-31"])
def test_each_record_is_overdue_or_upcoming_never_both_or_neither(records, year_end, indexed):
    chance = random.Random(7)
    records.policy(Lease=4, Memo=0.5)
    marks = [date(year, month, 1) for year in range(2016, 2026) for month in (1, 3)]
    days = [mark + timedelta(days=shift) for mark in marks for shift in (-2, -1, 0, 1)]
    kinds = ["Invoice", "Payslip", "Contract", "Lease", "Memo", "LEASE"]
    rows = [records.row(str(day), kind) for day in days for kind in chance.sample(kinds, 2)]
    records.insert("active_records", *rows)
    if indexed:
        records.sql(INDEX)
    todays = ["2023-02-28", "2024-02-28", "2024-02-29", "2024-03-01", "2024-12-31", "2025-01-01"]
    for today in map(date.fromisoformat, todays):
        with records.read(today, year_end=year_end) as reading:
            verdicts = {r.record_id: r.verdict for r in search(reading, Page(1000)).records}
            overdue, ahead = candidates(reading, Page(1000)), forecast(reading, 240)
            upcoming = search(reading, Page(1000), status="upcoming").records
        assert sorted(ids(overdue.candidates) + ids(upcoming)) == [row["record_id"] for row in rows]
        assert {verdicts[n].status for n in ids(overdue.candidates)} == {"due"}
        assert {verdicts[n].status for n in ids(upcoming)} == {"upcoming"}
        assert overdue.total == ahead.already_due == len(rows) - ahead.total
        months = Counter(f"{verdicts[n].due_on:%Y-%m}" for n in ids(upcoming))
        assert {month.month: month.count for month in ahead.months if month.count} == months


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("year_end", [None, "03-31"])
def test_pages_join_up_in_order_when_more_is_due_than_is_sampled(records, year_end, indexed):
    chance = random.Random(1)
    days = [date(2010, 1, 1) + timedelta(days=chance.randrange(40) * 30) for _ in range(1500)]
    days.sort(reverse=True)
    kinds = ["Invoice", "Payslip", "payslip", "Contract"]
    records.insert("active_records", *(records.row(str(d), chance.choice(kinds)) for d in days))
    if indexed:
        records.sql(INDEX)
    with records.read(year_end=year_end) as reading:
        large = [candidates(reading, Page(1000, offset)) for offset in (0, 1000, 2000)]
        small = [r for at in range(0, 70, 7) for r in candidates(reading, Page(7, at)).candidates]
    everything = [record for page in large for record in page.candidates]
    assert [page.next_cursor for page in large] == ["1000", None, None]
    assert len(set(ids(everything))) == 1500
    assert everything == sorted(everything, key=lambda record: record.verdict.due_on)
    assert small == everything[:70]


def test_a_schedule_of_many_types_gives_each_its_own_period(records):
    years = {f"Series{n}": 1 + n % 4 for n in range(20)}
    records.policy(**years)
    records.insert("active_records", *(records.row("2024-06-01", kind) for kind in years))
    due = records.ask(candidates, Page()).candidates
    assert [years[record.document_type] for record in due] == [1] * 5 + [2] * 5
    assert records.ask(forecast).total == 5


def test_the_forecast_runs_from_tomorrow_to_the_same_day_months_on(records):
    for due in ["2027-01-15", "2027-01-16", "2027-03-15", "2027-03-16"]:
        records.add(str(date.fromisoformat(due) - timedelta(days=1096)), "Payslip")
    answer = records.ask(forecast, 2)
    months = [(month.month, month.count) for month in answer.months]
    assert months == [("2027-01", 1), ("2027-02", 0), ("2027-03", 1)]
    assert (answer.total, answer.already_due, answer.through) == (2, 1, date(2027, 3, 15))


def test_names_match_in_any_case_and_script(records):
    wanted = [records.add("2010-01-01", "INVOICE ", name) for name in ["Études", "ÉTUDES "]]
    records.add("2010-01-01", "Invoice", "HR")
    records.add("2010-01-01", "Payslip", "Études")
    answer = records.ask(candidates, Page(), department="études", document_type="invoice")
    assert ids(answer.candidates) == wanted


@pytest.mark.parametrize("question", [candidates, search, forecast])
def test_an_unknown_name_gets_the_valid_ones_back(records, question):
    records.add("2010-01-01")
    records.archive(records.add("2010-01-01", department="Typing Pool"))
    first = 12 if question is forecast else Page()
    with pytest.raises(UsageError, match=r'"Finanse"\. Valid: Finance, Typing Pool\.'):
        records.ask(question, first, department="Finanse")
    with pytest.raises(UsageError, match="Valid: Contract, Invoice, Payslip"):
        records.ask(question, first, document_type="x' OR '1'='1")
    assert records.ask(question, first, document_type="contract").total == 0


@pytest.mark.parametrize("indexed", [False, True])
def test_no_policy_or_no_usable_date_is_unscheduled_never_due(records, indexed):
    if not records.is_sqlite:
        records.retype("active_records", "joining_date DATE", "joining_date TEXT")
    bad = [None, "", "unknown", "03/04/2010", "2010", "20100304", "2010-02-30", "2010-13-01"]
    bad += ["1900-02-29", "0000-00-00", "0001-01-01", "9999-12-31", "now", "2455000.5", "2010-1-5"]
    good = ["2000-02-29", "2010-01-31 09:30:00", "2010-03-04T23:30:00-05:00"]
    unscheduled = [records.add(value) for value in bad]
    unscheduled += [records.add("2010-01-01", kind) for kind in ["Memo", "", None]]
    due = [records.add(value) for value in good]
    if indexed:
        records.sql(INDEX)
    with records.read() as reading:
        answer = candidates(reading, Page())
        assert ids(answer.candidates) == due
        assert [str(r.verdict.counted_from) for r in answer.candidates] == [d[:10] for d in good]
        assert answer.unscheduled.model_dump() == {
            "total": len(bad) + 3,
            "no_policy": 3,
            "no_usable_date": len(bad),
            "types_without_policy": ["Memo"],
        }
        assert forecast(reading, 240).total == 0
        listed = search(reading, Page(), status="unscheduled").records
        assert ids(listed) == unscheduled
        assert {record.verdict.status for record in listed} == {"unscheduled"}
        assert '"03/04/2010", is not a usable' in listed[3].verdict.explanation


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    "spelling",
    [
        "{}-03-30 00:00:00+00",
        "{}-03-04T00:00:00+0100",
        "{}-03-04 9:30 AM",
        "{}/03/04",
        "{}/03/31 09:30",
        " {}-03-04\r",
    ],
)
def test_a_date_that_starts_with_its_year_counts_however_it_was_saved(records, spelling, indexed):
    if not records.is_sqlite:
        records.retype("active_records", "joining_date DATE", "joining_date TEXT")
    due = [records.add(day, "Payslip") for day in (spelling.format(2010), "2010-06-01")]
    records.add(spelling.format(2024), "Payslip")
    for unusable in "2010/02/30", "12/04/2010", "2010-03-301":
        records.add(unusable, "Payslip")
    if indexed:
        records.sql(INDEX)
    with records.read() as reading:
        answer, ahead = candidates(reading, Page()), forecast(reading)
        assert (ids(answer.candidates), answer.total) == (due, 2)
        assert {record.verdict.status for record in answer.candidates} == {"due"}
        assert (ahead.total, ahead.already_due, ahead.unscheduled.no_usable_date) == (1, 2, 3)


def test_a_change_to_a_table_shows_in_the_next_answer(records):
    first = records.add("2010-01-01")
    assert ids(records.ask(candidates, Page()).candidates) == [first]
    records.retype("active_records", "joining_date DATE", "joining_date VARCHAR(20)")
    second = records.add("2010/01/01")
    assert ids(records.ask(candidates, Page()).candidates) == [second]


@pytest.mark.parametrize("indexed", [False, True])
def test_a_type_column_that_ignores_case_counts_every_spelling(sqlite_records, indexed):
    records = sqlite_records
    records.retype("active_records", "document_type TEXT", "document_type TEXT COLLATE NOCASE")
    due = records.add("2010-01-01", "PAYSLIP")
    records.add("2024-06-01", "payslip")
    if indexed:
        records.sql(INDEX)
    assert ids(records.ask(candidates, Page()).candidates) == [due]
    assert records.ask(forecast).total == 1


def test_a_view_that_joins_tables_counts_each_of_its_rows_once(records):
    for joined, kind in ("2010-01-01", "Payslip"), ("2024-06-01", "Payslip"), (None, "Memo"):
        records.add(joined, kind)
        records.add(joined, kind, "Closed")
    records.sql(
        "ALTER TABLE active_records RENAME TO files",
        "CREATE TABLE copies AS SELECT 'Finance' AS office UNION ALL SELECT 'Finance'",
        "CREATE VIEW active_records AS SELECT files.* FROM files CROSS JOIN copies "
        "WHERE office = department",
    )
    answer = records.ask(forecast)
    assert (answer.already_due, answer.total, answer.unscheduled.total) == (2, 2, 2)


def test_a_change_of_policy_shows_in_the_next_answer(records):
    records.add("2022-06-01", "Payslip")
    assert records.ask(candidates, Page()).total == 1
    records.sql("UPDATE retention_policy SET retention_years = 6 WHERE document_type = 'Payslip'")
    assert (records.ask(candidates, Page()).total, records.ask(forecast, 24).total) == (0, 1)


def test_an_empty_policy_makes_nothing_due(records):
    records.sql("DELETE FROM retention_policy")
    records.add("2000-01-01")
    answer = records.ask(candidates, Page())
    assert (answer.total, answer.unscheduled.no_policy, records.ask(forecast).total) == (0, 1, 0)


def test_a_timestamp_late_on_the_last_day_still_counts_that_day(records):
    records.retype("active_records", "joining_date DATE", "joining_date TIMESTAMP")
    due = records.add("2024-01-15 23:59:59", "Payslip")
    records.add("2024-01-16 00:00:00", "Payslip")
    assert ids(records.ask(candidates, Page()).candidates) == [due]
    assert records.ask(forecast).total == 1


def test_postgres_enums_padding_and_infinite_dates_are_read(postgres_records):
    records = postgres_records
    records.sql("CREATE TYPE kind AS ENUM ('Invoice')")
    records.retype(
        "active_records",
        "department TEXT, document_type TEXT",
        "department CHAR(12), document_type kind",
    )
    due = records.add("2010-01-01")
    endless = [records.add(value) for value in ["infinity", "-infinity"]]
    assert ids(records.ask(candidates, Page(), department="finance").candidates) == [due]
    assert {records.ask(find, n).verdict.status for n in endless} == {"unscheduled"}


def test_a_postgres_that_writes_the_day_first_gives_the_same_answer(postgres_records):
    records = postgres_records
    records.sql("CREATE DOMAIN day AS DATE")
    records.retype("active_records", "joining_date DATE", "joining_date day")
    records.retype("archived_records", "TIMESTAMP", "TIMESTAMPTZ")
    due, moved = records.add("2010-03-04"), records.add("2010-03-04")
    records.archive(moved)
    records.url += ("&" if "?" in records.url else "?") + "options=-cdatestyle%3DGerman"
    assert ids(records.ask(candidates, Page()).candidates) == [due]
    assert records.ask(find, moved).archived_at.startswith("2026-06-13 02:00:00")


def test_another_trigger_column_leaves_a_serving_employee_not_started(records):
    records.sql('ALTER TABLE active_records ADD COLUMN "Left_On" DATE')
    serving, left = records.add("2000-01-01"), records.add("2000-01-01")
    records.sql(f"""UPDATE active_records SET "Left_On" = '2015-06-30' WHERE record_id = {left}""")
    with records.read(trigger_column="left_on") as reading:
        (record,) = candidates(reading, Page()).candidates
        assert (record.record_id, record.verdict.counted_from) == (left, date(2015, 6, 30))
        assert "no left_on, so its period has not started" in find(reading, serving).summary


def test_a_permanent_type_is_neither_due_nor_unscheduled(records):
    kept = [records.add("1990-01-01", "Contract"), records.add(None, "Deed")]
    with records.read(permanent_types=["CONTRACT", "deed"]) as reading:
        answer = candidates(reading, Page())
        assert (answer.total, answer.unscheduled.total) == (0, 0)
        listed = search(reading, Page(), status="permanent").records
    assert ids(listed) == kept
    assert {(r.verdict.status, r.verdict.due_on) for r in listed} == {("permanent", None)}


def test_a_misspelt_permanent_type_stops_the_answer(records):
    records.add("1990-01-01", "Contract")
    with pytest.raises(UsageError, match=r"retention_permanent_types.*Valid: Contract"):
        records.ask(candidates, Page(), settings={"permanent_types": ["Contracts"]})
