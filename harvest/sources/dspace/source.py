"""Discovery lists only what a visitor may read, and embeds bring the files with it."""

import re
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import urlsplit

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, BrokenPageError, ForbiddenUrlError
from harvest.formats.links import is_web_address
from harvest.reply import Reply
from harvest.source import Batch, Check, Found, Source
from harvest.sources.dspace import records
from harvest.sources.dspace.api import Api, is_root
from harvest.sources.dspace.handles import handle_in
from harvest.sources.json_api import UUID, Json, dig, document_if_any, objects_at, text_at
from harvest.sources.site_roots import probe, site_roots
from index.errors import UsageError
from index.records import Item, Record

ROUTES = frozenset(
    {"home", "items", "entities", "handle", "communities", "collections", "community-list"}
    | {"search", "browse", "bitstreams", "bitstream", "info", "login", "statistics", "server"}
    | {"api", "oai"}
)
_GROUP_PAGE = re.compile(r"/(?:communities|collections)/(" + UUID.pattern + ")")


class DSpaceSource(Source):
    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        url = catalogue.url.rstrip("/")
        if not url.endswith("/api"):
            url = url.removesuffix("/server") + "/server/api"
        self.api = Api(url, client)
        self.site = url.removesuffix("/api").removesuffix("/server")

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        for url in _api_addresses(wanted.url, client):
            root = probe(client, url, document_if_any)
            if not is_root(root):
                continue
            source = cls(wanted.model_copy(update={"url": url}), client)
            for name in wanted.sets:
                if source._group(name) is None:
                    raise UsageError(
                        f"This DSpace has no public community or collection {name!r}. "
                        "Give its handle, its UUID or the address of its page."
                    )
            notes = []
            if not wanted.sets and (page := _GROUP_PAGE.search(wanted.url)):
                notes.append(f"This adds the whole site. For that part alone: --set {page[1]}")
            title = text_at(root, "dspaceName") or urlsplit(url).netloc
            return Found(url, title, text_at(root, "dspaceVersion") or "DSpace", notes=notes)
        return None

    def begin(self) -> None:
        if is_web_address(site := text_at(self.api.root(), "dspaceUI")):
            self.site = site.rstrip("/")

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        try:
            yield from self._walk(since, resume)
        except BadReplyError:
            if not since:
                raise
            yield Batch(gap="it cannot search by date of change")

    def _walk(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        lost = self.catalogue.sets and len(self._chosen) < len(self.catalogue.sets)
        notes = ["A community or collection in `sets` is closed or gone."] if lost else []
        yield Batch(list(map(Item, self._groups.values())), resume=resume, notes=notes)
        changed = [("query", f"lastModified:[{since} TO *]")] if since else []
        scopes = [text_at(group, "uuid") for group in self._chosen] if self.catalogue.sets else [""]
        stopped_in, _, stopped_at = (resume or "").partition("@")
        offset, expected, first = 0, 0, True
        if stopped_in in scopes and stopped_at.isdecimal():
            scopes, offset = scopes[scopes.index(stopped_in) :], int(stopped_at)
        for scope in scopes:
            total = 0
            for page in self.api.search(changed + ([("scope", scope)] if scope else []), offset):
                total = page.total
                batch = Batch(resume=f"{scope}@{page.offset}", expected=expected + total)
                batch.gap, batch.mark, first = page.gap, page.mark if first else None, False
                for found in page.objects:
                    if not records.is_public(found):
                        batch.hidden.append(records.id_of(found))
                    elif found.get("type") == "item" and records.id_of(found):
                        batch.items.append(self._item(found))
                yield batch
            offset, expected = 0, expected + total

    def listing(self) -> Iterator[Batch]:
        # Closing a file or a collection changes no item's date, so every field is compared.
        return self.read(None, None)

    def check(self, upstream_id: str, held: Record | None) -> Check:
        known = held and records.kind_and_uuid(held)
        found = self.api.find_again(upstream_id, *known) if known else self.api.find(upstream_id)
        if found is None or not records.is_public(found) or records.id_of(found) != upstream_id:
            return Check.hidden()
        if found.get("type") == "item":
            return Check.public(self._item(found)) if self._in_scope(found) else Check.hidden()
        if self.catalogue.sets and upstream_id not in self._groups:
            return Check.hidden()
        group = records.read_group(found, self.site)
        group.position = held.position if held else 0
        return Check.public(Item(group))

    def _item(self, item: Json) -> Item:
        if isinstance(metadata := item.get("metadata"), dict):
            for name in self.catalogue.hidden_fields:
                metadata.pop(name, None)
        collections = _collections(item, self.api)
        if self.catalogue.sets:
            collections = [name for name in collections if name in self._inside]
        files = records.files_of(item, self.api)
        record = records.read_item(item, self.site, files, next(iter(collections), ""))
        return Item(record, text_at(item, "lastModified"))

    def _in_scope(self, item: Json) -> bool:
        if not self.catalogue.sets or records.authority_type(item):
            return True
        if not self._inside.isdisjoint(_collections(item, self.api)):
            return True
        # Its collection may be closed or missing from the tree, so let discovery say where it is.
        by_id = [("query", f'search.resourceid:"{text_at(item, "uuid")}"')]
        return any(
            each.get("uuid") == item.get("uuid")
            for group in self._chosen
            for each in next(self.api.search([*by_id, ("scope", text_at(group, "uuid"))])).objects
        )

    def _group(self, name: str) -> Json | None:
        page = _GROUP_PAGE.search(name)
        name = page[1] if page else handle_in(name) or name
        try:
            found = self.api.find(name)
        except BrokenPageError:
            # It is closed, unless the public lists have it.
            listed = (g for g in self.api.groups() if name in (g.get("handle"), g.get("uuid")))
            found = next(listed, None)
        return found if found and found.get("type") != "item" else None

    @cached_property
    def _chosen(self) -> list[Json]:
        return list(filter(None, map(self._group, self.catalogue.sets)))

    @cached_property
    def _tree(self) -> dict[str, Record]:
        """Every public community and collection: communities first, each kind by name."""
        groups = [records.read_group(group, self.site) for group in self.api.groups()]
        groups.sort(key=lambda group: (group.level != "Community", group.title.casefold()))
        siblings: dict[str, int] = {}
        for group in groups:
            group.position = siblings[group.parent] = siblings.get(group.parent, -1) + 1
        return {group.upstream_id: group for group in groups if group.upstream_id}

    def _lineage(self, name: str) -> list[str]:
        line: list[str] = []
        while name and name not in line:
            line.append(name)
            name = self._tree[name].parent if name in self._tree else ""
        return line

    @cached_property
    def _inside(self) -> set[str]:
        chosen = set(map(records.id_of, self._chosen))
        return chosen | {name for name in self._tree if chosen.intersection(self._lineage(name))}

    @cached_property
    def _groups(self) -> dict[str, Record]:
        """The part of the tree that is mirrored: what was chosen, with all above and below it."""
        if not self.catalogue.sets:
            return self._tree
        above = {name for group in self._chosen for name in self._lineage(records.id_of(group))}
        wanted = above | self._inside
        return {name: group for name, group in self._tree.items() if name in wanted}


def _collections(item: Json, api: Api) -> list[str]:
    """The owning collection first. DSpace leaves out one that a visitor may not read."""
    # A site that embeds the item's other links has no more to tell.
    embeds = dig(item, "_embedded", "mappedCollections") is not None
    owner = dig(item, "_embedded", "owningCollection")
    owner = owner if embeds else api.related(item, "owningCollection")
    mapped = objects_at(item, "_embedded", "mappedCollections", "_embedded", "mappedCollections")
    return [records.id_of(each) for each in (owner, *mapped) if isinstance(each, dict)]


def _api_addresses(page: str, client: Client) -> Iterator[str]:
    roots = site_roots(page, ROUTES)
    yield from (f"{root}/server/api" for root in roots)
    if found := re.match(r"(.+?)/api(?:[/?#]|$)", page):
        yield f"{found[1]}/api"
    # The site's pages read this file to find an API that is anywhere else.
    if base := probe(client, f"{roots[0]}/assets/config.json", _configured_api):
        if not client.allows(base):
            raise ForbiddenUrlError(
                f"This DSpace keeps its API at {base}. If you trust it, add that address.", base
            )
        yield base


def _configured_api(reply: Reply) -> str:
    rest = dig(document_if_any(reply), "rest")
    base = text_at(rest, "baseUrl").rstrip("/")
    return f"{base}/api" if text_at(rest, "nameSpace") and is_web_address(base) else ""
