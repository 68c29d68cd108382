"""What the harvest keeps in the private database: takedowns and records set aside."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import json
from sqlalchemy import (
    Column,
    Double,
    LargeBinary,
    MetaData,
    Table,
    Text,
    bindparam,
    delete,
    func,
    insert,
    select,
)

from index.records import Item
from index.store.database import Database, chunks

SET_ASIDE_SECONDS = 7 * 24 * 3600

metadata = MetaData()

takedowns = Table(
    "takedowns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("catalogue", Text, nullable=False),
    Column("item_id", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("withdrawn_at", Double, nullable=False),
)

set_aside = Table(
    "set_aside",
    metadata,
    Column("catalogue", Text, primary_key=True),
    Column("upstream_id", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("item", LargeBinary, nullable=False),
)


class Takedown(NamedTuple):
    id: str
    catalogue: str
    item_id: str
    """The item that brings this record: itself, or the finding aid that it is part of."""
    url: str
    withdrawn_at: float


_TAKEN_DOWN = select(takedowns.c.id).where(takedowns.c.catalogue == bindparam("catalogue"))


class Takedowns:
    """Records that the operator keeps out, whatever the catalogue says."""

    def __init__(self, private: Database) -> None:
        self._private = private

    def add(self, takedown: Takedown) -> None:
        with self._private.writing() as connection:
            connection.execute(delete(takedowns).where(takedowns.c.id == takedown.id))
            connection.execute(insert(takedowns), takedown._asdict())

    def lift(self, identifier: str) -> None:
        with self._private.writing() as connection:
            connection.execute(delete(takedowns).where(takedowns.c.id == identifier))

    def all(self) -> list[Takedown]:
        with self._private.reading() as connection:
            rows = connection.execute(select(takedowns).order_by(takedowns.c.withdrawn_at))
            return [Takedown(*row) for row in rows]

    def ids(self, catalogue: str) -> set[str]:
        with self._private.reading() as connection:
            return set(connection.scalars(_TAKEN_DOWN, {"catalogue": catalogue}))


class SetAside:
    """Items that vanished together, kept unserved in case the catalogue only lost its index."""

    def __init__(self, private: Database, catalogue: str) -> None:
        self._private = private
        self._catalogue = catalogue
        self._ours = set_aside.c.catalogue == catalogue

    def keep(self, items: Sequence[Item]) -> None:
        self.forget([item.record.upstream_id for item in items])
        expires_at = time.time() + SET_ASIDE_SECONDS
        rows = [
            {
                "catalogue": self._catalogue,
                "upstream_id": item.record.upstream_id,
                "expires_at": expires_at,
                "item": json.encode(item),
            }
            for item in items
        ]
        if rows:
            with self._private.writing() as connection:
                connection.execute(insert(set_aside), rows)

    def find(self, upstream_ids: Iterable[str]) -> list[Item]:
        wanted = set_aside.c.upstream_id.in_(list(upstream_ids))
        with self._private.reading() as connection:
            found = connection.scalars(select(set_aside.c.item).where(self._ours, wanted))
            return [json.decode(item, type=Item) for item in found]

    def forget(self, upstream_ids: Sequence[str]) -> None:
        with self._private.writing() as connection:
            for chunk in chunks(upstream_ids):
                wanted = set_aside.c.upstream_id.in_(chunk)
                connection.execute(delete(set_aside).where(self._ours, wanted))

    def expire(self, before: float) -> None:
        with self._private.writing() as connection:
            connection.execute(delete(set_aside).where(self._ours, set_aside.c.expires_at < before))

    def count(self) -> int:
        with self._private.reading() as connection:
            query = select(func.count()).select_from(set_aside).where(self._ours)
            return connection.execute(query).scalar_one()
