"""Everything below a record, depth first in archival order, from any point on."""

import re
from collections.abc import Iterator

from sqlalchemy import func, select, tuple_

from index.errors import BadCursorError
from index.store.entries import MAX_DEPTH, SELECT_ENTRIES, Entry, Store
from index.store.tables import entries

Path = tuple[tuple[int, int], ...]
"""The position and number of each record on the way down. Unlike a count, it still means the
same place after earlier records have come or gone."""

_CURSOR = re.compile(
    rf"[0-9]{{1,15}}-[0-9]{{1,15}}(\.[0-9]{{1,15}}-[0-9]{{1,15}}){{0,{MAX_DEPTH}}}"
)
_SIBLINGS_A_QUERY = 50


def cursor_at(path: Path) -> str:
    return ".".join(f"{position}-{number}" for position, number in path)


def path_at(cursor: str | None) -> Path:
    if not cursor:
        return ()
    if not _CURSOR.fullmatch(cursor):
        raise BadCursorError
    steps = (step.split("-") for step in cursor.split("."))
    return tuple((int(position), int(number)) for position, number in steps)


def count_below(store: Store, top: Entry) -> int:
    # UNION, not UNION ALL, so that a loop in a catalogue's own data ends.
    below = select(entries.c.id).where(entries.c.parent_id == top.id).cte(recursive=True)
    below = below.union(select(entries.c.id).join(below, entries.c.parent_id == below.c.id))
    with store.database.reading() as connection:
        return connection.execute(select(func.count()).where(below.c.id != top.id)).scalar_one()


def descendants(store: Store, top: Entry, after: Path) -> Iterator[tuple[Entry, Path]]:
    def below(parent_id: str, above: Path, after: Path) -> Iterator[tuple[Entry, Path]]:
        if len(above) >= MAX_DEPTH:
            return
        last = after[0] if after else None
        for resumed in store.by_number([last[1]] if last else []):
            if resumed.parent_id == parent_id:
                last = (resumed.position, resumed.number)
                yield from below(resumed.id, (*above, last), after[1:])
        for child in _children(store, parent_id, last):
            if child.id != top.id:
                path = (*above, (child.position, child.number))
                yield child, path
                yield from below(child.id, path, ())

    return below(top.id, (), after)


def _children(store: Store, parent_id: str, after: tuple[int, int] | None) -> Iterator[Entry]:
    order = entries.c["position", "number"]
    query = SELECT_ENTRIES.where(entries.c.parent_id == parent_id).order_by(*order)
    query = query.limit(_SIBLINGS_A_QUERY)
    while page := store.select(query.where(tuple_(*order) > after) if after else query):
        yield from page
        after = (page[-1].position, page[-1].number)
