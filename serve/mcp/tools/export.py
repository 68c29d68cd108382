from serve.app import App
from serve.mcp.registry import Registry


def register(registry: Registry, app: App) -> None:
    pass
