"""Two nodes share one schedule, against a real PostgreSQL. Harvests are real processes."""

import os
import signal
import sys
import threading
import time

import pytest

from harvest.locks import is_being_harvested
from index.store.cluster import note_run_started
from index.store.database import LockLostError
from schedules import claims
from schedules.scheduler import Scheduler
from schedules.timetable import timetable_of
from serve.app import App
from tests.cluster.nodes import another_node, cut_connections, on_postgresql, until
from tests.harvest.test_interruptions import Gate
from tests.sheaf import COMMAND

pytestmark = on_postgresql


@pytest.fixture(autouse=True)
def watchful(monkeypatch):
    monkeypatch.setattr("schedules.scheduler.WATCH_CLUSTER_SECONDS", 0.2)


def start_schedule(node):
    scheduler = Scheduler(node.mirror, App(node.home).catalogues, COMMAND)
    scheduler.start()
    node.callback(scheduler.stop)


def miss_a_night(sheaf):
    with sheaf.mirror.database.writing() as connection:
        connection.exec_driver_sql("UPDATE catalogues SET attempted_at = attempted_at - 2 * 86400")


def would_run(node, name="town"):
    """What a node decides when its clock strikes."""
    catalogue = App(node.home).catalogue(name)
    timetables, since = {name: timetable_of(catalogue)}, {name: time.time()}
    with claims.claim(node.mirror, catalogue, timetables, since) as ours:
        return ours


def test_a_scheduled_run_happens_once_however_late_the_second_node_is(sheaf, oai):
    sheaf.add(oai.url)
    sheaf("harvest")
    other, record = another_node(sheaf), oai.publish("Overnight")
    miss_a_night(sheaf)
    assert would_run(other)
    oai.requests.clear()

    start_schedule(sheaf)
    start_schedule(other)
    until(lambda: sheaf.held() == {record.id} and not is_being_harvested(sheaf.mirror, "town"))
    until(lambda: not sheaf.mirror.database.is_locked(f"host {oai.origin.split('/')[2]}"))

    assert not would_run(other)
    assert not would_run(sheaf)
    assert len(oai.asked("Identify")) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_nodes_run_is_resumed_by_another_at_once(sheaf, oai):
    sheaf.add(oai.url)
    sheaf("harvest")
    miss_a_night(sheaf)
    oai.fill(100)
    other, gate = another_node(sheaf), Gate(oai, oai.on_page(7))
    first = sheaf.spawn("schedule", "run", start_new_session=True)
    try:
        gate.wait()
        until(lambda: len(sheaf.held()) >= 50)
        start_schedule(other)
        assert other.json("status")["catalogues"][0]["running"]
        assert "already running" in other("harvest", code=1).stderr
        assert not would_run(other)
        oai.requests.clear()
    finally:
        os.killpg(first.pid, signal.SIGKILL)

    until(lambda: other.mirror.catalogue("town").complete)
    assert other.held() == oai.public_ids()
    assert len(oai.asked("ListRecords")) <= 5
    assert [node.json("search", "ledger")["total"] for node in (sheaf, other)] == [100, 100]


def test_a_harvester_that_loses_its_lock_cannot_bring_back_what_its_successor_removed(sheaf, oai):
    records = oai.fill(30)
    sheaf.add(oai.url)
    other, reached, opened = another_node(sheaf), threading.Event(), threading.Event()

    def answer_now_and_deliver_later(request):
        answer = oai.answer(request)
        reached.set()
        opened.wait(120)
        return answer

    oai.fail(oai.on_page(3), answer_now_and_deliver_later, times=1)
    first = sheaf.spawn("harvest")
    assert reached.wait(120)
    until(lambda: len(sheaf.held()) >= 10)
    cut_connections(
        "pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory') AND state = 'idle'"
    )
    oai.hide(*records[20:])
    other("harvest")
    state = other.mirror.catalogue("town")

    opened.set()
    said = first.communicate(timeout=120)[1]
    assert first.returncode == 1
    assert "lost its lock" in said
    assert "Traceback" not in said
    assert other.held() == oai.public_ids()
    assert other.mirror.catalogue("town") == state


def test_a_lock_lasts_while_it_is_renewed_and_lapses_when_its_node_goes_silent(sheaf, monkeypatch):
    database = sheaf.mirror.database
    with database.lock("kept") as kept:
        monkeypatch.setattr("index.store.postgres.LEASE_SECONDS", 1)
        monkeypatch.setattr("index.store.postgres._renew", lambda *_: None)
        with database.lock("frozen") as frozen:
            until(lambda: not database.is_locked("frozen"))
            for fenced in (
                sheaf.mirror.fenced(frozen).database,
                sheaf.mirror.fenced(frozen).private,
            ):
                with pytest.raises(LockLostError), fenced.writing():
                    pass
        kept.check()


def test_a_failed_run_waits_for_its_time_and_so_does_one_that_keeps_dying(sheaf, oai):
    sheaf.add(oai.url)
    oai.stop()
    sheaf("harvest", code=1)
    assert not would_run(sheaf)
    owed = []
    for _ in range(claims.MAX_STARTS_IN_A_ROW):
        note_run_started(sheaf.mirror.private, "town")
        owed.append(would_run(sheaf))
    assert owed == [True, True, True, True, False]


def test_catalogues_on_one_host_take_turns_across_nodes(sheaf, oai):
    sheaf.add(oai.url)
    sheaf("harvest")
    miss_a_night(sheaf)
    other = another_node(sheaf)
    with sheaf.mirror.database.lock(f"host {oai.origin.split('/')[2]}"):
        assert not would_run(other)
    assert would_run(other)


def test_the_second_process_indexes_a_large_harvest_from_postgresql(sheaf, oai, monkeypatch):
    monkeypatch.setattr("harvest.indexer.RECORDS_TO_START", 1)
    monkeypatch.setattr("harvest.runs.settle", lambda mirror: None)
    oai.fill(30)
    sheaf.add(oai.url)
    # Only the settings file names the database, and the second process does not read that.
    settings = sheaf.home / "sheaf.toml"
    settings.write_text(
        f'database_url = "{os.environ["SHEAF_DATABASE_URL"]}"\n{settings.read_text()}'
    )
    monkeypatch.delenv("SHEAF_DATABASE_URL")
    sheaf("harvest")
    assert list((sheaf.home / "search" / "records").glob("*/*.idx"))
    assert not (sheaf.home / "mirror.db").exists()
