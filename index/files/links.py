"""Which files each entry lists. The store calls these inside its own transaction."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from index.records import FileLink

if TYPE_CHECKING:
    from index.store.writer import Writer


def replace(writer: "Writer", listed: Mapping[int, Sequence[FileLink]]) -> None:
    """Entries, by number, that are new with files or have changed, with all they list now."""


def drop(writer: "Writer", numbers: Sequence[int]) -> None:
    """These entries are about to be deleted."""


def listed_by(connection: Connection, numbers: Sequence[int]) -> dict[int, list[FileLink]]:
    """The links as the catalogue gave them, for setting records aside."""
    return {}
