from collections.abc import Iterator
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.audit import Audit, audit
from harvest.client import Client
from harvest.job import Job
from serve.app import App
from serve.cli.output import AsJson, emit
from serve.cli.progress import progress_for_terminal


class Audits(BaseModel):
    public: int
    hidden: int
    unknown: int
    catalogues: list[Audit]


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME...]", help="Default: every catalogue.")
    ] = None,
    check_all: Annotated[bool, typer.Option("--all", help="Check every held record.")] = False,
    sample: Annotated[int, typer.Option(min=1, help="How many of each to check.")] = 100,
    as_json: AsJson = False,
) -> None:
    """Check held records and their files against the catalogue, as a visitor.

    It changes nothing. It exits 1 on a leak, or if a catalogue could not be checked at all.

    Example: sheaf audit --all
    """
    app, audits = App(), []
    with progress_for_terminal() as progress_for:
        for catalogue in [app.catalogue(name) for name in names or app.catalogues()]:
            with Client(catalogue, app.settings, attempts=3) as client:
                job = Job(app.mirror, catalogue, app.settings, client, progress_for(catalogue.name))
                audits.append(audit(job, None if check_all else sample))
    totals = {key: sum(getattr(a, key) for a in audits) for key in ("public", "hidden", "unknown")}
    emit(Audits(catalogues=audits, **totals), as_json, _lines)
    failed = any(a.hidden or a.files["hidden"] or (a.unknown and not a.public) for a in audits)
    raise typer.Exit(1 if failed else 0)


def _lines(result: Audits) -> Iterator[str]:
    for found in result.catalogues:
        yield (
            f"{found.catalogue}: {found.public:,} public, {found.hidden:,} hidden, "
            f"{found.unknown:,} unknown, of {found.held:,} held"
        )
        if any(found.files.values()):
            yield "  Files: " + ", ".join(f"{n:,} {answer}" for answer, n in found.files.items())
        yield from (f"  Leak: {identifier}" for identifier in found.leaks)
        if found.hidden or found.files["hidden"]:
            yield f"  `sheaf harvest --full {found.catalogue}` removes what is hidden."
        if found.error:
            yield f"  {found.error}"
