from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from serve.retention.rules import Schedule, due_on, first_trigger_due_after, months_after
from serve.retention.settings import RetentionSettings

days = st.dates(date(1890, 1, 1), date(2110, 1, 1))
periods = st.integers(0, 100) | st.sampled_from([0.25, 0.5, 2.5])
year_ends = st.none() | st.dates(date(2000, 1, 1), date(2000, 12, 31)).map(
    lambda day: (day.month, day.day)
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.mark.parametrize(("years", "length"), [(0, 0), (3, 1096), (4, 1461), (5, 1827), (7, 2557)])
def test_a_period_is_rounded_up_to_whole_days(years, length):
    assert due_on(date(2020, 2, 29), years) == date(2020, 2, 29) + timedelta(days=length)


@pytest.mark.parametrize(
    ("trigger", "years", "year_end", "due"),
    [
        ("2019-01-01", 7, (12, 31), "2027-01-01"),
        ("2019-12-31", 7, (12, 31), "2027-01-01"),
        ("2020-03-31", 3, (3, 31), "2023-04-01"),
        ("2020-04-01", 3, (3, 31), "2024-04-01"),
        ("2020-04-05", 6, (4, 5), "2026-04-06"),
        ("2020-02-29", 4, (2, 28), "2024-03-01"),
        ("2020-02-29", 3, (2, 29), "2023-03-01"),
        ("2020-01-10", 0.5, (6, 30), "2021-01-01"),
    ],
)
def test_a_cutoff_counts_calendar_years_from_the_year_end(trigger, years, year_end, due):
    assert due_on(date.fromisoformat(trigger), years, year_end) == date.fromisoformat(due)


@seeded
@given(days, st.integers(0, 100), year_ends)
def test_no_record_falls_due_before_its_anniversary(trigger, years, year_end):
    assert due_on(trigger, years, year_end) >= months_after(trigger, 12 * years)


@seeded
@given(days, periods, year_ends, st.integers(-2, 2) | st.integers(-800, 800))
def test_the_bound_given_to_sql_agrees_with_the_due_date(trigger, years, year_end, shift):
    today = due_on(trigger, years, year_end) + timedelta(days=shift)
    assert (trigger < first_trigger_due_after(today, years, year_end)) == (shift >= 0)


@pytest.mark.parametrize("year_end", [None, (12, 31)])
def test_a_period_past_the_end_of_the_calendar_never_falls_due(year_end):
    assert due_on(date(2020, 1, 1), 9999, year_end) == date.max
    assert first_trigger_due_after(date(2027, 1, 1), 9999, year_end) == date.min


def test_the_longer_of_two_policies_wins_and_nonsense_is_no_policy():
    rows = [("NDA", 9), ("nda ", "5"), ("A", None), ("B", -1), ("C", "nan"), ("Deed", "Permanent")]
    schedule = Schedule.from_policy([*rows, ("Deed", 2), (None, 1)], [], None)
    assert (schedule.years, schedule.permanent) == ({"nda": 9}, {"deed"})


@pytest.mark.parametrize("year_end", ["31-12", "02-30", "December", "2020-12-31"])
def test_a_year_end_that_is_no_day_is_refused(year_end):
    with pytest.raises(ValidationError, match="MM-DD"):
        RetentionSettings(retention_year_end=year_end)
