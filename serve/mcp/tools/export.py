"""The tool that cites and exports a record."""

from index.reading.export import export_record
from serve.app import App
from serve.mcp.registry import Registry


def register(registry: Registry, app: App) -> None:
    registry.tool(export_record, app.mirror)
