"""Each limit on one reply, at its edge."""

import gzip
import socket
import threading

import pytest

from harvest.catalogue import Catalogue, HarvestSettings
from harvest.challenges import is_challenge, is_challenge_or_notice
from harvest.client import Client
from harvest.errors import EndlessListError, TooLargeError, UnavailableError
from harvest.headway import Headway
from harvest.outages import Outage
from harvest.sources.atom.pages import Page
from harvest.sources.web_pages import parse_html
from index.errors import UsageError
from tests.upstreams.server import HANG_UP, FakeServer, Response


def client_for(origin, **settings):
    catalogue = Catalogue(name="town", url=origin, rate=0)
    return Client(catalogue, HarvestSettings(retry_wait=0, **settings))


@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, lambda b: gzip.compress(b[:9]) + gzip.compress(b[9:]) + bytes(9)],
    ids=["plain", "gzip", "two padded members"],
)
def test_a_reply_is_read_up_to_the_last_byte_allowed(pack):
    with FakeServer() as server, client_for(server.origin, max_response_mb=1) as client:
        server.fail(lambda _: True, lambda asked: Response(pack(b"x" * int(asked.path[1:]))))
        assert client.get(f"{server.origin}/{2**20}").body == b"x" * 2**20
        with pytest.raises(TooLargeError):
            client.get(f"{server.origin}/{2**20 + 1}")


@pytest.mark.parametrize(
    ("markup", "most", "cause"),
    [
        (lambda n: "<div>" * n, 2000, "deep"),
        (lambda n: "<x-card></span>" * n, 2000, "deep"),
        (lambda n: "<div><!--</div>-->" * n, 2000, "deep"),
        (lambda n: "<br>" * n, 500_000, "tags"),
        (lambda n: "".join(f"<b id={i}>" for i in range(n)) + "<p>x" * 2000, 235, "tags"),
        (lambda n: "<p" + "".join(f" attribute{i}" for i in range(n)) + ">", 1000, "attributes"),
    ],
)
def test_a_page_is_read_up_to_each_limit(markup, most, cause):
    assert parse_html(markup(most)).body
    with pytest.raises(TooLargeError, match=cause):
        parse_html(markup(most + 1))


def test_a_list_within_a_list_is_read_once():
    nested = "<ul><li>x" * 1500 + "</li></ul>" * 1500
    page = Page(f'<p><div id="content"><div class="field"><h3>A</h3><div>{nested}', "")
    assert [entry.text() for entry in page.fields[0].entries] == ["x" * 1500]


def test_headers_that_trickle_count_as_silence():
    def drip(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX: ")
            while not done.wait(0.02):
                connection.sendall(b"x")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=[listener], daemon=True).start()
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with client_for(origin, timeout=0.2) as client:
            with pytest.raises(UnavailableError, match="in time"):
                client.get(origin, attempts=1)
            done.set()


def test_addresses_that_hang_do_not_cost_the_others_their_turn():
    with FakeServer() as server, client_for(server.origin, timeout=0.3) as client:
        server.fail(
            lambda asked: "hangs" in asked.target, lambda _: server.closing.wait() and HANG_UP
        )
        for number in range(6):
            with pytest.raises(UnavailableError, match="in time"):
                client.get(f"{server.origin}/hangs/{number}", attempts=1)
        assert client.get(f"{server.origin}/healthy").status == 404


def test_tries_after_a_silence_are_short_unless_the_server_is_known_to_be_slow():
    outage = Outage()
    assert outage.silence_to_allow(70) == 70
    outage.note_failure(began=0, silences=9)
    assert outage.silence_to_allow(70) == 1
    outage.note_answer_time(12)
    assert outage.silence_to_allow(70) == 24


def test_a_list_may_double_while_it_is_read_but_not_grow_for_ever():
    headway = Headway(HarvestSettings())
    headway.note(10_200, total=100)
    with pytest.raises(EndlessListError, match="counted 100"):
        headway.note(1, total=99_999)


def test_a_sign_in_form_with_a_captcha_is_no_challenge():
    form = b"<title>Sign in</title><div class=g-recaptcha>"
    assert not is_challenge_or_notice(form, {}) and is_challenge(form, {}, by_hints=True)
    assert is_challenge(b"", {"cf-mitigated": "challenge"})


def test_a_proxy_is_taken_as_curl_takes_it(monkeypatch):
    with FakeServer() as proxy, client_for("http://town.invalid") as client:
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.setenv("http_proxy", "socks4://127.0.0.1:1")
        with pytest.raises(UsageError, match="HTTP_PROXY"):
            client.get("http://town.invalid/")
        monkeypatch.setenv("http_proxy", proxy.origin.removeprefix("http://"))
        assert client.get("http://town.invalid/").status == 404
        assert proxy.requests[0].target == "http://town.invalid/"
