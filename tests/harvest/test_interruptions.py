"""Kills, Ctrl-C, a full disk and rival harvests lose nothing. These run real processes."""

import random
import signal
import sys
import threading

import pytest

from tests.upstreams.oai import FakeOai
from tests.upstreams.server import HANG_UP, Response

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


class Gate:
    """Holds one request until it is opened."""

    def __init__(self, server, when):
        self.reached, self.opened = threading.Event(), threading.Event()

        def hold(request):
            self.reached.set()
            self.opened.wait(120)
            return HANG_UP if server.closing.is_set() else server.answer(request)

        server.fail(when, hold, times=1)

    def wait(self):
        assert self.reached.wait(120)


@posix
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_an_interrupted_harvest_resumes_where_it_stopped(sheaf, oai, how):
    oai.fill(100)
    sheaf.add(oai.url)
    gate = Gate(oai, oai.on_page(7))
    process = sheaf.spawn("harvest")
    gate.wait()
    process.send_signal(getattr(signal, how))
    _, said = process.communicate(timeout=60)

    assert process.returncode != 0
    assert "Traceback" not in said
    assert not sheaf.json("status")["catalogues"][0]["complete"]
    assert sheaf.json("search", "ledger")["total"] == len(sheaf.held()) >= 50
    oai.requests.clear()
    sheaf("harvest")
    assert sheaf.held() == oai.public_ids()
    assert len(oai.asked("ListRecords")) <= 5


@pytest.mark.parametrize("connections", [1, 4])
def test_kills_at_random_moments_lose_nothing(sheaf, oai, connections):
    chance = random.Random(connections)
    oai.page_size = 100
    records = oai.fill(6000)
    sheaf.add(oai.url, "--connections", connections)
    for _ in range(4):
        asked, enough = len(oai.requests) + chance.randint(5, 30), threading.Event()
        oai.faults.clear()
        oai.fail(lambda _, a=asked, e=enough: len(oai.requests) >= a and e.set(), None)
        process = sheaf.spawn("harvest")
        while process.poll() is None and not enough.wait(0.5):
            pass
        oai.closing.wait(chance.random() / 50)
        process.kill()
        process.wait()
        oai.edit(chance.choice(records), title="Edited")
    oai.hide(*chance.sample(records, 5))

    sheaf("harvest")
    assert sheaf.held() == oai.public_ids()
    assert sheaf.json("search", "")["total"] == 5995
    edited = sum(r.fields["title"] == "Edited" and r.state == "public" for r in records)
    assert sheaf.json("search", "edited")["total"] == edited


@posix
def test_a_full_disk_is_explained_and_loses_nothing(sheaf, oai):
    import resource

    for n in range(200):
        oai.publish(f"Ledger {n}", description="entry " * 2000)
    sheaf.add(oai.url)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    process = sheaf.spawn("harvest", preexec_fn=small_disk)
    _, said = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "disk" in said
    assert "Traceback" not in said
    assert 0 < len(sheaf.held()) < 200

    sheaf("harvest")
    assert sheaf.json("search", "ledger")["total"] == 200


def test_a_second_harvest_steps_aside_and_searches_go_on_meanwhile(sheaf, oai):
    oai.fill(50)
    sheaf.add(oai.url)
    assistant = sheaf.assistant(stdio=True)
    gate = Gate(oai, oai.on_page(4))
    first = sheaf.spawn("harvest")
    gate.wait()

    assert "already running" in sheaf("harvest", code=1).stderr
    assert "already running" in sheaf("remove", "town", code=1).stderr
    assert assistant("search_records", query="ledger")["total"] in (20, 30)
    gate.opened.set()
    assert first.wait(120) == 0
    assert assistant("search_records", query="ledger")["total"] == 50
    assert sheaf.json("status")["catalogues"][0]["complete"]


def test_hosts_are_harvested_side_by_side_and_one_failure_spares_the_rest(sheaf, oai):
    with FakeOai() as failing:
        oai.fill(30)
        sheaf.add(failing.url, name="failing")
        sheaf.add(oai.url)
        # The first catalogue answers only once the second has reached its last page.
        gate = Gate(oai, oai.on_page(3))
        gate.opened.set()
        failing.fail(lambda _: gate.reached.wait(60), Response("Down", 503))

        reports = sheaf.json("harvest", code=1)["catalogues"]

    assert [report["complete"] for report in reports] == [False, True]
    assert sheaf.held() == oai.public_ids()
