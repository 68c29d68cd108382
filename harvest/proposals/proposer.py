"""One person at work on one catalogue."""

from dataclasses import dataclass, field

from harvest.client import Client
from harvest.proposals.ledger import Ledger
from index.mirror import Mirror


@dataclass(frozen=True)
class Proposer:
    mirror: Mirror
    ledger: Ledger
    client: Client
    people: tuple[str, ...]
    """The names that their proposals are kept under."""
    secret: str = field(repr=False)
    """Their own key to this catalogue, if they have given one."""
    without_key: str = ""
    """What to tell them if a key turns out to be needed."""
