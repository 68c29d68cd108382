"""What OAI-PMH servers really do, one test for each fault that has been seen or reported."""

import gzip
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.upstreams.oai import XML, FakeOai, dublin_core
from tests.upstreams.server import HANG_UP, Response


@pytest.fixture
def town(sheaf, oai):
    """35 records on four pages, added but not harvested."""
    oai.fill(35)
    sheaf.add(oai.url)
    return oai


def rewrite(oai, when, change, times=float("inf"), **headers):
    def answer(request):
        return Response(change(oai.answer(request).body.encode()), headers=XML | headers)

    oai.fail(when, answer, times)


def whole(sheaf, oai):
    [report] = sheaf.json("harvest")["catalogues"]
    assert report["complete"]
    assert sheaf.held() == oai.public_ids()
    return report


def lists(request):
    return request.query.get("verb") in ("ListRecords", "ListIdentifiers")


def later_pages(request):
    return "resumptionToken" in request.query


def twelfth(sheaf):
    return sheaf.json("show", "town:oai:town.example:13")["title"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        pytest.param(b"Tide\x0b\x03s", "Tide ?s", id="forbidden characters"),
        pytest.param(b"&#55349;&#56320; tide&#11;", "\U0001d400 tide", id="surrogate references"),
        pytest.param(b"Caf\xe9 tide", "Caf\ufffd tide", id="invalid UTF-8"),
        pytest.param(b"Salt & coal", "Salt & coal", id="bare ampersand"),
        pytest.param(b"Caf&eacute;", "Café", id="HTML entity"),
    ],
)
def test_ill_formed_text_is_repaired_and_counted(sheaf, town, written, read):
    rewrite(town, town.on_page(2), lambda body: body.replace(b"Ledger 12", written))
    assert whole(sheaf, town)["notes"] == ["Pages whose XML needed repair: 1"]
    assert re.fullmatch(read, twelfth(sheaf))


def test_the_document_outranks_the_http_header_on_its_encoding(sheaf, town):
    header = {"Content-Type": "text/xml; charset=ISO-8859-1"}
    rewrite(town, lists, lambda body: body.replace(b"Ledger 12", "Łódź".encode()), **header)
    whole(sheaf, town)
    assert twelfth(sheaf) == "Łódź"


def test_junk_around_the_document_is_cut_away(sheaf, town):
    rewrite(town, lists, lambda body: b"\n\n" + body + b"<br/><b>Notice</b>: undefined index")
    whole(sheaf, town)


def test_an_undeclared_prefix_loses_no_text(sheaf, town):
    rewrite(town, lists, lambda body: re.sub(rb' xmlns:dc="[^"]*"', b"", body))
    whole(sheaf, town)
    assert twelfth(sheaf) == "Ledger 12"


def test_external_entities_are_never_loaded(sheaf, town):
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{town.origin}/entity">]><OAI-PMH'.encode()
    rewrite(town, lists, lambda b: b.replace(b"<OAI-PMH", doctype).replace(b"Ledger 12", b"&e;"))
    sheaf("harvest", code=None)
    assert "/entity" not in [request.path for request in town.requests]


@pytest.mark.parametrize("cut", [0.0, 0.5, 0.99])
def test_a_cut_page_is_fetched_again(sheaf, town, cut):
    rewrite(town, town.on_page(2), lambda body: body[: int(len(body) * cut)], times=2)
    assert whole(sheaf, town)["retries"] == 2


def test_a_page_that_is_always_cut_never_passes_for_the_end(sheaf, town):
    sheaf("harvest")
    rewrite(town, later_pages, lambda body: body[: body.rindex(b"</header>")])

    assert "cut short" in sheaf("harvest", "--full", code=1).stderr
    assert sheaf.held() == town.public_ids()


def test_a_lasting_fault_is_carried_on_from_the_page_that_failed(sheaf, town):
    town.fail(town.on_page(3), Response("Down", 502))
    assert "502" in sheaf("harvest", code=1).stderr
    assert len(sheaf.held()) == 20
    town.faults.clear()
    town.requests.clear()

    whole(sheaf, town)
    assert len(town.asked("ListRecords")) == 2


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


@pytest.mark.parametrize("header", [{}, {"Content-Encoding": "gzip"}])
def test_gzip_is_unpacked_whether_or_not_it_is_labelled(sheaf, town, header):
    rewrite(town, lists, gzip.compress, **header)
    whole(sheaf, town)


