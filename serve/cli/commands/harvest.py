import os
import sys
from collections.abc import Iterator
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.errors import StoppedError
from harvest.job import Report
from harvest.runs import harvest
from index.errors import UsageError
from serve.app import App
from serve.cli.output import AsJson, complain, count, emit
from serve.cli.progress import progress_for_terminal
from serve.staff.lapsing import lapse


class Harvested(BaseModel):
    complete: bool
    catalogues: list[Report]


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME...]", help="Default: every catalogue.")
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Reread every record and recheck every file.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many new or changed records.")
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Print the summary even without a terminal.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring the mirror up to date: read what is new, and remove what was withdrawn.

    It carries on from where an interrupted run stopped. Without a terminal, as under cron, a
    good run prints nothing.

    Example: sheaf harvest example --limit 200
    """
    app = App()
    lapsed = lapse(app)
    chosen = [name for name in dict.fromkeys(names or app.catalogues()) if name not in lapsed]
    catalogues = [app.catalogue(name) for name in chosen]
    if not (catalogues or lapsed):
        raise UsageError("There is nothing to harvest. Add a catalogue with `sheaf add URL`.")
    with progress_for_terminal() as progress_for:
        reports = harvest(
            app.mirror, catalogues, app.settings, full=full, limit=limit, progress_for=progress_for
        )
    watched = verbose or limit is not None or sys.stdout.isatty() or sys.stderr.isatty()
    failed = [report for report in reports if report.error]
    result = Harvested(complete=all(report.complete for report in reports), catalogues=reports)
    emit(result, as_json, lambda _: summary(reports if watched or failed else []))
    for report in reports:
        for warning in report.warnings:
            complain(f"{report.catalogue}: {warning}", "Warning")
    for report in failed:
        complain(f"{report.catalogue} is incomplete. {report.error}")
        for upstream_id in report.skipped:
            complain(upstream_id, "  Not checked")
    if any(str(StoppedError()) in (report.error or "") for report in failed):
        # Python would wait at exit for a request that may never be answered.
        sys.stdout.flush()
        os._exit(1)
    raise typer.Exit(1 if failed else 0)


def summary(reports: list[Report]) -> Iterator[str]:
    for report in reports:
        counts = report.model_dump(include={"added", "changed", "removed", "set_aside"})
        done = [f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n]
        if report.files:
            done.append(f"{count(report.files, 'file')} fetched")
        if done or not report.error:
            yield (
                f"{report.catalogue}: {count(report.records, 'record')} "
                f"({', '.join(done) or 'no changes'}) in {report.seconds:,.1f} s"
            )
        if not (report.complete or report.error):
            yield "  Stopped at the limit, so this is not the whole catalogue. Run again for more."
        yield from (f"  {note}" for note in report.notes)
