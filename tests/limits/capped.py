"""Running the real command under caps on memory and processor time."""

import json
import subprocess
import sys

import pytest

from tests.sheaf import Ran

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")

_SCRIPT = """
import resource, runpy, sys
megabytes, seconds = int(sys.argv.pop(1)), int(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)
runpy.run_module("serve", run_name="__main__")
"""


def command(*arguments, megabytes=1000, seconds=60):
    return [sys.executable, "-c", _SCRIPT, *map(str, (megabytes, seconds, *arguments))]


def capped(*arguments, **caps):
    done = subprocess.run(
        command(*arguments, **caps), capture_output=True, encoding="utf-8", timeout=300
    )
    ran = Ran(done.returncode, done.stdout, done.stderr)
    assert ran.code in (0, 1, 2), f"It was stopped by a cap: {ran}"
    assert "Traceback" not in ran.stderr, ran.stderr
    return ran


def capped_night(**caps):
    """Harvest every catalogue, and give the reports by name."""
    reports = json.loads(capped("harvest", "--json", **caps).stdout)["catalogues"]
    return {report["catalogue"]: report for report in reports}
