"""Two servers share one API. Neither has tombstones, so every run compares the whole list."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, BlockedError, BrokenPageError, UnavailableError
from harvest.source import Batch, Check, Found, Source
from harvest.sources.fingerprints import fingerprint
from harvest.sources.json_api import Json, document_if_any, objects_at, text_at
from harvest.sources.openric import records
from harvest.sources.openric.api import JSON, PATH, WORKSPACE, Api, total_of
from harvest.sources.openric.directory import Directory
from harvest.sources.openric.jsonld import key_of, text
from harvest.sources.siblings import Siblings
from harvest.sources.site_roots import probe, site_roots
from index.errors import UsageError
from index.records import Item, Record

__all__ = ["WORKSPACE", "OpenRicSource"]

REFERENCE_RATE = 0.9
"""Just under the 60 requests a minute that the reference service allows."""
OAI_PAGE = 100
NO_SETS = "OpenRiC is harvested whole. Leave the set out."
_ROUTES = frozenset({"api", "record", "agent", "id", "informationobject", "actor", "place"})


class OpenRicSource(Source):
    recheck_days: float | None = 7
    """Authorities are listed by name alone, and a file that opens by date shows in no list."""

    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        self.site = catalogue.url.rstrip("/")
        self.api = Api(client, self.site)
        self.siblings = Siblings(self._children)
        self.is_workspace = False
        self._surveyed = False
        self._stamps: dict[str, str] = {}
        self._orders: dict[str, list[str]] = {}
        self._numbers: dict[str, str] = {}
        """The reference service tells hierarchy and relations only by number."""
        self._keys: dict[str, str] = {}

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        for root in site_roots(wanted.url, _ROUTES):
            page = probe(client, f"{root}{PATH}/records", document_if_any, {"limit": 1}, JSON)
            if total_of(page) is None:
                continue
            if wanted.sets:
                raise UsageError(NO_SETS)
            api = Api(client, root)
            if api.is_workspace(name := api.name()):
                return Found(root, name.removeprefix(f"{WORKSPACE}: "), WORKSPACE)
            pace = {} if "rate" in wanted.model_fields_set else {"rate": REFERENCE_RATE}
            note = "It serves whatever is published: ask its operator whether embargoes apply."
            return Found(root, name, "OpenRiC reference service", pace, notes=[note])
        return None

    def begin(self) -> None:
        if self.catalogue.sets:
            raise BlockedError(NO_SETS)
        self.is_workspace = self.api.is_workspace(self.api.name())

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        """A withdrawn field, link or parent moves no datestamp, so this lists it all."""
        return self.listing()

    def listing(self) -> Iterator[Batch]:
        self._survey()
        count, total = 0, None
        # This list decides what is there: the reference service's OAI-PMH may hold drafts.
        for page in self.api.stubs("records"):
            shrank = total is not None and page.total < total
            count, total = count + len(page.stubs), page.total
            keyed = [(key_of(stub), stub) for stub in page.stubs]
            yield Batch(
                listed=[(key, fingerprint(stub, self._stamps.get(key))) for key, stub in keyed],
                expected=total,
                gap="records were withdrawn while they were listed" if shrank else None,
            )
        # The reference service's agents include donors and staff, so only the named ones come.
        authorities = self.directory.by_id if self.is_workspace else {}
        yield Batch(
            listed=[(key, self.directory.stamp) for key in authorities],
            orders=list(self._orders.values()),
            short=count < (total or 0),
        )

    def gather(self, wanted: Mapping[str, str]) -> Iterator[Batch]:
        described_wanted = sum(key in self._stamps for key in wanted)
        if not self.is_workspace or described_wanted <= 1 + len(self._stamps) // OAI_PAGE:
            return
        for _, described in self.api.documents():
            if (stamp := wanted.get(key_of(described))) and not records.is_classified(described):
                # Whatever fails here is checked on its own afterwards.
                with suppress(BadReplyError, UnavailableError):
                    # With no list of files, the record may have been hidden since it was listed.
                    if (files := self.api.files(key_of(described))) is None:
                        return
                    check = self._admit(described, None, files)
                    if check.item:
                        check.item.stamp = stamp
                        yield Batch(items=[check.item], orders=[check.order])

    def check(self, upstream_id: str, held: Record | None) -> Check:
        kind, _, key = upstream_id.rpartition("/")
        described = self.api.find(kind or "records", key)
        if described is None or records.is_classified(described):
            return Check.hidden()
        if not key_of(described):
            return Check.unknown("The catalogue answered with something that is no description")
        if not kind:
            if key_of(described) != key:
                return Check.hidden()
            return self._admit(described, held, self.api.files(key) if self.is_workspace else None)
        # The reference service leaves a hidden agent out of its list, but may still describe it.
        if not self.is_workspace and upstream_id not in self.directory.by_id:
            return Check.hidden()
        return Check.public(Item(records.read_authority(described, upstream_id, self.directory)))

    def confirms_copies(self, held: Record) -> bool:
        now = Record(held.upstream_id, held.title, held.url)
        records.add_files(now, self.api.files(held.upstream_id) or {}, self.site)
        still_open = {file.url for file in now.files if not file.restricted}
        return now.text == held.text and still_open.issuperset(file.url for file in held.files)

    @cached_property
    def directory(self) -> Directory:
        def listed(kind: str) -> list[Json] | None:
            pages = list(self.api.stubs(kind, optional=True))
            return [stub for page in pages for stub in page.stubs] if pages else None

        # Places belong to a profile that not every server offers, or offers in working order.
        agents, places = listed("agents"), None
        with suppress(BadReplyError, BlockedError, BrokenPageError):
            places = listed("places")
        return Directory(agents, places)

    def _survey(self) -> None:
        """Learn from OAI-PMH what the list lacks: each record's content, children and number."""
        self._surveyed, directory = True, self.directory
        try:
            for header, described in self.api.documents():
                key, number = key_of(described), header.identifier.rpartition(":")[2]
                record = records.read_record(described, directory)
                is_classified = records.is_classified(described)
                self._stamps[key] = fingerprint(header.stamp, record, is_classified)
                if children := records.children_of(described):
                    self._orders[key] = children
                if number.isdecimal():
                    self._numbers[key], self._keys[number] = number, key
        except BadReplyError, BlockedError, BrokenPageError:
            # A site that is closed altogether says so at its list of records.
            self._stamps.clear()
        if not self._stamps:
            self.recheck_days = 0

    def _admit(self, described: Json, held: Record | None, files: Json | None) -> Check:
        key = key_of(described)
        url = f"{self.site}/record/{key}" if self.is_workspace else ""
        record = records.read_record(described, self.directory, url)
        if not self.is_workspace:
            self._relate(record)
        elif files:
            records.add_files(record, files, self.site)
        return self.siblings.place(record, held)

    def _relate(self, record: Record) -> None:
        if not self._surveyed:
            self._survey()
        key = record.upstream_id
        number = self._numbers.get(key) or (key if key.isdecimal() else "")
        if not (number := number or self.api.number_of(key, record.title)):
            return
        self._numbers[key], self._keys[number] = number, key
        relations = self.api.optional(f"/relations-for/{number}") or records.as_relations(
            self.api.optional(f"/records/{number}/entities", {"types": "places"})
        )
        records.add_relations(record, relations, self.directory)
        if not record.parent:
            above = self.api.optional(f"/hierarchy/{number}", {"include": "parent"})
            record.parent = self._key(above and above.get("parent"))

    def _children(self, parent: str) -> list[str]:
        if parent in self._orders:
            return self._orders[parent]
        number = self._numbers.get(parent)
        if number is None:
            described = self.api.find("records", parent)
            if (children := records.children_of(described)) or self.is_workspace or not described:
                return children
            number = self.api.number_of(parent, text(described, "title"))
        below = number and self.api.optional(f"/hierarchy/{number}", {"include": "children"})
        return [key for key in map(self._key, objects_at(below, "children")) if key]

    def _key(self, relative: object) -> str:
        return text_at(relative, "slug") or self._keys.get(text_at(relative, "id"), "")
