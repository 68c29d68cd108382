"""Metadata payloads in, records out. A format is recognised by its namespace."""

from collections.abc import Sequence

from harvest.errors import BadReplyError
from harvest.formats import dublin_core
from harvest.xml import Element
from index.records import Record


class UnreadFormatError(BadReplyError):
    """A metadata format that Sheaf does not read."""


def read_payload(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    """Read the child of `<metadata>`: the record, then its parts. Empty if it is not public."""
    if payload.tag != "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc":
        raise UnreadFormatError(f"Sheaf does not read {payload.tag}. Use --format oai_dc.")
    return dublin_core.read(payload, upstream_id, base_url)


def choose_format(offered: Sequence[tuple[str, str]], *, platform_hint: str = "") -> str:
    return "oai_dc"
