import json
import threading

import pytest

from tests.serve.proposing.calls import NEW_SCOPE, all_five, is_post, mine, name, rescope
from tests.upstreams.review_queues import ANN_KEY, BEN_KEY
from tests.upstreams.server import HANG_UP, Response


def lose_answers(server, times=1):
    def answer_into_the_void(request):
        server.answer(request)
        return HANG_UP

    server.fail(is_post, answer_into_the_void, times)


def test_a_lost_answer_is_unsent_and_sending_again_makes_no_duplicate(sheaf, town):
    lose_answers(town.server, times=5)
    assert [result["status"] for result in all_five(sheaf.mcp, town)] == ["unsent"] * 5
    # The queue itself would take a decided text again.
    for number, queued in enumerate(town.server.queue[1:]):
        town.server.review(queued, accept=number % 2)
    assert [result["status"] for result in all_five(sheaf.mcp, town)] == ["duplicate"] * 5
    assert len(town.server.posts()) == len(town.server.queue) == 5
    assert mine(sheaf)[::-1] == ["pending", "rejected", "accepted", "rejected", "accepted"]


def test_a_key_that_may_not_list_still_sends_again_safely(sheaf, ahg):
    ahg.server.may_list = False
    lose_answers(ahg.server)
    assert [rescope(sheaf.mcp, ahg.id)["status"] for _ in range(2)] == ["unsent", "duplicate"]
    assert (len(ahg.server.queue), mine(sheaf)) == (1, ["pending"])


@pytest.mark.parametrize(
    "answer",
    [
        HANG_UP,
        Response("Bad gateway", 502),
        Response({"message": "Slow down"}, 429, {"Retry-After": 900}),
        Response("<html>Sign in</html>"),
        Response("<html>Blocked</html>", 403),
        Response('{"success": true, "data": {"que', 201),
        Response({"success": True, "data": []}, 201),
        Response(b"", 307, {"Location": "/api/v2/descriptions/mill-deed"}),
    ],
)
def test_no_clear_answer_is_kept_and_never_replayed_unasked(sheaf, ahg, answer):
    ahg.server.fail(is_post, answer, times=1)
    first = rescope(sheaf.mcp, ahg.id)
    assert (first["status"], first["review_url"]) == ("unsent", None)
    assert mine(sheaf) == ["unsent"]
    sheaf.mcp("work_through_series", id=ahg.id)
    assert len(ahg.server.posts()) == 1

    again = rescope(sheaf.mcp, ahg.id)
    assert (again["status"], again["allowance_left"]) == ("queued", 199)
    assert again["items"][0]["proposal_id"] == first["items"][0]["proposal_id"]
    assert (len(ahg.server.queue), mine(sheaf)) == (1, ["pending"])


def test_an_outage_loses_nothing_and_the_command_line_can_send_it_later(sheaf, town, use_key):
    town.server.fail(lambda request: True, Response("Down", 503))
    result = rescope(sheaf.mcp, town.id, evidence="Page 2")
    assert (result["status"], town.server.posts()) == ("unsent", [])
    id = result["items"][0]["proposal_id"]
    listed = sheaf.mcp("list_my_proposals", proposal_id=id)
    assert "not live" in listed["notes"][0]
    assert json.loads(listed["whole"])["text"] == NEW_SCOPE
    sheaf("proposals", "send", id, code=1)

    town.server.faults.clear()
    sheaf("harvest")
    use_key(BEN_KEY)
    assert "another key" in sheaf("proposals", "send", id, code=2).stderr
    assert not town.server.queue
    use_key(ANN_KEY)
    assert sheaf.json("proposals", "send", id)["status"] == "queued"
    assert [queued.sent["evidence"] for queued in town.server.queue] == ["Page 2"]
    sheaf("proposals", "send", id, code=2)


def test_an_unsent_text_is_not_mistaken_for_an_earlier_one_that_starts_alike(sheaf, ahg):
    start = "The mill and its race. " * 20
    rescope(sheaf.mcp, ahg.id, start + "First ending.")
    ahg.server.fail(is_post, HANG_UP, times=1)
    rescope(sheaf.mcp, ahg.id, start + "Second ending.")
    assert mine(sheaf) == ["unsent", "pending"]
    assert rescope(sheaf.mcp, ahg.id, start + "Second ending.")["status"] == "queued"


def test_a_refusal_does_not_lose_what_was_kept_as_unsent(sheaf, ahg):
    ahg.server.fail(is_post, HANG_UP, times=1)
    ahg.server.fail(is_post, ahg.server.failure(403, "Not authorised"), times=1)
    name(sheaf.mcp, ahg.id, "Ben")
    assert "Not authorised" in name(sheaf.mcp.error, ahg.id, "Ben", "Zoe")
    assert mine(sheaf) == ["unsent"]


def test_a_process_killed_while_sending_leaves_no_duplicate(sheaf, ahg):
    ahg.server.fail(is_post, HANG_UP, times=1)
    id = rescope(sheaf.mcp, ahg.id)["items"][0]["proposal_id"]
    arrived, killed = threading.Event(), threading.Event()

    def stall(request):
        ahg.server.answer(request)
        arrived.set()
        killed.wait(120)
        return HANG_UP

    ahg.server.fail(is_post, stall, times=1)
    process = sheaf.spawn("proposals", "send", id)
    assert arrived.wait(120)
    process.kill()
    process.wait()
    killed.set()
    assert rescope(sheaf.mcp, ahg.id)["status"] == "duplicate"
    assert (len(ahg.server.queue), mine(sheaf)) == (1, ["pending"])


def test_a_call_made_while_the_same_is_being_sent_sends_nothing(sheaf, ahg):
    other, meanwhile = sheaf.assistant(), []

    def interleave(request):
        meanwhile.append(rescope(other, ahg.id))
        return ahg.server.answer(request)

    ahg.server.fail(is_post, interleave, times=1)
    assert rescope(sheaf.mcp, ahg.id)["status"] == "queued"
    assert (meanwhile[0]["status"], len(ahg.server.posts())) == ("duplicate", 1)
