"""Following one OAI-PMH list to its true end, whatever its tokens do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import inf

from msgspec import Struct

from harvest.errors import BadReplyError, BrokenPageError, PassingError, UnavailableError
from harvest.headway import Headway
from harvest.sources.oai.endpoint import OAI, Answer, Endpoint, OaiError
from harvest.xml import Element
from index.records import Record

MAX_RESTARTS = 3
MAX_EMPTY_PAGES = 100

HEADER, RECORD, METADATA = OAI + "header", OAI + "record", OAI + "metadata"
IDENTIFIER, DATESTAMP, SET_SPEC = OAI + "identifier", OAI + "datestamp", OAI + "setSpec"


class Header(Struct, gc=False):
    identifier: str
    stamp: str
    """The datestamp as `YYYY-MM-DD` or `YYYY-MM-DDThh:mm:ssZ`, or empty if it cannot be read."""
    deleted: bool
    sets: list[str]
    payload: Element | None
    """The child of `metadata`."""
    records: list[Record] | None = None
    """What the payload was read as, if it has been let go."""


@dataclass
class Page:
    headers: list[Header] = field(default_factory=list)
    token: str = ""
    """Leads to the next page. Empty on the last."""
    size: int | None = None
    """The server's count for the whole list."""
    count: int = 0
    """Headers so far, since the list was last started or resumed."""
    date: str = ""
    retried: bool = False
    repaired: bool = False
    unknown_set: bool = False
    gap: bool = False
    """On the last page: the list shrank, or a token was sent twice, which can skip a page."""
    short: bool = False
    """On the last page: fewer headers came than the server counted."""


def moment_of(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None


def written(moment: datetime, *, seconds: bool = True) -> str:
    day = moment.date().isoformat()
    return f"{day}T{moment:%H:%M:%S}Z" if seconds else day


def stamp_of(text: str) -> str:
    if len(text) == 20 and text[19] == "Z" and text[10] == "T":
        return text
    moment = moment_of(text)
    return written(moment, seconds=len(text) > 10) if moment else ""


def headers_of(content: Element) -> list[Header]:
    """Read direct children only, since MARC and provenance blocks reuse the envelope's names."""
    headers = []
    for child in content:
        header, payload = child, None
        if child.tag == RECORD:
            for part in child:
                tag = part.tag
                if tag == HEADER:
                    header = part
                elif tag == METADATA:
                    payload = part[0] if len(part) else None
        identifier, stamp, sets = "", "", []
        for value in header:
            tag = value.tag
            if tag == IDENTIFIER:
                identifier = value.text or ""
            elif tag == DATESTAMP:
                stamp = value.text or ""
            elif tag == SET_SPEC and value.text:
                sets.append(value.text.strip())
        if identifier := identifier.strip():
            deleted = header.get("status") == "deleted"
            headers.append(Header(identifier, stamp_of(stamp.strip()), deleted, sets, payload))
    return headers


def pages(
    endpoint: Endpoint,
    verb: str,
    arguments: dict[str, str],
    token: str = "",
    *,
    attempts: int | None = None,
) -> Iterator[Page]:
    """Walk a list, from `token` if there is one. A refused token starts the list again."""
    for _ in range(MAX_RESTARTS + 1):
        walk = _Walk(Headway(endpoint.client.settings), resumed=bool(token))
        try:
            for answer in endpoint.answers(verb, arguments, token, attempts):
                yield walk.page(answer)
            return
        except OaiError as error:
            if error.code == "noRecordsMatch" and (walk.pages or not token):
                yield walk.end(Page(size=walk.size, count=walk.count))
                return
            refused = walk.pages and error.code in ("badResumptionToken", "badArgument")
            if not (refused or (token and not walk.pages)):
                raise
        except UnavailableError as error:
            # InvenioRDM answers 500 to a token that it has already served.
            broken = isinstance(error.__cause__, PassingError) and error.__cause__.broken
            after_lost_reply = walk.pages and not isinstance(error, BrokenPageError)
            if not (broken and (after_lost_reply or (token and not walk.pages))):
                raise
        token = ""
    raise BrokenPageError(
        f"The repository refused its own resumption token {MAX_RESTARTS + 1} times."
    )


class _Walk:
    """Judges a list by its progress, since neither its tokens nor its count can be trusted."""

    def __init__(self, headway: Headway, *, resumed: bool) -> None:
        self.pages = self.count = 0
        self.size: int | None = None
        self._resumed = resumed
        self._resent = resumed
        self._shifted = False
        self._headway = headway
        self._empty = 0
        # A fixed table of hashes. A collision hides one new id, never a whole run of pages.
        self._met = bytearray(1 << 22)

    def page(self, answer: Answer) -> Page:
        headers = headers_of(answer.content)
        self._resent |= answer.retried and self.pages > 0
        self.pages += 1
        self.count += len(headers)
        # When a list shrinks under an offset, a record slides back onto a page already read.
        self._shifted |= (answer.size or inf) < (self.size or 0)
        self.size = self.size if answer.size is None else answer.size
        self._judge(headers)
        page = Page(
            headers,
            answer.token,
            self.size,
            self.count,
            stamp_of(answer.date),
            answer.retried,
            answer.repaired,
        )
        return page if answer.token else self.end(page)

    def end(self, page: Page) -> Page:
        counted = self.size is not None and not self._resumed
        page.short = counted and self.count < (self.size or 0)
        page.gap = self._shifted or (self._resent and (page.short or not counted))
        return page

    def _judge(self, headers: list[Header]) -> None:
        met, news = self._met, 0
        for header in headers:
            code = hash(header.identifier)
            place, bit = code & 0x3FFFFF, 1 << (code >> 22 & 7)
            news |= ~met[place] & bit
            met[place] |= bit
        self._empty = 0 if headers else self._empty + 1
        if headers:
            self._headway.note(len(headers) if news else 0)
        if self._empty > MAX_EMPTY_PAGES:
            raise BadReplyError(f"The repository sent over {MAX_EMPTY_PAGES} empty pages in a row.")
