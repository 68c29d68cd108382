"""The search gives metadata, access and checksums at once, so it is the listing too."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError
from harvest.reply import Reply
from harvest.source import HIDDEN_STATUSES, Batch, Check, Found, Source
from harvest.sources.invenio import records
from harvest.sources.invenio.search import ACCEPT, Search
from harvest.sources.json_api import (
    UUID,
    Json,
    dig,
    document_if_any,
    document_unless_hidden,
    text_at,
)
from harvest.sources.site_roots import probe, site_roots
from harvest.sources.web_pages import parse_html
from index.errors import UsageError
from index.records import Item, Record

ROUTES = frozenset(
    {"records", "record", "communities", "communities-search", "search", "api", "oai2d", "doi"}
    | {"uploads", "me", "login", "help"}
)
ZENODO_RATE = 0.5
"""Its search allows 30 requests a minute."""
_COMMUNITY_PAGE = re.compile(r"/communities/([^/?#]+)")


class InvenioSource(Source):
    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        self.client = client
        self.site = catalogue.url.rstrip("/").removesuffix("/api")
        self.search = Search(client)

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        for site in site_roots(wanted.url, ROUTES):
            listing = probe(client, f"{site}/api/records", document_if_any, {"size": 1}, ACCEPT)
            if isinstance(dig(listing, "hits", "hits"), list):
                return cls(wanted.model_copy(update={"url": site}), client)._found(wanted.url)
        return None

    def begin(self) -> None:
        pass

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        for batch in self._communities():
            batch.resume = resume
            yield batch
        yield from self._records("updated" if since else "created", resume or since or "")

    def listing(self) -> Iterator[Batch]:
        # Moving a record between communities changes no timestamp, so every field is compared.
        return self.read(None, None)

    def check(self, upstream_id: str, held: Record | None) -> Check:
        if UUID.fullmatch(upstream_id):
            community = self._community(upstream_id)
            if community is None or (self._scope is not None and upstream_id not in self._scope):
                return Check.hidden()
            return Check.public(self._community_item(community))
        hit = self._one("records", upstream_id)
        if hit is not None and dig(hit, "access", "record") is None:
            return Check.unknown("the answer does not say who may read the record")
        # The id of a family of versions redirects to its latest, which is another record.
        item = self._item(hit) if hit and text_at(hit, "id") == upstream_id else None
        return Check.public(item) if item else Check.hidden()

    def _found(self, page: str) -> Found:
        host = urlsplit(self.site).hostname or ""
        title, platform = probe(self.client, f"{self.site}/", _names) or ("", "")
        zenodo = host.removeprefix("sandbox.").removeprefix("www.") == "zenodo.org" or (
            title == "Zenodo"
        )
        settings: dict[str, Any] = {}
        notes = []
        for name in self.catalogue.sets:
            if not self._named_community(name):
                raise UsageError(
                    f"{host} has no public community {name!r}. Give the name that follows "
                    "/communities/ in its address."
                )
        named = None if self.catalogue.sets else _COMMUNITY_PAGE.search(page)
        if named and (community := self._named_community(page)):
            slug = text_at(community, "slug")
            if zenodo:
                settings["sets"], title = [slug], text_at(community, "metadata", "title")
            else:
                notes.append(f"This adds the whole site. For that community alone: --set {slug}")
        elif zenodo and not self.catalogue.sets:
            notes.append("Zenodo holds millions of records. Choose a community with --set NAME.")
        if zenodo and self.catalogue.rate > ZENODO_RATE:
            settings["rate"] = ZENODO_RATE
        platform = "Zenodo" if zenodo else platform or "InvenioRDM"
        return Found(self.site, title or host, platform, settings, notes=notes)

    @cached_property
    def _scope(self) -> dict[str, Json] | None:
        """The chosen communities by id. Zenodo's own filter matches all for an unknown name."""
        if not self.catalogue.sets:
            return None
        found = filter(None, map(self._named_community, self.catalogue.sets))
        return {text_at(community, "id"): community for community in found}

    def _named_community(self, name: str) -> Json | None:
        """By slug, id, page or OAI set."""
        if page := _COMMUNITY_PAGE.search(name):
            name = unquote(page[1])
        slug = re.sub(r"^(?:community|user)-", "", name)
        return self._community(name) or (self._community(slug) if slug != name else None)

    def _community(self, name: str) -> Json | None:
        community = self._one("communities", name)
        if community is not None and dig(community, "access", "visibility") is None:
            raise BadReplyError(f"{self.site} does not say who may read a community.")
        return community if community and records.is_public_community(community) else None

    def _one(self, kind: str, name: str) -> Json | None:
        url = f"{self.site}/api/{kind}/{quote(name, safe='')}"
        return self.client.get(url, headers=ACCEPT, read=document_unless_hidden)

    def _communities(self) -> Iterator[Batch]:
        if self._scope is not None:
            lost = len(self._scope) < len(set(self.catalogue.sets))
            notes = ["A community in `sets` is closed, gone or named twice."] if lost else []
            yield Batch(list(map(self._community_item, self._scope.values())), notes=notes)
            return
        yield from self._all_communities

    @cached_property
    def _all_communities(self) -> list[Batch]:
        url = f"{self.site}/api/communities"
        # A site can switch communities off, or keep them for its members.
        if self.client.get(url, {"size": 1}, headers=ACCEPT).status in HIDDEN_STATUSES:
            return []
        try:
            walk = self.search.walk(url, "created", "is_verified")
            pages = [(page.hits, page.gap) for page in walk]
        except BadReplyError:
            # Its refusals say nothing of the page size that records allow.
            self.search = Search(self.client)
            pages = [(hits, None) for hits in Search(self.client).pages(url)]
        return [
            Batch(
                list(map(self._community_item, filter(records.is_public_community, hits))), gap=gap
            )
            for hits, gap in pages
        ]

    def _community_item(self, community: Json) -> Item:
        return Item(records.read_community(community, self.site), text_at(community, "updated"))

    def _records(self, field: str, bound: str) -> Iterator[Batch]:
        if self._scope == {}:
            return
        ids = " OR ".join(f'"{key}"' for key in self._scope or ())
        clause = ids and "parent.communities.ids:" + (f"({ids})" if " OR " in ids else ids)
        url, first = f"{self.site}/api/records", True
        verified = "parent.is_verified"
        for page in self.search.walk(url, field, verified, bound, clause, allversions="true"):
            batch = Batch(resume=page.bound or None, expected=page.total, gap=page.gap)
            batch.mark, first = page.mark if first else None, False
            for hit in page.hits:
                if dig(hit, "access", "record") is None or not text_at(hit, "id"):
                    raise BadReplyError(f"{self.site} lists records that are not InvenioRDM's.")
                if item := self._item(hit):
                    batch.items.append(item)
                else:
                    batch.hidden.append(text_at(hit, "id"))
            yield batch

    def _item(self, hit: Json) -> Item | None:
        scope = self._scope
        if not records.is_public(hit):
            return None
        if scope is not None and scope.keys().isdisjoint(records.communities_of(hit)):
            return None
        return Item(records.read_record(hit, self.site, scope), text_at(hit, "updated"))


def _names(reply: Reply) -> tuple[str, str] | None:
    """The site's name and its platform's, from the front page."""
    if reply.status != 200:
        return None
    page = parse_html(reply.text)
    title, generator = page.css_first("title"), page.css_first("meta[name=generator i]")
    platform = (generator.attributes.get("content") or "") if generator else ""
    return " ".join(title.text().split()) if title else "", platform[:40]
