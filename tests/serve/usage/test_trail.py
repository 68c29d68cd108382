import json
import os
import stat
from datetime import UTC, datetime, timedelta

from index.records import Record
from serve.app import App
from serve.auth.caller import person_of
from serve.usage.trail import Trail
from tests.serve.auth.clients import assistant_at, message, rpc, tool
from tests.serve.auth.keyed import (
    EDITOR,
    READER,
    key_site,
    keyed_catalogue,
    list_catalogue,
    register_probes,
)


def trail_text(sheaf):
    return "".join(path.read_text() for path in sorted((sheaf.home / "audit").iterdir()))


def lines(sheaf):
    return [json.loads(line) for line in trail_text(sheaf).splitlines()]


def test_a_call_over_stdio_leaves_one_line_with_none_of_the_callers_words(sheaf):
    list_catalogue(sheaf, "https://town.example")
    sheaf.store(Record(upstream_id="mill-deed", title="Deed"))
    assistant = sheaf.assistant(stdio=True)
    assistant("search_records", query="asylum", limit=3, catalogue="town")
    assistant.error("search_records", query="asylum", filters={"creator": ["Dube"]}, workhouse=1)
    assistant("get_record", id="town:mill-deed")
    assistant.error("workhouse")
    noted = lines(sheaf)
    assert [(n["tool"], n["catalogue"], n["outcome"]) for n in noted] == [
        ("search_records", "town", "ok"),
        ("search_records", None, "error"),
        ("get_record", "town", "ok"),
        ("(unknown)", None, "error"),
    ]
    first, second, *_ = noted
    assert (first["via"], first["who"], first["arguments"]["limit"]) == ("stdio", "local", 3)
    assert first["ms"] > 0
    assert first["arguments"]["query"] == second["arguments"]["query"]
    assert first["arguments"]["query"]["length"] == 6
    assert not [w for w in ("asylum", "Dube", "workhouse", "mill-deed") if w in trail_text(sheaf)]
    paths = [sheaf.home / "audit", *(sheaf.home / "audit").iterdir()]
    assert os.name == "nt" or not any(stat.S_IMODE(path.stat().st_mode) & 0o77 for path in paths)


def test_over_http_people_are_told_apart_by_a_hash_and_refusals_are_noted(sheaf):
    keyed_catalogue(sheaf)
    site = key_site(sheaf, ["read", "retention"])
    for key in (EDITOR, READER, None):
        assistant_at(sheaf, site, key)("list_catalogues")
    rpc(site, tool("get_retention_record", record_id=1234), EDITOR)
    rpc(site, message("resources/read", uri="policy://retention"), "wrong-key")
    editor, reader, visitor, denied, stranger = lines(sheaf)
    assert editor["who"] == denied["who"] != reader["who"]
    assert visitor["who"] == stranger["who"] == "anonymous"
    assert (denied["outcome"], denied["via"]) == ("denied", "http")
    assert denied["arguments"]["record_id"]["length"] == 4
    assert (stranger["tool"], stranger["outcome"]) == ("policy://retention", "denied")
    assert not [key for key in (EDITOR, READER, "wrong-key") if key in trail_text(sheaf)]


def test_the_hash_depends_on_the_installations_secret(tmp_path):
    labels = [Trail(App(tmp_path / home)).label("asylum") for home in ("a", "a", "b")]
    assert labels[0] == labels[1] != labels[2]


def test_ninety_days_are_kept(sheaf):
    today = datetime.now(UTC).date()
    (sheaf.home / "audit").mkdir(parents=True)
    kept, old = (sheaf.home / f"audit/{today - timedelta(days)}.jsonl" for days in (88, 90))
    kept.touch()
    old.touch()
    sheaf.mcp("list_catalogues")
    assert (kept.exists(), old.exists()) == (True, False)


def test_a_trail_that_cannot_be_written_is_reported_once_and_resumes(sheaf, caplog):
    sheaf.home.mkdir()
    (sheaf.home / "audit").touch()
    sheaf.mcp("list_catalogues")
    sheaf.mcp("list_catalogues")
    assert caplog.text.count("audit trail cannot be written") == 1
    (sheaf.home / "audit").unlink()
    sheaf.mcp("list_catalogues")
    assert len(lines(sheaf)) == 1


def test_a_call_that_uses_a_key_is_noted_under_that_person_and_catalogue(sheaf, monkeypatch):
    monkeypatch.setattr("serve.mcp.tools.propose.register", register_probes)
    monkeypatch.setenv("SHEAF_TOOLSETS", "propose")
    monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", EDITOR)
    list_catalogue(sheaf, "https://town.example")
    sheaf.mcp("shown_key")
    sheaf.mcp.ask("get_prompt", "advice")
    label = Trail(App(sheaf.home)).label(person_of(EDITOR))
    noted = [(line["tool"], line["who"], line["catalogue"]) for line in lines(sheaf)]
    assert noted == [("shown_key", label, "town"), ("advice", "local", None)]
