"""Finding PDFs through `citation_pdf_url`, for OAI-PMH records whose metadata names none."""

import time
from functools import cached_property

from protego import Protego
from sqlalchemy import ColumnElement, delete, exists, false, func, insert, or_, select, update

from harvest.addresses import joined
from harvest.challenges import is_challenge_or_notice
from harvest.client import Client
from harvest.errors import BadReplyError, ForbiddenUrlError, TooLargeError
from harvest.files import withheld
from harvest.files.download import ATTEMPTS
from harvest.source import HIDDEN_STATUSES
from harvest.sources.web_pages import parse_html
from index.files import links, queries
from index.files.model import PDF, file_id
from index.files.tables import files, landing_marks, landing_pages
from index.mirror import Mirror
from index.records import FileLink
from index.store import writer as store
from index.store.database import chunks, insert_rows
from index.store.entries import Entry
from index.store.tables import entries

AGENT = "Sheaf"
SCHEMES = ("http", "https")
MAX_FILES_A_PAGE = 50
MAX_URL_LENGTH = 2000
MAX_CRAWL_DELAY = 60
ROBOTS_CHARACTERS = 512_000
"""As much of robots.txt as RFC 9309 asks a crawler to read."""
UNANSWERED = 1.0
"""In place of when a page was read: it stays due, behind those that were never tried."""


