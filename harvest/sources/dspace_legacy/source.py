"""OAI-PMH nominates, from an index that lags and leaks. The visitor's page decides."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from harvest.catalogue import Catalogue
from harvest.client import Client, Params
from harvest.errors import BadReplyError, BrokenPageError, ForbiddenUrlError, TooLargeError
from harvest.source import Batch, Check, Found, Source, Visibility
from harvest.sources.dspace.handles import handle_in, handle_page
from harvest.sources.dspace_legacy.detection import (
    best_format,
    detect_site,
    find_endpoint,
    find_item_page,
    handle_of,
)
from harvest.sources.dspace_legacy.pages import VisitorPage, is_sign_in
from harvest.sources.dspace_legacy.records import Listed, listed_before, listed_in, read_item
from harvest.sources.dspace_legacy.sitemap import unmapped
from harvest.sources.oai.endpoint import OaiError
from harvest.sources.oai.lists import Header, Page, headers_of, moment_of, pages, written
from harvest.sources.oai.repository import set_names
from index.records import Item, Record

OVERLAP = timedelta(days=2)
MAX_RECHECK_DAYS = 30
ITEMS_A_BATCH = 10
"""Each costs a request, so progress is saved more often than once an OAI-PMH page."""
FULL_VIEW = {"mode": "full", "show": "full"}
"""JSPUI reads the one, and XMLUI the other."""
_UNREADABLE = "its page is neither a record nor one of DSpace's refusals"


class Group(NamedTuple):
    spec: str
    name: str
    position: int


class LegacyDSpaceSource(Source):
    recheck_days: float | None = MAX_RECHECK_DAYS

    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        self.client = client
        self.site = catalogue.url.rstrip("/")
        self._chosen = [handle_in(name) or name for name in catalogue.sets]
        self._listed: set[str] = set()
        """The items and groups that this run's lists have named."""
        self._restamped: set[str] = set()
        self._listed_all = False
        self._identifier_start = ""
        self._parents: dict[str, str] = {}
        """What OAI-PMH's sets tell of the tree, for a theme that shows no trail."""

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        return detect_site(wanted, client)

    def begin(self) -> None:
        status = self.client.get(f"{self.site}/").status
        self.endpoint = find_endpoint(self.site, self.client)
        # While the interface is undeployed, its server answers 404 for every item.
        if status in (404, 410) and not find_item_page(self.endpoint, [self.site]):
            raise BadReplyError(f"{self.site} answered {status}. Check its `url`, or try later.")
        self.prefix = self.catalogue.format or best_format(self.endpoint)

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        """The mark is the newest datestamp, never the clock: the index is built hours later."""
        newest = since or ""
        start = moment_of(newest)
        verb = "ListIdentifiers" if start else "ListRecords"
        if not start:
            yield Batch(listed=self._standing_groups(), resume=resume)
        for spec, page in self._pages(verb, written(start - OVERLAP) if start else "", resume):
            stamps = [h.stamp for h in page.headers if not page.date or h.stamp <= page.date]
            newest = max([newest, *stamps])
            batch = self._nominations(page)
            if not start:
                live = [header for header in page.headers if not header.deleted]
                batch.listed = [pair for pair in batch.listed if pair[0] in self._groups]
                for part in self._visit_all(live):
                    part.resume, part.expected = resume, page.size
                    yield part
            batch.resume = resume = f"{spec} {page.token}" if page.token else None
            batch.mark = newest or None
            yield batch

    def listing(self) -> Iterator[Batch]:
        yield Batch(listed=self._standing_groups())
        yield from (self._nominations(page) for _, page in self._pages("ListIdentifiers"))

    def gather(self, wanted: Mapping[str, str]) -> Iterator[Batch]:
        self._restamped.update(wanted)
        stamps = [stamp for handle, stamp in wanted.items() if handle not in self._groups]
        if len(stamps) < 3 or not all(map(moment_of, stamps)):
            return
        left = len(stamps)
        with suppress(BrokenPageError):
            for _, page in self._pages("ListRecords", min(stamps)):
                useful = [h for h in page.headers if handle_of(h) in wanted and not h.deleted]
                left -= len(useful)
                yield from self._visit_all(useful)
                # Go on only while that is cheaper than a GetRecord for each.
                if left <= 0 or (page.size or 0) - page.count > left * len(page.headers):
                    return

    def suspects(self) -> Sequence[str]:
        """OAI-PMH goes on listing a deleted item and a closed collection."""
        if not self._listed_all:
            return ()
        groups = [handle for handle in self._groups if handle in self._listed]
        return groups + unmapped(self.client, self.site, self._listed.difference(groups))

    def check(self, upstream_id: str, held: Record | None) -> Check:
        if upstream_id in self._groups or (held and held.level):
            return self._check_group(upstream_id, held)
        page, visibility = self._item_page(upstream_id)
        if page is None or visibility is not Visibility.PUBLIC:
            return _refused(visibility)
        current = upstream_id in self._listed and upstream_id not in self._restamped
        if current and held and (listed := listed_before(page, held)):
            return Check.public(self._item(page, upstream_id, "", listed))
        try:
            header = self._header(upstream_id)
        except BrokenPageError:
            # One bad character in an item breaks its OAI-PMH record, but not its page.
            if upstream_id not in self._listed:
                raise
            return Check.public(self._item(page, upstream_id, "", Listed()))
        # A private item's page still opens.
        if header is None or header.deleted or not self._in_scope(header):
            return Check.hidden()
        self._note_parents([header])
        listed = listed_in(header.payload, self.site)
        return Check.public(self._item(page, upstream_id, header.stamp, listed))

    def _pages(
        self, verb: str, start: str = "", resume: str | None = None
    ) -> Iterator[tuple[str, Page]]:
        specs = [self._groups[handle].spec for handle in self._chosen if handle in self._groups]
        specs = specs if self._chosen else [""]
        stopped_in, _, token = (resume or "").partition(" ")
        specs, token = (
            (specs[specs.index(stopped_in) :], token) if stopped_in in specs else (specs, "")
        )
        for spec in specs:
            asked = {"metadataPrefix": self.prefix, "from": start, "set": spec}
            for page in pages(self.endpoint, verb, {k: v for k, v in asked.items() if v}, token):
                for header in page.headers[:1]:
                    self._identifier_start = header.identifier.removesuffix(handle_of(header))
                self._note_parents(page.headers)
                yield spec, page
            token = ""
        if not (start or resume):
            self._listed_all = True
            # OAI-PMH goes on listing an item that is deleted, so only its page can tell.
            nights = len(self._listed) / self.catalogue.nightly_rechecks
            self.recheck_days = min(nights, MAX_RECHECK_DAYS) if nights > 1 else 0

    def _note_parents(self, headers: list[Header]) -> None:
        """Sets are flat, so only a sole collection, and a sole community above it, are sure."""
        for header in headers:
            collections, communities = (
                [handle_in(spec) for spec in header.sets if spec.startswith(kind)]
                for kind in ("col_", "com_")
            )
            if len(collections) == 1:
                self._parents[handle_of(header)] = collections[0]
                if len(communities) == 1:
                    self._parents[collections[0]] = communities[0]

    def _nominations(self, page: Page) -> Batch:
        batch = Batch(expected=page.size, short=page.short)
        for header in page.headers:
            if header.deleted:
                batch.hidden.append(handle_of(header))
                continue
            groups = [group for group in map(handle_in, header.sets) if group not in self._listed]
            batch.listed += [(handle_of(header), header.stamp), *self._stamped(groups)]
            self._listed.add(handle_of(header))
        return batch

    def _standing_groups(self) -> list[tuple[str, str]]:
        """Within a scope, the others are found in the headers of the items that they hold."""
        return self._stamped(self._chosen or list(self._groups))

    def _stamped(self, handles: list[str]) -> list[tuple[str, str]]:
        known = [handle for handle in handles if handle in self._groups]
        self._listed.update(known)
        return [(handle, f"{zlib.crc32(self._groups[handle].name.encode()):x}") for handle in known]

    @cached_property
    def _groups(self) -> dict[str, Group]:
        """ListSets names closed communities and collections too."""
        named = [pair for pair in set_names(self.endpoint).items() if handle_in(pair[0])]
        named.sort(key=lambda pair: (pair[0].startswith("col_"), pair[1].casefold()))
        return {handle_in(spec): Group(spec, name, n) for n, (spec, name) in enumerate(named)}

    def _visit_all(self, headers: list[Header]) -> Iterator[Batch]:
        for start in range(0, len(headers), ITEMS_A_BATCH):
            batch = Batch()
            for header in headers[start : start + ITEMS_A_BATCH]:
                handle, page, visibility = handle_of(header), None, Visibility.UNKNOWN
                with suppress(BrokenPageError, BadReplyError, ForbiddenUrlError, TooLargeError):
                    page, visibility = self._item_page(handle)
                if page and visibility is Visibility.PUBLIC:
                    listed = listed_in(header.payload, self.site)
                    batch.items.append(self._item(page, handle, header.stamp, listed))
                elif visibility is Visibility.HIDDEN:
                    batch.hidden.append(handle)
                else:
                    batch.listed.append((handle, header.stamp))
            yield batch

    def _page(self, handle: str, params: Params | None = None) -> VisitorPage | None:
        """None if the visitor is sent to sign in on another site."""
        try:
            return self.client.get(handle_page(self.site, handle), params, read=VisitorPage.whole)
        except ForbiddenUrlError as error:
            if is_sign_in(error.url.partition("?")[0]):
                return None
            raise

    def _item_page(self, handle: str) -> tuple[VisitorPage | None, Visibility]:
        page = self._page(handle, FULL_VIEW)
        return page, page.item_visibility(handle) if page else Visibility.HIDDEN

    def _item(self, page: VisitorPage, handle: str, stamp: str, listed: Listed) -> Item:
        record = read_item(page, handle, self.site, listed, self.catalogue.hidden_fields)
        collections = [
            other
            for other in [page.parent(handle), *page.collections(), self._parents.get(handle, "")]
            if other in self._groups and self._groups[other].spec.startswith("col_")
        ]
        # An item that is mapped into the scope belongs under the collection that brought it in.
        chosen = [other for other in collections if other in self._chosen]
        record.parent = next(iter(chosen + collections), "")
        return Item(record, stamp)

    def _check_group(self, handle: str, held: Record | None) -> Check:
        group = self._groups.get(handle)
        if self._chosen and self._listed_all and handle not in self._listed:
            return Check.hidden()
        page = self._page(handle)
        name = group.name if group else held.title if held else ""
        visibility = page.group_visibility(handle, name) if page else Visibility.HIDDEN
        if page is None or visibility is not Visibility.PUBLIC:
            return _refused(visibility)
        if group is None:
            return Check(Visibility.PUBLIC)
        record = Record(handle, group.name, handle_page(self.site, handle), position=group.position)
        record.level = "Community" if group.spec.startswith("com_") else "Collection"
        record.parent = page.parent(handle) or self._parents.get(handle, "")
        return Check.public(Item(record))

    def _header(self, handle: str) -> Header | None:
        if not self._identifier_start:
            first = next(pages(self.endpoint, "ListIdentifiers", {"metadataPrefix": self.prefix}))
            if not first.headers:
                raise BadReplyError("The catalogue's OAI-PMH index is empty.")
            header = first.headers[0]
            self._identifier_start = header.identifier.removesuffix(handle_of(header))
        try:
            answer = self.endpoint.ask(
                "GetRecord",
                attempts=3,
                identifier=self._identifier_start + handle,
                metadataPrefix=self.prefix,
            )
        except OaiError as error:
            if error.code in ("idDoesNotExist", "cannotDisseminateFormat"):
                return None
            raise
        if not (headers := [h for h in headers_of(answer.content) if handle_of(h) == handle]):
            raise BadReplyError("The repository answered with another record.")
        return headers[0]

    def _in_scope(self, header: Header) -> bool:
        return not self._chosen or any(handle_in(spec) in self._chosen for spec in header.sets)


def _refused(visibility: Visibility) -> Check:
    return Check.hidden() if visibility is Visibility.HIDDEN else Check.unknown(_UNREADABLE)
