"""Sharing one schedule between nodes: a run that is owed goes to whichever node asks first."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from harvest.catalogue import Catalogue
from harvest.locks import is_being_harvested
from index.mirror import Mirror
from index.store.cluster import unfinished_starts
from schedules.timetable import Timetable

MAX_STARTS_IN_A_ROW = 5
"""A run that keeps killing its node then waits for its next time, to spare the catalogue."""


def owed(
    mirror: Mirror, timetables: Mapping[str, Timetable], since: Mapping[str, float]
) -> list[str]:
    """Catalogues whose last run was killed, or began before their latest time.

    For one that has never run, only the times after its `since` count.
    """
    states, starts = mirror.catalogues(), unfinished_starts(mirror.private)
    last_runs = {name: state.attempted_at for name, state in states.items()}
    now = datetime.now(UTC)
    return [
        name
        for name, timetable in timetables.items()
        if 0 < starts.get(name, 0) < MAX_STARTS_IN_A_ROW
        or timetable.missed_since(last_runs.get(name) or since[name], now)
    ]


@contextmanager
def claim(
    mirror: Mirror,
    catalogue: Catalogue,
    timetables: Mapping[str, Timetable],
    since: Mapping[str, float],
) -> Iterator[bool]:
    """Whether this node is to run it now. Meanwhile no other node starts a run on that host."""
    own = {name: table for name, table in timetables.items() if name == catalogue.name}
    with mirror.database.lock(f"host {host_of(catalogue)}") as held:
        # A harvest outlives a scheduler that is killed, and one can be started by hand.
        free = held is not None and not is_being_harvested(mirror, catalogue.name)
        yield free and bool(owed(mirror, own, since))


def host_of(catalogue: Catalogue) -> str:
    return catalogue.url.split("/")[2]
