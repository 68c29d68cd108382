"""Whose proposals these are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from harvest.proposals.ledger import Ledger
from harvest.proposals.proposer import Proposer
from index.errors import SheafError, UsageError
from serve.app import App
from serve.auth.caller import ANONYMOUS, current_caller, staff_key

OPERATOR = "local"
"""Whoever runs Sheaf over stdio with no key."""


@dataclass(frozen=True)
class Identity:
    people: tuple[str, ...]
    secret: str = field(repr=False)
    without_key: str


def ledger_of(app: App) -> Ledger:
    return Ledger(app.mirror.private, app.settings.proposals_per_hour)


def keyless_name(app: App) -> str:
    person = (current_caller.get() or ANONYMOUS).person if app.over_http else OPERATOR
    if not person:
        raise UsageError("Sign in to make or list proposals.")
    return person


def identify(app: App, catalogue: str) -> Identity:
    """What was proposed before a key was set remains the same person's."""
    name = keyless_name(app)
    try:
        key = staff_key(app, catalogue)
    except SheafError as error:
        return Identity((name,), "", str(error))
    return Identity(tuple(dict.fromkeys([key.person, name])), key.secret, "")


@contextmanager
def proposer_at(app: App, catalogue: str) -> Iterator[Proposer]:
    if app.catalogue(catalogue).trial_until is not None:
        raise UsageError(f"{catalogue} is a trial catalogue, which can only be read.")
    who = identify(app, catalogue)
    with app.client(catalogue) as client:
        yield Proposer(app.mirror, ledger_of(app), client, who.people, who.secret, who.without_key)
