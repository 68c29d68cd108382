"""Times every command, MCP tool and page, on a small mirror and on a large one.

python -m tests.benchmarks [--sizes 10000,3000000] [--seed N] [--keep FOLDER] [--only PATTERN]

It exits 1 if any answer is an error. A missed target is printed, and does not change the exit code.
"""

import argparse
import compileall
import os
import re
import signal
import sys
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.corpus import corpus_server
from tests.benchmarks.suite import report
from tests.benchmarks.suite.cases import measure
from tests.benchmarks.suite.every_case import CASES
from tests.benchmarks.suite.homes import harvested
from tests.benchmarks.suite.rig import Rig

CHECKOUT = Path(__file__).parents[2]


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("--sizes", type=lambda text: sorted(map(int, text.split(","))), default=[10_000, 3_000_000])
    add("--seed", type=int, default=1)
    add("--keep", type=Path, help="a folder to keep the mirrors in, or that holds them already")
    add("--only", type=re.compile, default="", help="a regular expression for the cases' names")
    add("--rounds", type=int, help="the most times to run each case")
    add("--no-whole-mirror", action="store_true", help="leave out what reads or writes it all")
    return parser.parse_args()


def run(options, cases, kept, harvests, outcomes):
    tenth = options.sizes[-1] // 10
    if tenth not in options.sizes and options.only.search(report.SCALING):
        print(f"{tenth:,} records, only to compare the harvests", flush=True)
        with corpus_server(tenth) as (url, _):
            harvests[tenth] = harvested(kept / str(tenth), url, tenth)
    for size in options.sizes:
        print(f"{size:,} records", flush=True)
        with corpus_server(size) as (url, _):
            harvests[size] = harvested(kept / str(size), url, size)
            with Rig(kept / str(size), url, options.seed) as rig:
                for case in cases:
                    outcomes[size][case.name] = measure(case, rig, options.rounds)


def main():
    options = read_options()
    cases = [case for case in CASES if options.only.search(case.name)]
    cases = [case for case in cases if not (case.whole_mirror and options.no_whole_mirror)]
    if not (cases or options.only.search(report.SCALING)):
        sys.exit("No case has such a name.")
    for variable in [name for name in os.environ if name.startswith("SHEAF_")]:
        del os.environ[variable]
    # An installed Sheaf and its libraries have byte code, whatever PYTHONDONTWRITEBYTECODE says.
    packages = [CHECKOUT / name for name in ("harvest", "index", "render", "schedules", "serve")]
    for folder in (*packages, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    # Servers and gigabytes of copies are tidied away when it is terminated, too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    harvests, outcomes = {}, defaultdict(dict)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            run(options, cases, options.keep or Path(scratch), harvests, outcomes)
    finally:
        # A long run that is stopped still shows what it has measured.
        if harvests:
            print("", *report.lines(outcomes, harvests), sep="\n", flush=True)
    sys.exit(any(outcome.error for each in outcomes.values() for outcome in each.values()))


if __name__ == "__main__":
    main()