class LandingPages:
    def __init__(self, mirror: Mirror, client: Client) -> None:
        self._mirror = mirror
        self._client = client
        self._name = client.catalogue.name
        self._ours = landing_pages.c.catalogue == self._name
        self._last_request = 0.0
        self._refused = False

    def queue(self) -> None:
        """Note the records, new or changed, that have a page on the catalogue's own site."""
        database = self._mirror.database
        head = self._mirror.store.head().sequence
        marked = landing_marks.c.catalogue == self._name
        with database.reading() as connection:
            mark = connection.scalar(select(landing_marks.c.sequence).where(marked)) or 0
            if mark == head:
                return
            # A rough test in the database, so that other catalogues' rows never reach Python.
            host, body = self._client.origin.netloc.decode(), entries.c.body
            candidates = select(*entries.c["number", "digest"]).where(
                entries.c.sequence.between(mark + 1, head),
                entries.c.catalogue == self._name,
                entries.c.entity == "record",
                body.contains(f"://{host}/", autoescape=True),
                or_(*(body.contains(f'"url":"{s}://{host}/', autoescape=True) for s in SCHEMES)),
                # A record that names no page is cited by its own OAI-PMH request.
                ~body.contains("verb=GetRecord"),
                ~exists().where(files.c.entry == entries.c.number, _names_a_file()),
                ~exists().where(
                    landing_pages.c.entry == entries.c.number,
                    landing_pages.c.digest == entries.c.digest,
                ),
            )
            rows = connection.execute(candidates).all()
        with database.writing() as connection:
            for chunk in chunks([row.number for row in rows]):
                connection.execute(delete(landing_pages).where(landing_pages.c.entry.in_(chunk)))
            insert_rows(connection, landing_pages, [(n, self._name, d, None) for n, d in rows])
            connection.execute(delete(landing_marks).where(marked))
            connection.execute(insert(landing_marks), {"catalogue": self._name, "sequence": head})

    def due(self, *, new: bool, linking_before: float, all_before: float = 0) -> list[int]:
        """Pages not yet read, then those that linked to a file and may no longer."""
        read_at = landing_pages.c.read_at
        linked = exists().where(files.c.entry == landing_pages.c.entry, files.c.from_page)
        wanted = or_(
            or_(read_at.is_(None), read_at <= max(all_before, UNANSWERED)) if new else false(),
            linked & or_(read_at.is_(None), read_at < linking_before),
        )
        query = select(landing_pages.c.entry).where(self._ours, wanted)
        with self._mirror.database.reading() as connection:
            order = func.coalesce(read_at, 0), landing_pages.c.entry
            return list(connection.scalars(query.order_by(*order)))

    def read(self, entry: Entry) -> int | None:
        """Store the files that a record's page links to now, and count them.

        None means that the page may not be asked for. An `UpstreamError` leaves it due.
        """
        database, number = self._mirror.database, entry.number
        listed = queries.files_of(database, [number]).get(number, [])
        has_own = any(file.role == "document" and not file.from_page for file in listed)
        self._refused = False
        found = [] if has_own else self._links(entry.record.url)
        with store.writing(database, self._name) as writer:
            done = update(landing_pages).where(landing_pages.c.entry == number)
            # A rate limiter refuses too, so such a page is tried again, behind the rest.
            read_at = UNANSWERED if self._refused else writer.now
            writer.connection.execute(done.values(read_at=read_at))
            before = queries.files_of(database, [number]).get(number, [])
            if found is None or not queries.entry_digests(database, [number]):
                return None
            closed = withheld.closed_among(self._mirror, [file_id(entry.id, f.url) for f in found])
            open_links = [f for f in found if file_id(entry.id, f.url) not in closed]
            named = {file.url for file in before if not file.from_page}
            open_links = [link for link in open_links if link.url not in named]
            if [file.url for file in before if file.from_page] != [f.url for f in open_links]:
                links.replace(writer, {number: open_links}, from_page=True)
                writer.touch([number])
        return len(found)

    def put_off(self, number: int) -> bool:
        """Send a page that gave no answer to the back. Returns whether it was there already."""
        ours = landing_pages.c.entry == number
        with self._mirror.database.writing() as connection:
            before = connection.scalar(select(landing_pages.c.read_at).where(ours))
            connection.execute(update(landing_pages).where(ours).values(read_at=UNANSWERED))
        return bool(before == UNANSWERED)

    def _links(self, url: str) -> list[FileLink] | None:
        if not self._client.allows(url) or not self._robots.can_fetch(url, AGENT):
            return None
        if self._client.catalogue.rate:
            delay = min(self._robots.crawl_delay(AGENT) or 0, MAX_CRAWL_DELAY)
            self._client.pause(self._last_request + delay - time.monotonic())
        try:
            reply = self._client.get(url, headers={"Accept": "text/html"}, attempts=ATTEMPTS)
        except ForbiddenUrlError, TooLargeError:
            return []
        finally:
            self._last_request = time.monotonic()
        tags = parse_html(reply.text).css('meta[name="citation_pdf_url" i]')
        stands_in = is_challenge_or_notice(reply.body, reply.headers)
        if reply.status in HIDDEN_STATUSES and not stands_in:
            self._refused = reply.status in (401, 403)
            return []
        if reply.status != 200 or (not tags and stands_in):
            raise BadReplyError(f"{reply.url.host} does not show a record's page ({reply.status}).")
        stated = ((tag.attributes.get("content") or "").strip() for tag in tags[:MAX_FILES_A_PAGE])
        addresses = dict.fromkeys(_absolute(str(reply.url), address) for address in stated)
        return [FileLink(address, media_type=PDF) for address in addresses if address]

    @cached_property
    def _robots(self) -> Protego:
        """As RFC 9309 has it: with no such file all is allowed, and a server error stops us."""
        try:
            address = str(self._client.origin.join("/robots.txt"))
            reply = self._client.get(address, attempts=ATTEMPTS)
        except ForbiddenUrlError:
            return Protego.parse("")
        return Protego.parse(reply.text[:ROBOTS_CHARACTERS] if reply.status == 200 else "")


def is_unread(mirror: Mirror, number: int) -> bool:
    unread = (
        landing_pages.c.entry == number,
        func.coalesce(landing_pages.c.read_at, 0) <= UNANSWERED,
    )
    with mirror.database.reading() as connection:
        return connection.scalar(select(landing_pages.c.entry).where(*unread)) is not None


def _names_a_file() -> ColumnElement[bool]:
    """A thumbnail in the metadata is no reason to leave the PDF unfound."""
    return ~files.c.from_page & (files.c.role == "document")


def _absolute(page: str, address: str) -> str:
    url = joined(page, address)
    return url if url.startswith(("http://", "https://")) and len(url) <= MAX_URL_LENGTH else ""