def test_prefixed_envelopes_and_namespaces_on_an_ancestor_are_read(sheaf, town):
    def prefixed(body):
        declarations = re.search(rb" xmlns:oai_dc=[^>]*", body)[0]
        body = re.sub(rb"<(/?)([\w-]+[ >])", rb"<\1oai:\2", body.replace(declarations, b""))
        return body.replace(b" xmlns=", declarations + b" xmlns:oai=")

    rewrite(town, lists, prefixed)
    whole(sheaf, town)
    assert twelfth(sheaf) == "Ledger 12"


def test_envelope_names_inside_a_record_are_not_the_envelope(sheaf, town):
    inner = (
        b"</metadata><about><record><header><identifier>other</identifier></header></record>"
        b'<error code="badVerb"/><resumptionToken>loop</resumptionToken></about>'
    )
    rewrite(town, lists, lambda body: body.replace(b"</metadata>", inner))
    whole(sheaf, town)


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


def test_pages_of_tombstones_are_progress_and_a_deleted_record_may_return(sheaf, oai):
    records = oai.fill(150)
    oai.hide(*records[:140], tombstone=True)
    sheaf.add(oai.url)
    whole(sheaf, oai)
    records[0].state = "public"
    oai.edit(records[0])
    assert whole(sheaf, oai)["added"] == 1


@pytest.mark.parametrize("place", [1, 30])
@pytest.mark.parametrize("newer_first", [True, False])
def test_of_two_copies_of_an_identifier_the_newer_wins(sheaf, town, place, newer_first):
    first, second = (list(town.records.values())[n] for n in (0, place))
    newer, older = (first, second) if newer_first else (second, first)
    town.edit(newer, title="Newer")
    newer.identifier = older.identifier = "../../1"
    whole(sheaf, town)
    assert sheaf.json("show", "town:../../1")["title"] == "Newer"
    assert whole(sheaf, town)["changed"] == 0


@pytest.mark.parametrize("tombstone_first", [True, False])
@pytest.mark.parametrize("truth", ["public", "hidden"])
def test_an_identifier_both_live_and_deleted_is_asked_for(sheaf, town, tombstone_first, truth):
    ends = [list(town.records.values())[n] for n in (0, 30)]
    tombstone, live = ends if tombstone_first else reversed(ends)
    tombstone.identifier, tombstone.state = live.identifier, "deleted"
    if truth == "hidden":
        town.fail(lambda r: r.query.get("verb") == "GetRecord", town.error("idDoesNotExist"))
    sheaf("harvest")
    assert (live.id in sheaf.held()) == (truth == "public")


def test_a_header_with_no_metadata_is_counted_and_is_no_deletion(sheaf, town):
    sheaf("harvest")
    emptied = town.records["oai:town.example:13"]
    emptied.payload = ""
    town.edit(emptied)
    town.publish("Never readable", payload="")
    untitled = town.publish(None, subject="Tides")

    [report] = sheaf.json("harvest")["catalogues"]
    assert report["notes"] == ["Records that came with no metadata: 2"]
    assert {emptied.id, untitled.id} <= sheaf.held()


def test_a_huge_record_is_read_and_the_size_limit_is_an_error(sheaf, oai, monkeypatch):
    oai.publish(
        "Huge",
        payload=dublin_core({"title": "Huge"}).replace("><", f"><!--{'x' * 17_000_000}--><", 1),
    )
    sheaf.add(oai.url)
    monkeypatch.setenv("SHEAF_MAX_RESPONSE_MB", "16")
    assert "max_response_mb" in sheaf("harvest", code=1).stderr
    monkeypatch.delenv("SHEAF_MAX_RESPONSE_MB")
    whole(sheaf, oai)


def test_the_configured_address_keeps_its_path_and_query_through_a_redirect(sheaf, oai):
    def moved(request):
        return Response("", 302, {"Location": f"/oai?{request.target.partition('site=7&')[2]}"})

    oai.fill(15)
    oai.fail(lambda request: request.target.startswith("/x/;harvest?site=7&"), moved)
    sheaf.add(f"{oai.origin}/x/;harvest?site=7", "--kind", "oai")
    whole(sheaf, oai)
    assert {request.method for request in oai.requests} == {"GET"}


def test_markup_in_a_value_is_searched_and_shown_as_text(sheaf, oai):
    record = oai.publish("Tides", description="<p>Spring <strong>floods</strong></p>")
    sheaf.add(oai.url)
    sheaf("harvest")
    assert sheaf.json("show", record.id)["descriptions"] == ["Spring floods"]


def test_a_format_that_sheaf_does_not_read_is_named(sheaf, oai):
    oai.publish("x", payload='<thing xmlns="urn:example:things"/>')
    sheaf.add(oai.url)
    assert "urn:example:things" in sheaf("harvest", code=1).stderr
