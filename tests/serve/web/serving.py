"""The web application on a real loopback port, for as long as a test's `sheaf` lasts."""

import threading

import httpx

from serve.app import App
from serve.web.server import http_server, listen


def start_site(sheaf, **settings):
    """Serve the home of `sheaf`, without the schedule. Gives a client with its `base_url` set."""
    app = App(sheaf.home, over_http=True)
    app.settings = app.settings.model_copy(update=settings)
    listener = sheaf.enter_context(listen("127.0.0.1", 0))
    server = http_server(app, "127.0.0.1", listener)
    origin = f"http://127.0.0.1:{app.settings.port}"
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    sheaf.callback(app.mirror.close)
    sheaf.callback(thread.join)
    sheaf.callback(setattr, server, "should_exit", True)
    # Nothing here uses TLS, and loading the system's certificates takes longer than most tests.
    client = httpx.Client(base_url=origin, trust_env=False, verify=False, timeout=60)
    return sheaf.enter_context(client)
