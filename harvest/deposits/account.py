"""One person's requests to one InvenioRDM, and its refusals put into words."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from harvest.client import REDIRECTS, Client
from harvest.deposits.notes import Notes
from harvest.errors import BadReplyError, BlockedError, UnavailableError
from harvest.keys import key_header, site_of
from harvest.reply import Reply
from harvest.sources.json_api import Json, objects_at, text_at
from index.errors import NotFoundError, SheafError, UsageError
from index.mirror import Mirror
from index.reading.common import shorten
from index.records import record_id

# Zenodo answers `application/json` for a record in a shape of its own.
ACCEPT = {"Accept": "application/vnd.inveniordm.v1+json, application/json;q=0.9"}
MESSAGE_CHARACTERS = 1500


class RefusedError(UsageError):
    """The repository understood the request and would not do it."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def segment(name: str) -> str:
    """Encode a name as one path segment. Servers decode %2F before they resolve dots."""
    if any(part in ("", ".", "..") for part in name.replace("\\", "/").split("/")):
        raise UsageError(f"{name[:100]!r} cannot be an id or a file name.")
    return quote(name, safe="", errors="replace")


class Account:
    """Paths are tuples of segments below `/api`, so that no id can reach another route."""

    def __init__(self, client: Client, secret: str, person: str, mirror: Mirror) -> None:
        self.client = client
        self.mirror = mirror
        self.name = client.catalogue.name
        self.site = site_of(client.catalogue)
        self.key = key_header("invenio", secret)
        self._person = person

    def id_of(self, upstream_id: str) -> str:
        return record_id(self.name, upstream_id)

    def notes(self, *subject: str) -> Notes:
        return Notes(self.mirror.private, self.site, self._person, *subject)

    def url(self, *path: str) -> str:
        return "/".join([self.site, "api", *map(segment, path)])

    def page_url(self, *path: str) -> str:
        return "/".join([self.site, *map(segment, path)])

    def fetch(self, url: str, params: Mapping[str, str | int], accept: Mapping[str, str]) -> Reply:
        reply = self.client.get(url, params, headers=accept, key=self.key)
        # A redirect was followed without the key, so this is not the person's own view.
        if reply.url.copy_with(query=None) != url:
            raise self._redirected()
        return self._accepted(reply)

    def get(self, *path: str, slash: bool = False, **params: str | int) -> Json:
        given = {name: value for name, value in params.items() if value != ""}
        return _object(self.fetch(self.url(*path) + "/" * slash, given, ACCEPT))

    def find(self, *path: str, or_closed: bool = False) -> Json | None:
        """None if it is missing or, with `or_closed`, if this person may not read it."""
        try:
            return self.get(*path)
        except NotFoundError:
            return None
        except RefusedError as error:
            if or_closed and error.status == 403:
                return None
            raise

    def change(self, method: str, *path: str, body: object = None, revision: object = None) -> Json:
        # InvenioRDM wants the bare number here, and refuses the ETag that it sent.
        guard = {} if revision is None else {"If-Match": str(revision)}
        reply = self._send(method, self.url(*path), ACCEPT | guard, self.key, json=body)
        return _object(reply) if reply.status != 204 else {}

    def put_bytes(self, url: str, content: Iterable[bytes], size: int, *, presigned: bool) -> None:
        headers = {"Content-Length": str(size)}
        if presigned:
            status = self.client.send("PUT", url, headers=headers, content=content).status
            if not 200 <= status < 300:
                raise BadReplyError(f"The repository's storage answered {status} to an upload.")
        else:
            headers["Content-Type"] = "application/octet-stream"
            self._send("PUT", url, headers, self.key, content=content)

    def me(self) -> Json:
        return self.get("me")

    def _send(
        self, method: str, url: str, headers: Mapping[str, str], key: Mapping[str, str], **body: Any
    ) -> Reply:
        unsure = "The change may have been made all the same: look before you repeat it."
        try:
            reply = self.client.send(method, url, headers=headers, key=key, **body)
        except UnavailableError as error:
            raise UnavailableError(f"{error} {unsure}") from error
        if reply.status >= 500:
            raise UnavailableError(f"{self.name} answered {reply.status}. {unsure}")
        return self._accepted(reply)

    def _accepted(self, reply: Reply) -> Reply:
        if reply.status in REDIRECTS:
            raise self._redirected()
        if not 200 <= reply.status < 300:
            raise self._refusal(reply)
        return reply

    def _redirected(self) -> SheafError:
        return BadReplyError(
            f"{self.name} redirects this request, and a key never follows a redirect. Give the id "
            "of one version, not of all; if every call does this, correct the catalogue's `url`."
        )

    def _refusal(self, reply: Reply) -> SheafError:
        status, said = reply.status, _message(reply)
        if status == 401 or (status == 403 and not self._key_works()):
            return BlockedError(
                f"{self.name} does not accept your key. Make a new one under Applications in "
                "your account's settings there."
            )
        if status == 404:
            return NotFoundError(
                f"{self.name} has no such thing for you to see. Check the id with my_records, "
                "list_requests or search_communities."
            )
        advice = {
            403: "Your account there may not do this.",
            410: "Only an administrator can restore a withdrawn record.",
            412: "Someone changed it just now. Read it again before you repeat this.",
            413: "That is too large for it. Send it in smaller parts.",
            429: "It has had too many requests. Try again in a minute.",
        }.get(status, "")
        return RefusedError(f"{self.name} refused ({status}): {said} {advice}".strip(), status)

    def _key_works(self) -> bool:
        """A bad key and a missing right both get 403, except at `/me`."""
        return self.client.get(self.url("me"), key=self.key).status != 401


def _object(reply: Reply) -> Json:
    if not isinstance(found := reply.json(), dict):
        raise BadReplyError(f"{reply.url.host} sent JSON of an unknown shape.")
    return found


def messages_of(error: Json) -> str:
    messages = error.get("messages") or error.get("message") or ""
    return " ".join(map(str, messages)) if isinstance(messages, list) else str(messages)


def _message(reply: Reply) -> str:
    try:
        body = reply.json()
    except BadReplyError:
        return "it gave no reason."
    fields = [
        ": ".join(filter(None, (text_at(error, "field"), messages_of(error))))
        for error in objects_at(body, "errors")
    ]
    said = " ".join(" ".join([text_at(body, "message"), *fields]).split())
    return shorten(said.rstrip(".") or "it gave no reason", MESSAGE_CHARACTERS) + "."
