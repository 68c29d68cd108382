"""The demo archive as an OAI-PMH repository on loopback, for the real harvester to read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

from serve.demo.home import DEMO_TITLE

PACKAGED = Path(__file__).with_name("data")
DATA = PACKAGED if PACKAGED.is_dir() else Path(__file__).parents[2] / "data"
PREFIX = "oai:saltmere.example:"


def _oai(query: dict[str, str], origin: str) -> str:
    aids = {PREFIX + path.stem: path for path in sorted(DATA.glob("*.xml"))}

    def header(identifier: str) -> str:
        stamp = "<datestamp>2026-01-01</datestamp>"
        return f"<header><identifier>{identifier}</identifier>{stamp}</header>"

    def record(identifier: str) -> str:
        ead = aids[identifier].read_text(encoding="utf-8").replace("{origin}", origin)
        return f"<record>{header(identifier)}<metadata>{ead}</metadata></record>"

    match verb := query.get("verb"):
        case "Identify":
            content = f"<repositoryName>{DEMO_TITLE}</repositoryName>"
        case "ListRecords":
            content = "".join(map(record, aids))
        case "ListIdentifiers":
            content = "".join(map(header, aids))
        case "GetRecord" if query.get("identifier") in aids:
            content = record(query["identifier"])
        case _:
            return f'<error code="{"idDoesNotExist" if verb == "GetRecord" else "badVerb"}"/>'
    return f"<{verb}>{content}</{verb}>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        target = urlsplit(self.path)
        files = {f"/files/{path.name}": path for path in DATA.glob("*.pdf")}
        if target.path == "/oai":
            origin = f"http://127.0.0.1:{self.connection.getsockname()[1]}"
            body = (
                '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
                f"<responseDate>{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}</responseDate>"
                f"{_oai(dict(parse_qsl(target.query)), origin)}</OAI-PMH>"
            )
            self._send(body.encode(), "text/xml; charset=utf-8")
        elif target.path in files:
            self._send(files[target.path].read_bytes(), "application/pdf")
        else:
            self.send_error(404)

    def _send(self, body: bytes, media_type: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def demo_repository() -> Iterator[str]:
    """Gives its base URL."""
    # HTTPServer would first look up its own name, which can stall for long on macOS.
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/oai"
        finally:
            server.shutdown()
