from datetime import date

import pytest

from index.errors import NotFoundError
from serve.retention.lookup import find, search
from serve.retention.overview import departments, history, policy
from serve.retention.paging import Page
from serve.retention.wording import as_text


def test_an_archived_record_keeps_its_id_and_shows_when_it_was_due(records):
    record = records.add("2020-01-01", "Contract")
    records.archive(record, archive_id=77, at="2026-06-13 02:00:00.123456")
    found = records.ask(find, str(record))
    assert (found.verdict.status, found.verdict.due_on) == ("archived", date(2025, 1, 1))
    assert found.archived_at == "2026-06-13 02:00:00"
    for wrong in [77, "one", 2**40, 10**30, "1\x002"]:
        with pytest.raises(NotFoundError, match="No active or archived record"):
            records.ask(find, wrong)


def test_ids_may_be_text(records):
    records.retype("active_records", "record_id INTEGER", "record_id TEXT")
    records.add("2010-01-01", record_id="HR-007")
    assert records.ask(find, "HR-007").verdict.status == "due"


@pytest.mark.parametrize(
    ("words", "found"),
    [("ÉMPL", [1]), ("two, émployee", [1]), ("%", [2]), ("_", []), ("a/b", [2]), ("", [1, 2, 3])],
)
def test_a_name_matches_by_its_parts_in_any_case_and_wildcards_are_text(records, words, found):
    for name in ["Émployee Two", "100% A/B", None]:
        records.add("2010-01-01", name=name)
    assert [r.record_id for r in records.ask(search, Page(), words).records] == found


def test_search_pages_through_active_then_archived_records(records):
    for _ in range(5):
        records.add("2010-01-01")
    records.archive(1)
    records.archive(4)
    pages = [records.ask(search, Page(2, offset), department="FINANCE") for offset in (0, 2, 4)]
    assert [[r.record_id for r in page.records] for page in pages] == [[2, 3], [5, 1], [4]]
    assert [page.next_cursor for page in pages] == ["2", "4", None]
    assert records.ask(search, Page(), status="archived").total == 2


def test_department_totals_merge_spellings_and_lose_no_record(records):
    for department in ["HR", "HR", "hr", None, "", "Sales"]:
        last = records.add("2010-01-01", department=department)
    records.archive(last)
    answer = records.ask(departments, Page())
    rows = [(row.department, row.active, row.archived) for row in answer.departments]
    assert rows == [(None, 2, 0), ("HR", 3, 0), ("Sales", 0, 1)]
    assert answer.summary == "5 active records and 1 archived, in 2 departments."


def test_the_history_starts_with_the_latest_run(records):
    times = {1: "2026-06-12 02:00:00", 2: None, 3: "2026-06-13 02:00:00"}
    records.insert("audit_logs", *({"log_id": n, "timestamp": at} for n, at in times.items()))
    answer = records.ask(history, Page(2))
    assert ([run.log_id for run in answer.runs], answer.total, answer.next_cursor) == (
        [3, 1],
        3,
        "2",
    )


def test_the_policy_shows_permanent_types_and_gaps(records):
    records.add("2010-01-01", "Memo")
    answer = records.ask(policy, settings={"permanent_types": ["contract"]})
    assert as_text(answer).splitlines()[1:] == [
        "- Contract: permanent",
        "- Invoice: 7 years",
        "- Memo: unscheduled",
        "- Payslip: 3 years",
    ]


def test_a_value_cannot_add_a_line_or_steer_the_terminal(records):
    records.add("2010-01-01", name="A\x1b[2J\n- Record 9: due" + "x" * 5000)
    text = as_text(records.ask(search, Page()))
    assert (len(text.splitlines()), "\x1b" in text, len(text) < 500) == (2, False, True)
