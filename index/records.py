"""The record model: the allow-list of what a source may put into the mirror.

Every text is plain text, never markup, and otherwise spelt as the catalogue wrote it.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

AuthorityType = Literal["person", "family", "organisation", "place", "agent"]
"""`agent` is a person, family or organisation where the catalogue does not say which."""

Entity = Literal["record", AuthorityType]


class FileLink(Struct, omit_defaults=True, gc=False):
    """A file that a visitor sees listed with a record."""

    url: str
    name: str = ""
    media_type: str = ""
    size: int | None = None
    checksum: str = ""
    """As `md5:<hex>` or `sha256:<hex>`."""
    role: Literal["document", "image"] = "document"
    """`image` is the record's reference image."""
    restricted: bool = False
    """Listed but closed to visitors: never fetched."""


class AuthorityLink(Struct, omit_defaults=True, gc=False):
    """A person, family, organisation or place that a record names."""

    upstream_id: str
    name: str
    type: AuthorityType = "agent"
    role: str = ""
    has_page: bool = True
    """With a page, the source reads it as an item of its own. Without, it lives by its links."""


class Record(Struct, omit_defaults=True, gc=False):
    """A description or, when `entity` says so, an authority whose name is `title`."""

    upstream_id: str
    title: str = ""
    url: str = ""
    """The catalogue's own http(s) page for it."""
    entity: Entity = "record"
    other_titles: Sequence[str] = ()
    reference_code: str = ""
    level: str = ""
    date: str = ""
    """The date of the work, or an authority's dates of existence."""
    creators: Sequence[str] = ()
    contributors: Sequence[str] = ()
    descriptions: Sequence[str] = ()
    subjects: Sequence[str] = ()
    places: Sequence[str] = ()
    types: Sequence[str] = ()
    languages: Sequence[str] = ()
    rights: Sequence[str] = ()
    publishers: Sequence[str] = ()
    repository: str = ""
    """The institution that holds the material."""
    identifiers: Sequence[str] = ()
    """DOIs, handles, ISBNs and other addresses of this same thing."""
    collections: Sequence[str] = ()
    """Groupings that are not records. Never an ancestor's title: it may be hidden later."""
    details: Sequence[tuple[str, str]] = ()
    """Other public fields as (label, text), in display order. A label may repeat."""
    text: str = ""
    """A transcription or full text that the catalogue publishes with the record."""
    parent: str = ""
    """The parent's upstream id. It is stored readably only while the parent is public."""
    position: int = 0
    """The place among its siblings, in the catalogue's order."""
    authorities: Sequence[AuthorityLink] = ()
    files: Sequence[FileLink] = ()


class Item(Struct, omit_defaults=True, gc=False):
    """What a catalogue lists, dates and hides as one unit."""

    record: Record
    stamp: str = ""
    """The listing's mark of this version, such as a datestamp. Empty if it gives none."""
    parts: Sequence[Record] = ()
    """Records that arrive and leave with it, such as EAD components, parents first."""


def record_id(catalogue: str, upstream_id: str) -> str:
    return f"{catalogue}:{upstream_id}"


def split_id(identifier: str) -> tuple[str, str]:
    """Give the catalogue and the upstream id. A catalogue's name holds no colon."""
    catalogue, _, upstream_id = identifier.partition(":")
    return catalogue, upstream_id
