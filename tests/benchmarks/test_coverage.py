"""The benchmark leaves out no command, tool or route. Nothing is timed here."""

from types import SimpleNamespace

import pytest
import typer
from starlette.routing import Mount

from serve.app import App
from serve.cli.main import COMMANDS, cli
from serve.mcp.server import TOOLSETS
from serve.web.application import build_application
from tests.benchmarks.suite import report
from tests.benchmarks.suite.cases import BadAnswerError, Case, Outcome, measure
from tests.benchmarks.suite.every_case import CASES

SUBJECTS = {case.subject for case in CASES}


def test_every_command_has_a_case():
    group = typer.main.get_group(cli)
    commands = {
        f"sheaf {name} {leaf}".strip()
        for name in COMMANDS
        for leaf in getattr(group.get_command(None, name), "commands", [""])
    }
    assert commands - SUBJECTS == set()


def test_every_tool_has_a_case(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", ",".join(TOOLSETS))
    tools = {tool.name for tool in sheaf.mcp.ask("list_tools").tools}
    assert tools == {subject for subject in SUBJECTS if " " not in subject}


@pytest.mark.parametrize("auth", ["off", "catalogue-key", "oidc"])
def test_every_route_has_a_case(sheaf, monkeypatch, auth):
    monkeypatch.setenv("SHEAF_AUTH", auth)
    monkeypatch.setenv("SHEAF_OIDC_ISSUER", "http://127.0.0.1:9/never-asked")
    app = App(sheaf.home, over_http=True)
    sheaf.callback(app.mirror.close)
    for route in build_application(app).routes:
        path = route.path + ("/{path:path}" if isinstance(route, Mount) else "")
        methods = getattr(route, "methods", None) or ("GET", "POST")
        assert SUBJECTS & {f"{method} {path}" for method in methods}, route


def test_no_two_cases_share_a_row():
    assert len({case.name for case in CASES}) == len(CASES)


def test_an_error_is_reported_in_place_of_a_time_and_meets_no_target():
    def refused(_):
        raise BadAnswerError("No such record")

    rig = SimpleNamespace(draw=SimpleNamespace(reseed=str))
    failed = measure(Case("sheaf search", "", refused, 3), rig)
    outcomes = {10: {"sheaf search": failed, "sheaf --help": Outcome([0.1, 0.3, 0.3])}}
    printed = "\n".join(report.lines(outcomes, {}))
    assert "FAILED at 10: sheaf search: BadAnswerError: No such record" in printed
    assert "at most 0.2 s: MISSED" in printed
    assert "at most 0.5 s" not in printed
