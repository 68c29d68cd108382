from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from index.errors import UsageError
from index.reading.common import offset_of
from serve.app import App
from serve.cli.output import AsJson, count, emit, how_to_set, say
from serve.retention import due, lookup, overview
from serve.retention.paging import MAX_LIMIT, Page
from serve.retention.reading import Reading, reading
from serve.retention.results import Answer, Status
from serve.retention.wording import as_text
lazy from serve.retention.demo import write_demo

command = typer.Typer(
    help="Ask a records database what is due for archiving.\n\n"
    "Set SHEAF_RECORDS_DATABASE_URL, or start with: sheaf retention demo",
    no_args_is_help=True,
)

Department = Annotated[str | None, typer.Option(help="Only this department.")]
DocumentType = Annotated[
    str | None, typer.Option("--type", "--document-type", help="Only this document type.")
]
AsOf = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Judge as on this day."),
]
Limit = Annotated[int, typer.Option(help=f"How many to show, up to {MAX_LIMIT:,}.")]
Cursor = Annotated[str | None, typer.Option(help="Continue from the previous answer's cursor.")]


@command.command()
def candidates(
    department: Department = None,
    document_type: DocumentType = None,
    as_of: AsOf = None,
    limit: Limit = 20,
    cursor: Cursor = None,
    as_json: AsJson = False,
) -> None:
    """List what can be archived now, most overdue first.

    Example: sheaf retention candidates --department finance
    """
    with _reading(as_of) as records:
        answer = due.candidates(records, Page(limit, offset_of(cursor)), department, document_type)
    _print(answer, as_json)


@command.command()
def forecast(
    months: Annotated[int, typer.Option(help="How many months to look ahead.")] = 12,
    department: Department = None,
    document_type: DocumentType = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Count what will fall due, month by month.

    Example: sheaf retention forecast --months 6
    """
    with _reading(as_of) as records:
        answer = due.forecast(records, months, department, document_type)
    _print(answer, as_json)


@command.command()
def search(
    name: Annotated[str | None, typer.Argument(help="Part of an employee's name.")] = None,
    department: Department = None,
    document_type: DocumentType = None,
    status: Annotated[Status | None, typer.Option(help="Only records with this verdict.")] = None,
    as_of: AsOf = None,
    limit: Limit = 20,
    cursor: Cursor = None,
    as_json: AsJson = False,
) -> None:
    """Find active and archived records.

    Example: sheaf retention search --status unscheduled
    """
    with _reading(as_of) as records:
        page = Page(limit, offset_of(cursor))
        answer = lookup.search(records, page, name, department, document_type, status)
    _print(answer, as_json)


@command.command()
def show(
    record_id: Annotated[str, typer.Argument(metavar="ID", help="The record's lasting id.")],
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Show one record, active or archived, with its verdict.

    Example: sheaf retention show 42
    """
    with _reading(as_of) as records:
        answer = lookup.find(records, record_id)
    _print(answer, as_json)


@command.command()
def departments(limit: Limit = 100, cursor: Cursor = None, as_json: AsJson = False) -> None:
    """Count each department's active and archived records.

    Example: sheaf retention departments --json
    """
    with _reading() as records:
        answer = overview.departments(records, Page(limit, offset_of(cursor)))
    _print(answer, as_json)


@command.command()
def history(limit: Limit = 20, cursor: Cursor = None, as_json: AsJson = False) -> None:
    """List the archival job's runs, latest first.

    Example: sheaf retention history --limit 5
    """
    with _reading() as records:
        answer = overview.history(records, Page(limit, offset_of(cursor)))
    _print(answer, as_json)


@command.command()
def policy(as_json: AsJson = False) -> None:
    """Show how long each type of record is kept.

    Example: sheaf retention policy
    """
    with _reading() as records:
        answer = overview.policy(records)
    _print(answer, as_json)


@command.command()
def demo(
    path: Annotated[
        Path | None, typer.Argument(help="A new file. Default: records-demo.db in SHEAF_HOME.")
    ] = None,
    rows: Annotated[int, typer.Option(min=1, max=10**7, help="How many active records.")] = 2500,
) -> None:
    """Build a synthetic records database to try.

    Example: sheaf retention demo
    """
    if path and path.exists():
        raise UsageError(f"{path} exists already. Name a new file.")
    path = (path or App().home / "records-demo.db").absolute()
    write_demo(path, rows, datetime.now().astimezone().date())
    say(f"Wrote {count(rows, 'synthetic active record')}. To use them, set:\n")
    say("  " + how_to_set("SHEAF_RECORDS_DATABASE_URL", f"sqlite:///{path.as_posix()}") + "\n")
    say("Then try: sheaf retention candidates --department finance")


def _reading(as_of: datetime | None = None) -> AbstractContextManager[Reading]:
    return reading(App().settings, as_of.date() if as_of else None)


def _print(answer: Answer, as_json: bool) -> None:
    emit(answer, as_json, lambda answer: [as_text(answer)])
