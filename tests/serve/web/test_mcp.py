import json
import re
import subprocess

import pytest

from index.records import Record
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, publish_file, start_site
from tests.sheaf import Assistant

CONFORMANCE = "node_modules/.bin/conformance"
INSPECTOR = "node_modules/.bin/mcp-inspector"

# The other scenarios call tools, prompts and resources that only the suite's own server has.
LISTS = ("tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")
SCENARIOS = {
    "2025-11-25": ("server-initialize", "ping", *LISTS),
    "2026-07-28": (
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-sse-multiple-streams",
        *LISTS,
    ),
}


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["modern", "legacy"])
def test_an_assistant_reads_over_http_and_its_links_lead_to_this_server(sheaf, oai, options):
    log = publish_file(oai, "Dredger log", text_pdf(["The dredger sank."]))
    harvest(sheaf, oai)
    site = start_site(sheaf)
    mcp = Assistant(sheaf, f"http://localhost:{site.base_url.port}/mcp", **options)
    assert [hit["id"] for hit in mcp("search_records", query="dredger")["hits"]] == [log.id]
    given = mcp("get_iiif_manifest", id=log.id)
    assert given["url"].startswith(f"http://localhost:{site.base_url.port}/")
    assert site.get(given["url"]).json() == given["manifest"]


def test_without_sign_in_http_offers_only_reading(sheaf):
    site = start_site(sheaf, toolsets=["read", "propose", "deposit", "curate"])
    tools = Assistant(sheaf, f"{site.base_url}/mcp").ask("list_tools").tools
    assert {tool.name for tool in tools} == {t.name for t in sheaf.mcp.ask("list_tools").tools}


def node(tools, script, *arguments, folder, code=0):
    command = [tools / "node", tools / script, *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert ran.returncode == code, ran.stdout + ran.stderr
    return ran.stdout


@pytest.mark.parametrize("version", SCENARIOS)
def test_the_official_conformance_scenarios_pass(sheaf, tools, tmp_path, version):
    sheaf.store(Record("1", "Plan"))
    server = ["server", "--url", f"{start_site(sheaf).base_url}/mcp", "--spec-version", version]
    for scenario in SCENARIOS[version]:
        said = node(tools, CONFORMANCE, *server, "--scenario", scenario, folder=tmp_path)
        assert ", 0 failed" in said
        assert "Passed: 0/" not in said, scenario


def test_the_stateless_scenario_fails_only_where_it_wants_the_suites_own_tool(
    sheaf, tools, tmp_path
):
    server = [
        "server",
        "--url",
        f"{start_site(sheaf).base_url}/mcp",
        "--spec-version",
        "2026-07-28",
    ]
    said = node(tools, CONFORMANCE, *server, "--scenario=server-stateless", folder=tmp_path, code=1)
    assert "Passed: 26/28" in said
    errors = re.findall("Error: .*", said.partition("Passed:")[2])
    assert ["'test_missing_capability'" in error for error in errors] == [True, True]


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_finds_every_schema_portable(sheaf, tools, tmp_path, monkeypatch, era):
    monkeypatch.setenv("HOME", str(tmp_path))
    server = ["--cli", f"{start_site(sheaf).base_url}/mcp", "--transport", "http"]
    strictly = ["--protocol-era", era, "--method", "tools/list", "--strict"]
    listed = json.loads(node(tools, INSPECTOR, *server, *strictly, folder=tmp_path))
    assert "get_iiif_manifest" in [tool["name"] for tool in listed["tools"]]
