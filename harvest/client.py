"""The one way out: every request to a catalogue passes these guards.

It talks to httpx's transport rather than its client, so there is no cookie jar, no `.netrc` and
no redirect that was not checked here.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from typing import Any, Self, overload
from urllib.parse import quote, urlencode

import httpx

from harvest.addresses import on_file_host, public_address, same_origin
from harvest.catalogue import Catalogue, HarvestSettings
from harvest.errors import (
    BadReplyError,
    BrokenPageError,
    ForbiddenUrlError,
    PassingError,
    StoppedError,
    UnavailableError,
)
from harvest.outages import GIVE_UP_SECONDS, Outage
from harvest.pacing import pacer_for, quota_wait, retry_after
from harvest.reply import Reply, whole_body
lazy from harvest.transport import transport_for

Params = Mapping[str, str | int] | list[tuple[str, str]]
Headers = Mapping[str, str]

ATTEMPTS = 6
MAX_REDIRECTS = 5
CONNECT_SECONDS = 10
SILENT = "it did not answer in time"

REDIRECTS = frozenset({301, 302, 303, 307, 308})
PASSING_STATUSES = frozenset({408, 425, 429, *range(500, 600)}) - {501}


class Client:
    def __init__(
        self,
        catalogue: Catalogue,
        settings: HarvestSettings,
        *,
        attempts: int = ATTEMPTS,
        on_wait: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        self.catalogue = catalogue
        self.settings = settings
        self.origin = _url(catalogue.url)
        self.requests = 0
        self.retries = 0
        self._stop = threading.Event()
        self._attempts = attempts
        self._on_wait = on_wait
        self._transports: dict[tuple[str, str], httpx.HTTPTransport] = {}
        contact = quote(settings.contact, safe="@:/+") or "no contact set"
        self.user_agent = f"Sheaf/{version('sheaf-mirror')} (catalogue mirror; {contact})"
        self._outages: dict[bytes, Outage] = defaultdict(Outage)

    @overload
    def get(
        self,
        url: str,
        params: Params | None = None,
        *,
        headers: Headers | None = None,
        key: Headers | None = None,
        attempts: int | None = None,
    ) -> Reply: ...
    @overload
    def get[T](
        self,
        url: str,
        params: Params | None = None,
        *,
        headers: Headers | None = None,
        key: Headers | None = None,
        attempts: int | None = None,
        read: Callable[[Reply], T],
    ) -> T: ...
    def get(
        self,
        url: str,
        params: Params | None = None,
        *,
        headers: Headers | None = None,
        key: Headers | None = None,
        attempts: int | None = None,
        read: Callable[[Reply], Any] = lambda reply: reply,
    ) -> Any:
        """Fetch a page of the catalogue, retrying outages, 429 and 5xx. Other statuses come back.

        `key` holds secret headers, which follow no redirect. `read` interprets the reply, and
        may raise `PassingError` to have it fetched again.
        """
        target = _url(url, params)

        def attempt(retried: bool) -> Any:
            with self._opened(target, {"Accept-Encoding": "gzip", **(headers or {})}, key) as got:
                return read(self._reply(got, retried))

        return self._retrying(target, attempt, attempts)

    def download[T](
        self,
        url: str,
        read: Callable[[httpx.Response], T],
        *,
        headers: Headers | None = None,
        key: Headers | None = None,
        attempts: int | None = None,
    ) -> T:
        """Stream a file, also from a file host, to `read`, which starts afresh on each retry."""
        target = _url(url)

        def attempt(_retried: bool) -> T:
            plain = {"Accept-Encoding": "identity", **(headers or {})}
            with self._opened(target, plain, key, files=True) as response:
                return read(response)

        return self._retrying(target, attempt, attempts)

    def send(
        self,
        method: str,
        url: str,
        params: Params | None = None,
        *,
        headers: Headers | None = None,
        key: Headers | None = None,
        json: object = None,
        content: bytes | Iterable[bytes] | None = None,
    ) -> Reply:
        """Make one request, never repeated or redirected. Only one with no key may go to a file
        host. `UnavailableError` leaves open whether it arrived.
        """
        target = _url(url, params)
        self._admit(target, files=not key)
        try:
            sent = {**(headers or {}), **(key or {})}
            with closing(self._request(method, target, sent, json=json, content=content)) as got:
                return self._reply(got, retried=False)
        except (httpx.RequestError, PassingError) as error:
            raise UnavailableError(f"No answer from {target.host}: {_cause(error)}.") from error

    def allows(self, url: str, *, files: bool = False) -> bool:
        """Whether a request to this address would be let out."""
        try:
            self._admit(_url(url), files=files)
        except ForbiddenUrlError:
            return False
        return True

    def pause(self, seconds: float) -> None:
        """Wait, unless the run is stopped first."""
        if seconds >= 3:
            self._on_wait(seconds)
        if self._stop.is_set() or (seconds > 0 and self._stop.wait(seconds)):
            raise StoppedError

    def stop(self) -> None:
        """Make every wait and every later request, in any thread, raise `StoppedError`."""
        self._stop.set()

    def close(self) -> None:
        self.stop()
        for transport in list(self._transports.values()):
            transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _retrying[T](self, url: httpx.URL, attempt: Callable[[bool], T], attempts: int | None) -> T:
        outage = self._outages[url.netloc]
        earlier = outage.under_way_since()
        started, asked_for, failures = earlier or time.monotonic(), 0.0, 0
        causes: set[str] = set()
        while True:
            silences = outage.silences
            try:
                result = attempt(failures > 0)
            except httpx.RequestError as error:
                if "CERTIFICATE_VERIFY_FAILED" in str(error):
                    raise UnavailableError(
                        f"The certificate of {url.host} cannot be verified. If you trust its "
                        "issuer, name a file that holds the chain in SSL_CERT_FILE."
                    ) from error
                fault = PassingError(_cause(error))
            except PassingError as error:
                fault = error
            except Exception:
                # Such as a file that is refused: no good news, but the server is up.
                outage.end()
                raise
            else:
                outage.end()
                return result
            failures += 1
            causes.add(str(fault))
            spent = time.monotonic() - started - asked_for
            asked_for += fault.retry_after or 0
            silences = silences + 1 if str(fault) == SILENT else 0
            outage.note_failure(began=time.monotonic() - spent, silences=silences)
            if asked_for > self.settings.max_wait:
                raise UnavailableError(
                    f"{url.host} asks for a wait of {fault.retry_after:,.0f} s. Try again later."
                ) from fault
            out_of_time = (earlier or failures > 1) and spent > GIVE_UP_SECONDS
            if out_of_time or failures >= min(attempts or ATTEMPTS, self._attempts):
                kind = BrokenPageError if fault.broken and len(causes) == 1 else UnavailableError
                tries = f" ({failures} attempts)" if failures > 1 else ""
                raise kind(f"Cannot read from {url.netloc.decode()}: {fault}{tries}.") from fault
            self.retries += 1
            backoff = self.settings.retry_wait * 2 ** (failures - 1)
            if fault.retry_after is not None:
                pacer_for(url.netloc).hold(fault.retry_after)
            self.pause(max(backoff, fault.retry_after or 0))

    @contextmanager
    def _opened(
        self, url: httpx.URL, headers: Headers, key: Headers | None, *, files: bool = False
    ) -> Iterator[httpx.Response]:
        for hop in range(MAX_REDIRECTS + 1):
            self._admit(url, files=files and not key, redirected=hop > 0)
            with closing(self._request("GET", url, {**headers, **(key or {})})) as response:
                status = response.status_code
                if status in PASSING_STATUSES:
                    raise PassingError(
                        f"it answered {status} {response.reason_phrase[:40]}".strip(),
                        # InvenioRDM sends Retry-After with every reply, errors included.
                        retry_after=retry_after(response.headers) if status in (429, 503) else None,
                        broken=status == 500,
                    )
                if status not in REDIRECTS or "location" not in response.headers:
                    yield response
                    return
            url, key = _url(response.headers["location"], base=url), None
        raise BadReplyError(f"{url.host} redirects more than {MAX_REDIRECTS} times in a row.")

    def _admit(self, url: httpx.URL, *, files: bool, redirected: bool = False) -> None:
        ours = same_origin(url, self.origin) or (
            files and on_file_host(url, self.catalogue.file_hosts)
        )
        if not ours or url.userinfo:
            place = f"{url.scheme}://{url.netloc.decode()}"
            advice = "add it to `file_hosts`" if files else "use that as the catalogue's address"
            lead = "The catalogue redirects to" if redirected else "The catalogue points to"
            raise ForbiddenUrlError(f"{lead} {place}. If you trust it, {advice}.", str(url))

    def _request(
        self, method: str, url: httpx.URL, headers: Headers, **body: Any
    ) -> httpx.Response:
        pacer, rate = pacer_for(url.netloc), self.catalogue.rate
        wait = pacer.reserve(1 / rate if rate else 0)
        if wait > self.settings.max_wait:
            raise UnavailableError(f"{url.host} asks for a wait of {wait:,.0f} s. Try again later.")
        self.pause(wait)
        sent = {"User-Agent": self.user_agent, "Accept": "*/*", **headers}
        request = httpx.Request(method, url, headers=sent, **body)
        outage = self._outages[url.netloc]
        silence = outage.silence_to_allow(self.settings.timeout)
        timeout = httpx.Timeout(silence, connect=min(CONNECT_SECONDS, silence))
        request.extensions["timeout"] = timeout.as_dict()
        if self.catalogue.trial_until is not None:
            # Connect to the very address that was checked, so that DNS cannot change its answer.
            request.url = url.copy_with(host=public_address(url.host))
            request.extensions["sni_hostname"] = url.raw_host.decode()
        self.requests += 1
        transport, asked_at = self._transport(url), time.monotonic()
        response = transport.handle_request(request)
        if response.status_code not in PASSING_STATUSES:
            outage.note_answer_time(time.monotonic() - asked_at)
        request.url = url
        response.request = request
        if response.status_code != 429:
            pacer.hold(min(quota_wait(response.headers), self.settings.max_wait))
        return response

    def _reply(self, response: httpx.Response, retried: bool) -> Reply:
        limit = int(self.settings.max_response_mb * 2**20)
        began = time.monotonic()
        body = whole_body(response, limit, seconds=3 * self.settings.timeout)
        self._outages[response.url.netloc].note_answer_time(time.monotonic() - began)
        return Reply(response.status_code, response.url, response.headers, body, retried)

    def _transport(self, url: httpx.URL) -> httpx.HTTPTransport:
        server = (url.scheme, url.host)
        if server not in self._transports:
            self._transports.setdefault(server, transport_for(url))
        return self._transports[server]


def _url(text: str, params: Params | None = None, base: httpx.URL | None = None) -> httpx.URL:
    """Add parameters to an address, keeping any query that it already has."""
    if params:
        address = text.partition("#")[0]
        text = address + ("&" if "?" in address else "?") + urlencode(params, quote_via=quote)
    try:
        url = base.join(text) if base else httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host
    except httpx.InvalidURL, ValueError:
        usable = False
    if not usable:
        raise ForbiddenUrlError(f"{text[:100]!r} is not a web address.", text)
    return url


def _cause(error: Exception) -> str:
    if isinstance(error, httpx.ConnectTimeout):
        return "cannot connect (timed out)"
    if isinstance(error, httpx.TimeoutException):
        return SILENT
    if isinstance(error, httpx.ConnectError):
        return f"cannot connect ({error})"
    if isinstance(error, httpx.LocalProtocolError):
        # The library's message would quote the header, which may be a key.
        return "a header holds characters that HTTP forbids"
    return str(error) if isinstance(error, PassingError) else f"the connection broke ({error})"
