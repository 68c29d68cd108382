"""DSpace 7 and later, through the REST API."""

from harvest.sources.dspace.source import DSpaceSource

__all__ = ["DSpaceSource"]
