"""Servers that are busy, refuse, fail or redirect."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.harvest.oai_faults.helpers import lists, whole
from tests.upstreams.server import HANG_UP, Response


def test_an_html_page_is_retried_and_never_read_as_no_records(sheaf, town):
    page = Response("<html><body>Back soon</body></html>")
    town.fail(lists, page, times=2)
    whole(sheaf, town)
    town.fail(lists, page)
    assert "HTML page" in sheaf("harvest", code=1).stderr
    assert sheaf.held() == town.public_ids()


@pytest.mark.parametrize(
    "refusal",
    [Response("<html>No</html>", 403), Response("<html><title>Just a moment...</title></html>")],
)
def test_a_refusal_or_a_challenge_stops_the_run_at_once(sheaf, town, refusal):
    town.fail(lists, refusal)
    assert "Ask its operator" in sheaf("harvest", code=1).stderr
    assert len(town.asked("ListRecords")) == 1


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0"}, {"Retry-After": "soon"}])
def test_a_busy_server_is_asked_the_same_again(sheaf, town, status, headers):
    town.fail(town.on_page(2), Response("Busy", status, headers), times=3)
    whole(sheaf, town)
    assert len({str(query) for query in town.asked("ListRecords")[1:5]}) == 1


def test_a_wait_beyond_the_limit_ends_the_run_resumable(sheaf, town):
    tomorrow = format_datetime(datetime.now(UTC) + timedelta(days=1), usegmt=True)
    town.fail(town.on_page(2), Response("Busy", 503, {"Retry-After": tomorrow}), times=1)
    assert re.search(r"a wait of 86,[34]\d\d s", sheaf("harvest", code=1).stderr)
    assert whole(sheaf, town)["added"] == 25


@pytest.mark.parametrize("fault", ["500", "reset", "silence"])
def test_a_stray_failure_is_survived(sheaf, town, fault, monkeypatch):
    monkeypatch.setenv("SHEAF_TIMEOUT", "1")
    answers = {"500": Response("Oops", 500), "reset": HANG_UP}
    silent = lambda request: town.closing.wait() and HANG_UP  # noqa: E731
    town.fail(town.on_page(3), answers.get(fault, silent), times=1)
    assert whole(sheaf, town)["retries"] >= 1


def test_one_bad_record_costs_only_itself_and_is_reported(sheaf, town):
    def has_bad_record(request):
        return request.query["verb"] != "Identify" and "Ledger 12<" in town.answer(request).body

    town.fail(has_bad_record, Response("Oops", 500))
    [report] = sheaf.json("harvest", code=1)["catalogues"]

    assert sheaf.held() == town.public_ids() - {"town:oai:town.example:13"}
    assert report["skipped"] == ["oai:town.example:13"]
    town.faults.clear()
    whole(sheaf, town)


def test_an_error_under_a_4xx_status_is_read_from_the_body(sheaf, town):
    sheaf("harvest")
    town.fail(town.on_page(1), town.error("noRecordsMatch", 422))
    whole(sheaf, town)


@pytest.mark.parametrize("code", ["", "somethingNew", "Exception", "noSetHierarchy "])
def test_an_empty_or_invented_error_code_is_a_failure(sheaf, town, code):
    sheaf("harvest")
    town.fail(lists, town.error(code))
    assert "The repository answered" in sheaf("harvest", code=1).stderr
    assert sheaf.held() == town.public_ids()


@pytest.mark.parametrize("nothing", ["<ListRecords/>", '<error code="noRecordsMatch"/>'])
def test_an_empty_repository_is_a_success(sheaf, oai, nothing):
    sheaf.add(oai.url)
    oai.fail(oai.on_page(1), oai.envelope(nothing))
    assert whole(sheaf, oai)["records"] == 0


def test_the_configured_address_keeps_its_path_and_query_through_a_redirect(sheaf, oai):
    def moved(request):
        return Response("", 302, {"Location": f"/oai?{request.target.partition('site=7&')[2]}"})

    oai.fill(15)
    oai.fail(lambda request: request.target.startswith("/x/;harvest?site=7&"), moved)
    sheaf.add(f"{oai.origin}/x/;harvest?site=7", "--kind", "oai")
    whole(sheaf, oai)
    assert {request.method for request in oai.requests} == {"GET"}
