"""Resumption tokens and counts that cannot be trusted."""

import re

import pytest

from tests.harvest.oai_faults.helpers import later_pages, lists, rewrite, whole
from tests.upstreams.oai import FakeOai
from tests.upstreams.server import HANG_UP, Response


def test_an_expired_token_restarts_the_list(sheaf, town):
    town.fail(town.on_page(3), town.error("badResumptionToken"), times=2)
    whole(sheaf, town)
    assert not any("from" in query for query in town.asked("ListRecords"))


def test_tokens_that_always_expire_end_the_run_incomplete(sheaf, town):
    town.fail(later_pages, town.error("badResumptionToken"))
    assert "refused its own resumption token" in sheaf("harvest", code=1).stderr
    assert len(sheaf.held()) == 10


def test_fresh_tokens_that_serve_old_records_end_the_run_incomplete(sheaf, town):
    token = town.token
    town.token = lambda state: token(
        {**state, "offset": state["offset"] % 20, "n": len(town.requests)}
    )
    assert "loop" in sheaf("harvest", code=1).stderr
    assert len(town.requests) < 40


class Scrolling(FakeOai):
    """Keeps the cursor itself, as InvenioRDM does: a token sent twice gives the next page."""

    def page(self, verb, query, xml_of):
        if "resumptionToken" in query:
            if self.scroll is None:
                return Response("<html>Internal server error</html>", 500)
            query = {"resumptionToken": FakeOai.token(self, self.scroll)}
        self.scroll = None
        return super().page(verb, query, xml_of)

    def token(self, state):
        self.scroll = state
        return "always-the-same"


def lose_reply(oai, verb, number):
    """The server serves its nth token, but the reply never arrives."""
    asked = []

    def is_nth(request):
        if later_pages(request) and request.query["verb"] == verb:
            asked.append(request)
        return len(asked) == number

    oai.fail(is_nth, lambda request: oai.answer(request) and HANG_UP, times=1)


def test_a_repeated_token_alone_is_no_loop(sheaf):
    with Scrolling() as oai:
        oai.fill(150)
        sheaf.add(oai.url)
        whole(sheaf, oai)


@pytest.mark.parametrize("size_error", [0, None])
@pytest.mark.parametrize("lost", [1, 3])
def test_no_record_is_lost_to_tokens_that_cannot_be_repeated(sheaf, size_error, lost):
    with Scrolling(size_error=size_error) as oai:
        oai.fill(35)
        sheaf.add(oai.url)
        lose_reply(oai, "ListRecords", lost)
        lose_reply(oai, "ListIdentifiers", 1)
        whole(sheaf, oai)


def test_empty_pages_with_a_token_are_followed_up_to_a_limit(sheaf, town):
    def empty(request):
        token = request.query["resumptionToken"]
        return town.envelope(
            f"<ListRecords><resumptionToken>{token}</resumptionToken></ListRecords>"
        )

    town.fail(town.on_page(2), empty, times=20)
    whole(sheaf, town)
    town.fail(town.on_page(2), empty)
    assert "empty pages" in sheaf("harvest", "--full", code=1).stderr


@pytest.mark.parametrize("ending", ["<ListRecords/>", '<error code="noRecordsMatch"/>'])
def test_a_last_token_that_leads_to_nothing_is_the_end(sheaf, town, ending):
    town.fail(lambda request: request.target.endswith("=end"), town.envelope(ending))
    rewrite(town, lists, lambda body: body.replace(b'"35"></res', b'"35">end</res'))
    assert not whole(sheaf, town)["warnings"]


def test_padded_tokens_and_identifiers_are_trimmed(sheaf, town):
    padded = rb"(<identifier>|<resumptionToken[^>]*>)([^<]*)"
    rewrite(town, lists, lambda body: re.sub(padded, rb"\1\n  \2\n  ", body))
    whole(sheaf, town)


def test_a_count_that_is_too_low_does_not_stop_the_list(sheaf, town):
    town.size_error = -20
    assert not whole(sheaf, town)["warnings"]


def test_a_count_that_is_too_high_is_warned_of(sheaf, town):
    town.size_error = 7
    assert "counts 42" in sheaf("harvest").stderr
    assert sheaf.held() == town.public_ids()


def test_a_list_that_ends_early_removes_nothing_and_says_so(sheaf, town):
    sheaf("harvest")
    rewrite(
        town, later_pages, lambda b: re.sub(rb">[^<]+</resumptionToken", b"></resumptionToken", b)
    )
    assert "ends early" in sheaf("harvest", code=1).stderr
    assert sheaf.held() == town.public_ids()


@pytest.mark.parametrize("as_written", ["a+b&amp;c=d%3D e/é", "a+b&c=d%3D e/é"])
def test_a_token_goes_back_exactly_as_it_came(sheaf, town, as_written):
    real = town.token({"metadataPrefix": "oai_dc", "offset": 10})
    town.fail(
        lambda request: request.query.get("resumptionToken") == "a+b&c=d%3D e/é",
        lambda request: town.verb_ListRecords({"resumptionToken": real}),
    )
    rewrite(town, town.on_page(1), lambda body: body.replace(real.encode(), as_written.encode()))
    whole(sheaf, town)


def test_a_server_that_demands_the_prefix_beside_the_token_gets_it(sheaf, town):
    def demanding(request):
        if "metadataPrefix" not in request.query:
            return town.error("badArgument")
        return town.verb_ListRecords({"resumptionToken": request.query["resumptionToken"]})

    town.fail(later_pages, demanding)
    whole(sheaf, town)
    assert len(town.asked("ListRecords")) == 5
