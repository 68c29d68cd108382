"""One harvest of one catalogue: what its steps share, and the report that they fill in."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import BaseModel, Field

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.settings import RunSettings
from index.mirror import Mirror


class Progress(Protocol):
    def step(self, name: str, total: int | None = None) -> None:
        """Start counting afresh, under a name such as "reading" or "checking"."""

    def advance(self, done: int, total: int | None = None) -> None:
        """Count this many more as done."""

    def waiting(self, seconds: float) -> None: ...


class NoProgress(Progress):
    def step(self, name: str, total: int | None = None) -> None:
        pass

    def advance(self, done: int, total: int | None = None) -> None:
        pass

    def waiting(self, seconds: float) -> None:
        pass


class Report(BaseModel):
    catalogue: str
    complete: bool = False
    records: int = Field(default=0, description="How many the mirror holds now.")
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    set_aside: int = 0
    files: int = Field(default=0, description="How many were downloaded.")
    requests: int = 0
    retries: int = 0
    seconds: float = 0
    notes: list[str] = []
    warnings: list[str] = []
    skipped: list[str] = Field(default=[], description="Some of the ids that could not be checked.")
    error: str | None = None


@dataclass
class Job:
    mirror: Mirror
    catalogue: Catalogue
    settings: RunSettings
    client: Client
    progress: Progress = field(default_factory=NoProgress)
    full: bool = False
    """Reread every record and recheck every file."""
    limit: int | None = None
    """Stop after storing this many new or changed records."""
    tally: Counter[str] = field(default_factory=Counter)
    """Counts, under the names of `Report`'s fields."""
    notes: Counter[str] = field(default_factory=Counter)
    """Things to tell the operator, counted by wording. They name no record."""
    warnings: set[str] = field(default_factory=set)
    """What even a quiet run prints, though it counts as complete."""
    skipped: list[str] = field(default_factory=list)
    """Upstream ids that could not be checked. They are printed, and never stored."""
    problems: list[str] = field(default_factory=list)
    """Why the run, though it goes on, cannot be called complete. They name no record."""
