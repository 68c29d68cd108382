"""The table of times, slowest first, and the targets."""

from tests.benchmarks.suite.tools import FACETED

SCALING = "ten times the records"


def lines(outcomes, harvests):
    """Both are by size. `outcomes` then holds each case's by name."""
    largest = max([*outcomes, *harvests])
    if outcomes:
        yield from _table(outcomes)
    for size, cost in sorted(harvests.items()):
        yield f"First harvest of {size:,}: {cost.seconds:.1f} s, {cost.heap_mb:.0f} MB of heap"
    yield f"\nTargets, at {largest:,} records"
    for label, figure, limit, unit in _targets(outcomes.get(largest, {}), harvests, largest):
        verdict = "met" if figure <= limit else "MISSED"
        yield f"  {label:<58}{figure:8.2f}{unit:<4}at most {limit:g}{unit}: {verdict}"
    for size, by_name in outcomes.items():
        for name, outcome in by_name.items():
            if outcome.error or outcome.skipped:
                verdict = "FAILED" if outcome.error else "Skipped"
                yield f"{verdict} at {size:,}: {name}: {outcome.error or outcome.skipped}"


def _table(outcomes):
    latest = {name: each for size in sorted(outcomes) for name, each in outcomes[size].items()}

    def slowness(name):
        outcome = latest[name]
        return (bool(outcome.error), outcome.median if outcome.seconds else 0)

    names = sorted(latest, key=slowness, reverse=True)
    width = max(map(len, names)) + 1
    yield " " * width + "".join(f"{f'{size:,} records':>27}" for size in outcomes)
    yield f"{'Milliseconds':<{width}}" + f"{'median':>11}{'p95':>11}{'runs':>5}" * len(outcomes)
    for name in names:
        yield f"{name:<{width}}" + "".join(_cells(each.get(name)) for each in outcomes.values())
    yield ""


def _cells(outcome):
    if outcome is None:
        return f"{'not reached':>27}"
    if outcome.error or outcome.skipped:
        return f"{'FAILED' if outcome.error else 'skipped':>27}"
    return f"{1000 * outcome.median:11,.1f}{1000 * outcome.p95:11,.1f}{len(outcome.seconds):5}"


def _targets(by_name, harvests, largest):
    """Only those whose cases ran."""
    timed = {name: each for name, each in by_name.items() if each.seconds and not each.error}
    if largest in harvests and (tenth := harvests.get(largest // 10)):
        yield f"Harvest time for {SCALING}", harvests[largest].seconds / tenth.seconds, 12, "x"
        yield f"Harvest heap for {SCALING}", harvests[largest].heap_mb / tenth.heap_mb, 2, "x"
    for name in (f"search_records: {variant}" for variant in FACETED):
        if name in timed:
            yield f"{name}, p95", 1000 * timed[name].p95, 50, " ms"
    for name, limit in (("sheaf --help", 0.2), ("sheaf search", 0.5)):
        if name in timed:
            yield f"{name}, median", timed[name].median, limit, " s"
    ours, bare = timed.get("sheaf mcp: ready"), timed.get("sheaf mcp: a bare SDK server, ready")
    if ours and bare:
        yield "sheaf mcp against a bare SDK server, medians", ours.median / bare.median, 1.3, "x"
