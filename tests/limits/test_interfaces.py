"""The limits on files and on questions, through real processes with caps."""

import gzip
import itertools
import re
import subprocess

import httpx
import pytest

from index.records import Record
from tests.limits.capped import capped, capped_night, command, linux_only
from tests.render.pdfs import page, pdf, text_pdf
from tests.serve.web.serving import publish_file
from tests.upstreams.server import Response

pytestmark = linux_only

MIB = 2**20
FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
QUERIES = [
    (lambda n: ("deed " * n)[:n].strip().ljust(n, "s"), 1000),
    (lambda n: "(" * n + "deed" + ")" * n, 20),
    (lambda n: " OR ".join(f"dee{number}*" for number in range(n)), 20),
]


@pytest.fixture
def site(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_SQL_TIME_LIMIT", "0.3")
    sheaf.store(Record("1", "Deed"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command("serve", "--port", 0, megabytes=1500), **pipes) as server:
        try:
            origin = next(m[0] for line in server.stdout if (m := re.search(r"http://\S+\d", line)))
            with httpx.Client(base_url=origin, trust_env=False, verify=False, timeout=60) as client:
                yield client
        finally:
            server.kill()


def test_a_file_past_a_limit_costs_only_that_file(sheaf, oai, monkeypatch):
    monkeypatch.setenv("SHEAF_MAX_FILE_MB", "3")
    bomb = gzip.compress(gzip.compress(b"%PDF-" + bytes(MIB)) * 4000)
    publish_file(oai, "Whole", text_pdf(["The dredger sank."]), "whole.pdf")
    publish_file(oai, "Long", pdf([page("")] * 10_001), "long.pdf")
    for name, answer in {
        "bomb": lambda _: Response(bomb, headers={"Content-Encoding": "gzip, gzip"}),
        "endless": lambda _: Response(itertools.repeat(b"%PDF-" + bytes(65536))),
    }.items():
        publish_file(oai, name, b"", f"{name}.pdf")
        oai.fail(lambda request, name=name: name in request.path, answer)
    sheaf.add(oai.url)

    report = capped_night(megabytes=2100)["town"]

    assert (report["records"], report["files"]) == (4, 1)
    assert re.search(r"max_file_mb`\)\): 2", notes := " ".join(report["notes"]))
    assert "10,000" in notes


def test_parents_in_a_ring_or_a_long_chain_end_every_walk(sheaf):
    ring = [Record(f"r{n}", "Deed", parent=f"r{(n + 1) % 3}") for n in range(3)]
    chain = [Record(f"c{n}", "Deed", parent=f"c{n + 1}") for n in range(3000)]
    sheaf.store(*ring, *chain)
    capped("reindex")
    assert sheaf.mcp("search_records", query="deed")["total"] == 3003
    assert sheaf.mcp("search_records", query="deed", within="town:r0")["total"] in (2, 3)
    assert len(sheaf.mcp("get_record", id="town:r0")["ancestors"]) == 2
    assert len(sheaf.mcp("get_record", id="town:c0")["ancestors"]) <= 64
    assert capped("withdraw", "town:r0").code == 0


def test_sql_is_stopped_by_time_and_by_size(sheaf):
    sheaf.store(Record("1", "Deed"))
    assert "--timeout" in capped("sql", FOR_EVER, "--timeout", 0.2).stderr
    assert capped("sql", f"SELECT length(zeroblob({64 * MIB}))").code == 0
    assert capped("sql", f"SELECT length(zeroblob({64 * MIB + 1}))").code != 0


def test_the_site_answers_up_to_each_limit_and_refuses_past_it(site):
    def status(path, **parameters):
        return site.get(path, params=parameters, follow_redirects=True).status_code

    def call(query):
        arguments = {"name": "search_records", "arguments": {"query": query}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": arguments}
        return site.post("/mcp", json=body, headers=accept)

    accept = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    for query, most in QUERIES:
        assert [status("/search.json", q=query(n)) for n in (most, most + 1)] == [200, 400]
        assert ['"isError":true' in call(query(n)).text for n in (most, most + 1)] == [False, True]
    assert '"isError":true' in (answer := call("x" * (4 * MIB - 500)).text) and len(answer) < 2000
    assert call("x" * 4 * MIB).status_code == 413
    assert site.post("/mcp", content="[" * MIB, headers=accept).status_code == 400
    assert status("/search", **{f"p{number}": 1 for number in range(61)}) == 400
    for sql, expected in {
        FOR_EVER: 400,
        f"SELECT length(zeroblob({8 * MIB}))": 200,
        f"SELECT length(zeroblob({8 * MIB + 1}))": 400,
        "SELECT " + ",".join("1" * 64): 200,
        "SELECT " + ",".join("1" * 65): 400,
        FOR_EVER.replace("max(i)", f"zeroblob({MIB})"): 400,
    }.items():
        assert status("/data/mirror.json", sql=sql) == expected, sql
    assert status("/healthz") in (200, 503)
