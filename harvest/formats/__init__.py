"""Metadata payloads in, records out. A format is recognised by its namespace."""

from collections.abc import Callable
from functools import lru_cache

from harvest.formats import datacite, dspace, dublin_core, ead, marc, mets, mods
from harvest.formats.choice import rank_formats
from harvest.formats.errors import UnreadFormatError
from harvest.xml import Element
from index.records import Record

__all__ = ["UnreadFormatError", "rank_formats", "read_payload"]

_Reader = Callable[[Element, str, str], list[Record]]

_BY_NAMESPACE: dict[str, _Reader] = {
    **dict.fromkeys((dublin_core.OAI_DC, *dublin_core.QUALIFIED_NAMESPACES), dublin_core.read),
    **dict.fromkeys(datacite.NAMESPACES, datacite.read),
    **dict.fromkeys(ead.NAMESPACES, ead.read),
    dspace.DIM: dspace.read_dim,
    dspace.XOAI: dspace.read_xoai,
    marc.MARC: marc.read,
    mets.METS: mets.read,
    mods.MODS: mods.read,
}
# A payload that declares no namespace, as AtoM's EAD, inherits the envelope's.
_UNDECLARED = ("", "http://www.openarchives.org/OAI/2.0/")
_BY_NAME: dict[str, _Reader] = {"dc": dublin_core.read, "ead": ead.read, "mods": mods.read}


def read_payload(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    """Read the child of `<metadata>`: the record itself, then its parts, parents first.

    An empty list means that the payload is not public. Raises `UnreadFormatError`.
    """
    tag = str(payload.tag)
    if reader := _reader_of(tag):
        return reader(payload, upstream_id, base_url)
    if dublin_core.is_dublin_core(payload):
        return dublin_core.read(payload, upstream_id, base_url)
    namespace, _, name = tag.rpartition("}")
    raise UnreadFormatError(f"{name[:80]} ({namespace[1:201] or 'no namespace'})")


@lru_cache(maxsize=16)
def _reader_of(tag: str) -> _Reader | None:
    namespace, _, name = tag.removeprefix("{").rpartition("}")
    return _BY_NAME.get(name) if namespace in _UNDECLARED else _BY_NAMESPACE.get(namespace)
