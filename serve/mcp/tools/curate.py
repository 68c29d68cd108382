"""A curator's tools. The queue and the drafts in it are read with those of `deposit`."""

from harvest.deposits import communities, decisions, publishing
from serve.app import App
from serve.mcp.registry import Registry
from serve.mcp.tools.deposit import ADDS, DESTROYS, repositories_of


def register(registry: Registry, app: App) -> None:
    repositories = repositories_of(app)
    registry.tool(communities.create_community, repositories, effect=ADDS)
    for operation in (
        decisions.request_action,
        publishing.delete_record,
        publishing.restore_record,
    ):
        registry.tool(operation, repositories, effect=DESTROYS)
