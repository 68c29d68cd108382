import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from serve.auth import signed_links
from serve.auth.sessions import own_page
from tests.render.pdfs import text_pdf
from tests.serve.auth.clients import assistant_at, bearer, message, proof_on, rpc
from tests.serve.auth.keyed import READER, key_site, keyed_catalogue
from tests.serve.web.serving import harvest, publish_file

BROWSER = {"Accept": "text/html"}


def closed_site(sheaf, toolsets=()):
    keyed_catalogue(sheaf, "home")
    return key_site(sheaf, toolsets, require_sign_in=True)


def test_nothing_is_shown_before_signing_in(sheaf):
    site = closed_site(sheaf)
    paths = ["/", "/search.json", "/search.csv", "/record/town:1", "/data/mirror.json", "/metrics"]
    paths += ["/files/1", "/iiif/image/1-1/info.json", "/no-such-page"]
    assert {path: site.get(path).status_code for path in paths} == dict.fromkeys(paths, 401)
    assert rpc(site, message("tools/list")).status_code == 401
    assert site.get("/healthz").json() == {"status": "stale"}
    assert site.get("/static/site.css").status_code == 200
    assert site.get("/search.json", headers=bearer(READER)).status_code == 200


def test_a_reader_signs_in_returns_to_their_page_and_signs_out(sheaf):
    site = closed_site(sheaf)
    door = site.get("/search?q=a%20b", headers=BROWSER, follow_redirects=True)
    then = re.search(r'name="next" value="(.*?)"', door.text)[1]
    entered = site.post("/sign-in", data={"key": READER, "next": then})
    assert entered.headers["location"] == "/search?q=a%20b"
    assert "HttpOnly" in entered.headers["set-cookie"]
    assert site.get("/search").status_code == 200
    stolen = dict(site.cookies)
    assert site.post("/sign-out", data={"proof": "guessed"}).status_code == 403
    site.post("/sign-out", data={"proof": proof_on(site, "/account")})
    site.cookies.update(stolen)
    assert site.get("/search").status_code == 401


@given(st.text("/\\\t\n:.a@", max_size=6))
def test_signing_in_never_leads_to_another_site(wanted):
    assert re.fullmatch(r"/([^/\\\s][^\\\s]*)?", own_page(wanted))


@pytest.fixture
def log(sheaf, oai):
    record = publish_file(oai, "Log", text_pdf(["One", "Two"]))
    return record, harvest(sheaf, oai)["log.pdf"]


def test_a_link_to_an_image_opens_that_image_alone_until_it_expires(sheaf, log, monkeypatch):
    site = closed_site(sheaf, ["read"])
    assistant = assistant_at(sheaf, site, READER)

    def link():
        return assistant("render_pdf_pages", file_id=log[1], pages=[1])["pages"][0]["url"]

    url = link()
    assert site.get(url).headers["content-type"].startswith("image/")
    altered = [
        url.replace("/pages/1", "/pages/2"),
        url.removesuffix("/pages/1"),
        url.replace("/signed/", "/signed/9"),
        re.sub(r"/signed/[^/]+", "", url),
        re.sub(r"/files(/signed/[^/]+).*", r"/staff\1/usage", url),
    ]
    assert [site.get(each).status_code for each in altered] == [401] * len(altered)
    monkeypatch.setattr(signed_links, "LINK_SECONDS", -1)
    assert site.get(link()).status_code == 401
    assert site.get(link(), headers=bearer(READER)).status_code == 200


def test_a_viewer_can_zoom_by_a_signed_service_but_not_prolong_it(sheaf, log, monkeypatch):
    site = closed_site(sheaf)
    manifest = site.get(f"/iiif/record/{log[0].id}/manifest.json", headers=bearer(READER)).json()
    service = manifest["items"][0]["items"][0]["items"][0]["body"]["service"][0]["id"]
    assert site.get(f"{service}/0,0,64,64/max/0/default.jpg").status_code == 200
    assert site.get(f"{service[:-1]}2/info.json").status_code == 401
    monkeypatch.setattr(signed_links, "LINK_SECONDS", 99_999)
    assert site.get(f"{service}/info.json").json()["id"] == service
