"""Datestamps and date ranges that cannot be trusted."""

import pytest

from tests.harvest.oai_faults.helpers import whole


def test_a_server_that_refuses_a_time_is_given_days(sheaf, town):
    sheaf("harvest")
    town.publish("New")
    town.fail(lambda request: "T" in request.query.get("from", ""), town.error("badArgument"))
    whole(sheaf, town)
    assert len(town.asked("ListRecords")[-1]["from"]) == 10


@pytest.mark.parametrize("fault", ["ignored", "finds nothing", "refused"])
def test_a_broken_from_loses_nothing(sheaf, town, fault):
    sheaf("harvest")
    town.publish("New")
    town.honours_dates = fault != "ignored"
    if fault != "ignored":
        code = "badArgument" if fault == "refused" else "noRecordsMatch"
        town.fail(lambda request: "from" in request.query, town.error(code))
    assert whole(sheaf, town)["added"] == 1


def test_a_record_indexed_late_is_read_even_with_no_sweep(sheaf, town):
    sheaf("harvest")
    sheaf.configure(sweep_every=30)
    town.publish("Indexed late", days_ago=11)
    whole(sheaf, town)
    assert not town.asked("ListIdentifiers")


def test_a_datestamp_in_the_future_does_not_hide_later_changes(sheaf, town):
    town.publish("From a wrong clock", days_ago=-900)
    sheaf("harvest")
    sheaf.configure(sweep_every=30)
    town.publish("New")
    whole(sheaf, town)


@pytest.mark.parametrize(
    "stamp",
    [
        *("", "20210311", "2021-03-11T10:00:05.000Z", "2021-03-11T10:00:30+0000"),
        *("2021-03-11T10:00:05", "0000-00-00T00:00:00Z", "yesterday"),
    ],
)
def test_an_odd_datestamp_never_drops_the_record(sheaf, town, stamp):
    odd = town.publish("Odd")
    odd.datestamp = stamp
    town.select = lambda query: list(town.records.values())[-1 if "from" in query else 0 :]
    whole(sheaf, town)
    assert whole(sheaf, town)["changed"] == 0
    odd.fields["title"] = "Odder"
    assert whole(sheaf, town)["changed"] == 1


def test_a_record_with_no_datestamp_is_compared_by_content(sheaf, town):
    odd = town.publish("Odd")
    odd.datestamp = ""
    sheaf("harvest")
    odd.fields["title"] = "Odder"
    assert whole(sheaf, town)["changed"] == 1
