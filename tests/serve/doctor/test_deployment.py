import itertools

import pytest

from index.errors import UsageError
from serve.doctor.deployment import site_of
from tests.serve.web.serving import start_site
from tests.upstreams.server import HANG_UP, FakeServer, Response


class Proxy(FakeServer):
    """Passes requests on to a site, except for the headers that it is told to drop."""

    site = None
    dropped = ()

    def answer(self, request):
        headers = {k: v for k, v in request.headers.items() if k.lower() not in self.dropped}
        reply = self.site.request(
            request.method, request.target, headers=headers, content=request.body
        )
        passed = {"content-type", "www-authenticate", "location"} - {*self.dropped}
        kept = {name.title(): reply.headers[name] for name in passed & reply.headers.keys()}
        return Response(reply.content, reply.status_code, kept)


@pytest.fixture
def proxy(sheaf):
    proxy = sheaf.enter_context(Proxy())
    proxy.site = start_site(sheaf, public_url=proxy.origin, auth="catalogue-key")
    return proxy


def verdicts(sheaf, url, code=0):
    """Those of the checks that are not ok."""
    findings = sheaf.json("doctor", url, code=code)["findings"]
    return {f["check"]: f["verdict"] for f in findings if f["verdict"] != "ok"}


def test_a_sound_server_passes_every_check(sheaf, proxy):
    assert verdicts(sheaf, f"{proxy.origin}/mcp") == {}


def test_a_closed_server_is_healthy_and_its_tools_go_unchecked(sheaf):
    sheaf.home.mkdir(exist_ok=True)
    catalogue = "[catalogues.town]\nurl = 'https://town.example'\nkind = 'invenio'\n"
    (sheaf.home / "sheaf.toml").write_text(catalogue)
    site = start_site(sheaf, auth="catalogue-key", require_sign_in=True)
    skipped = {"mcp 2025-11-25": "skipped", "mcp 2026-07-28": "skipped"}
    assert verdicts(sheaf, site.base_url) == {"health": "warning", **skipped}


@pytest.mark.parametrize(
    ("header", "check"),
    [
        ("host", "host check"),
        ("origin", "origin check"),
        ("mcp-method", "mcp 2026-07-28"),
        ("www-authenticate", "sign-in"),
    ],
)
def test_a_proxy_that_drops_a_header_is_caught(sheaf, proxy, header, check):
    proxy.dropped = [header]
    assert verdicts(sheaf, proxy.origin, code=1) == {check: "failed"}


@pytest.mark.parametrize(
    ("path", "status", "checks"),
    [
        ("/mcp", 502, ["mcp 2025-11-25", "mcp 2026-07-28", "origin check"]),
        ("/.well-known/oauth-protected-resource/mcp", 404, ["sign-in"]),
        ("/.well-known/oauth-authorization-server", 404, ["sign-in"]),
        ("/staff/usage", 200, ["staff pages"]),
        ("/secret.key", 200, ["private files"]),
    ],
)
def test_a_proxy_that_answers_a_path_itself_is_caught(sheaf, proxy, path, status, checks):
    proxy.fail(lambda request: request.path == path, Response("Something else", status))
    assert verdicts(sheaf, proxy.origin, code=1) == dict.fromkeys(checks, "failed")


def test_links_to_another_address_are_pointed_out(sheaf):
    site = start_site(sheaf, public_url="https://old.example")
    said = sheaf("doctor", site.base_url).stdout
    assert "Its links start with https://old.example" in said and "1 warning." in said


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (HANG_UP, "No answer from"),
        (Response("", 421), "Set public_url to"),
        (Response("", 308, {"Location": "/elsewhere"}), "redirects to /elsewhere"),
        (Response("<h1>Bad gateway</h1>", 502), "answers 502"),
        (Response(itertools.repeat(b"[" * 65536)), "not as Sheaf"),
    ],
)
def test_what_is_not_sheaf_gets_one_fault_and_one_request(sheaf, answer, said):
    server = sheaf.enter_context(FakeServer())
    server.fail(lambda _: True, answer)
    printed = sheaf("doctor", server.origin, code=1).stdout
    assert said in printed and "1 fault, 0 warnings" in printed
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("pasted", "site"),
    [
        (" Archive.Example.org ", "https://archive.example.org"),
        ("https://archive.example.org:443/search?q=x", "https://archive.example.org"),
        ("localhost:8000/mcp", "http://localhost:8000"),
        ("[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(pasted, site):
    assert site_of(pasted) == site


@pytest.mark.parametrize("pasted", ["", "ftp://a.example", "http://[", "a:b@c.example", "xn--"])
def test_what_is_no_address_is_refused(pasted):
    with pytest.raises(UsageError):
        site_of(pasted)
