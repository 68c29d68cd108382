import os
import shutil
import subprocess
import threading
from datetime import UTC, datetime

import pytest

from harvest.catalogue import Catalogue
from schedules.system_text import on_calendar
from schedules.timetable import timetable_of

SATURDAY_NOON = datetime(2027, 3, 27, 12, tzinfo=UTC)


def timetable(schedule, timezone="UTC"):
    return timetable_of(
        Catalogue(name="town", url="https://town.example", schedule=schedule, timezone=timezone)
    )


CASES = [
    ("0 4 * * 0", "UTC", "2027-03-28 04:00"),
    ("0 4 * * 7", "UTC", "2027-03-28 04:00"),
    ("0 4 * * 1-5", "UTC", "2027-03-29 04:00"),
    ("0 4 15 * mon", "UTC", "2027-03-29 04:00"),
    ("*/20 * * * *", "Asia/Kathmandu", "2027-03-27 12:15"),
    ("30 3 * * *", "Europe/Berlin", "2027-03-28 01:30"),
    ("@monthly", "UTC", "2027-04-01 00:00"),
]


@pytest.mark.parametrize(("schedule", "zone", "due"), CASES)
def test_expressions_mean_what_they_mean_to_cron(schedule, zone, due):
    assert f"{timetable(schedule, zone).next_after(SATURDAY_NOON).astimezone(UTC):%F %R}" == due


def test_the_default_is_nightly_and_a_skipped_hour_does_not_skip_the_night():
    assert timetable("").next_after(SATURDAY_NOON).hour == 3
    assert timetable("30 2 * * *", "Europe/Berlin").next_after(SATURDAY_NOON).day == 28
    assert timetable("off") is None


@pytest.fixture
def systemd_analyze():
    return shutil.which("systemd-analyze") or pytest.skip("needs systemd-analyze")


@pytest.mark.parametrize(("schedule", "zone", "due"), CASES)
def test_systemd_reads_its_text_as_the_same_times(systemd_analyze, schedule, zone, due):
    base = "--base-time=2027-03-27 12:00:00 UTC"
    said = subprocess.check_output(
        [systemd_analyze, "calendar", base, *on_calendar(timetable(schedule, zone))],
        env={"TZ": "UTC"},
        text=True,
    )
    times = [line.split(": ")[1][4:20] for line in said.splitlines() if "Next elapse" in line]
    assert min(times) == due


def test_the_units_pass_systemds_own_check(sheaf, oai, systemd_analyze, tmp_path):
    sheaf.add(oai.url)
    sheaf("schedule", "systemd", "--write", tmp_path / "units")
    checked = subprocess.run(
        [systemd_analyze, "verify", *(tmp_path / "units").iterdir()], capture_output=True, text=True
    )
    assert (checked.returncode, checked.stderr) == (0, "")


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_crontab_line_harvests_silently_in_a_bare_environment(
    sheaf, oai, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHEAF_HOME", str(tmp_path / "it's 100% mine"))
    oai.fill(3)
    sheaf.add(oai.url)
    line = sheaf("schedule", "cron").stdout.splitlines()[-1]
    assert "%" not in line.replace(r"\%", "")

    ran = subprocess.run(
        ["/bin/sh", "-c", line.split(" ", 5)[5].replace(r"\%", "%")],
        env={},
        cwd=tmp_path,
        capture_output=True,
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert sheaf.json("search", "ledger")["total"] == 3


def test_missed_nights_are_caught_up_once(sheaf, oai):
    sheaf.add(oai.url)
    sheaf("harvest")
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql("UPDATE catalogues SET attempted_at = attempted_at - 5 * 86400")
    record = oai.publish("Overnight")
    oai.requests.clear()

    process = sheaf.spawn("schedule", "run")
    deadline = threading.Timer(120, process.kill)
    deadline.start()
    assert any("1 added" in line for line in process.stderr)
    deadline.cancel()
    process.terminate()
    process.wait(60)

    assert sheaf.held() == {record.id}
    assert len(oai.asked("Identify")) == 1


@pytest.mark.parametrize(
    ("keys", "named"),
    [({"schedule": "61 * * * *"}, "bad minute"), ({"timezone": "Mars/Base"}, "timezone")],
)
def test_a_wrong_schedule_is_named(sheaf, oai, keys, named):
    sheaf.add(oai.url)
    sheaf.configure(**keys)
    assert named in sheaf("schedule", "run", code=2).stderr
