"""Overwriting what is left in the store of anything that was removed or replaced."""

from sqlalchemy import select, update

from index.store.database import Database
from index.store.tables import state


def scrub(database: Database, *, quick: bool = False) -> bool:
    """Returns False if a reader was in the way. `quick` leaves a large file's rewrite for later."""
    with database.reading() as connection:
        unscrubbed = connection.execute(select(state.c.unscrubbed)).scalar_one()
    if not unscrubbed:
        return True
    rewrite = not quick or database.is_quick_to_rewrite()
    if not database.scrub(rewrite=rewrite):
        return False
    if rewrite:
        with database.writing() as connection:
            done = update(state).where(state.c.unscrubbed == unscrubbed)
            connection.execute(done.values(unscrubbed=0))
    return True
