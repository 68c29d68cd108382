"""The `oai` source: any OAI-PMH repository, in any format that Sheaf reads."""

import re
import zlib
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from msgspec import Struct, field, json

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, BrokenPageError, UnavailableError
from harvest.formats import UnreadFormatError, read_payload
from harvest.formats.dspace import blank_fields
from harvest.source import Batch, Check, Found, Source, Visibility
from harvest.sources.oai.detection import detect_oai
from harvest.sources.oai.endpoint import UNKNOWN_SET, Endpoint, NotOaiError, OaiError, RefusedError
from harvest.sources.oai.lists import Header, Page, headers_of, moment_of, pages, written
from harvest.sources.oai.repository import identify, set_names
from harvest.sources.oai.windows import Window, Windows
from index.records import Item, Record

OVERLAP = timedelta(days=2)
"""Covers a wrong clock, local time passed off as UTC, and an index that runs late."""

NAMES_MISSING = -1
"""Among the checksums of set names: records were stored without, and need reading again."""

MIN_TO_GATHER = 5
GATHER_WINDOW = 500


class Mark(Struct):
    """How far a read got."""

    asked_at: str = ""
    """The server's own time at the first page."""
    newest: str = ""
    set_names: set[int] = field(default_factory=set)
    """Checksums of the set names that records carry."""


class Place(Struct):
    windows: list[Window]
    mark: Mark


