"""A first harvest and a quiet night, as whole processes, beside the baseline.

python -m tests.benchmarks.harvest [--size N] [--keep FOLDER]
python -m tests.benchmarks.harvest --size 20000 --latency 0.2 --connections 4
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.corpus import SIZE, corpus_server

SHEAF = [sys.executable, "-m", "serve"]


def heap_mb(pid):
    """Anonymous memory of a process and its children, which leaves out mapped index files."""
    total = 0.0
    with suppress(OSError, IndexError):
        total += int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(map(heap_mb, (task / "children").read_text().split()))
    return total


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    heap_mb: float


def cost_of(label, command, home):
    before, started, peak = os.times(), time.perf_counter(), 0.0
    process = subprocess.Popen(command, env={**os.environ, "SHEAF_HOME": str(home)})
    while process.poll() is None:
        peak = max(peak, heap_mb(process.pid))
        time.sleep(0.05)
    seconds, after = time.perf_counter() - started, os.times()
    assert process.returncode == 0, label
    cpu = sum(after[2:4]) - sum(before[2:4])
    print(f"{label:<16}{seconds:8.1f} s {cpu:8.1f} s of CPU {peak:6.0f} MB of heap", flush=True)
    return Cost(seconds, cpu, peak)


def timed(label, command, home):
    return cost_of(label, command, home).seconds


def sheaf(home, *arguments):
    environment = {**os.environ, "SHEAF_HOME": str(home)}
    return json.loads(subprocess.check_output([*SHEAF, *arguments, "--json"], env=environment))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("--latency", type=float, default=0, help="seconds for each page")
    parser.add_argument("--connections", default="1")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder to leave both mirrors in")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        corpus_server(options.size, options.latency) as (url, size),
    ):
        folder = options.keep or Path(scratch)
        home = folder / "home"
        pace = ["--rate", "0", "--connections", options.connections]
        sheaf(home, "add", url, "--name", "corpus", *pace)
        print(f"{size:,} records")
        first = timed("First harvest", [*SHEAF, "harvest"], home)
        assert sheaf(home, "search", "")["total"] == size
        night = timed("Quiet night", [*SHEAF, "harvest"], home)
        print(
            f"{size / first:,.0f} records/s; a night costs {night / first:.2f} of a first harvest"
        )
        if not options.no_baseline:
            stock = [sys.executable, "-m", "tests.benchmarks.baseline", "harvest", url]
            baseline = timed("Baseline", [*stock, str(folder / "baseline.db")], home)
            print(f"Sheaf is {baseline / first:.2f}x the baseline")


if __name__ == "__main__":
    main()
