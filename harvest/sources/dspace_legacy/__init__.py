"""DSpace 5 and 6, through OAI-PMH and the pages of JSPUI or XMLUI."""

from harvest.sources.dspace_legacy.source import LegacyDSpaceSource

__all__ = ["LegacyDSpaceSource"]
