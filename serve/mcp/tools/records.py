"""Tools that read catalogues, records, hierarchies and authorities."""

from index.reading.catalogues import list_catalogues, list_changes
from index.reading.records import get_authority, get_children, get_record
from serve.app import App
from serve.mcp.registry import Registry


def register(registry: Registry, app: App) -> None:
    for operation in (list_catalogues, get_record, get_children, get_authority, list_changes):
        registry.tool(operation, app.mirror)
