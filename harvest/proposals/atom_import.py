"""The one-row CSV with which staff add access points to a record in stock AtoM.

AtoM finds the record by identifier, title and repository. It makes the record a draft unless the
row says `Published`, and any date or creator column would replace the record's events.
"""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from harvest.client import Client
from harvest.proposals.items import AccessPoint, Item
from harvest.proposals.live import no_longer_public
from harvest.sources.atom.pages import Page
from harvest.sources.atom.records import read_description
from harvest.sources.atom.site import Site
from index.errors import SheafError
from index.export.spreadsheet import csv_lines
from index.mirror import Mirror
from index.records import Record, split_id
from index.store.entries import Entry
from index.store.tables import entries

HOW_TO_IMPORT = (
    'In AtoM, choose Import > CSV, the type "Archival description" and "Update matches ignoring '
    'blank fields in CSV", and tick "Skip unmatched records". The file marks the record as '
    "published: import it now, or make it afresh, since an old one would publish a record that "
    "has been hidden since."
)

_COLUMNS = {
    "person": "nameAccessPoints",
    "organisation": "nameAccessPoints",
    "place": "placeAccessPoints",
}
_ESCAPED_QUOTE = re.compile(r'\\("|$)')
"""PHP reads a backslash before a quote as an escape, and then loses count of the columns."""


class NoImportError(SheafError):
    def __init__(self, why: str) -> None:
        super().__init__(f"There is no import file, because {why}. Staff can enter it by hand.")


class ImportFile(NamedTuple):
    csv: str
    advice: str


def import_file(mirror: Mirror, client: Client, entry: Entry, items: Sequence[Item]) -> ImportFile:
    """Made from the record's page as it is now, so that a hidden record gets none."""
    if client.catalogue.kind != "atom":
        raise NoImportError(f"{entry.catalogue} is not harvested as stock AtoM")
    added: dict[str, dict[str, None]] = {}
    left_out = 0
    for item in items:
        name = _name(mirror, item)
        if name and "|" not in name and _survives(name):
            added.setdefault(_COLUMNS[item.kind], {})[name] = None
        else:
            left_out += 1
    if not added:
        raise NoImportError("only plain names and places can be imported safely")
    # The status has no `culture` beside it, since AtoM would look for it in that language.
    row = _matching_columns(mirror, client, entry) | {"publicationStatus": "Published"}
    row |= {column: "|".join(names) for column, names in sorted(added.items())}
    by_hand = f" Left out, for staff to enter by hand: {left_out} of {len(items)}, such as dates."
    advice = HOW_TO_IMPORT + (by_hand if left_out else "")
    return ImportFile("".join(csv_lines([row.keys(), row.values()])), advice)


def _name(mirror: Mirror, item: Item) -> str:
    """AtoM links a name to the authority that has exactly that form, or else creates one."""
    if not isinstance(item, AccessPoint) or item.kind not in _COLUMNS:
        return ""
    authority = mirror.store.get(item.existing_id) if item.existing_id else None
    return authority.record.title if authority else item.value


def _survives(text: str) -> bool:
    """What must be altered to be safe in a spreadsheet would be imported altered."""
    unaltered = next(csv.reader(csv_lines([[text]]))) == [text]
    return unaltered and not _ESCAPED_QUOTE.search(text)


def _matching_columns(mirror: Mirror, client: Client, entry: Entry) -> dict[str, str]:
    slug = split_id(entry.id)[1]
    if (page := Site(client, client.catalogue.url).visit(slug)) is None:
        raise no_longer_public(entry)
    if not page.is_description:
        raise NoImportError("the catalogue answered with a page that shows no record")
    record = read_description(page, slug, entry.record.url)
    columns = {
        "identifier": _own_identifier(page, record),
        "title": record.title,
        "repository": record.repository,
    }
    for name, text in columns.items():
        if not text:
            raise NoImportError(f"AtoM finds a record by its {name}, and this one shows none")
        if not _survives(text):
            raise NoImportError(f"the record's {name} cannot be written safely in a CSV file")
    if _has_twin(mirror, entry, record, columns["identifier"]):
        raise NoImportError("AtoM could take it for another record of the same title and number")
    return columns


def _own_identifier(page: Page, record: Record) -> str:
    """The heading reads "level identifier - title". The reference code adds its ancestors'."""
    parts = page.heading.removeprefix(record.level).strip().split(" - ")
    starts = (" - ".join(parts[:count]) for count in range(len(parts) - 1, 0, -1))
    return next((start for start in starts if record.reference_code.endswith(start)), "")


def _has_twin(mirror: Mirror, entry: Entry, record: Record, identifier: str) -> bool:
    titled = entries.c.body.contains(json.encode(record.title).decode(), autoescape=True)
    ending = re.compile(rf"(?<![^\W_]){re.escape(identifier)}$")
    return any(
        other.id != entry.id
        and (other.record.title, other.record.repository) == (record.title, record.repository)
        and ending.search(other.record.reference_code)
        for page in mirror.store.scan(titled, catalogue=entry.catalogue)
        for other in page
    )
