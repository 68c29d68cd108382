from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from harvest.proposals.ledger import Kept
from harvest.proposals.table import Status
from index.errors import UsageError
from index.export.destination import written_aside
from index.export.text import one_line
from index.reading.common import shorten
from serve.app import App
from serve.cli.output import AsJson, complain, count, emit, say, table
from serve.cli.streaming import stream
from serve.proposing import handover
from serve.proposing.people import identify, ledger_of
from serve.proposing.results import Proposal, Proposals
lazy from harvest.proposals.atom_import import import_file
lazy from serve.proposing.tools import propose

command = typer.Typer(
    help="List and export the proposals that assistants have made through this mirror.\n\n"
    "With no command, it lists them. Example: sheaf proposals export -o for-staff.csv",
)

CatalogueOption = Annotated[str | None, typer.Option(help="Only this catalogue.")]
StatusOption = Annotated[Status | None, typer.Option(help="Only those with this outcome.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
ProposalId = Annotated[str, typer.Argument(metavar="PROPOSAL", help="Its id, as listed.")]


@command.callback(invoke_without_command=True)
def bare(
    context: typer.Context,
    catalogue: CatalogueOption = None,
    status: StatusOption = None,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand is None:
        list_all(catalogue, status, as_json)
    elif catalogue or status or as_json:
        raise UsageError(f"Put options after `{context.invoked_subcommand}`.")


@command.command("list")
def list_all(
    catalogue: CatalogueOption = None, status: StatusOption = None, as_json: AsJson = False
) -> None:
    """List everyone's proposals, with their last known outcomes."""
    shown, hidden = handover.kept_proposals(App(), catalogue=catalogue, status=status)
    found = [Proposal.of(*pair) for pair in shown]
    by_status = Counter(proposal.status for proposal in found)
    notes = [_left_out(hidden)] if hidden else []
    listing = Proposals(
        total=len(found), by_status=by_status, proposals=found, next_cursor=None, notes=notes
    )
    emit(listing, as_json, _lines)


@command.command()
def show(id: ProposalId) -> None:
    """Show one proposal whole, with its evidence and sources."""
    for name, value in handover.whole(*handover.kept_proposal(App(), id)).items():
        if value:
            text = "\n".join(value) if isinstance(value, list) else value
            say(f"{name.replace('_', ' ').capitalize()}: " + text.replace("\n", "\n    "))


@command.command()
def export(
    format: Annotated[
        handover.Format | None,
        typer.Option("--format", "-f", help="By default jsonl for such a file, or else csv."),
    ] = None,
    output: Output = None,
    catalogue: CatalogueOption = None,
    status: StatusOption = None,
) -> None:
    """Write proposals whole, with their evidence, for staff to read.

    Example: sheaf proposals export --status for_staff -o for-staff.csv
    """
    app = App()
    shown, hidden = handover.kept_proposals(app, catalogue=catalogue, status=status)
    format = format or ("jsonl" if output and output.suffix.lower() == ".jsonl" else "csv")
    # Excel needs the mark to read UTF-8.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    if _write(app, output, handover.export(shown, format), encoding):
        say(f"Wrote {count(len(shown), 'proposal')} to {output}.")
    if hidden:
        complain(_left_out(hidden), "Note")


@command.command("atom-csv")
def atom_csv(
    reference: Annotated[str, typer.Argument(metavar="ID", help="The record's id or URL.")],
    output: Output = None,
) -> None:
    """Write stock AtoM's import file for a record's names and places.

    Example: sheaf proposals atom-csv town:mill-deed -o mill-deed.csv
    """
    app = App()
    entry = app.mirror.find(reference)
    shown, _ = handover.kept_proposals(app, status="for_staff", record_id=entry.id)
    if not shown:
        raise UsageError(f"Nothing is kept for staff on {entry.id}. See `sheaf proposals list`.")
    with app.client(entry.catalogue) as client:
        made = import_file(app.mirror, client, entry, [kept.item for kept, _ in reversed(shown)])
    if _write(app, output, [made.csv], "utf-8"):
        say(f"Wrote {output}.")
    complain(made.advice, "Note")


@command.command()
def mark(
    id: ProposalId,
    outcome: Annotated[Literal["accepted", "rejected"], typer.Argument(help="What staff decided.")],
    note: Annotated[str, typer.Option(help="Why, for the proposer to read.")] = "",
) -> None:
    """Record what staff decided on a proposal kept for them."""
    app = App()
    kept, _ = handover.kept_proposal(app, id)
    if kept.posted or kept.status == "unsent":
        raise UsageError(f"{kept.id} is {kept.status}, and was not kept for staff.")
    said = shorten(one_line(note.encode(errors="replace").decode()), 1000)
    ledger_of(app).change([kept.id], status=outcome, review_note=said)
    say(f"Marked {kept.id} as {outcome}.")


@command.command()
def send(
    id: ProposalId,
    seen_version: Annotated[
        str, typer.Option(help="Send it although the field has changed to this version.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Send an unsent proposal of your own again. It cannot cause a duplicate."""
    app = App()
    kept, _ = handover.kept_proposal(app, id)
    _require_own_unsent(app, kept)
    result = propose(app, kept.record_id, [kept.item], seen_version)
    emit(result, as_json, lambda r: filter(None, [r.message, r.review_url, r.import_csv]))
    if result.status == "unsent":
        raise typer.Exit(1)


@command.command()
def discard(id: ProposalId) -> None:
    """Delete a proposal that is unsent or kept for staff."""
    ledger = ledger_of(App())
    found = [kept for kept in ledger.find(id=id.strip()) if kept.status in ("unsent", "for_staff")]
    if not found:
        raise UsageError(f"No proposal {id[:100]!r} is unsent or kept for staff.")
    ledger.discard([found[0].id], only=found[0].status)
    say(f"Discarded {found[0].id}.")


def _require_own_unsent(app: App, kept: Kept) -> None:
    if kept.status != "unsent":
        raise UsageError(f"{kept.id} is {kept.status}. Only an unsent proposal is sent again.")
    identity = identify(app, kept.catalogue)
    if kept.person not in identity.people:
        raise UsageError(
            f"{kept.id} was made with another key, and only that key sends it. "
            + identity.without_key
        )


def _write(app: App, output: Path | None, pieces: Iterable[str], encoding: str) -> bool:
    """Returns whether they went to a file."""
    if output is None or str(output) == "-":
        stream(pieces)
        return False
    with (
        written_aside(output, app.home) as aside,
        aside.open("w", encoding=encoding, newline="") as file,
    ):
        file.writelines(pieces)
    return True


def _left_out(number: int) -> str:
    return f"Left out {count(number, 'proposal')} about something that is no longer public."


def _lines(listing: Proposals) -> Iterator[str]:
    rows = [
        (p.id, p.proposed_at[:10], p.status, p.record_id, _what(p), shorten(p.value, 60))
        for p in listing.proposals
    ]
    heading = ("Proposal", "Made", "Status", "Record", "What", "Value")
    yield from table([heading, *rows]) if rows else ["No proposals."]
    yield from listing.notes


def _what(proposal: Proposal) -> str:
    what = proposal.field or proposal.kind
    return f"{what} ({proposal.language})" if proposal.language else what
