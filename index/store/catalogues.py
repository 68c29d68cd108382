"""What the store knows of each catalogue: its size, its freshness and where its harvest stands."""

from typing import NamedTuple

from sqlalchemy import Connection, insert, update

from index.store.database import Database
from index.store.tables import catalogues


class CatalogueState(NamedTuple):
    name: str
    title: str
    url: str
    kind: str
    records: int = 0
    authorities: int = 0
    scope: str = ""
    """What was asked for (address, format, sets). A mark holds only within its scope."""
    mark: str | None = None
    """Where the next incremental read starts."""
    resume: str | None = None
    """Where an unfinished read carries on."""
    reread_before: float | None = None
    """While a full reread is under way: items last read before this are still due."""
    sweep_owed: bool = False
    verified_at: float | None = None
    """The start of the last run that accounted for every held item."""
    attempted_at: float | None = None
    succeeded_at: float | None = None
    swept_at: float | None = None
    error: str | None = None

    @property
    def complete(self) -> bool:
        """False while a harvest runs, and after one that failed or was killed."""
        return self.succeeded_at is not None and self.succeeded_at >= (self.attempted_at or 0)


_ALL = f"SELECT {', '.join(CatalogueState._fields)} FROM catalogues ORDER BY name"


def catalogue_states(database: Database) -> dict[str, CatalogueState]:
    states = (CatalogueState(*row) for row in database.rows(_ALL))
    return {state.name: state._replace(sweep_owed=bool(state.sweep_owed)) for state in states}


def enrol(database: Database, name: str, title: str, url: str, kind: str) -> CatalogueState:
    """Make sure that the catalogue has a row, with its current title and address."""
    with database.writing() as connection:
        if not set_state(connection, name, title=title, url=url, kind=kind):
            connection.execute(insert(catalogues), CatalogueState(name, title, url, kind)._asdict())
    return catalogue_states(database)[name]


def set_state(connection: Connection, name: str, **values: object) -> bool:
    """Change fields of `CatalogueState`. Returns False if there is no such catalogue."""
    changed = connection.execute(update(catalogues).where(catalogues.c.name == name), values)
    return bool(changed.rowcount)
