"""Which of a server's metadata formats to harvest."""

import re
from collections.abc import Sequence

from harvest.formats import datacite, dspace, dublin_core, ead, marc, mets, mods

FALLBACK = "oai_dc"

# Richest first. MARC comes before DataCite because only its records link InvenioRDM's files,
# and before MODS, which servers that offer both derive from it.
_BY_RICHNESS = (
    (dspace.XOAI,),
    (dspace.DIM,),
    ead.NAMESPACES,
    (mets.METS,),
    (marc.MARC, "https://www.loc.gov/standards/marcxml/"),
    (mods.MODS,),
    datacite.NAMESPACES,
    dublin_core.QUALIFIED_NAMESPACES,
)

_DUBLIN_CORE_IS_BEST = re.compile(
    # AtoM's EAD comes from a cache, with hidden fields and with records hidden since.
    r"/(?:;|%3b)oai|accesstomemory|_100002\b"
    # ArchivesSpace does not redate a finding aid when one of its components is suppressed.
    r"|archivesspace"
    # OJS makes its MARC from its Dublin Core, and leaves some out.
    r"|open journal systems|pkp\.sfu\.ca",
    re.I,
)
_ARCHIVESSPACE_PREFIXES = frozenset({"oai_dcterms", "oai_ead", "oai_marc", "oai_mods"})


def _comparable(namespace: str) -> str:
    """Servers list a namespace with either scheme, and with or without the last slash."""
    return namespace.strip().lower().replace("https:", "http:").rstrip("/")


_RANKS = {_comparable(name): rank for rank, group in enumerate(_BY_RICHNESS) for name in group}
_EAD_RANK = _BY_RICHNESS.index(ead.NAMESPACES)
_DC_RANK = _BY_RICHNESS.index(dublin_core.QUALIFIED_NAMESPACES)


def rank_formats(offered: Sequence[tuple[str, str]], *, platform_hint: str = "") -> list[str]:
    """The prefixes worth harvesting, best first. The last is always oai_dc.

    `offered` holds (prefix, namespace) pairs. `platform_hint` is the base URL and the text of
    the Identify reply.
    """
    is_archivesspace = _ARCHIVESSPACE_PREFIXES.issubset(prefix for prefix, _ in offered)
    if is_archivesspace or _DUBLIN_CORE_IS_BEST.search(platform_hint):
        return [FALLBACK]
    ranks = {
        prefix: _RANKS[_comparable(namespace)]
        for prefix, namespace in offered
        if _comparable(namespace) in _RANKS
        and prefix != FALLBACK
        and "unimarc" not in prefix.lower()
    }
    if _EAD_RANK in ranks.values() and any(_EAD_RANK < rank < _DC_RANK for rank in ranks.values()):
        # A server that also describes books has records for which there is no finding aid.
        ranks = {prefix: rank for prefix, rank in ranks.items() if rank != _EAD_RANK}
    return [*sorted(ranks, key=ranks.__getitem__), FALLBACK]
