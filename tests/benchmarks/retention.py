"""Candidates and forecast, against loading the rows into Python and judging each.

python -m tests.benchmarks.retention [--rows 10000 1000000] [--repeat 3] [--only sqlite]

Times are the best of the repeats, on the wall clock, and include connecting. Memory is the peak
of Python's own allocations. Both ways must give the same answers.
"""

import argparse
import heapq
import tempfile
import time
import tracemalloc
from collections import Counter
from contextlib import contextmanager
from datetime import date

import sqlalchemy as sa

from serve.retention import demo, due
from serve.retention.paging import Page
from serve.retention.reading import reading
from serve.retention.rules import due_on, months_after
from serve.retention.settings import RetentionSettings
from tests.upstreams.postgres import new_database, running_postgres, why_unavailable

TODAY = date(2027, 1, 15)


def loaded(engine):
    """Each row with its due date. It ignores letter case and holds, which only flatters it."""
    with engine.connect() as connection:
        policy = connection.execute(sa.select(demo.POLICY))
        years = {row.document_type: row.retention_years for row in policy}
        shown = [column for column in demo.ACTIVE.c if column.name != "created_at"]
        rows = connection.execute(sa.select(*shown)).all()
    for row in rows:
        _, _, _, kind, joined, _ = row
        if joined and kind in years:
            yield due_on(joined, years[kind]), row


def candidates_in_python(engine):
    overdue = [pair for pair in loaded(engine) if pair[0] <= TODAY]
    return len(overdue), [day for day, _ in heapq.nsmallest(20, overdue, key=lambda pair: pair[0])]


def forecast_in_python(engine):
    through = months_after(TODAY, 12)
    months = Counter((day.year, day.month) for day, _ in loaded(engine) if TODAY < day <= through)
    return [count for _, count in sorted(months.items())]


def candidates_in_sql(settings):
    with reading(settings, TODAY) as records:
        answer = due.candidates(records, Page())
    return answer.total, [record.verdict.due_on for record in answer.candidates]


def forecast_in_sql(settings):
    with reading(settings, TODAY) as records:
        return [month.count for month in due.forecast(records).months if month.count]


def timed(work, argument, repeat):
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        answer = work(argument)
        times.append(time.perf_counter() - start)
    return answer, min(times) * 1000


def peak_megabytes(work, argument):
    tracemalloc.start()
    work(argument)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(url, rows, repeat):
    engine = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    settings = RetentionSettings(records_database_url=url)
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        demo.fill(connection, rows, TODAY)
        demo.HOLDS.drop(connection)
    questions = {
        "candidates": (candidates_in_sql, candidates_in_python),
        "forecast": (forecast_in_sql, forecast_in_python),
    }
    with engine.connect() as connection:
        if engine.name == "postgresql":
            connection.exec_driver_sql("VACUUM ANALYZE")
    baselines = {name: timed(slow, engine, repeat) for name, (_, slow) in questions.items()}
    for layout in "indexed", "no index":
        for name, (fast, _) in questions.items():
            expected, baseline = baselines[name]
            answer, ours = timed(fast, settings, repeat + 1)
            if answer != expected:
                raise SystemExit(f"{name} differs: {answer} and {expected}")
            print(
                f"{engine.name:10} {rows:>9,} rows  {layout:8}  {name:10} {ours:7.1f} ms "
                f"{peak_megabytes(fast, settings):5.2f} MB   in Python {baseline:7.1f} ms "
                f"{baseline / ours:5.1f}x",
                flush=True,
            )
        demo.INDEX.drop(engine, checkfirst=True)


@contextmanager
def sqlite_database():
    with tempfile.TemporaryDirectory() as folder:
        yield f"sqlite:///{folder}/records.db"


@contextmanager
def postgres_database():
    if reason := why_unavailable():
        raise SystemExit(f"{reason}; pass --only sqlite")
    with running_postgres() as server, new_database(server) as url:
        yield url


def main():
    databases = {"sqlite": sqlite_database, "postgresql": postgres_database}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", choices=databases)
    options = parser.parse_args()
    for name in [options.only] if options.only else databases:
        for rows in options.rows:
            with databases[name]() as url:
                measure(url, rows, options.repeat)


if __name__ == "__main__":
    main()
