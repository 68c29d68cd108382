"""Two calls for what cannot be taken back: the first shows it, and the second does it."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from harvest.deposits.account import Account
from harvest.deposits.describing import Change, Deposit, fields_of
from harvest.deposits.notes import digest
from harvest.sources.json_api import Json, text_at
from index.errors import UsageError
from index.reading.common import Result, fitting

PREVIEW_SECONDS = 3600

Confirm = Annotated[
    bool,
    Field(description="Leave out at first, to get a preview. true once the user has agreed to it."),
]


class Outcome(Result):
    done: bool = Field(description="false for a preview, which changes nothing.")
    note: str
    record: Deposit | None = None
    changes: list[Change] = Field(default=[], description="What would change. Long values are cut.")


def preview(
    account: Account, record: Json, intent: object, effect: str, changes: Sequence[Change] = ()
) -> Outcome:
    """Show what would happen, and allow this person to confirm just that."""
    account.notes(text_at(record, "id")).write("shown", _state(record, intent), PREVIEW_SECONDS)
    shown = list(changes[: fitting(changes)])
    if unshown := len(changes) - len(shown):
        effect += f" {unshown} more changes do not fit here: read the rest with get_draft."
    return Outcome(
        done=False,
        note=f"Nothing has changed yet. {effect} Show this to the user, and if they agree, "
        "repeat the call with confirm=true.",
        record=Deposit.of(account, record),
        changes=shown,
    )


def require_previewed(account: Account, record: Json, intent: object) -> None:
    shown = account.notes(text_at(record, "id")).read().get("shown")
    if shown != _state(record, intent):
        why = "it is no longer what the preview showed" if shown else "it needs a preview first"
        raise UsageError(
            f"Nothing was done: {why}. Call this without `confirm`, and show the user the answer."
        )


def _state(record: Json, intent: object) -> str:
    # An upload leaves the revision as it was, so the files are compared too.
    return digest(intent, record.get("revision_id"), fields_of(record))
