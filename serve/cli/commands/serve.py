from typing import Annotated

import typer

lazy from serve.app import App
lazy from serve.web.server import serve


def command(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8000. 0 picks a free port.")
    ] = None,
) -> None:
    """Serve the website and MCP over HTTP, and run the schedule.

    Only this machine can connect unless you give --host. Behind a proxy, set public_url:

    SHEAF_PUBLIC_URL=https://archive.example.org sheaf serve --port 8000
    """
    app = App(over_http=True)
    serve(app, host, port)
