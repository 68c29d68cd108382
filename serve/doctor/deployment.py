"""Checks of a running server, as an anonymous visitor. No other host is ever asked."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
from pydantic_core import from_json

from harvest.sources.json_api import dig
from index.errors import SheafError, UsageError
from serve.auth.settings import is_private_channel
from serve.doctor.findings import Diagnosis, Outcome, Verdict, diagnose
from serve.web.guards import LOOPBACK
from serve.web.settings import origin_of

SECONDS = 20
MAX_REPLY_BYTES = 2**21
STRANGER = "stranger.invalid"
METADATA = "/.well-known/oauth-protected-resource/mcp"
HANDSHAKE_ERA, STATELESS_ERA = "2025-11-25", "2026-07-28"
CLIENT = {"name": "sheaf doctor", "version": "1"}
STAFF_PAGES = ("/staff/usage", "/staff/catalogues")
PRIVATE_PATHS = ("/private.db", "/secret.key", "/sheaf.toml", "/data/private")
PASS_ALL = "Have the proxy pass every path and header on to Sheaf."


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    text: str

    def at(self, *path: str) -> Any:
        """A value in the JSON, which MCP may send as an event. None if it is not there."""
        event = re.search(r"^data: ?(\{.*)", self.text, re.M)
        try:
            return dig(from_json(event[1] if event else self.text), *path)
        except ValueError:
            return None

    @property
    def is_health(self) -> bool:
        return self.at("status") in ("ok", "stale", "broken")


def examine_server(address: str) -> Diagnosis:
    origin = site_of(address)
    with httpx.Client(base_url=origin, timeout=SECONDS) as client:
        this = _Server(origin, client)
        checks = {
            "connection": this.connection,
            "health": this.health,
            f"mcp {HANDSHAKE_ERA}": this.handshake_mcp,
            f"mcp {STATELESS_ERA}": this.stateless_mcp,
            "host check": this.foreign_host,
            "origin check": this.foreign_origin,
            "public url": this.public_url,
            "sign-in": this.sign_in,
            "staff pages": this.staff_pages,
            "private files": this.private_files,
        }
        return diagnose(origin, checks, vital=["connection"])


def site_of(address: str) -> str:
    """People paste the address of /mcp or of a page, with or without its scheme."""
    address = address.strip()
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        scheme = parts.scheme or ("http" if parts.hostname in LOOPBACK else "https")
        origin = origin_of(f"{scheme}://{parts.netloc}")
        httpx.Request("GET", origin)  # It refuses some names that pass for well spelt.
    except ValueError, httpx.InvalidURL:
        raise UsageError("Give the server's address, like https://archive.example.org.") from None
    return origin


class _Server:
    def __init__(self, origin: str, client: httpx.Client) -> None:
        self.origin = origin
        self.client = client

    def ask(self, path: str, headers: dict[str, str] | None = None, json: Any = None) -> Answer:
        method, body = "POST" if json else "GET", b""
        try:
            with self.client.stream(method, path, headers=headers, json=json) as reply:
                for chunk in reply.iter_bytes():
                    if len(body := body + chunk) > MAX_REPLY_BYTES:
                        break
        except httpx.HTTPError as error:
            raise SheafError(
                f"No answer from {self.origin}: {str(error).rstrip('.') or 'it timed out'}. "
                "Check the address, the certificate, and that the proxy and `sheaf serve` run."
            ) from error
        return Answer(reply.status_code, reply.headers, body.decode(errors="replace"))

    def connection(self) -> Iterator[Outcome]:
        answer = self.ask("/healthz")
        if answer.status == 421:
            advice = f"Set public_url to {self.origin}, and restart Sheaf."
            yield Outcome("failed", "Sheaf does not answer to this name.", advice)
        elif place := answer.headers.get("location"):
            found = f"/healthz redirects to {place[:200]}."
            yield Outcome("failed", found, "If Sheaf is there, check that address instead.")
        elif not answer.is_health:
            advice = (
                "Check that `sheaf serve` runs, and that the proxy sends this name to its port."
            )
            yield Outcome("failed", f"/healthz answers {answer.status}, but not as Sheaf.", advice)
        elif is_private_channel(self.origin):
            yield Outcome("ok", "Sheaf answers.")
        else:
            advice = "Put it behind a proxy with TLS. Hosted assistants need https."
            yield Outcome("warning", "Sheaf answers without TLS.", advice)

    def health(self) -> Iterator[Outcome]:
        answer = self.ask("/healthz")
        advice = "Run `sheaf doctor` on the server."
        states = answer.at("catalogues")
        unfit = {
            name: state
            for name in (states if isinstance(states, dict) else ())
            if (state := dig(states, name, "status")) != "ok"
        }
        if answer.at("status") == "ok":
            yield Outcome("ok", "The mirror can be read, and is fresh.")
        elif answer.at("status") == "stale":
            found = ", ".join(f"{name} is {state}" for name, state in unfit.items())
            verdict: Verdict = "failed" if "withheld" in unfit.values() else "warning"
            yield Outcome(verdict, f"{found[:500] or 'A catalogue is not fresh'}.", advice)
        else:
            yield Outcome("failed", "The mirror or its index cannot be read.", advice)

    def handshake_mcp(self) -> Iterator[Outcome]:
        hello = {"protocolVersion": HANDSHAKE_ERA, "capabilities": {}, "clientInfo": CLIENT}
        answer = self._call("initialize", hello, {})
        if answer.at("result", "protocolVersion") == HANDSHAKE_ERA:
            answer = self._call("tools/list", {}, {"MCP-Protocol-Version": HANDSHAKE_ERA})
        yield _tools_in(answer)

    def stateless_mcp(self) -> Iterator[Outcome]:
        told = {"protocolVersion": STATELESS_ERA, "clientCapabilities": {}, "clientInfo": CLIENT}
        meta = {f"io.modelcontextprotocol/{name}": value for name, value in told.items()}
        headers = {"MCP-Protocol-Version": STATELESS_ERA, "Mcp-Method": "tools/list"}
        yield _tools_in(self._call("tools/list", {"_meta": meta}, headers))

    def foreign_host(self) -> Iterator[Outcome]:
        # A proxy may turn an unknown name away itself, even with an empty 200.
        if self.ask("/healthz", {"Host": STRANGER}).is_health:
            advice = "Have the proxy pass the visitor's Host header on unchanged."
            yield Outcome("failed", "Sheaf answers under any host name.", advice)
        else:
            yield Outcome("ok", "Another host name is refused.")

    def foreign_origin(self) -> Iterator[Outcome]:
        if self._call("ping", {}, {"Origin": f"https://{STRANGER}"}).status == 403:
            yield Outcome("ok", "Another site's page may not call it.")
        else:
            advice = "Have the proxy pass the Origin header on unchanged."
            yield Outcome("failed", "A call from another site's page is not refused.", advice)

    def public_url(self) -> Iterator[Outcome]:
        feed = self.ask("/search.atom")
        link = re.search(r'href="(https?://[^/"]+)/search', feed.text)
        named = link[1] if link else str(self.ask(METADATA).at("resource") or "")
        if not (named := named.removesuffix("/mcp")[:200]):
            yield Outcome("failed", f"/search.atom answers {feed.status}, with no link.", PASS_ALL)
        elif named == self.origin:
            yield Outcome("ok", f"Its links start with {named}.")
        else:
            advice = f"If visitors use {self.origin}, set public_url to that and restart Sheaf."
            behind_proxy = urlsplit(self.origin).hostname in LOOPBACK and self.origin[4] == ":"
            verdict: Verdict = "warning" if behind_proxy else "failed"
            yield Outcome(verdict, f"Its links start with {named}.", advice)

    def sign_in(self) -> Iterator[Outcome]:
        door = self._call("ping", {}, {}, "/mcp-auth")
        if door.status in (404, 405):
            yield Outcome("skipped", "It is off, so callers can only read.")
            return
        described = self.ask(METADATA)
        issuers = described.at("authorization_servers")
        if door.status != 401 or not _challenges(door):
            found = f"/mcp-auth answers {door.status}, and does not say where to sign in."
            yield Outcome("failed", found, PASS_ALL)
        elif not (issuers and isinstance(issuers, list)):
            yield Outcome("failed", f"{METADATA} names no place to sign in.", PASS_ALL)
        elif f"{issuers[0]}/mcp" != described.at("resource"):
            yield Outcome("ok", f"Clients are sent to {issuers[0]!s:.200}, which was not checked.")
        elif self.ask("/.well-known/oauth-authorization-server").at("issuer") == issuers[0]:
            yield Outcome("ok", "Clients can discover where and how to sign in.")
        else:
            yield Outcome("failed", "The authorisation server's metadata is missing.", PASS_ALL)

    def staff_pages(self) -> Iterator[Outcome]:
        advice = "Have the proxy add no credentials, and cache no page."
        yield self._closed(STAFF_PAGES, advice)

    def private_files(self) -> Iterator[Outcome]:
        advice = "Stop the proxy from serving Sheaf's home, then replace secret.key."
        yield self._closed(PRIVATE_PATHS, advice)

    def _closed(self, paths: tuple[str, ...], advice: str) -> Outcome:
        if opened := [path for path in paths if self.ask(path).status == 200]:
            return Outcome("failed", f"Anyone can open {', '.join(opened)}.", advice)
        return Outcome("ok", "They are closed to visitors.")

    def _call(
        self, method: str, params: dict[str, Any], headers: dict[str, str], path: str = "/mcp"
    ) -> Answer:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.ask(path, {"Accept": "application/json, text/event-stream", **headers}, message)


def _challenges(answer: Answer) -> bool:
    return "resource_metadata=" in answer.headers.get("www-authenticate", "")


def _tools_in(answer: Answer) -> Outcome:
    if (tools := answer.at("result", "tools")) and isinstance(tools, list):
        return Outcome("ok", f"It lists {len(tools)} tools.")
    if answer.status == 401 and _challenges(answer):
        return Outcome("skipped", "It asks for sign-in first.")
    return Outcome("failed", f"/mcp answers {answer.status}, and lists no tools.", PASS_ALL)
