import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from types import SimpleNamespace

import pytest
from sqlalchemy import create_engine, update

from harvest.proposals.items import AccessPoint
from harvest.proposals.ledger import AllowanceSpentError, Ledger
from harvest.proposals.table import counts_by_outcome, proposals
from tests.serve.proposing.calls import name, statuses
from tests.upstreams.postgres import new_database
from tests.upstreams.review_queues import BEN_KEY


def age(sheaf, seconds):
    with sheaf.mirror.private.writing() as connection:
        connection.execute(update(proposals).values(proposed_at=proposals.c.proposed_at - seconds))


def test_two_hundred_items_an_hour_outlast_a_restart_and_are_each_persons_own(sheaf, ahg, use_key):
    def names(batch, count=50):
        return [f"Name {batch}.{number}" for number in range(count)]

    started = time.time()
    name(sheaf.mcp, ahg.id, *names(0))
    age(sheaf, 1800)
    for batch, count in ((1, 50), (2, 50), (3, 49)):
        name(sheaf.mcp, ahg.id, *names(batch, count))
    restarted = sheaf.assistant()
    refusal = name(restarted.error, ahg.id, *names(4, 2))
    assert "200 items an hour, and have 1 left" in refusal
    resets = datetime.fromisoformat(re.search(r"resets at (\S+Z)", refusal)[1]).timestamp()
    assert started + 1800 <= resets <= time.time() + 1801
    assert len(ahg.server.queue) == 199

    last = name(restarted, ahg.id, "Name 1.1", "The last")
    assert (statuses(last), last["allowance_left"]) == (["duplicate", "queued"], 0)
    assert name(restarted, ahg.id, "The last")["status"] == "duplicate"
    age(sheaf, 1801)
    assert name(restarted, ahg.id, "One more")["allowance_left"] == 49
    use_key(BEN_KEY)
    assert name(restarted, ahg.id, "Another's")["allowance_left"] == 199


def test_processes_that_propose_at_once_share_the_allowance_and_send_each_item_once(
    sheaf, ahg, monkeypatch
):
    monkeypatch.setenv("SHEAF_PROPOSALS_PER_HOUR", "6")
    assistants = [sheaf.assistant(stdio=True), sheaf.mcp]
    calls = [(assistant, f"Name {number}") for number in range(10) for assistant in assistants]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda call: name(call[0].result, ahg.id, call[1]), calls))
    assert all("resets at" in result.content[0].text for result in results if result.is_error)
    taken = [result.structured_content["status"] for result in results if not result.is_error]
    assert sorted(taken) == ["duplicate"] * 6 + ["queued"] * 6
    assert len(ahg.server.posts()) == len(ahg.server.queue) == 6


@pytest.fixture
def postgres(postgres_url):
    with new_database(postgres_url) as url:
        engine = create_engine(url)
        proposals.create(engine)
        yield SimpleNamespace(reading=engine.connect, writing=engine.begin)
        engine.dispose()


def test_the_ledger_holds_on_postgresql_too(postgres):
    ledger = Ledger(postgres, per_hour=6)

    def claim(number):
        item = AccessPoint(kind="person", value=f"Name\0{number // 4}")
        try:
            return ledger.claim(["ann"], "town:deed", [item], busy_seconds=600)[0].granted
        except AllowanceSpentError:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(claim, range(40))) == 6
    kept = ledger.find(people=["ann"])
    assert len({each.item.value for each in kept}) == 6
    ledger.change([kept[0].id], only="unsent", status="pending", posted=True, busy_until=0)
    assert (counts_by_outcome(postgres)["pending"], ledger.allowance_left(["ann"])) == (1, 0)
