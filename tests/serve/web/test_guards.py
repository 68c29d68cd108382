import re
import socket

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.records import Record
from serve.web.guards import Admission, host_name
from serve.web.limits import Allowances, client_key
from serve.web.settings import WebSettings
from tests.serve.web.serving import start_site

EVERY_KIND_OF_ROUTE = [
    "/",
    "/search.json",
    "/static/site.css",
    "/data/mirror",
    "/iiif/image/x-1/info.json",
    "/mcp",
    "/healthz",
    "/metrics",
    "/no-such-page",
]


def test_every_route_refuses_a_foreign_host_or_origin(sheaf):
    site = start_site(sheaf)
    for path in EVERY_KIND_OF_ROUTE:
        assert site.get(path, headers={"Host": "rebound.example"}).status_code == 421, path
        assert site.get(path, headers={"Origin": "https://other.example"}).status_code == 403, path
        assert site.get(path, headers={"Origin": "null"}).status_code == 403, path
    assert site.get("/", headers={"Origin": str(site.base_url)}).status_code == 200


@pytest.mark.parametrize("bound", ["127.0.0.1", "0.0.0.0", "::", ""])
def test_the_host_check_holds_whatever_the_bind_address(bound):
    admission = Admission(WebSettings(host=bound, allowed_hosts=["Room.Example:8080"]))
    for host in ("localhost:8000", "LOCALHOST", "[::1]:80", "room.example", "192.0.2.7:8000"):
        assert admission.admits_host(host, own_address="192.0.2.7"), host
    for host in ("", "other.example", "localhost.other.example", "localhost@x", "192.0.2.8"):
        assert not admission.admits_host(host, own_address="192.0.2.7"), host


def test_only_the_same_origin_and_those_listed_may_call():
    admission = Admission(WebSettings(allowed_origins=["https://Viewer.example:443/"]))
    for origin in ("http://localhost:8000", "http://127.0.0.1:8000", "https://viewer.example"):
        assert admission.admits_origin(origin, "localhost:8000"), origin
    for origin in ("http://localhost:9", "http://viewer.example", "", "http://[", "file://"):
        assert not admission.admits_origin(origin, "localhost:8000"), origin


@given(st.text(), st.text())
def test_no_header_breaks_the_checks(origin, host):
    admission = Admission(WebSettings())
    assert admission.admits_host(host) == (host_name(host) in ("localhost", "127.0.0.1", "::1"))
    assert not admission.admits_origin(f"https://other.example{origin}", "localhost")


def test_behind_a_proxy_links_use_the_public_url_and_only_iiif_is_open_to_all(sheaf):
    sheaf.store(Record("1", "Tide tables"))
    site = start_site(sheaf, public_url="https://archive.example.org")
    public = {"Host": "archive.example.org", "Origin": "https://archive.example.org"}
    feed = site.get("/search.atom", headers=public)
    assert "https://archive.example.org/record/town:1" in feed.text
    viewer = {"Origin": "https://viewer.example"}
    iiif = site.get("/iiif/image/x-1/info.json", headers=viewer)
    assert (iiif.status_code, iiif.headers["access-control-allow-origin"]) == (404, "*")
    assert site.get("/search.json", headers=viewer).status_code == 403
    # Some proxies send their own Host, and some say nothing of the scheme.
    for headers in (public, {"X-Forwarded-For": "192.0.2.1"}):
        moved = site.get("/data", headers=headers)
        assert moved.headers["location"] == "https://archive.example.org/data/"
        assert "http://" not in site.get("/data/mirror/records.json", headers=headers).text


@pytest.mark.parametrize("address", ["archive.example.org", "https://example.org/sheaf"])
def test_a_public_url_that_cannot_work_is_refused_in_one_line(sheaf, monkeypatch, address):
    monkeypatch.setenv("SHEAF_PUBLIC_URL", address)
    assert re.fullmatch(r"Error: SHEAF_PUBLIC_URL: give .*\n", sheaf("serve", code=2).stderr)


def test_a_port_in_use_is_refused_in_one_line(sheaf):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = sheaf("serve", "--port", taken.getsockname()[1], code=1)
    assert re.fullmatch(r"Error: Cannot listen on .* --port\.\n", refused.stderr)


def test_every_answer_carries_a_policy_and_may_not_be_cached(sheaf):
    site = start_site(sheaf)
    for path in EVERY_KIND_OF_ROUTE:
        headers = site.get(path).headers
        assert "default-src 'none'" in headers["content-security-policy"], path
        assert headers["x-content-type-options"] == "nosniff"
        assert "no-cache" in headers["cache-control"], path
    assert "unsafe" not in site.get("/").headers["content-security-policy"]
    assert "Disallow: /search\n" in site.get("/robots.txt").text


def test_a_large_body_is_refused_whether_or_not_it_is_declared(sheaf):
    site = start_site(sheaf, max_request_mb=0.01)
    assert site.post("/mcp", content=b" " * 20_000).status_code == 413
    assert site.post("/mcp", content=iter([b" " * 20_000])).status_code == 413


def test_each_client_has_its_own_rate_and_is_told_when_to_return(sheaf):
    site = start_site(sheaf, requests_per_minute=2)
    answers = [site.get("/about") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 1 <= int(answers[2].headers["retry-after"]) <= 30
    assert site.post("/mcp").status_code == 429
    assert site.get("/healthz").status_code == 200
    assert site.get("/about", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 200


def test_a_client_that_is_no_trusted_proxy_cannot_rename_itself(sheaf):
    site = start_site(sheaf, requests_per_minute=1, trusted_proxies=[])
    answers = [site.get("/about", headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in (1, 2)]
    assert [answer.status_code for answer in answers] == [200, 429]


@pytest.mark.parametrize("per_minute", [1, 7, 1200])
def test_a_client_that_waits_as_told_is_served(per_minute):
    allowances = Allowances(per_minute)
    assert not any(allowances.spend("a", 1000.0) for _ in range(per_minute))
    wait = allowances.spend("a", 1000.0)
    assert wait >= 1
    assert allowances.spend("a", 1000.0 + wait - 1) == 1
    assert allowances.spend("a", 1000.0 + wait) == 0


def test_an_ipv6_network_is_one_client():
    assert client_key("2001:db8::1") == client_key("2001:db8::2") != client_key("2001:db8:1::1")
    assert client_key("::ffff:192.0.2.1") == client_key("192.0.2.1")


def test_a_full_lane_refuses_at_once_and_leaves_the_rest_of_the_site_open(sheaf):
    # Far more than the sockets hold, so the download stays under way while nobody reads it.
    sheaf.store(*(Record(str(n), "Log", descriptions=["." * 30_000]) for n in range(600)))
    site = start_site(sheaf, max_downloads=1)
    small = httpx.HTTPTransport(
        verify=False, socket_options=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)]
    )
    with httpx.Client(transport=small) as slow, slow.stream("GET", f"{site.base_url}/search.csv"):
        refused = site.get("/search.csv")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "10")
        assert site.get("/search").status_code == 200
