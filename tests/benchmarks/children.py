"""`get_children` over stdio, on the corpus's hierarchy of finding aids.

python -m tests.benchmarks.children [--calls N]
"""

import argparse
import json
import lzma
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from index.records import Record
from index.store.database import chunks
from tests.benchmarks.corpus import CORPUS
from tests.sheaf import Sheaf


def finding_aids():
    siblings = Counter()
    with lzma.open(CORPUS / "loc-finding-aids.jsonl.xz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            siblings[row["parent"]] += 1
            yield Record(
                row["id"],
                row["title"],
                date=row["date"] or "",
                level=row["level"] or "",
                descriptions=[row["description"]] if row["description"] else (),
                parent=row["parent"] or "",
                position=siblings[row["parent"]],
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    calls, chance = parser.parse_args().calls, random.Random(1)
    records = list(finding_aids())
    sizes = Counter(record.parent for record in records if record.parent)
    with tempfile.TemporaryDirectory() as home, Sheaf(Path(home)) as sheaf:
        os.environ["SHEAF_HOME"] = home
        for chunk in chunks(records):
            sheaf.store(*chunk)
        assistant = sheaf.assistant(stdio=True)
        largest, most = sizes.most_common(1)[0]
        print(f"{len(records):,} records, {len(sizes):,} parents, the largest with {most:,}")
        cases = {
            "a random parent": lambda: {"id": f"town:{chance.choice(parents)}"},
            "any page of the largest": lambda: {
                "id": f"town:{largest}",
                "cursor": str(chance.randrange(most)),
            },
        }
        parents = list(sizes)
        for label, arguments in cases.items():
            times = []
            for asked in [arguments() for _ in range(calls)]:
                started = time.perf_counter()
                assert assistant("get_children", **asked)["children"]
                times.append(1000 * (time.perf_counter() - started))
            cuts = statistics.quantiles(times, n=20)
            print(f"{label:<26}median {cuts[9]:5.1f} ms   p95 {cuts[18]:5.1f} ms")


if __name__ == "__main__":
    main()
