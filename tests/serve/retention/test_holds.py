import pytest

from index.errors import SheafError
from serve.retention.due import candidates, forecast
from serve.retention.lookup import find, search
from serve.retention.paging import Page


@pytest.mark.parametrize(
    ("scope", "held"),
    [
        ({"record_id": 2}, [2]),
        ({"employee_name": " ZOË  employee"}, [1]),
        ({"employee_name": "employee  one"}, [2, 3, 4]),
        ({"department": "finance"}, [1, 2]),
        ({"department": "Finance", "document_type": "payslip", "employee_name": ""}, [2]),
        ({}, [1, 2, 3, 4]),
        ({"department": "Sales"}, []),
        ({"record_id": 2, "released_at": "2027-01-15"}, []),
        ({"record_id": 2, "released_at": "2027-01-16"}, [2]),
    ],
)
def test_a_hold_moves_what_it_covers_out_of_the_candidates(records, scope, held):
    records.add("2010-01-01", name="Zoë Employee")
    records.add("2010-01-01", "Payslip")
    records.add("2010-01-01", "Payslip", "HR")
    records.add("2010-01-01", department=None)
    records.hold(**scope)
    with records.read() as reading:
        answer = candidates(reading, Page())
        assert [n for n in range(1, 5) if find(reading, n).verdict.status == "held"] == held
        assert [r.record_id for r in search(reading, Page(), status="held").records] == held
    assert sorted(record.record_id for record in answer.held) == held
    assert {record.record_id for record in answer.candidates} == {1, 2, 3, 4} - set(held)
    assert (answer.total, answer.held_total) == (4 - len(held), len(held))


def test_a_record_stays_held_until_its_last_hold_is_released(records):
    record = records.add("2010-01-01")
    records.hold(1, record_id=record)
    records.hold(2, department="Finance")
    assert records.ask(candidates, Page()).held_total == 1
    records.sql("UPDATE legal_holds SET released_at = '2026-01-01' WHERE hold_id = 1")
    assert records.ask(find, record).summary.endswith("2010-01-01. Legal hold 2: Audit (Legal).")
    records.sql("UPDATE legal_holds SET released_at = '2026-01-01'")
    assert records.ask(candidates, Page()).total == 1


def test_a_new_hold_or_spelling_shows_in_the_next_answer(records):
    for department in "Finance", "HR":
        records.add("2010-01-01", department=department)
    records.hold(1, department="Finance")
    assert records.ask(candidates, Page()).held_total == 1
    records.add("2010-01-01", department="FINANCE")
    assert records.ask(candidates, Page()).held_total == 2
    records.hold(2, department="HR")
    assert records.ask(candidates, Page()).held_total == 3


def test_the_forecast_counts_held_records_apart(records):
    records.hold(record_id=records.add("2024-06-01", "Payslip"))
    records.add("2024-06-01", "Payslip")
    answer = records.ask(forecast)
    assert (answer.total, answer.held_total) == (1, 1)


def test_a_release_date_that_cannot_be_read_releases_nothing(records):
    records.retype("legal_holds", "released_at DATE", "released_at TEXT")
    records.hold(record_id=records.add("2010-01-01"), released_at="01/02/2020")
    assert records.ask(candidates, Page()).held_total == 1


def test_a_hold_imported_with_fractional_ids_still_holds(records):
    records.retype("legal_holds", "record_id INTEGER", "record_id REAL")
    records.hold(record_id=records.add("2010-01-01"))
    assert records.ask(candidates, Page()).held[0].verdict.status == "held"


def test_holds_are_optional_but_a_named_table_must_exist(records):
    records.hold(record_id=records.add("2010-01-01"))
    records.sql("ALTER TABLE legal_holds RENAME TO freezes")
    assert records.ask(candidates, Page()).total == 1
    assert records.ask(candidates, Page(), settings={"holds_table": "freezes"}).total == 0
    with pytest.raises(SheafError, match="no table frezes"):
        records.ask(candidates, Page(), settings={"holds_table": "frezes"})
