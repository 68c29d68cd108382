"""The requests to DSpace's REST API: one object, a list, or a search."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from harvest.client import Client
from harvest.errors import BadReplyError
from harvest.headway import Headway
from harvest.reply import Reply
from harvest.sources.json_api import (
    UUID,
    Json,
    dig,
    document,
    document_if_offered,
    document_unless_hidden,
    mark_of,
    objects_at,
    text_at,
)

Query = list[tuple[str, str]]

PAGE_SIZE = 100
"""Discovery gives no more, yet counts offsets by the size asked for."""
OVERLAP = timedelta(days=1)
"""Some versions index local time as if it were UTC."""

FILE_EMBEDS = ("format", "accessStatus")
PARENT_EMBED = [("embed", "parentCommunity")]
ITEM_EMBEDS = [
    *(("embed", f"bundles/bitstreams/{name}") for name in FILE_EMBEDS),
    ("embed", "bundles/primaryBitstream"),
    ("embed", "owningCollection"),
    ("embed", "mappedCollections"),
    ("embed", "accessStatus"),
    ("embed.size", f"bundles/bitstreams={PAGE_SIZE}"),
]
_HEADERS = {"Accept": "application/hal+json, application/json"}
_PATHS = {"item": "items", "collection": "collections", "community": "communities"}
_OLDEST_FIRST = [("sort", "dc.date.accessioned,ASC")]


@dataclass(frozen=True, slots=True)
class Results:
    objects: list[Json]
    offset: int
    """Where the next page starts."""
    total: int
    mark: str | None
    gap: str | None


class Api:
    def __init__(self, url: str, client: Client) -> None:
        self.url = url
        self.client = client
        self._size = PAGE_SIZE
        self._sort = _OLDEST_FIRST
        self._lacking: set[str] = set()

    def root(self) -> Json:
        root = self.client.get(self.url, headers=_HEADERS, read=document)
        if not is_root(root):
            raise BadReplyError(f"{self.url} is not the root of a DSpace API. Check its `url`.")
        return root

    def one(self, path: str, query: Query | None = None) -> Json | None:
        """None if it is closed or gone."""
        url = f"{self.url}/{path}"
        return self.client.get(url, query, headers=_HEADERS, read=document_unless_hidden)

    def find(self, name: str) -> Json | None:
        """An item, a collection or a community with its embeds, by handle or UUID.

        The handle of a closed one raises `BrokenPageError`, since DSpace answers 500 for it.
        """
        if UUID.fullmatch(name):
            return next(filter(None, (self._object(kind, name) for kind in _PATHS)), None)
        if (found := self.one("pid/find", [("id", f"hdl:{name}")])) is None:
            return None
        kind, uuid = text_at(found, "type"), text_at(found, "uuid")
        if kind not in _PATHS or not UUID.fullmatch(uuid):
            raise BadReplyError(f"{self.url} answered with no item, collection or community.")
        return self._object(kind, uuid)

    def find_again(self, name: str, kind: str, uuid: str) -> Json | None:
        """Like `find`, for something met before. By UUID, DSpace does say that it is closed."""

        def read(reply: Reply) -> tuple[int, Json | None]:
            return reply.status, document_unless_hidden(reply)

        url = f"{self.url}/core/{_PATHS[kind]}/{uuid}"
        status, found = self.client.get(url, _embeds(kind), headers=_HEADERS, read=read)
        if status in (401, 403) or name in (uuid, text_at(found, "handle")):
            return found
        # A handle can pass to a new version, or to a copy restored from a package.
        return self.find(name)

    def optional(self, path: str, query: Query | None = None) -> Json | None:
        """None also if the site lacks the route."""
        url = f"{self.url}/{path}"
        return self.client.get(url, query, headers=_HEADERS, read=document_if_offered)

    def related(self, item: Json, relation: str) -> object:
        """An object that the item was asked to embed, fetched apart if the site did not."""
        embedded, uuid = item.setdefault("_embedded", {}), text_at(item, "uuid")
        if not isinstance(embedded, dict):
            return None
        if relation not in embedded and relation not in self._lacking and UUID.fullmatch(uuid):
            embedded[relation] = self.optional(f"core/items/{uuid}/{relation}")
            # Every item has a status, from DSpace 7.3 on.
            if embedded[relation] is None and relation == "accessStatus":
                self._lacking.add(relation)
        return embedded.get(relation)

    def groups(self) -> list[Json]:
        """Every public community and collection, each with its parent embedded."""
        communities, collections = (
            list(self.every(f"core/{kind}", kind, PARENT_EMBED))
            for kind in ("communities", "collections")
        )
        found = {text_at(group, "uuid"): group for group in (*communities, *collections)}
        if communities and (not collections or any("_embedded" in each for each in collections)):
            return list(found.values())
        # The site embeds no parents, so its tree is walked from the top.
        waiting = list(self.every("core/communities/search/top", "communities", []))
        found |= {text_at(group, "uuid"): group for group in waiting}
        walked = set()
        while waiting:
            parent = waiting.pop()
            if (uuid := text_at(parent, "uuid")) in walked or not UUID.fullmatch(uuid):
                continue
            walked.add(uuid)
            for kind in ("subcommunities", "collections"):
                for group in self.every(f"core/communities/{uuid}/{kind}", kind, []):
                    placed = group | {"_embedded": {"parentCommunity": parent}}
                    found[text_at(group, "uuid")] = placed
                    waiting += [group] if kind == "subcommunities" else []
        return list(found.values())

    def every(self, path: str, relation: str, query: Query) -> Iterator[Json]:
        """All pages of a list. Nothing if it is closed."""
        number, pages = 0, 1
        seen: set[str] = set()
        headway = Headway(self.client.settings)
        while number < pages:
            paging = [("size", str(PAGE_SIZE)), ("page", str(number))]
            found = self.optional(path, query + paging)
            objects = objects_at(found, "_embedded", relation)
            headway.note(_count_new(objects, seen), _count(found, "totalElements"))
            yield from objects
            number, pages = number + 1, _count(found, "totalPages") if objects else 0

    def embedded(self, owner: Json, relation: str, query: Query) -> list[Json]:
        """A list inside an object, fetched apart if it is not all there."""
        page = dig(owner, "_embedded", relation)
        objects = objects_at(page, "_embedded", relation)
        if page is not None and len(objects) >= _count(page, "totalElements"):
            return objects
        kind = "bundles" if relation == "bitstreams" else "items"
        if not UUID.fullmatch(uuid := text_at(owner, "uuid")):
            return objects
        return list(self.every(f"core/{kind}/{uuid}/{relation}", relation, query))

    def search(self, query: Query, offset: int = 0) -> Iterator[Results]:
        """Walk the items that discovery lists. Its pages are offsets into a list that moves."""
        seen: set[str] = set()
        first_total, start = None, offset
        headway = Headway(self.client.settings)
        while True:
            number = offset // self._size
            result, mark = self._results(query, number)
            entries, total = (
                objects_at(result, "_embedded", "objects"),
                _count(result, "totalElements"),
            )
            offset = number * self._size + len(entries)
            if 0 < len(entries) < self._size and offset < total:
                # The site allows less than the usual size, so later offsets would skip items.
                self._size = len(entries)
                if number:
                    offset -= len(entries)
                    continue
            objects = [
                o for e in entries if isinstance(o := dig(e, "_embedded", "indexableObject"), dict)
            ]
            new = _count_new(objects, seen)
            repeated = new < len(objects)
            # An item that closed since it was indexed is an entry with nothing in it.
            headway.note(new + len(entries) - len(objects), total)
            first_total = total if first_total is None else first_total
            ended = not entries or offset >= total
            gap = None
            if total < first_total or repeated:
                gap = "its list of items changed during the walk"
            elif ended and offset < total and start < total:
                gap = f"it listed {offset:,} of the {total:,} items that it counted"
            yield Results(objects, offset, first_total, mark, gap)
            if ended:
                return

    def _object(self, kind: str, uuid: str) -> Json | None:
        return self.one(f"core/{_PATHS[kind]}/{uuid}", _embeds(kind))

    def _results(self, query: Query, number: int) -> tuple[Json, str | None]:
        def read(reply: Reply) -> tuple[Json, str | None] | None:
            if reply.status in (400, 422) and self._sort:
                return None
            result = dig(document(reply), "_embedded", "searchResult")
            if type(dig(result, "page", "totalElements")) is not int:
                raise BadReplyError(f"{self.url} did not answer with search results.")
            return result, mark_of(reply, OVERLAP)

        url = f"{self.url}/discover/search/objects"
        paging = [("dsoType", "item"), ("size", str(self._size)), ("page", str(number))]
        while True:
            asked = paging + self._sort + query + ITEM_EMBEDS
            if answer := self.client.get(url, asked, headers=_HEADERS, read=read):
                return answer
            # A site chooses its own sort options.
            self._sort = []


def is_root(found: Json | None) -> bool:
    return any(text_at(found, key) for key in ("dspaceVersion", "dspaceServer", "dspaceUI"))


def _embeds(kind: str) -> Query:
    return ITEM_EMBEDS if kind == "item" else PARENT_EMBED


def _count_new(objects: list[Json], seen: set[str]) -> int:
    before = len(seen)
    seen.update(text_at(each, "uuid") for each in objects)
    return len(seen) - before


def _count(page: object, name: str) -> int:
    count = dig(page, "page", name)
    return count if type(count) is int else 0
