"""The base of every fake catalogue: real HTTP on loopback, a log of requests, and faults."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        """As sent, still percent-encoded."""
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))


@dataclass
class Response:
    body: object = b""
    """Bytes, text, a dict or list to send as JSON, or an iterator of bytes to stream."""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(status=0)


@dataclass
class Fault:
    when: object
    answer: object
    times: float


class FakeServer:
    """Subclasses implement `answer(request) -> Response`."""

    def __init__(self, tls=None):
        self.requests = []
        self.faults = []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        return Response("Not found", 404)

    def fail(self, when, answer, times=float("inf")):
        """Answer requests that satisfy `when` with a response, or a function of the request."""
        self.faults.append(Fault(when, answer, times))

    def respond(self, request):
        self.requests.append(request)
        if self.closing.is_set():
            return HANG_UP
        for fault in self.faults:
            if fault.times > 0 and fault.when(request):
                fault.times -= 1
                return fault.answer(request) if callable(fault.answer) else fault.answer
        return self.answer(request)

    def stop(self):
        if not self.closing.is_set():
            self.closing.set()
            self._http.shutdown()
            self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.fake.respond(Request(self.command, self.path, self.headers, body))
        if response.status == 0:
            self.close_connection = True
            return
        body, headers = response.body, {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            headers["Content-Length"] = len(body)
            body = [body]
        else:
            headers["Connection"] = "close"
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in body if self.command != "HEAD" else ():
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815

    def log_message(self, *_):
        pass
