"""The kept proposals. Checking for repeats and spending the allowance are one transaction."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from harvest.proposals.items import Item, fingerprint, read_item
from harvest.proposals.table import Status, proposals
from index.errors import SheafError, UsageError
from index.reading.common import timestamp
from index.records import split_id
from index.store.database import Database

HOUR = 3600


class AllowanceSpentError(SheafError):
    pass


@dataclass(frozen=True)
class Kept:
    """A row of `proposals`."""

    id: str
    catalogue: str
    record_id: str
    person: str
    fingerprint: str
    stored_item: str
    status: Status
    catalogue_status: str
    review_note: str
    posted: bool
    proposed_at: float
    busy_until: float

    @cached_property
    def item(self) -> Item:
        return read_item(self.stored_item)


class Claim(NamedTuple):
    id: str
    earlier: Kept | None
    """The proposal that holds this one back, or the unsent one that it takes the place of."""
    granted: bool


class Ledger:
    """`people` are the names that one person goes by. New proposals take the first."""

    def __init__(self, private: Database, per_hour: int) -> None:
        self._private = private
        self.per_hour = per_hour

    def find(
        self,
        *,
        people: Sequence[str] | None = None,
        id: str | None = None,
        catalogue: str | None = None,
        record_id: str | None = None,
        status: Status | None = None,
    ) -> list[Kept]:
        """Newest first. With no `people`, everyone's."""
        wanted = {"id": id, "catalogue": catalogue, "record_id": record_id, "status": status}
        conditions = [proposals.c[name] == v for name, v in wanted.items() if v is not None]
        if people is not None:
            conditions.append(proposals.c.person.in_(people))
        with self._private.reading() as connection:
            return _rows(connection, *conditions)

    def allowance_left(self, people: Sequence[str]) -> int:
        with self._private.reading() as connection:
            return max(self.per_hour - len(_spent(connection, people, time.time())), 0)

    def claim(
        self,
        people: Sequence[str],
        record_id: str,
        items: Sequence[Item],
        *,
        busy_seconds: float,
    ) -> list[Claim]:
        """Keep as unsent, and reserve for this call, each item that repeats no other."""
        with self._alone() as connection:
            now, prints = time.time(), [fingerprint(item) for item in items]
            on_record = proposals.c.record_id == record_id
            alike = _rows(connection, on_record, proposals.c.fingerprint.in_(prints))
            claims = [_claim([k for k in alike if k.fingerprint == p], people, now) for p in prints]
            granted = [claim.id for claim in claims if claim.granted]
            connection.execute(delete(proposals).where(proposals.c.id.in_(granted)))
            self._require_allowance(_spent(connection, people, now), len(granted))
            for claim, item, mark in zip(claims, items, prints, strict=True):
                if claim.granted:
                    row = {
                        "id": claim.id,
                        "catalogue": split_id(record_id)[0],
                        "record_id": record_id,
                        "person": people[0],
                        "fingerprint": mark,
                        "item": item.model_dump_json(),
                        "status": "unsent",
                        "catalogue_status": "",
                        "review_note": "",
                        "posted": bool(claim.earlier and claim.earlier.posted),
                        "proposed_at": now,
                        "busy_until": now + busy_seconds,
                    }
                    connection.execute(insert(proposals), row)
        return claims

    def change(self, ids: Sequence[str], *, only: Status | None = None, **values: object) -> None:
        """With `only`, leave alone those that another call has moved on meanwhile."""
        with self._alone() as connection:
            connection.execute(update(proposals).where(*_among(ids, only)).values(values))

    def discard(self, ids: Sequence[str], *, only: Status) -> None:
        with self._alone() as connection:
            connection.execute(delete(proposals).where(*_among(ids, only)))

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        with self._private.writing() as connection:
            # SQLite has one writer at a time by itself.
            if connection.dialect.name == "postgresql":
                connection.exec_driver_sql("LOCK TABLE proposals IN EXCLUSIVE MODE")
            yield connection

    def _require_allowance(self, spent: list[float], needed: int) -> None:
        if needed > self.per_hour:
            raise UsageError(f"You may propose {self.per_hour} items an hour. Send fewer at once.")
        if needed and (over := len(spent) + needed - self.per_hour) > 0:
            raise AllowanceSpentError(
                f"Nothing was proposed: you may propose {self.per_hour} items an hour, and have "
                f"{max(needed - over, 0)} left. There is room for {needed} when the allowance "
                f"resets at {timestamp(ceil(spent[over - 1] + HOUR))}."
            )


def _claim(alike: list[Kept], people: Sequence[str], now: float) -> Claim:
    alike = sorted(alike, key=lambda kept: kept.person not in people)
    if holding := next((k for k in alike if k.status != "unsent" or k.busy_until > now), None):
        return Claim(holding.id, holding, granted=False)
    if alike and alike[0].person in people:
        return Claim(alike[0].id, alike[0], granted=True)
    return Claim(f"p-{secrets.token_hex(6)}", None, granted=True)


def _rows(connection: Connection, *conditions: ColumnElement[bool]) -> list[Kept]:
    newest_first = (proposals.c.proposed_at.desc(), proposals.c.id)
    query = select(proposals).where(*conditions).order_by(*newest_first)
    return [Kept(*row) for row in connection.execute(query)]


def _spent(connection: Connection, people: Sequence[str], now: float) -> list[float]:
    when = proposals.c.proposed_at
    query = select(when).where(proposals.c.person.in_(people), when > now - HOUR).order_by(when)
    return list(connection.scalars(query))


def _among(ids: Sequence[str], status: Status | None) -> list[ColumnElement[bool]]:
    return [proposals.c.id.in_(ids), *([proposals.c.status == status] if status else [])]
