"""Running the site, MCP over HTTP and the schedule in one process."""

import gc
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import cast

import uvicorn
from starlette.applications import Starlette

from harvest.recheck import Rechecker
from index.errors import SheafError
from schedules.scheduler import Scheduler
from serve.app import App
from serve.cli.launcher import sheaf_command
from serve.staff.lapsing import lapse
from serve.web.application import build_application
from serve.web.links import local_origin


def serve(app: App, host: str | None = None, port: int | None = None) -> None:
    """Serve until interrupted. `app` must have been made with `over_http=True`."""
    host = app.settings.host if host is None else host
    with listen(host, app.settings.port if port is None else port) as listener:
        server = http_server(app, host, listener)
        address = local_origin(host, app.settings.port)
        print(f"The reading room is at {address}/ and MCP at {address}/mcp", flush=True)
        print("Press Ctrl+C to stop.", file=sys.stderr)
        # uvicorn raises the signal again once it has stopped, which would skip the tidying up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # The libraries' own objects would otherwise be walked by every full collection.
        gc.freeze()
        with _upkeep(app) as scheduler, suppress(KeyboardInterrupt):
            cast(Starlette, server.config.app).state.scheduler = scheduler
            server.run([listener])


@contextmanager
def _upkeep(app: App) -> Iterator[Scheduler]:
    """Harvest on schedule, and check again the records that people read."""
    scheduler = Scheduler(
        app.mirror, app.catalogues, sheaf_command(), harvests=app.settings.harvester
    )
    rechecker = Rechecker(app.mirror, app.settings, app.catalogues)
    app.mirror.on_read = rechecker.note_read
    scheduler.every(60, partial(lapse, app))
    scheduler.start()
    try:
        yield scheduler
    finally:
        scheduler.stop()
        rechecker.stop()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise SheafError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --host or --port."
        ) from error


def http_server(app: App, host: str, listener: socket.socket) -> uvicorn.Server:
    bound = {"host": host, "port": listener.getsockname()[1]}
    app.settings = app.settings.model_copy(update=bound)
    config = uvicorn.Config(
        build_application(app),
        lifespan="on",
        ws="none",
        log_config=None,
        # What readers search for is not logged.
        access_log=False,
        server_header=False,
        forwarded_allow_ips=app.settings.trusted_proxies,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
