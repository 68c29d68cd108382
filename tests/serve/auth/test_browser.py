"""The SDK's OAuth client and a real Chromium, signing in together."""

import queue
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp.client.oauth import BrowserAuth

from tests.serve.auth.clients import assistant_at, origin
from tests.serve.auth.keyed import EDITOR, key_site

playwright = pytest.importorskip("playwright.sync_api")


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(90_000)
        yield context.new_page()


def enter_key(page, key):
    page.get_by_label("Your API key").fill(key)
    page.get_by_role("button", name="Sign in").click()


@pytest.mark.parametrize("path", ["/mcp", "/mcp-auth"])
def test_an_assistant_signs_in_through_the_page(sheaf, town, probes, page, path):
    site, opened = key_site(sheaf), queue.Queue()

    async def open_url(url):
        opened.put(url)

    def work():
        auth = BrowserAuth("Reading assistant", open_url=open_url)
        return assistant_at(sheaf, site, path=path, auth=auth)("shown_key")

    with ThreadPoolExecutor(1) as pool:
        shown = pool.submit(work)
        page.goto(opened.get(timeout=90))
        playwright.expect(page.locator("main")).to_contain_text("Reading assistant")
        playwright.expect(page.locator("main")).to_contain_text("Send proposals")
        enter_key(page, "mistyped")
        playwright.expect(page.get_by_role("alert")).to_contain_text("refused that key")
        enter_key(page, EDITOR)
        assert shown.result(timeout=90)["secret"] == EDITOR


def test_staff_sign_in_and_use_their_pages(sheaf, town, probes, page, oai):
    site, faults = key_site(sheaf), []
    assistant_at(sheaf, site, EDITOR)("shown_key")
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.goto(f"{origin(site)}/staff/usage")
    enter_key(page, EDITOR)
    playwright.expect(page.locator("#keys")).to_contain_text("(you)")
    assert page.locator("#days rect").bounding_box()["height"] > 50
    page.get_by_role("link", name="Catalogues").click()
    page.get_by_label("Address").fill(oai.url)
    page.get_by_role("button", name="Add for 7 days").click()
    playwright.expect(page.get_by_role("alert")).to_contain_text("not a public address")
    assert not faults
