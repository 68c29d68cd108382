import gc
import sys
from importlib import import_module
from importlib.util import find_spec

import anyio

from serve.app import App
lazy from serve.mcp.server import SheafServer

_UNUSED_OVER_STDIO = (
    *("httpx2", "sse_starlette", "starlette", "uvicorn", "mcp.client", "mcp.shared.auth"),
    *("mcp.server.auth", "mcp.server.sse", "mcp.server.streamable", "mcp.server.transport"),
)


def command() -> None:
    """Serve an assistant over standard input and output.

    An MCP client starts this itself. `sheaf connect claude-desktop` prints its configuration.
    """
    # What start-up makes is kept for good, so collecting it would be wasted time.
    gc.disable()
    app = App()
    _import_sdk_for_stdio()
    server = SheafServer(app)
    gc.freeze()
    gc.enable()
    quicker_loop = find_spec("uvloop") is not None
    anyio.run(server.run_stdio_async, backend_options={"use_uvloop": quicker_loop})


def _import_sdk_for_stdio() -> None:
    """Its client and its HTTP stack take a fifth of its time to load, so they wait until used."""
    sys.set_lazy_imports_filter(
        lambda importer, name, _: (
            str(importer).partition(".")[0] == "mcp" and name.startswith(_UNUSED_OVER_STDIO)
        )
    )
    sys.set_lazy_imports("all")
    try:
        import_module("mcp.server.mcpserver")
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)
