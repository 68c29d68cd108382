"""`search_records` over stdio with three facets, beside FTS5 behind the same SDK.

python -m tests.benchmarks.search [--size N] [--queries N] [--seed N] [--facets A,B,C]
python -m tests.benchmarks.search --size 3000000 --no-baseline

Each query goes to both servers in turn, from the official client, which checks every answer
against the tool's output schema. Queries are drawn with replacement, so common words recur.
"""

import argparse
import os
import statistics
import sys
import time
from contextlib import AsyncExitStack

import anyio
from mcp import Client, StdioServerParameters

from tests.benchmarks import baseline
from tests.benchmarks.corpus import SIZE, corpus_records, title_queries
from tests.benchmarks.mirrors import add_mirror_options, both_mirrors


async def time_calls(servers, queries, facets):
    """Give each server's (wall, client CPU) milliseconds for each query."""
    times = {name: [] for name in servers}
    async with AsyncExitStack() as stack:
        clients = {name: await stack.enter_async_context(Client(s)) for name, s in servers.items()}
        for query in ["first call", *queries]:
            for name, client in clients.items():
                started, cpu = time.perf_counter(), time.process_time()
                result = await client.call_tool(
                    "search_records", {"query": query, "facets": facets}
                )
                spent = (time.perf_counter() - started, time.process_time() - cpu)
                assert not result.is_error, (name, query, result.content)
                times[name].append([1000 * seconds for seconds in spent])
    return {name: pairs[1:] for name, pairs in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_mirror_options(parser)
    parser.add_argument("--queries", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--facets", default=",".join(baseline.FACETS))
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    titles = [{"title": record["title"]} for record in corpus_records(min(options.size, SIZE))]
    queries = title_queries(titles, options.queries, options.seed)
    del titles
    with both_mirrors(options, with_baseline=not options.no_baseline) as (home, database):
        commands = {"Sheaf": ["serve", "mcp"]}
        if not options.no_baseline:
            commands["Baseline"] = ["tests.benchmarks.baseline", "mcp", str(database)]
        environment = {**os.environ, "SHEAF_HOME": str(home)}
        servers = {
            name: StdioServerParameters(command=sys.executable, args=["-m", *rest], env=environment)
            for name, rest in commands.items()
        }
        times = anyio.run(time_calls, servers, queries, options.facets.split(","))
    print(f"{options.size:,} records, {len(queries)} queries, facets {options.facets}")
    figures = {}
    for name, pairs in times.items():
        walls, cpus = zip(*pairs, strict=True)
        median, p95 = figures[name] = (
            statistics.median(walls),
            statistics.quantiles(walls, n=20)[-1],
        )
        print(
            f"{name:<10}median {median:6.1f} ms   p95 {p95:6.1f} ms   "
            f"(the client's own median: {statistics.median(cpus):.1f} ms)"
        )
    if not options.no_baseline:
        median, p95 = (b / s for s, b in zip(figures["Sheaf"], figures["Baseline"], strict=True))
        print(f"Sheaf is {median:.2f}x as fast at the median, and {p95:.1f}x at p95")


if __name__ == "__main__":
    main()
