"""Sheaf runs when installed outside the checkout, as its users install it."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from mcp import StdioServerParameters

from tests.sheaf import Assistant

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

COMMANDS = (
    *("search dues --facet decade", "status", "changes", "export -o all.csv", "snapshot copy.db"),
    *("sql VALUES(1)", "backup saved", "restore saved", "reindex", "retention demo"),
)
IMPORT_EVERYTHING = """
import importlib, pkgutil, serve
for module in pkgutil.walk_packages(serve.__path__, "serve."):
    importlib.import_module(module.name)
"""


def pip(python, *arguments):
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "-q", *arguments], check=True)


class Installed:
    def __init__(self, scripts, folder):
        folder.mkdir()
        self.program = scripts / "sheaf"
        self.options = {"cwd": folder, "env": {**os.environ, "SHEAF_HOME": str(folder / "home")}}

    def __call__(self, command):
        words = [self.program, *command.split()]
        ran = subprocess.run(words, capture_output=True, encoding="utf-8", **self.options)
        assert ran.returncode == 0, ran
        return ran.stdout

    def check_demo(self):
        assert self("--version") == f"sheaf {PROJECT['version']}\n"
        assert json.loads(self("demo --no-serve --json"))["records"] > 30
        assert json.loads(self("pages dredger --json"))["total"] > 0

    def check_servers(self):
        with ExitStack() as stack:
            stdio = StdioServerParameters(command=str(self.program), args=["mcp"], **self.options)
            assistant = Assistant(stack, stdio)
            page = assistant("search_pages", query="dredger")["hits"][0]
            assert assistant("render_pdf_pages", file_id=page["file_id"], pages=[1])["pages"]

            command = [self.program, "serve", "--port", "0"]
            server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **self.options)
            stack.enter_context(server)
            stack.callback(server.terminate)
            site = next(word for word in server.stdout.readline().split() if "://" in word)
            for path in ("search?q=dues", "static/site.css", "data/mirror/records"):
                assert httpx.get(site + path, timeout=60).status_code == 200, path


@pytest.mark.skipif(
    not os.environ.get("PACKAGING_TESTS"), reason="downloads packages; set PACKAGING_TESTS=1"
)
def test_sheaf_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": tmp_path / "venv"}))
    inside = scripts / f"python{sysconfig.get_config_var('EXE')}"
    pip(sys.executable, "wheel", "--no-deps", "-w", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")

    # Only this install brings the dependencies, and so proves that the list is whole.
    pip(inside, "install", "--no-compile", "-c", CHECKOUT / "constraints.txt", wheel)
    subprocess.run([inside, "-c", IMPORT_EVERYTHING], cwd=tmp_path, check=True)
    sheaf = Installed(scripts, tmp_path / "from-wheel")
    sheaf.check_demo()
    sheaf.check_servers()
    for command in COMMANDS:
        sheaf(command)

    pip(inside, "install", "--no-deps", "--force-reinstall", f"git+{CHECKOUT.as_uri()}")
    Installed(scripts, tmp_path / "from-git").check_demo()


def test_the_changelog_starts_with_this_version():
    changelog = (CHECKOUT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert changelog.split("\n## ")[1].split()[0] == PROJECT["version"]
