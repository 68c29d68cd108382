from collections.abc import Iterator
from typing import Annotated

import typer

from serve.cli.output import AsJson, count, emit, table
from serve.doctor.findings import Diagnosis
lazy from serve.doctor.deployment import examine_server
lazy from serve.doctor.installation import examine_home
lazy from serve.settings import default_home


def command(
    url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", help="A deployed server, to check from outside."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check this installation, or the server at URL, and say what to do about each fault.

    It exits 1 if a check fails. Warnings leave the exit code at 0.

    Example: sheaf doctor https://archive.example.org
    """
    diagnosis = examine_home(default_home()) if url is None else examine_server(url)
    emit(diagnosis, as_json, _lines)
    if not diagnosis.healthy:
        raise typer.Exit(1)


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    rows: list[tuple[str, str, str]] = []
    for finding in diagnosis.findings:
        rows.append((finding.verdict, finding.check, finding.found))
        if finding.advice:
            rows.append(("", "", f"-> {finding.advice}"))
    yield from table(rows)
    verdicts = [finding.verdict for finding in diagnosis.findings]
    faults, warnings = verdicts.count("failed"), verdicts.count("warning")
    yield f"\n{diagnosis.subject}: {count(faults, 'fault')}, {count(warnings, 'warning')}."
