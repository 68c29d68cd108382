"""The demo catalogue in a real Chromium."""

import pytest

from tests.serve.web.serving import start_site
from tests.sheaf import Sheaf

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

RECORD = "/record/demo:oai:saltmere.example:"
PHONE = {"width": 320, "height": 700}
DESK = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Sheaf(tmp_path_factory.mktemp("demo")) as sheaf, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHEAF_HOME", str(sheaf.home))
        sheaf("demo", "--no-serve")
        yield start_site(sheaf)


@pytest.fixture
def open_page(browser, site):
    """A page that fails the test if it logs an error or asks another host for anything."""
    faults, contexts, origin = [], [], str(site.base_url)

    def open_page(**options):
        contexts.append(browser.new_context(base_url=origin, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        own = (origin, "data:", "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def viewer_of(site, query):
    hit = site.get("/search.json", params={"q": "courier december"}).json()["hits"][0]
    canvas = site.get(f"/iiif/record/{hit['id']}/manifest.json").json()["items"][0]["id"]
    return f"{canvas}?q={query}"


def test_a_reader_gets_from_a_word_to_its_place_on_a_page_by_keyboard(open_page):
    page = open_page(viewport=DESK)
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("dredger\n")
    page.get_by_role("link", name="Inside documents").press("Enter")
    page.get_by_role("link", name="3 December 1897").press("Enter")
    expect(page.locator(".page-text mark")).to_have_text(["DREDGER", "dredger"])
    expect(page.locator(".found")).to_have_count(2)
    word = page.locator(".found").first
    before = word.bounding_box()["width"]
    with page.expect_response(lambda answer: "default.jpg" in answer.url) as tile:
        for _ in range(3):
            page.get_by_role("button", name="Zoom in").press("Enter")
    assert tile.value.status == 200
    page.wait_for_function(
        "(w) => document.querySelector('.found').offsetWidth > w", arg=before * 2
    )


def test_without_scripts_the_page_and_its_hits_are_still_shown(open_page, site):
    page = open_page(java_script_enabled=False, viewport=PHONE)
    page.goto("/search?q=harbour")
    page.get_by_text("Refine these results").click()
    page.get_by_role("link", name="Photographs").first.click()
    expect(page.locator(".chips")).to_contain_text("Photographs")
    with page.expect_response(lambda answer: "default.jpg" in answer.url) as still:
        page.goto(viewer_of(site, "dredger"))
    assert still.value.status == 200
    expect(page.locator(".table rect")).to_have_count(2)
    page.get_by_label("Page", exact=False).and_(page.locator("input")).fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#text-heading")).to_contain_text("page 2")


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESK), ("dark", PHONE)])
def test_no_page_has_a_serious_accessibility_fault_or_overflows(
    open_page, site, tools, scheme, viewport
):
    axe = (tools / "node_modules/axe-core/axe.min.js").read_text()
    page = open_page(color_scheme=scheme, viewport=viewport)
    for path in (
        "/",
        "/search?q=harbour&level=item",
        "/search/pages?q=dredger",
        f"{RECORD}harbour-trust~sht-2-1",
        f"{RECORD}lode-shipping~lsc-1",
        viewer_of(site, "dredger"),
        "/about",
        "/data/mirror",
        "/data/mirror/records?_size=3&level=item",
    ):
        page.goto(path)
        page.evaluate(axe)
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        serious = [
            (fault["id"], fault["nodes"][0]["html"], fault["nodes"][0]["failureSummary"])
            for fault in found["violations"]
            if fault["impact"] in ("serious", "critical")
        ]
        assert serious == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], path


def test_arabic_runs_from_right_to_left(open_page):
    page = open_page()
    page.goto(f"{RECORD}lode-shipping~lsc-1-5")
    expect(page.locator("h1")).to_have_css("direction", "rtl")
    expect(page.locator(".description > .prose")).to_have_css("direction", "rtl")
