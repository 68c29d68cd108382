"""What the nodes of a cluster tell each other through the private database."""

import secrets

from sqlalchemy import Column, Integer, Table, Text, delete, insert, select, update

from index.store.database import Database
from index.store.private import metadata

unfinished_runs = Table(
    "unfinished_runs",
    metadata,
    Column("catalogue", Text, primary_key=True),
    # How many runs in a row have started and not ended.
    Column("starts", Integer, nullable=False),
)

installation = Table("installation", metadata, Column("secret", Text, primary_key=True))


def note_run_started(private: Database, catalogue: str) -> None:
    again = update(unfinished_runs).values(starts=unfinished_runs.c.starts + 1)
    with private.writing() as connection:
        if not connection.execute(again.where(unfinished_runs.c.catalogue == catalogue)).rowcount:
            connection.execute(insert(unfinished_runs), {"catalogue": catalogue, "starts": 1})


def note_run_ended(private: Database, catalogue: str) -> None:
    with private.writing() as connection:
        connection.execute(delete(unfinished_runs).where(unfinished_runs.c.catalogue == catalogue))


def unfinished_starts(private: Database) -> dict[str, int]:
    """By catalogue. Such a run is under way if its lock is held, and else was killed."""
    with private.reading() as connection:
        return {row.catalogue: row.starts for row in connection.execute(select(unfinished_runs))}


def shared_secret(private: Database) -> str:
    """The first node that asks makes it."""
    with private.writing() as connection:
        secret: str | None = connection.scalar(select(installation.c.secret))
        if secret is None:
            secret = secrets.token_urlsafe(48)
            connection.execute(insert(installation), {"secret": secret})
    return secret
