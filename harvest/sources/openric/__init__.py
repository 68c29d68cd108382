"""OpenRiC Workspace and the OpenRiC reference service, through `/api/ric/v1`."""

from harvest.sources.openric.source import OpenRicSource

__all__ = ["OpenRicSource"]