class OaiSource(Source):
    listing_proves_public = True

    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        self.client = client
        self.endpoint = Endpoint(client, catalogue.url)
        self.prefix = catalogue.format or "oai_dc"
        self._seconds = False
        self._unread: UnreadFormatError | None = None
        self._used_names: set[int] = set()
        # Whether headers can be trusted to say if a record is in the chosen sets.
        self._headers_show_scope: bool | None = None
        invenio = re.fullmatch(r"(.*)/oai2d/?", catalogue.url)
        self._record_pages = f"{invenio[1]}/records/" if invenio else ""

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        return detect_oai(wanted, client)

    def begin(self) -> None:
        self._seconds = identify(self.endpoint).seconds

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        if resume:
            yield from self._read(json.decode(resume, type=Place), optional=False)
            return
        last = json.decode(since, type=Mark) if since else Mark()
        start = moment_of(min(last.asked_at, last.newest or last.asked_at))
        # A set that was renamed or closed changes its records without moving their datestamps.
        if start is None or start.year < 1970 or not self._still_named(last.set_names):
            yield from self._read(Place(self._windows(), Mark()), optional=False)
            return
        asked_at, newest = moment_of(last.asked_at), moment_of(last.newest)
        # With datestamps in days, only a reread finds a second edit on the day of the last run.
        settled = bool(asked_at and newest and asked_at - newest > OVERLAP)
        starts = [written(start - OVERLAP, seconds=s) for s in (self._seconds, False)]
        for bound in dict.fromkeys([*starts, ""]):
            try:
                place = Place(self._windows(bound), Mark("", last.newest, last.set_names))
                yield from self._read(place, optional=settled or "T" in last.newest)
                return
            except OaiError as error:
                if error.code != "badArgument" or not bound:
                    raise
                self._seconds = False

    def listing(self) -> Iterator[Batch]:
        try:
            yield from self._listing("ListIdentifiers")
        except OaiError as error:
            if error.code not in ("badVerb", "badArgument"):
                raise
            yield from self._listing("ListRecords")

    def _listing(self, verb: str) -> Iterator[Batch]:
        windows = self._walk(verb, self._windows())
        for arrived in windows:
            batch, headers = self._batch(arrived, windows)
            batch.listed = [(h.identifier, h.stamp) for h in headers if not h.deleted]
            batch.hidden = [h.identifier for h in headers if h.deleted]
            yield batch

    def gather(self, wanted: Mapping[str, str]) -> Iterator[Batch]:
        """Read windows of datestamps, leaving any that breaks or brings too little to GetRecord."""
        by_stamp = sorted(wanted, key=wanted.__getitem__)
        failures = 0
        for _, run in groupby(enumerate(by_stamp), lambda numbered: numbered[0] // GATHER_WINDOW):
            ids = [identifier for _, identifier in run if identifier in wanted]
            if len(ids) < MIN_TO_GATHER or failures > 1:
                continue
            start, end = moment_of(wanted[ids[0]]), moment_of(wanted[ids[-1]])
            bounds = ["", ""]
            if start and end and end.year < 9999:
                beyond = end + (timedelta(seconds=1) if self._seconds else timedelta(days=1))
                bounds = [written(bound, seconds=self._seconds) for bound in (start, beyond)]
            try:
                for window in self._windows(*bounds):
                    yield from self._gather(window, wanted)
                failures = 0
            except (UnavailableError, BadReplyError) as error:
                if getattr(error.__cause__, "retry_after", None):
                    raise
                failures += 1

    def check(self, upstream_id: str, held: Record | None) -> Check:
        try:
            answer = self.endpoint.ask(
                "GetRecord", attempts=3, identifier=upstream_id, metadataPrefix=self.prefix
            )
        except OaiError as error:
            if error.code in ("idDoesNotExist", "cannotDisseminateFormat"):
                return Check.hidden()
            return Check.unknown(f"the repository answered {error.code}")
        except RefusedError:
            # Only if the repository still lets us in is the refusal about this record.
            identify(self.endpoint)
            return Check.hidden()
        except NotOaiError as error:
            if error.status in (404, 410):
                return Check.hidden()
            raise
        except BrokenPageError:
            # InvenioRDM answers 500 for a deleted record, so ask for its page instead.
            if held and self._page_is_gone(held):
                return Check.hidden()
            raise
        header = next((h for h in headers_of(answer.content) if h.identifier == upstream_id), None)
        if header is None:
            return Check.unknown("the repository answered with another record")
        if header.deleted or (self._headers_show_scope and not self._in_scope(header)):
            return Check.hidden()
        batch = self._with_items(Batch(), [header])
        if batch.listed:
            return Check.unknown("its metadata is in a format that Sheaf does not read")
        if batch.hidden:
            return Check.hidden()
        return Check(Visibility.PUBLIC, next(iter(batch.items), None))

    def _windows(self, start: str = "", end: str = "") -> list[Window]:
        return [Window(name, start, end) for name in self.catalogue.sets or [""]]

    def _pages(self, verb: str, window: Window, attempts: int | None = None) -> Iterator[Page]:
        arguments = {"metadataPrefix": self.prefix, **window.arguments()}
        try:
            yield from pages(self.endpoint, verb, arguments, window.token, attempts=attempts)
        except OaiError as error:
            if not error.names_unknown_set:
                raise
            yield Page(unknown_set=True)

    def _walk(self, verb: str, windows: list[Window]) -> Windows:
        return Windows(
            windows,
            lambda window: self._pages(verb, window),
            prepare=self._read_payloads,
            connections=self.catalogue.connections,
            seconds=self._seconds,
        )

    def _read(self, place: Place, *, optional: bool) -> Iterator[Batch]:
        windows, mark = self._walk("ListRecords", place.windows), place.mark
        for arrived in windows:
            batch, headers = self._batch(arrived, windows)
            self._with_items(batch, headers)
            if self._unread and not (batch.items or mark.newest):
                raise self._unread
            mark.asked_at = mark.asked_at or arrived[0].date
            mark.newest = max([mark.newest] + [header.stamp for header in headers])
            mark.set_names |= self._used_names
            batch.mark = json.encode(mark).decode() if mark.asked_at else None
            batch.optional = optional
            if windows.unfinished:
                batch.resume = json.encode(Place(windows.unfinished, mark)).decode()
            yield batch

    def _gather(self, window: Window, wanted: Mapping[str, str]) -> Iterator[Batch]:
        spare_pages = 3 + min(len(wanted), GATHER_WINDOW) // 2
        for page in self._pages("ListRecords", window, attempts=2):
            useful = [header for header in page.headers if header.identifier in wanted]
            yield self._with_items(Batch(), useful)
            spare_pages += len(useful) - 1
            if spare_pages <= 0 or not wanted:
                return

    def _batch(self, arrived: list[Page], windows: Windows) -> tuple[Batch, list[Header]]:
        headers = [header for page in arrived for header in page.headers]
        if self.catalogue.sets and self._headers_show_scope is not False:
            self._headers_show_scope = all(h.deleted or self._in_scope(h) for h in headers)
        batch = Batch(expected=windows.expected, short=any(page.short for page in arrived))
        if any(page.gap for page in arrived):
            batch.gap = "a page had to be asked for twice, or the list changed under way"
        if not windows.unfinished and windows.fell_short:
            batch.gap = "its date windows do not add up to the whole list"
            self.catalogue = self.catalogue.model_copy(update={"connections": 1})
        batch.notes = ["Pages whose XML needed repair" for page in arrived if page.repaired]
        batch.notes += [UNKNOWN_SET for page in arrived if page.unknown_set]
        return batch, headers

    def _with_items(self, batch: Batch, headers: list[Header]) -> Batch:
        for header in headers:
            identifier, stamp = header.identifier, header.stamp
            if header.deleted:
                batch.hidden.append(identifier)
            elif header.payload is None and not header.records:
                batch.blank.append(identifier)
            elif (records := header.records or self._records(header)) is None:
                batch.listed.append((identifier, stamp))
            elif records:
                record, *parts = records
                if header.sets:
                    self._add_set_names(record, header.sets)
                # InvenioRDM names its page for a record in none of its formats.
                if not record.url or (self._record_pages and _RDM_ID.fullmatch(identifier)):
                    record.url = self._fallback_url(identifier)
                batch.items.append(Item(record, stamp, parts))
                for part in parts:
                    part.url = part.url or record.url
            else:
                batch.hidden.append(identifier)
        return batch

    def _read_payloads(self, page: Page) -> None:
        """Let go of a page's XML, which takes several times the memory of its records."""
        for header in page.headers:
            if not header.deleted and (records := self._records(header)):
                header.payload, header.records = None, records

    def _records(self, header: Header) -> list[Record] | None:
        """None for a record that cannot be read, which must not cost the others."""
        if (payload := header.payload) is None:
            return None
        if self.catalogue.hidden_fields:
            blank_fields(payload, self.catalogue.hidden_fields)
        try:
            return read_payload(payload, header.identifier, self.catalogue.url)
        except UnreadFormatError as error:
            self._unread = error
            return None

    def _fallback_url(self, identifier: str) -> str:
        """Something to cite for a record that names no page of its own."""
        if self._record_pages:
            return self._record_pages + quote(identifier.rpartition(":")[2], safe="")
        plain = _PLAIN_IDENTIFIER.fullmatch(identifier)
        return self._get_record_url + (identifier if plain else quote(identifier, safe=":/"))

    @cached_property
    def _get_record_url(self) -> str:
        url = self.catalogue.url + ("&" if "?" in self.catalogue.url else "?")
        return f"{url}verb=GetRecord&metadataPrefix=oai_dc&identifier="

    def _page_is_gone(self, held: Record) -> bool:
        page = self._fallback_url(held.upstream_id) if self._record_pages else held.url
        if page.startswith(self._get_record_url) or not self.client.allows(page):
            return False
        return self.client.get(page, attempts=2).status in (404, 410)

    def _in_scope(self, header: Header) -> bool:
        chosen = tuple(f"{name}:" for name in self.catalogue.sets)
        return any(f"{spec}:".startswith(chosen) for spec in header.sets)

    @cached_property
    def _set_names(self) -> dict[str, str] | None:
        """None if they cannot be had at present."""
        # AtoM names a set after a top-level record even while that record is a draft.
        if ";oai" in self.catalogue.url:
            return {}
        try:
            return set_names(self.endpoint)
        except BadReplyError:
            return {}
        except UnavailableError:
            return None

    def _add_set_names(self, record: Record, specs: list[str]) -> None:
        if (names := self._set_names) is None:
            self._used_names.add(NAMES_MISSING)
        elif named := [spec for spec in specs if names.get(spec)]:
            self._used_names.update(_checksum(spec, names[spec]) for spec in named)
            record.collections = list(
                dict.fromkeys([*record.collections, *(names[s] for s in named)])
            )

    def _still_named(self, used: set[int]) -> bool:
        if not used or (names := self._set_names) is None:
            return True
        return used <= {_checksum(spec, name) for spec, name in names.items()}


def _checksum(spec: str, name: str) -> int:
    return zlib.crc32(f"{spec} {name}".encode())


_RDM_ID = re.compile(r"oai:[^:]+:[0-9a-z]{5}-[0-9a-z]{5}")
_PLAIN_IDENTIFIER = re.compile(r"[\w.:/-]+", re.ASCII)
