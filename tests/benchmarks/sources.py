"""Requests per 1,000 records for each source, on a first harvest and on a quiet night.

Each source runs against its own fake, which has the real page sizes. Files are left out: each adds
a download and its rechecks. The last column is a quiet night on which every record is due for its
recheck, for the sources that make them. The baseline is the `oai` row, a plain OAI-PMH list of 100
records a page.

    python -m tests.benchmarks.sources --records 1000
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from harvest.sources import source_class
from tests.sheaf import Sheaf
from tests.upstreams.contract import STAGES, night, stage_class

RECORDS_A_GROUP = 100
RECORDS_A_CREATOR = 20


def fill(stage, count):
    parent = None
    for number in range(count):
        if stage.hierarchy and number % RECORDS_A_GROUP == 0:
            parent = stage.group(f"Series {number // RECORDS_A_GROUP}")
        creator = f"Clerk {number // RECORDS_A_CREATOR}"
        placed = stage.publish(f"Ledger {number}", parent=parent, creator=creator)
    return placed


def measure(kind, count):
    with stage_class(kind)() as stage, TemporaryDirectory() as home, Sheaf(Path(home)) as sheaf:
        os.environ.update(stage.environment, SHEAF_HOME=home)
        sheaf.add(fill(stage, count).page, *stage.add_options, "--files", "none")

        def cost():
            stage.server.requests.clear()
            report = night(sheaf)
            assert report["complete"] and report["records"] >= count, report
            return len(stage.server.requests)

        first = cost()
        if source_class(kind).recheck_days is None:
            return first, cost()
        sheaf.configure(recheck_days=30)
        quiet = cost()
        sheaf.configure(recheck_days=0)
        return first, quiet, cost()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--records", type=int, default=1000)
    parser.add_argument("--kind", action="append", choices=list(STAGES), help="Default: all.")
    options = parser.parse_args()
    print(f"Requests per 1,000 records, measured on {options.records:,}")
    print(f"{'source':<14}{'first harvest':>15}{'quiet night':>15}{'recheck night':>15}")
    for kind in dict.fromkeys(["oai", *(options.kind or STAGES)]):
        costs = (1000 * cost / options.records for cost in measure(kind, options.records))
        print(f"{kind:<14}" + "".join(f"{cost:>15,.0f}" for cost in costs), flush=True)


if __name__ == "__main__":
    main()
