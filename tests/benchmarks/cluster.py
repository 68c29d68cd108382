"""A first harvest and searches, on the embedded back ends and on PostgreSQL with OpenSearch.

python -m tests.benchmarks.cluster [--size N] [--queries N] [--heap MB] [--only cluster]

Both servers are started on this machine, which they share with the harvester and the catalogue.
OPENSEARCH_TEST_PREFIX says where OpenSearch is. PostgreSQL runs without fsync.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio
import sqlalchemy
from mcp import StdioServerParameters

from tests.benchmarks.baseline import FACETS
from tests.benchmarks.corpus import SIZE, corpus_records, corpus_server, title_queries
from tests.benchmarks.harvest import SHEAF, sheaf, timed
from tests.benchmarks.search import time_calls
from tests.upstreams import opensearch, postgres

MB = 1e6


def bytes_in(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


def cpu_seconds(pid):
    with suppress(OSError):
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return float("nan")


@contextmanager
def embedded(home, options):
    def describe():
        store, index = bytes_in(home.glob("mirror.db*")), bytes_in(home.glob("search/**/*"))
        return f"store {store / MB:,.0f} MB, index {index / MB:,.0f} MB"

    yield describe


@contextmanager
def cluster(home, options):
    def describe():
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            store = connection.scalar(
                sqlalchemy.text("SELECT pg_database_size(current_database())")
            )
        # Until a flush, the files of merged segments are counted too.
        opensearch.ask(search.url, "POST", "/sheaf-*/_flush")
        held = opensearch.ask(search.url, "GET", "/sheaf-*/_stats/store")["_all"]["primaries"]
        return (
            f"store {store / MB:,.0f} MB, index {held['store']['size_in_bytes'] / MB:,.0f} MB; "
            f"OpenSearch has used {cpu_seconds(search.process.pid) - at_start:,.1f} s of CPU"
        )

    with (
        postgres.running_postgres() as url,
        opensearch.running_opensearch(heap_mb=options.heap, short_lived=False) as search,
    ):
        at_start = cpu_seconds(search.process.pid)
        os.environ.update(SHEAF_DATABASE_URL=url, SHEAF_SEARCH_URL=search.url)
        try:
            yield describe
        finally:
            del os.environ["SHEAF_DATABASE_URL"], os.environ["SHEAF_SEARCH_URL"]


def search(label, home, queries):
    environment = {**os.environ, "SHEAF_HOME": str(home)}
    server = StdioServerParameters(command=SHEAF[0], args=[*SHEAF[1:], "mcp"], env=environment)
    times = anyio.run(time_calls, {label: server}, queries, list(FACETS))[label]
    walls = [wall for wall, _ in times]
    median, p95 = statistics.median(walls), statistics.quantiles(walls, n=20)[-1]
    print(f"{label:<16}median {median:6.1f} ms   p95 {p95:6.1f} ms", flush=True)


def main():
    back_ends = {"embedded": embedded, "cluster": cluster}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("--queries", type=int, default=400)
    parser.add_argument("--heap", type=int, default=2048, help="OpenSearch's, in MB")
    parser.add_argument("--only", choices=back_ends)
    options = parser.parse_args()
    if options.only != "embedded" and (
        reason := postgres.why_unavailable() or opensearch.why_unavailable()
    ):
        sys.exit(reason)
    if any(name.endswith("_URL") for name in os.environ if name.startswith("SHEAF_")):
        sys.exit("Unset the SHEAF_*_URL variables: this must not write to a real cluster.")
    titles = [{"title": record["title"]} for record in corpus_records(min(options.size, SIZE))]
    first, second = (title_queries(titles, options.queries, seed) for seed in (1, 2))
    del titles
    with corpus_server(options.size) as (url, size):
        print(f"{size:,} records; {options.queries} queries over stdio, facets {list(FACETS)}")
        for name in [options.only] if options.only else back_ends:
            with (
                tempfile.TemporaryDirectory() as folder,
                back_ends[name](home := Path(folder), options) as describe,
            ):
                print(f"\n{name.title()}", flush=True)
                sheaf(home, "add", url, "--name", "corpus", "--rate", "0")
                seconds = timed("First harvest", [*SHEAF, "harvest"], home)
                print(f"{size / seconds:,.0f} records/s; {describe()}")
                started = time.perf_counter()
                assert sheaf(home, "search", "")["total"] == size
                print(f"`sheaf search`  {time.perf_counter() - started:8.1f} s")
                # Java is slow until it has compiled what searches use.
                search("First searches", home, first)
                search("Later searches", home, second)
                timed("Quiet night", [*SHEAF, "harvest"], home)
                timed("Rebuild", [*SHEAF, "reindex"], home)


if __name__ == "__main__":
    main()
