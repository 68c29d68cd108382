"""The guards on every request."""

import gzip
import itertools
import ssl
from datetime import UTC, datetime

import httpx
import pytest

from harvest.addresses import is_public, on_file_host, same_origin
from harvest.catalogue import Catalogue, HarvestSettings
from harvest.client import Client
from harvest.errors import BadReplyError, ForbiddenUrlError, TooLargeError, UnavailableError
from harvest.pacing import Pacer, quota_wait, retry_after
from tests.upstreams.server import FakeServer, Response

KEY = {"X-Key": "secret"}


class Recording(Client):
    """Notes its waits in place of making them."""

    def __init__(self, server, settings=None, **options):
        catalogue = Catalogue(name="town", url=server.origin, **({"rate": 0} | options))
        super().__init__(catalogue, HarvestSettings(**(settings or {})))
        self.waits = []

    def pause(self, seconds):
        if seconds:
            self.waits.append(seconds)


@pytest.fixture
def server():
    with FakeServer() as fake:
        yield fake


@pytest.fixture
def other():
    with FakeServer() as fake:
        fake.fail(always, Response("elsewhere"))
        yield fake


def always(_request):
    return True


def redirect(server, path, to):
    server.fail(lambda request: request.path == path, Response("", 302, {"Location": to}))


def test_requests_name_a_contact_and_carry_no_cookie_or_netrc(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login staff password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.fail(always, Response("ok", headers={"Set-Cookie": "session=staff"}))
    with Recording(server, {"contact": "me@example.org\r\nX: é"}) as client:
        client.get(server.origin)
        client.get(server.origin)
    headers = server.requests[-1].headers
    assert headers["User-Agent"].startswith("Sheaf/")
    assert "me@example.org" in headers["User-Agent"]
    assert not {"Cookie", "Authorization", "X"} & set(headers)


def test_a_redirect_is_followed_only_within_the_catalogue_and_without_its_key(server, other):
    redirect(server, "/near", "/there")
    redirect(server, "/far", other.origin)
    redirect(server, "/local", "file:///etc/hostname")
    redirect(server, "/round", "/round")
    with Recording(server) as client:
        assert client.get(f"{server.origin}/near", key=KEY).url.path == "/there"
        assert ["X-Key" in request.headers for request in server.requests] == [True, False]
        assert client.send("POST", f"{server.origin}/near").status == 302
        for path in ("/far", "/local"):
            with pytest.raises(ForbiddenUrlError):
                client.get(server.origin + path)
        with pytest.raises(BadReplyError, match="redirects more than"):
            client.get(f"{server.origin}/round")
    assert not other.requests


def test_a_file_host_serves_files_but_gets_no_key_and_no_page_request(server, other):
    redirect(server, "/file", f"{other.origin}/blob")
    with Recording(server, file_hosts=[other.origin.removeprefix("http://")]) as client:
        assert client.download(f"{server.origin}/file", httpx.Response.read) == b"elsewhere"
        with pytest.raises(ForbiddenUrlError):
            client.get(other.origin)
        with pytest.raises(ForbiddenUrlError):
            client.send("PUT", other.origin, key=KEY)
    assert len(other.requests) == 1


@pytest.mark.parametrize("kind", ["endless", "gzip bomb", "gzip within gzip"])
def test_an_oversized_reply_is_refused(server, kind):
    bomb = gzip.compress(bytes(20_000_000))
    bodies = {"endless": itertools.repeat(bytes(65536), 10_000), "gzip bomb": bomb}
    server.fail(always, Response(bodies.get(kind, gzip.compress(bomb))))
    with Recording(server, {"max_response_mb": 1}) as client, pytest.raises(TooLargeError):
        client.get(server.origin)


def test_a_reply_that_trickles_is_given_up_on(server):
    server.fail(always, Response(b"x" for _ in range(3000) if not server.closing.wait(0.02)))
    client = Recording(server, {"timeout": 0.2})
    with client, pytest.raises(UnavailableError, match="in time"):
        client.get(server.origin, attempts=1)


def test_retries_back_off_are_bounded_and_obey_retry_after(server):
    server.fail(always, Response("", 429, {"Retry-After": "40"}), times=1)
    server.fail(always, Response("", 502, {"Retry-After": "900"}))
    with Recording(server) as client, pytest.raises(UnavailableError, match="6 attempts"):
        client.get(server.origin)
    assert client.waits[0] == 40
    assert client.waits[2::2] == [1.5, 3, 6, 12]


def test_requests_are_spaced_at_the_catalogues_rate(server):
    with Recording(server, rate=0.001, settings={"max_wait": 9000}) as client:
        for _ in range(3):
            client.get(server.origin)
    assert [round(wait, -3) for wait in client.waits] == [1000, 2000]
    assert Pacer().reserve(5) == 0


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("120", 120), ("-5", 0), ("nan", 0), ("Sat, 02 Jan 2027 10:01:00 GMT", 60), ("soon", None)],
)
def test_retry_after_counts_from_the_servers_own_clock(value, seconds):
    headers = httpx.Headers({"Retry-After": value, "Date": "Sat, 02 Jan 2027 10:00:00 GMT"})
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(("remaining", "seconds"), [("0", 30), ("1", 0)])
def test_a_spent_quota_is_waited_out(remaining, seconds):
    reset = datetime(2027, 1, 2, 10, 0, 30, tzinfo=UTC).timestamp()
    sent = {"X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": f"{reset:.0f}"}
    assert quota_wait(httpx.Headers({**sent, "Date": "Sat, 02 Jan 2027 10:00:00 GMT"})) == seconds


def test_a_certificate_that_cannot_be_verified_is_explained(tmp_path, monkeypatch):
    import trustme

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with FakeServer(tls=context) as server:
        with Recording(server) as client, pytest.raises(UnavailableError, match="SSL_CERT_FILE"):
            client.get(server.origin)
        authority.cert_pem.write_to_path(tmp_path / "chain.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "chain.pem"))
        with Recording(server) as client:
            assert client.get(server.origin).status == 404


def test_a_trial_catalogue_never_connects_to_a_private_address(server):
    client = Recording(server, trial_until=datetime.now(UTC))
    with client, pytest.raises(ForbiddenUrlError, match="not a public address"):
        client.get(server.origin)
    assert not server.requests


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1%eth0", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_private_addresses_are_recognised_in_every_spelling(address):
    assert not is_public(address)
    assert is_public("93.184.216.34")


@pytest.mark.parametrize(
    ("url", "home", "same"),
    [
        ("https://a.example/x", "http://a.example/", True),
        ("http://a.example/x", "https://a.example/", False),
        ("https://A.example:443/x", "https://a.example/", True),
        ("https://a.example:8443/", "https://a.example/", False),
        ("https://a.example.evil.example/", "https://a.example/", False),
    ],
)
def test_an_origin_may_be_upgraded_to_https_and_nothing_else(url, home, same):
    assert same_origin(httpx.URL(url), httpx.URL(home)) == same
    assert on_file_host(httpx.URL(url), [home]) == same
