"""Replies and lists without end, from every platform at once, in a process with caps."""

import gzip
import itertools
import json
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.limits.capped import capped_night, linux_only
from tests.upstreams.contract import STAGES, staged
from tests.upstreams.server import Response

pytestmark = linux_only

LIST = re.compile(r"verb=List[RI]|/discover/|/(records|descriptions)\?")
OAI_LIST = """<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><{0}>{1}
<resumptionToken>{2}</resumptionToken></{0}></OAI-PMH>"""
MIB = 2**20


@pytest.fixture
def stages(sheaf, monkeypatch):
    """One catalogue of each kind, named after it, that holds one record."""
    made = {kind: sheaf.enter_context(staged(kind, monkeypatch)) for kind in STAGES}
    for kind, stage in made.items():
        stage.record = stage.publish("Harbour letter")
        sheaf.add(stage.record.page, *stage.add_options, name=kind)
    return made


def is_list(request):
    return LIST.search(request.target)


def deep(request):
    is_xml = "verb=" in request.target
    return Response("<a>" * 100_000 if is_xml else '{"a":' * 100_000)


def many_parts(request):
    is_xml = "verb=" in request.target
    return Response(b"<a>" + b"<a/>" * 2_000_001 if is_xml else b"[" + b"{}," * 1_000_001)


def bomb(_request):
    packed = gzip.compress(gzip.compress(bytes(MIB)) * 4000)
    return Response(packed, headers={"Content-Encoding": "gzip, gzip"})


REPLIES = {
    "over 9,437,184 bytes": lambda _: Response(itertools.repeat(bytes(65536))),
    "Raise `max_response_mb`": bomb,
    "over 2,000,000 parts": many_parts,
    " deep": deep,
    "redirects more than 5": lambda request: Response("", 302, {"Location": request.target}),
    "asks for a wait|quota is used up": lambda _: Response("", 429, {"Retry-After": "99999"}),
}


def test_a_reply_past_a_limit_is_refused_by_name_and_nothing_is_lost(sheaf, stages, monkeypatch):
    monkeypatch.setenv("SHEAF_MAX_RESPONSE_MB", "9")
    sheaf("harvest")
    held = sheaf.held()
    for cause, answer in REPLIES.items():
        for stage in stages.values():
            stage.server.faults.clear()
            stage.server.fail(is_list, answer)
        for kind, report in capped_night().items():
            assert re.search(cause, report["error"] or ""), (kind, cause, report)
        assert sheaf.held() == held and len(held) == len(STAGES)


def test_a_trickle_counts_as_silence(sheaf, stages, monkeypatch):
    monkeypatch.setenv("SHEAF_TIMEOUT", "0.2")
    for stage in stages.values():
        closing = stage.server.closing
        stage.server.fail(is_list, lambda _, end=closing: Response(dripping(end)))
    for kind, report in capped_night().items():
        assert "did not answer in time" in report["error"], kind


def dripping(end):
    while not end.wait(0.02):
        yield b" "


def endless_list(stage, *, fresh):
    """Full pages under ever-new tokens, of the same records or of ever-new ones."""
    first, pages = {}, itertools.count(1)

    def answer(request):
        page = next(pages)
        numbers = range(start := page * 100 * fresh, start + 100)
        if verb := request.query.get("verb"):
            header = "<header status='deleted'><identifier>oai:a:1/{}</identifier></header>"
            return Response(OAI_LIST.format(verb, "".join(map(header.format, numbers)), page))
        if not first:
            first.update(stage.server.answer(request).body)
        return Response(with_copies(first, numbers, total=page * 100 + 5000))

    return answer


def with_copies(node, numbers, total):
    if isinstance(node, list) and "Harbour letter" in (entry := json.dumps(node[:1])[1:-1]):
        return [json.loads(renumbered(entry, number)) for number in numbers]
    if not isinstance(node, dict):
        return node
    counts = {key: total for key in node if "total" in key}
    return {key: with_copies(value, numbers, total) for key, value in node.items()} | counts


def renumbered(entry, number):
    moment = (datetime(2040, 1, 1, tzinfo=UTC) + timedelta(seconds=number)).isoformat()
    entry = re.sub(r'("(?:created|updated)": ")[^"]*', rf"\g<1>{moment}", entry)
    return re.sub(r'("(?:@?id|uuid|slug|handle)": "[^"]*)', rf"\g<1>{number}", entry)


@pytest.mark.parametrize("fresh", [False, True], ids=["the same records", "new records"])
def test_a_list_without_end_ends_the_run(sheaf, stages, monkeypatch, fresh):
    monkeypatch.setenv("SHEAF_MAX_RECORDS", "1000")
    # This source first makes sure that a visitor can open what its key lists.
    ahg, letter = stages["atom-ahg"].server, "/harbour-letter"
    ahg.fail(lambda r: r.path.startswith(letter), lambda r: ahg.answer(replace(r, target=letter)))
    for kind, stage in stages.items():
        # These two read OAI-PMH beside their list, and would never get past it.
        stage.server.has_oai = kind not in ("atom-ahg", "openric")
        own = stage.server.has_oai
        stage.server.fail(
            lambda request, own=own: is_list(request) and (own or "verb=" not in request.target),
            endless_list(stage, fresh=fresh),
        )
    for kind, report in capped_night().items():
        said = f"{report['error']} {report['warnings']}"
        assert re.search("max_records" if fresh else "loop|counts|order", said), (kind, report)
        assert report["requests"] < 400, kind


def test_an_enormous_field_is_stored_and_read_back_in_bounds(sheaf, stages):
    title = "Harbour " + " ".join(f"w{number}" for number in range(200_000))
    for stage in stages.values():
        stage.retitle(stage.record, title)
    assert all(report["complete"] for report in capped_night().values())
    found = sheaf.mcp("search_records", query="harbour")
    assert found["total"] == len(STAGES)
    for answer in (found, *(sheaf.mcp("get_record", id=hit["id"]) for hit in found["hits"])):
        assert len(json.dumps(answer)) < 25_000
