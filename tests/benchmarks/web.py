"""The search page under load, beside Datasette on the same records; then under a harvest.

python -m tests.benchmarks.web [--size N] [--seconds S] [--soak S]
python -m tests.benchmarks.web --mirrors FOLDER     (as `harvest --keep FOLDER` left it)
"""

import argparse
import asyncio
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from urllib.parse import urlencode

from tests.benchmarks.baseline import FACETS
from tests.benchmarks.corpus import SIZE, corpus_records, corpus_server, title_queries
from tests.benchmarks.harvest import SHEAF, heap_mb, sheaf

# Without suggested facets and with a page of our length, Datasette does no work that we skip.
# With its default time limits it would drop facets and counts under load, and fail searches.
DATASETTE_SETTINGS = {
    "suggest_facets": "off",
    "default_page_size": "20",
    "default_facet_size": "7",
    "sql_time_limit_ms": "60000",
    "facet_time_limit_ms": "60000",
}


def three_facets(query):
    return "/search?" + urlencode({"q": query, "facets": ",".join(FACETS)})


def all_facets(query):
    return "/search?" + urlencode({"q": query})


def datasette_page(query):
    return "/baseline/records?" + urlencode({"_search": query, "_facet": FACETS}, doseq=True)


async def get(reader, writer, target):
    """A bare client, since it shares the cores with the server that it measures."""
    writer.write(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    if length := re.search(rb"content-length: (\d+)", head, re.I):
        await reader.readexactly(int(length[1]))
    else:
        while size := int(await reader.readline(), 16):
            await reader.readexactly(size + 2)
        await reader.readline()
    return int(head.split()[1])


def load(port, targets, clients, seconds, each_second=lambda: None):
    times, statuses, upcoming = [], Counter(), cycle(targets)
    started = time.perf_counter()

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
        while (asked := time.perf_counter()) < started + seconds:
            statuses[await get(reader, writer, next(upcoming))] += 1
            times.append(time.perf_counter() - asked)
        writer.close()

    async def watch():
        while time.perf_counter() < started + seconds - 1:
            each_second()
            await asyncio.sleep(1)

    async def together():
        await asyncio.gather(watch(), *(client() for _ in range(clients)))

    asyncio.run(together())
    cuts = statistics.quantiles(times, n=20)
    rate = len(times) / (time.perf_counter() - started)
    return {"median": cuts[9], "p95": cuts[18], "rate": rate, "errors": len(times) - statuses[200]}


def report(label, figures):
    print(
        f"{label:<28}median {figures['median'] * 1000:7.0f} ms  p95 {figures['p95'] * 1000:7.0f} ms"
        f"{figures['rate']:8.1f} pages/s  {figures['errors']} errors",
        flush=True,
    )
    return figures


@contextmanager
def running(command, **environment):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "env": os.environ | environment}
    with subprocess.Popen([*command, "--port", str(port)], **quiet) as process:
        try:
            while process.poll() is None:
                with socket.socket() as attempt:
                    if attempt.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port, process
        finally:
            process.terminate()


def soak(home, url, port, server, targets, options):
    """Harvest a second copy of the corpus, then reread it, for as long as the load lasts."""
    sheaf(home, "add", url, "--name", "second", "--rate", "0")
    heaps, harvests = [], []

    def each_second():
        heaps.append(heap_mb(server.pid))
        if not harvests or harvests[-1].poll() is not None:
            # The schedule gives its harvests this priority.
            command = ["nice", "-n15", *SHEAF, "harvest", "second", "--full"]
            harvests.append(subprocess.Popen(command, env=os.environ | {"SHEAF_HOME": str(home)}))

    try:
        report(
            "Sheaf, during a harvest",
            load(port, targets, options.clients, options.soak, each_second),
        )
    finally:
        harvests[-1].terminate()
        harvests[-1].wait()
    fifth = max(len(heaps) // 5, 1)
    means = [statistics.mean(heaps[n : n + fifth]) for n in range(0, fifth * 5, fifth)]
    print(f"Heap by fifths of the time: {', '.join(f'{mean:.0f}' for mean in means)} MB")
    failed = sum(harvest.returncode != 0 for harvest in harvests[:-1])
    print(f"{len(harvests) - 1} harvests ended meanwhile, {failed} of them in failure")
    print(f"{sheaf(home, 'remove', 'second', '--yes')['records']:,} records had arrived")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=30, help="for each comparison")
    parser.add_argument("--soak", type=float, default=300, help="seconds under a harvest, or 0")
    parser.add_argument("--mirrors", type=Path, help="a folder with home/ and baseline.db")
    options = parser.parse_args()
    queries = title_queries(list(corpus_records(min(options.size, 20_000))), 3000, seed=7)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.mirrors or Path(scratch)
        if not options.mirrors:
            build = ["tests.benchmarks.harvest", "--size", str(options.size), "--keep", scratch]
            subprocess.run([sys.executable, "-m", *build], check=True)
        home = folder / "home"
        print(f"{sheaf(home, 'search', '')['total']:,} records, {options.clients} clients")

        def measure(label, port, target_of):
            targets = list(map(target_of, queries))
            load(port, targets[::-1], 2, 3)
            return report(label, load(port, targets, options.clients, options.seconds))

        settings = [word for pair in DATASETTE_SETTINGS.items() for word in ("--setting", *pair)]
        stock = [sys.executable, "-m", "datasette", str(folder / "baseline.db"), *settings]
        with running(stock) as (port, _):
            theirs = measure("Datasette, three facets", port, datasette_page)
        # All the clients share one address here, and would share one allowance.
        unlimited = {"SHEAF_HOME": str(home), "SHEAF_REQUESTS_PER_MINUTE": "0"}
        with running([*SHEAF, "serve"], **unlimited) as (port, server):
            for label, target_of in (
                ("three facets", three_facets),
                ("all ten facets", all_facets),
            ):
                ours = measure(f"Sheaf, {label}", port, target_of)
                print(
                    f"  p95 {theirs['p95'] / ours['p95']:.1f}x better, "
                    f"throughput {ours['rate'] / theirs['rate']:.1f}x"
                )
            if options.soak:
                with corpus_server(options.size) as (url, _):
                    soak(home, url, port, server, list(map(three_facets, queries)), options)


if __name__ == "__main__":
    main()
