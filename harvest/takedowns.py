"""The operator's takedowns: exactly the record that was meant, and what still shows of it."""

import time
from typing import NamedTuple

from sqlalchemy import select, update

from harvest.upkeep import erase
from index.errors import NotFoundError, UsageError
from index.locators import locator
from index.mirror import Mirror
from index.store.entries import Entry
from index.store.private import Takedown, Takedowns
from index.store.tables import catalogues, entries
from index.store.writer import writing

_IDS_NAMED = 10
_ADDRESSES_TRIED = 20


class Withdrawn(NamedTuple):
    id: str
    children_left: int = 0
    named_by: int = 0
    """For an authority: the records that still give its name."""
    copies: tuple[str, ...] = ()
    """Records of other catalogues that have one of its addresses."""
    already: bool = False


def withdraw(mirror: Mirror, reference: str) -> Withdrawn:
    """Take a record down, and keep it out of later harvests."""
    reference = reference.strip()
    entry = mirror.store.get(reference) or _only_one_at(mirror, reference)
    if entry is None:
        if earlier := _takedown_of(mirror, reference):
            # The first attempt may have been cut short.
            erase(mirror)
            return Withdrawn(earlier.id, already=True)
        entry = _refusing_a_whole(mirror, reference)
    copies = _copies(mirror, entry)
    item_id = entry.part_of or entry.id
    takedown = Takedown(entry.id, entry.catalogue, item_id, entry.record.url, time.time())
    Takedowns(mirror.private).add(takedown)
    with writing(mirror.database, entry.catalogue) as writer:
        below = select(entries.c.part_of).where(entries.c.parent_id == entry.id)
        left = sum(whole != entry.id for whole in writer.connection.scalars(below))
        writer.remove([entry.id])
    erase(mirror)
    return Withdrawn(entry.id, left, mirror.store.link_counts([entry.id]).get(entry.id, 0), copies)


def _takedown_of(mirror: Mirror, reference: str) -> Takedown | None:
    address = locator(reference)
    for takedown in Takedowns(mirror.private).all():
        if takedown.id == reference or (address and address == locator(takedown.url)):
            return takedown
    return None


def _at(mirror: Mirror, address: str) -> list[Entry]:
    """What has this very address. Components that share their finding aid's mean the whole."""
    found = mirror.store.by_number(mirror.index.locate(address))
    if "#" in address:
        wanted = locator(address)
        found = [entry for entry in found if wanted in map(locator, _addresses(entry))]
    ids = {entry.id for entry in found}
    return [entry for entry in found if entry.part_of not in ids]


def _addresses(entry: Entry) -> list[str]:
    return [entry.record.url, *entry.record.identifiers]


def _only_one_at(mirror: Mirror, address: str) -> Entry | None:
    found = _at(mirror, address)
    if len(found) > 1:
        ids = ", ".join(entry.id for entry in found[:_IDS_NAMED])
        raise UsageError(f"Several records have that address. Withdraw each by its id: {ids}.")
    return found[0] if found else None


def _refusing_a_whole(mirror: Mirror, reference: str) -> Entry:
    """A reader is given the finding aid for a component that is not here. A takedown is not."""
    entry = mirror.find(reference)
    if "#" in reference and mirror.store.child_counts([entry.id]):
        raise UsageError(
            f"No record has that address. Without its #, it is {entry.id}, which holds other "
            "records. To withdraw that, give its id."
        )
    return entry


def _copies(mirror: Mirror, entry: Entry) -> tuple[str, ...]:
    addresses = _addresses(entry)[:_ADDRESSES_TRIED]
    sharing = (other for address in addresses for other in _at(mirror, address))
    ids = dict.fromkeys(other.id for other in sharing if other.catalogue != entry.catalogue)
    return tuple(ids)[:_IDS_NAMED]


def undo_withdrawal(mirror: Mirror, reference: str) -> Takedown:
    """Let the next harvest bring a record back, if the catalogue still shows it."""
    found = _takedown_of(mirror, reference.strip())
    if found is None:
        raise NotFoundError(f"{reference!r} is not withdrawn. See `sheaf withdraw --list`.")
    Takedowns(mirror.private).lift(found.id)
    with mirror.database.writing() as connection:
        # A component returns only when its finding aid is read again.
        whole = update(entries).where(entries.c.id == found.item_id)
        connection.execute(whole.values(stamp="", doubted_at=time.time()))
        catalogue = update(catalogues).where(catalogues.c.name == found.catalogue)
        connection.execute(catalogue.values(sweep_owed=True))
    return found
