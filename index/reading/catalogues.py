"""What the mirror covers, and what has changed in it."""

import re
import time
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import func, select, tuple_

from index.errors import BadCursorError, UsageError
from index.mirror import DAY, Mirror
from index.reading.common import (
    CatalogueName,
    Cursor,
    Limit,
    Result,
    Summary,
    fitting,
    timestamp,
)
from index.store.entries import in_catalogue
from index.store.tables import entries, removals

FEW_RECORDS = 10_000
"""So small a catalogue is read whole sooner than it is picked out of the others' changes."""

_FIRST_ADDED_AT = select(entries.c.added_at).order_by(entries.c.number).limit(1)


class CatalogueView(Result):
    name: str
    title: str
    url: str
    kind: str
    records: int
    authorities: int
    verified_at: str | None = Field(description="When all its records were last accounted for.")
    last_success: str | None
    last_sweep: str | None
    complete: bool = Field(description="Whether its latest harvest has finished, and was whole.")
    withheld: bool = Field(description="Unverified for so long that its records are not served.")


class Catalogues(Result):
    catalogues: list[CatalogueView]
    note: str | None = None


class Change(Summary):
    catalogue: str
    change: str = Field(description="`added` or `changed`.")
    changed_at: str


class Changes(Result):
    since: str
    added: int
    changed: int
    removed: int = Field(description="Withdrawn records are only ever counted.")
    changes: list[Change] = Field(description="Newest first.")
    next_cursor: str | None


def list_catalogues(mirror: Mirror) -> Catalogues:
    """List the mirrored catalogues, with their size and how fresh each is."""
    withheld = mirror.withheld()
    views = [
        CatalogueView(
            name=name,
            title=state.title,
            url=state.url,
            kind=state.kind,
            records=0 if name in withheld else state.records,
            authorities=0 if name in withheld else state.authorities,
            verified_at=timestamp(state.verified_at or None),
            last_success=timestamp(state.succeeded_at),
            last_sweep=timestamp(state.swept_at),
            complete=state.complete,
            withheld=name in withheld,
        )
        for name, state in mirror.catalogues().items()
    ]
    empty = "The mirror is empty. Run `sheaf add URL`, then `sheaf harvest`."
    return Catalogues(catalogues=views, note=None if views else empty)


def list_changes(
    mirror: Mirror,
    since: Annotated[
        str, Field(description="A date or time such as 2026-03-01 (UTC), or an age such as 7d.")
    ] = "7d",
    catalogue: CatalogueName = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Changes:
    """List the records that entered the mirror or changed in it since a date."""
    start = _moment(since)
    states = [mirror.catalogue(catalogue)] if catalogue else list(mirror.catalogues().values())
    names = {state.name for state in states} - mirror.withheld()
    held = sum(state.records for state in states if state.name in names)
    recent = [
        entries.c.changed_at >= start,
        entries.c.catalogue.in_(names),
        entries.c.entity == "record",
    ]
    if catalogue and states[0].records <= FEW_RECORDS:
        its_own = select(entries.c.number).where(in_catalogue(states[0].name))
        recent.append(entries.c.number.in_(its_own.correlate(None)))
    counts = select(func.count(), func.count().filter(entries.c.added_at >= start)).where(*recent)
    left = select(func.count()).where(
        removals.c.removed_at >= start, removals.c.catalogue.in_(names)
    )
    page = select(entries.c.number).where(*recent)
    if cursor:
        page = page.where(tuple_(entries.c.changed_at, entries.c.number) < _place(cursor))
    page = page.order_by(entries.c.changed_at.desc(), entries.c.number.desc()).limit(limit + 1)
    with mirror.database.reading() as connection:
        # After a first harvest everything is new, and the catalogues have counted it already.
        all_new = (connection.scalar(_FIRST_ADDED_AT) or 0) >= start
        total, added = (held, held) if all_new else connection.execute(counts).one()
        removed = connection.execute(left).scalar_one()
        numbers = connection.scalars(page).all()
    found = mirror.store.by_number(numbers)
    changes = [
        Change.of(
            entry,
            catalogue=entry.catalogue,
            change="added" if entry.added_at >= start else "changed",
            changed_at=timestamp(entry.changed_at),
        )
        for entry in found[:limit]
    ]
    shown = fitting(changes)
    last = found[shown - 1] if shown < len(found) else None
    return Changes(
        since=timestamp(start),
        added=added,
        changed=total - added,
        removed=removed,
        changes=changes[:shown],
        next_cursor=f"{last.changed_at!r}/{last.number}" if last else None,
    )


def _moment(since: str) -> float:
    since = since.strip()
    if age := re.fullmatch(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)", since, re.ASCII | re.I):
        unit = {"h": 3600, "d": DAY, "w": 7 * DAY}[age[2][0].lower()]
        return max(time.time() - int(age[1]) * unit, 0)
    padding = {4: "-01-01", 7: "-01"}.get(len(since), "")
    try:
        moment = datetime.fromisoformat(since + padding)
    except ValueError:
        raise UsageError(
            f"Cannot read {since[:40]!r} as a date. Write it like 2026-03-01, or give an age: 7d."
        ) from None
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    # Windows turns no later moment back into a date.
    return min(max(seconds, 0), datetime(3000, 1, 1, tzinfo=UTC).timestamp())


def _place(cursor: str) -> tuple[float, int]:
    if not (place := re.fullmatch(r"(\d{1,12}\.\d{1,9})/(\d{1,15})", cursor, re.ASCII)):
        raise BadCursorError
    return float(place[1]), int(place[2])
