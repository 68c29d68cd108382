import gc
from importlib.util import find_spec

import anyio

from serve.app import App
lazy from serve.mcp.server import SheafServer


def command() -> None:
    """Serve an assistant over standard input and output.

    An MCP client starts this itself. `sheaf connect claude-desktop` prints its configuration.
    """
    # What start-up makes is kept for good, so collecting it would be wasted time.
    gc.disable()
    app = App()
    server = SheafServer(app)
    gc.freeze()
    gc.enable()
    quicker_loop = find_spec("uvloop") is not None
    anyio.run(server.run_stdio_async, backend_options={"use_uvloop": quicker_loop})
