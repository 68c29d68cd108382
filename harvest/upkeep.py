"""Removing a catalogue, and the tidying that follows any change."""

from math import inf

from sqlalchemy import delete, update

from harvest.files.step import scrub_page_index, tidy_files
from harvest.locks import catalogue_lock
from index.errors import SheafError
from index.mirror import Mirror
from index.store.cluster import note_run_ended
from index.store.database import chunks
from index.store.holdings import Holdings
from index.store.private import SetAside
from index.store.scrubbing import scrub
from index.store.tables import catalogues, removals
from index.store.writer import writing

_IDS_BY_NUMBER = "SELECT id FROM entries WHERE number IN"


def settle(mirror: Mirror, *, quick: bool = False) -> None:
    """Delete unheld files, overwrite what was removed, and bring the search index up to date.

    `quick` is for a running server: it leaves anything slow to the next harvest.
    """
    tidy_files(mirror)
    scrubbed = scrub(mirror.database, quick=quick)
    mirror.index.catch_up(wait=not quick)
    if not scrubbed:
        raise SheafError(
            "Another program is in the middle of reading mirror.db, so removed records are not "
            "yet overwritten there. They are not served, and the next harvest tries again."
        )


def erase(mirror: Mirror) -> None:
    """What the operator takes down leaves the indexes' files too, whatever that costs."""
    settle(mirror)
    mirror.index.scrub()
    scrub_page_index(mirror)


def remove_catalogue(mirror: Mirror, name: str) -> int:
    """Remove all that was harvested from a catalogue. Takedowns stay. Returns the record count."""
    holdings, removed = Holdings(mirror.store, name), 0
    with catalogue_lock(mirror, name) as locked:
        with locked.database.writing() as connection:
            # If this is cut short, a later harvest must not take the remainder for the whole.
            connection.execute(update(catalogues).where(catalogues.c.name == name).values(scope=""))
        for chunk in chunks(sorted(holdings.numbers(), reverse=True), 5000):
            ids = [row[0] for row in mirror.database.rows(_IDS_BY_NUMBER, chunk)]
            with writing(locked.database, name) as writer:
                writer.remove(ids, counted=False)
            removed += writer.tally["removed"]
        with locked.database.writing() as connection:
            connection.execute(delete(catalogues).where(catalogues.c.name == name))
            counted = update(removals).where(removals.c.catalogue == name)
            connection.execute(counted.values(catalogue=None))
        SetAside(locked.private, name).expire(before=inf)
        note_run_ended(locked.private, name)
    erase(mirror)
    return removed
