"""Sheaf runs when installed outside the checkout, as its users install it."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not os.environ.get("PACKAGING_TESTS"), reason="downloads packages; set PACKAGING_TESTS=1"
)


def pip(python, *arguments):
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "-q", *arguments], check=True)


def test_the_demo_runs_from_a_wheel_and_from_a_git_url(tmp_path):
    venv.create(tmp_path / "venv")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": tmp_path / "venv"}))
    python = scripts / Path(sys.executable).name
    pip(sys.executable, "wheel", "--no-deps", "-w", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")

    # Only the first install brings the dependencies, and so proves that the list is whole.
    from_git = ["--no-deps", "--force-reinstall", f"git+{CHECKOUT.as_uri()}"]
    for number, source in enumerate([["-c", CHECKOUT / "constraints.txt", wheel], from_git]):
        pip(python, "install", "--no-compile", *source)
        environment = {**os.environ, "SHEAF_HOME": str(tmp_path / f"home-{number}")}

        def sheaf(*arguments, environment=environment):
            command = [scripts / "sheaf", *arguments, "--json"]
            return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

        assert sheaf("demo", "--no-serve")["records"] > 30
        assert sheaf("pages", "dredger")["total"] > 0
        everything = (
            "import importlib, pkgutil, serve\n"
            "for module in pkgutil.walk_packages(serve.__path__, 'serve.'):\n"
            "    importlib.import_module(module.name)"
        )
        subprocess.run([python, "-c", everything], cwd=tmp_path, check=True)
