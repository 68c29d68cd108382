from serve.app import App


def command() -> None:
    """Serve an assistant over standard input and output.

    An MCP client starts this itself. `sheaf connect claude-desktop` prints its configuration.
    """
    app = App()
    from serve.mcp.server import SheafServer

    SheafServer(app).run("stdio")
