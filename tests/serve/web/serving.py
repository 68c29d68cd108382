"""The web application on a real loopback port, for as long as a test's `sheaf` lasts."""

import threading

import httpx
from selectolax.lexbor import LexborHTMLParser

from serve.app import App
from serve.web.server import http_server, listen
from tests.upstreams.server import Response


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


def visit(site, path, status=200, **parameters):
    """A page as a tree, to ask with `.css()`. No script has run."""
    answer = site.get(path, params=parameters or None, follow_redirects=True)
    assert answer.status_code == status, answer.text
    return LexborHTMLParser(answer.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def link(page, selector, label):
    """The address of the first such link whose text starts with `label`."""
    [first, *_] = [a for a in page.css(selector) if " ".join(a.text().split()).startswith(label)]
    return first.attributes["href"]


def publish_file(oai, title, content, name="log.pdf", media_type="application/pdf"):
    oai.pages[f"/{name}"] = Response(content, headers={"Content-Type": media_type})
    return oai.publish(title, identifier=f"{oai.origin}/{name}")


def harvest(sheaf, oai):
    """Add and harvest the catalogue. Gives its files' ids by their names."""
    sheaf.add(oai.url)
    sheaf("harvest")
    with sheaf.mirror.database.reading() as connection:
        return dict(connection.exec_driver_sql("SELECT name, id FROM files").all())
