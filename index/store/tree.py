"""Keeping parents and children linked as records come and go, in any order."""

from collections.abc import Sequence
from hashlib import blake2b

from sqlalchemy import Connection, bindparam, select, update

from index.store.database import chunks
from index.store.tables import entries

_ANY_AWAITED = select(entries.c.number).where(entries.c.awaited_parent.is_not(None)).limit(1)


def stand_in(parent_id: str) -> str:
    """What a child stores in place of the id of a parent that is not held."""
    return blake2b(parent_id.encode(), digest_size=12).hexdigest()


def held_among(connection: Connection, ids: Sequence[str]) -> set[str]:
    return {
        identifier
        for chunk in chunks(ids)
        for identifier in connection.scalars(select(entries.c.id).where(entries.c.id.in_(chunk)))
    }


def adopt(connection: Connection, new_ids: Sequence[str]) -> list[str]:
    """Link waiting children to parents that have just arrived. Returns those parents."""
    if not new_ids or connection.scalar(_ANY_AWAITED) is None:
        return []
    arrived = {stand_in(identifier): identifier for identifier in new_ids}
    awaited = entries.c.awaited_parent
    matches = [
        {"awaited": key, "parent": arrived[key]}
        for chunk in chunks(list(arrived))
        for key in connection.scalars(select(awaited).where(awaited.in_(chunk)).distinct())
    ]
    if matches:
        link = update(entries).where(awaited == bindparam("awaited"))
        connection.execute(link.values(parent_id=bindparam("parent"), awaited_parent=None), matches)
    return [match["parent"] for match in matches]


def orphan(connection: Connection, removed_ids: Sequence[str]) -> None:
    """Take the ids of parents that have left out of their children."""
    parent = entries.c.parent_id
    matches = [
        {"parent": identifier, "awaited": stand_in(identifier)}
        for chunk in chunks(removed_ids)
        for identifier in connection.scalars(select(parent).where(parent.in_(chunk)).distinct())
    ]
    if matches:
        unlink = update(entries).where(parent == bindparam("parent"))
        connection.execute(
            unlink.values(parent_id=None, awaited_parent=bindparam("awaited")), matches
        )


def descendants(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The ids and numbers of everything below these entries."""
    found: dict[str, int] = {}
    level = ids
    while level:
        children = select(entries.c.id, entries.c.number)
        below = {
            identifier: number
            for chunk in chunks(level)
            for identifier, number in connection.execute(
                children.where(entries.c.parent_id.in_(chunk))
            )
            if identifier not in found
        }
        found |= below
        level = list(below)
    return found
