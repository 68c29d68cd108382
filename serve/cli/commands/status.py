from collections.abc import Iterator
from datetime import UTC, datetime

from index.export.text import one_line
from serve.app import App
from serve.cli.output import AsJson, count, emit, table
from serve.status import Status, status


def command(as_json: AsJson = False) -> None:
    """Show each catalogue's counts, last success, last sweep, next run and last error."""
    emit(status(App()), as_json, _lines)


def _lines(result: Status) -> Iterator[str]:
    for entry in result.catalogues:
        yield f"{entry.name}: {one_line(entry.title)} ({entry.kind})"
        held = [count(entry.records, "record")]
        if entry.authorities:
            held.append(count(entry.authorities, "authority", "authorities"))
        if entry.set_aside:
            held.append(f"{entry.set_aside:,} set aside")
        unscheduled = "off" if entry.configured else "not in sheaf.toml; `sheaf remove` deletes it"
        rows = [
            ("Address", entry.url),
            ("Holds", ", ".join(held)),
            ("Last success", _when(entry.last_success) or "never"),
            ("Last sweep", _when(entry.last_sweep) or "never"),
            ("Next run", "running now" if entry.running else _when(entry.next_run) or unscheduled),
            ("Last error", entry.last_error or "none"),
        ]
        if entry.withheld:
            rows.append(("Website", f"withheld until `sheaf harvest {entry.name}` verifies it"))
        yield from (f"  {line}" for line in table(rows))
        yield ""
    if result.note:
        yield result.note
    yield f"Data is in {result.home}"


def _when(stamp: str | None) -> str:
    if stamp is None:
        return ""
    moment = datetime.fromisoformat(stamp)
    seconds = (datetime.now(UTC) - moment).total_seconds()
    size, unit = next(
        (step for step in ((86400, "day"), (3600, "hour")) if abs(seconds) >= 2 * step[0]),
        (60, "minute"),
    )
    span = count(round(abs(seconds) / size), unit)
    if 0 <= seconds < 60:
        span = "moments"
    relative = f"{span} ago" if seconds >= 0 else f"in {span}"
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z} ({relative})"
