from collections.abc import Iterator
from typing import Annotated

import typer
from pydantic import BaseModel

from harvest.takedowns import Withdrawn, undo_withdrawal, withdraw
from index.errors import UsageError
from index.reading.common import timestamp
from index.store.private import Takedowns
from serve.app import App
from serve.cli.output import AsJson, complain, count, emit, table

_SLOW_TO_ERASE = 100_000
_ERASING = (
    "A record stops being served at once. Erasing it from the files then takes about a minute "
    "for each million records in the mirror."
)


class Withdrawal(BaseModel):
    id: str
    withdrawn: bool
    message: str


class Withdrawals(BaseModel):
    withdrawn: dict[str, str]


def command(
    reference: Annotated[
        str | None, typer.Argument(metavar="ID", help="A record's id, or its URL, handle or DOI.")
    ] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Let the next harvest bring it back.")
    ] = False,
    list_all: Annotated[bool, typer.Option("--list", help="List what is withdrawn.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a record down at once, with its files. It stays down over later harvests until undone.

    Example: sheaf withdraw example:oai:example.org:1234
    """
    mirror = App().mirror
    if list_all:
        when = {t.id: timestamp(t.withdrawn_at) for t in Takedowns(mirror.private).all()}
        rows = table(list(when.items())) or ["Nothing is withdrawn."]
        emit(Withdrawals(withdrawn=when), as_json, lambda _: rows)
        return
    if reference is None:
        raise UsageError("Name the record to withdraw, or pass --list.")
    if undo:
        identifier = undo_withdrawal(mirror, reference).id
        message = f"{identifier} returns with the next harvest, if it is still public."
    else:
        if sum(state.records for state in mirror.catalogues().values()) > _SLOW_TO_ERASE:
            complain(_ERASING, "Note")
        taken = withdraw(mirror, reference)
        identifier, message = taken.id, "\n".join(_lines(taken))
    result = Withdrawal(id=identifier, withdrawn=not undo, message=message)
    emit(result, as_json, lambda _: [message])


def _lines(taken: Withdrawn) -> Iterator[str]:
    done = f"{taken.id} was already withdrawn" if taken.already else f"Withdrew {taken.id}"
    yield f"{done}. To undo: sheaf withdraw --undo {taken.id}"
    if taken.children_left:
        left = count(taken.children_left, "record")
        yield f"It had {left} directly below it. They are still served, without its name."
    if taken.named_by:
        yield f"Its name is still in {count(taken.named_by, 'record')}. Search for it to see them."
    if taken.copies:
        yield f"Another catalogue's copy is still served: {', '.join(taken.copies)}"
