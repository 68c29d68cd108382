import json
import re

import pytest
from mcp import MCPError

from serve.app import App
from serve.mcp.server import SheafServer

TOOLS = {
    "search_retention_records",
    "get_retention_record",
    "archival_candidates",
    "department_summary",
    "retention_forecast",
    "audit_history",
}


@pytest.fixture(autouse=True)
def toolset(own_home, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "retention")


@pytest.fixture
def demo(sheaf, monkeypatch):
    printed = sheaf("retention", "demo", "--rows", 600).stdout
    monkeypatch.setenv(*re.search(r'export (\w+)="(.*)"', printed).groups())


@pytest.fixture
def configured(records, monkeypatch):
    monkeypatch.setenv("SHEAF_RECORDS_DATABASE_URL", records.url)
    return records


def test_an_assistant_over_stdio_learns_what_finance_can_archive(sheaf, configured):
    configured.add("2010-01-01")
    configured.add("2010-01-01", department="HR")
    assistant = sheaf.assistant(stdio=True)
    result = assistant.result("archival_candidates", department="finance", as_of="2017-01-03")
    assert result.structured_content["total"] == 1
    assert result.content[0].text.splitlines() == [
        "1 record in finance can be archived as of 2017-01-03, counting from joining_date. "
        "The most overdue has been due since 2017-01-01.",
        "- Record 1 (Employee One, Finance, Invoice): 2 days overdue. "
        "Due on 2017-01-01, 7 years from joining_date 2010-01-01.",
    ]
    assert "Valid: Finance, HR" in assistant.error("retention_forecast", department="Law")
    policy = assistant.ask("read_resource", "policy://retention")
    assert "- Invoice: 7 years" in policy.contents[0].text


def test_commands_print_what_the_tools_give_and_leave_no_record_in_the_home(sheaf, demo):
    day = {"as_of": "2031-05-05"}
    questions = [
        ("candidates --department FINANCE", "archival_candidates", {"department": "FINANCE"} | day),
        ("forecast --type nda", "retention_forecast", {"document_type": "nda"} | day),
        ("search 0007", "search_retention_records", {"employee_name": "0007"} | day),
        ("search --status archived", "search_retention_records", {"status": "archived"} | day),
        ("show 610", "get_retention_record", {"record_id": 610} | day),
        ("departments", "department_summary", {}),
        ("history --cursor 25", "audit_history", {"cursor": "25"}),
    ]
    for words, tool, arguments in questions:
        command = ["retention", *words.split(), *["--as-of", day["as_of"]] * ("as_of" in arguments)]
        result = sheaf.mcp.result(tool, **arguments)
        assert result.structured_content.get("total") != 0
        assert sheaf.json(*command) == result.structured_content
        assert sheaf(*command).stdout == result.content[0].text + "\n"
    kept = {path.name for path in sheaf.home.iterdir()}
    assert kept - {"audit", "secret.key", "secret.lock"} == {"records-demo.db"}
    trail = "".join(path.read_text() for path in (sheaf.home / "audit").iterdir())
    assert "archival_candidates" in trail
    assert not any(word in trail for word in ("Employee", "FINANCE", '"0007"'))


def test_the_toolset_is_read_only_off_by_default_and_has_its_own_scope(sheaf, monkeypatch):
    tools = sheaf.mcp.ask("list_tools").tools
    assert {tool.name for tool in tools} == TOOLS
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert all("summary" in tool.output_schema["properties"] for tool in tools)
    scopes = SheafServer(App(sheaf.home)).registry.scopes
    assert scopes == dict.fromkeys([*TOOLS, "policy://retention"], "retention")
    monkeypatch.delenv("SHEAF_TOOLSETS")
    assert not TOOLS & {tool.name for tool in sheaf.assistant().ask("list_tools").tools}


def test_with_no_database_every_way_in_says_how_to_get_one(sheaf):
    for tool in TOOLS:
        arguments = {"record_id": 1} if tool == "get_retention_record" else {}
        assert "sheaf retention demo" in sheaf.mcp.error(tool, **arguments)
    with pytest.raises(MCPError, match="sheaf retention demo"):
        sheaf.mcp.ask("read_resource", "policy://retention")
    assert "SHEAF_RECORDS_DATABASE_URL" in sheaf("retention", "policy", code=2).stderr


@pytest.mark.parametrize(
    ("tool", "items", "total"),
    [("archival_candidates", "candidates", 40), ("search_retention_records", "records", 50)],
)
def test_long_values_shorten_the_page_and_the_cursor_loses_nothing(
    sheaf, configured, tool, items, total
):
    kinds = ["Invoice"] * 40 + ["Payslip"] * 10
    rows = [configured.row("2010-01-01", kind, "d" * 900, "n" * 900) for kind in kinds]
    configured.insert("active_records", *rows)
    for number in range(5):
        configured.hold(number, document_type="Payslip", reason="r" * 900, owner="o" * 900)
    seen, cursor = [], "0"
    while cursor:
        result = sheaf.mcp.result(tool, limit=100, cursor=cursor)
        assert max(len(json.dumps(result.structured_content)), len(result.content[0].text)) < 20_000
        seen += [record["record_id"] for record in result.structured_content[items]]
        cursor = result.structured_content["next_cursor"]
    assert seen == list(range(1, total + 1))


def test_the_schedule_can_be_set_in_the_settings_file(sheaf, sqlite_records):
    sqlite_records.add("2019-06-01")
    sqlite_records.add("2001-01-01", "Contract")
    sheaf.home.mkdir()
    (sheaf.home / "sheaf.toml").write_text(
        f"records_database_url = '{sqlite_records.url}'\n"
        "retention_year_end = '3-31'\nretention_permanent_types = ['contract']\n"
    )
    assert sheaf.json("retention", "show", 1)["verdict"]["due_on"] == "2027-04-01"
    assert sheaf.json("retention", "show", 2)["verdict"]["status"] == "permanent"


@pytest.mark.parametrize(
    "words",
    ["forecast --months 0", "search --limit 0", "history --cursor x", "show 1 --as-of 9999-01-01"],
)
def test_a_number_out_of_range_is_wrong_usage(sheaf, demo, words):
    assert len(sheaf("retention", *words.split(), code=2).stderr.splitlines()) == 1


def test_the_demo_never_overwrites_a_named_file(sheaf, tmp_path):
    (real := tmp_path / "real.db").write_text("precious")
    assert "exists already" in sheaf("retention", "demo", real, code=2).stderr
    assert real.read_text() == "precious"
