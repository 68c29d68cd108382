"""Reads from `/api/ric/v1`. They carry no key: a bad one is refused, and a good one is charged."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from urllib.parse import quote

from msgspec import DecodeError, json

from harvest.client import Client, Params
from harvest.errors import BadReplyError
from harvest.headway import Headway
from harvest.markup import plain_text
from harvest.reply import Reply
from harvest.sources.json_api import (
    UUID,
    Json,
    document,
    document_if_offered,
    is_page_for_people,
    objects_at,
    text_at,
)
from harvest.sources.oai.endpoint import Endpoint
from harvest.sources.oai.lists import Header, pages
from harvest.sources.openric.jsonld import key_of, nodes, text
from harvest.sources.site_roots import probe

PATH = "/api/ric/v1"
WORKSPACE = "OpenRiC Workspace"
STUBS_A_PAGE = 200
NAMESAKES = 10
JSON = {"Accept": "application/ld+json, application/json"}
"""The reference service sends anything that looks like a browser to a viewer."""


@dataclass(frozen=True, slots=True)
class Stubs:
    stubs: list[Json]
    total: int


class Api:
    def __init__(self, client: Client, base: str) -> None:
        self.client = client
        self.root = base.rstrip("/") + PATH

    def get(self, path: str, params: Params | None = None) -> Json:
        return self.client.get(self.root + path, params, headers=JSON, read=document)

    def optional(self, path: str, params: Params | None = None) -> Json | None:
        """None if the server lacks this route, or refuses it to visitors."""
        return self.client.get(self.root + path, params, headers=JSON, read=document_if_offered)

    def name(self) -> str:
        return text_at(self.optional("") or self.optional("/"), "name")

    def is_workspace(self, name: str) -> bool:
        """A server that does not name itself is told by its keys."""
        if name:
            return name.startswith(WORKSPACE)
        first = nodes(self.get("/records", {"limit": 1}), "items")
        return any(UUID.fullmatch(key_of(stub)) for stub in first)

    def number_of(self, key: str, title: str) -> str:
        """The reference service's number for a record, from its search of titles."""
        query: Params = {"q": title, "types": "record", "limit": NAMESAKES}
        found = probe(self.client, f"{self.root}/autocomplete", Reply.json, query, JSON)
        for hit in objects_at({"hits": found}, "hits"):
            number = text_at(hit, "id")
            is_namesake = number.isdecimal() and plain_text(text_at(hit, "label")) == title
            if is_namesake and key_of(self.optional(f"/records/{number}")) == key:
                return number
        return ""

    def files(self, key: str) -> Json | None:
        return self.optional(f"/records/{quote(key, safe='')}/files")

    def find(self, kind: str, key: str, tail: str = "") -> Json | None:
        """None if it is hidden or missing."""
        url = f"{self.root}/{kind}/{quote(key, safe='')}{tail}"
        return self.client.get(url, headers=JSON, read=_unless_gone)

    def stubs(self, kind: str, *, optional: bool = False) -> Iterator[Stubs]:
        """Count the pages here, since `next` can name another host or be absent."""
        met: set[str] = set()
        headway = Headway(self.client.settings)
        for number in count(1):
            get = self.optional if optional and number == 1 else self.get
            if (page := get(f"/{kind}", {"page": number, "limit": STUBS_A_PAGE})) is None:
                return
            if (total := total_of(page)) is None:
                raise BadReplyError(f"{self.root}/{kind} is not an OpenRiC list. Check its `url`.")
            fresh = [stub for stub in nodes(page, "items") if key_of(stub) not in met]
            met.update(map(key_of, fresh))
            headway.note(len(fresh), total)
            yield Stubs([stub for stub in fresh if key_of(stub)], total)
            if not fresh or len(met) >= total:
                return

    def documents(self) -> Iterator[tuple[Header, Json]]:
        """Whole records, a hundred a request, through OAI-PMH."""
        endpoint = Endpoint(self.client, f"{self.root}/oai")
        for page in pages(endpoint, "ListRecords", {"metadataPrefix": "rico_ld"}):
            for header in page.headers:
                if described := _described(header):
                    yield header, described


def total_of(page: Json | None) -> int | None:
    total = text(page, "total")
    return int(total) if total.isdecimal() and len(total) < 13 else None


def _described(header: Header) -> Json | None:
    try:
        found = json.decode("" if header.payload is None else header.payload.findtext("*") or "")
    except DecodeError, RecursionError:
        return None
    record = next(iter(objects_at(found, "@graph")), found)
    return record if text_at(record, "@id") else None


def _unless_gone(reply: Reply) -> Json | None:
    if reply.status in (404, 410) and not is_page_for_people(reply):
        return None
    if reply.status != 200 and not is_page_for_people(reply):
        raise BadReplyError(f"The catalogue's API answered {reply.status} for a record.")
    return document(reply)
