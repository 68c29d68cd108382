"""InvenioRDM and Zenodo, through the REST API."""

from harvest.sources.invenio.source import InvenioSource

__all__ = ["InvenioSource"]
