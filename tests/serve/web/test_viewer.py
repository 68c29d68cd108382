import json
import shutil

from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, link, publish_file, start_site, texts, visit

PAGES = ["Contents", "The dredger sank.", "Nothing to report.", "Dredgers are dear.", "Index"]


def test_next_and_previous_hit_step_between_the_pages_that_hold_the_words(sheaf, oai):
    publish_file(oai, "Log", text_pdf(PAGES))
    harvest(sheaf, oai)
    site = start_site(sheaf)
    results = visit(site, "/search", q="dredger")
    assert site.get(results.css_first(".hits img").attributes["src"]).status_code == 200
    page = visit(site, results.css_first(".hits .mount").attributes["href"])
    assert texts(page, ".page-text .prose") == [PAGES[1]]
    assert "href" not in page.css_first("[aria-label=Hits] a").attributes

    # The PDF writes its line from 72 points in, 92 down, on a page 612 wide.
    [(x, y, _, height)] = json.loads(page.css_first(".stage").attributes["data-boxes"])
    information = json.loads(page.css_first(".stage").attributes["data-information"])
    points = information["width"] / 612
    assert 90 < x / points < 100
    assert y / points < 92 < (y + height) / points

    page = visit(site, link(page, "a", "Next hit"))
    assert texts(page, ".page-text mark") == ["Dredgers"]
    assert texts(visit(site, link(page, "a", "Previous hit")), "#text-heading") == [
        "Text of page 2"
    ]


def test_a_file_is_sent_unchanged_as_an_attachment_and_in_ranges(sheaf, oai):
    publish_file(oai, "Log", content := text_pdf(PAGES))
    file = harvest(sheaf, oai)["log.pdf"]
    site = start_site(sheaf)
    answer = site.get(f"/files/{file}")
    assert answer.content == content
    assert answer.headers["content-disposition"] == 'attachment; filename="log.pdf"'
    assert site.get(f"/files/{file}", headers={"Range": "bytes=0-3"}).content == b"%PDF"
    assert "pages 1 to 5" in texts(visit(site, f"/view/{file}/6", 404), ".lede")[0]


def test_the_text_is_shown_when_the_image_cannot_be(sheaf, oai):
    publish_file(oai, "Log", text_pdf(PAGES))
    file = harvest(sheaf, oai)["log.pdf"]
    shutil.rmtree(sheaf.home / "files")
    oai.stop()
    page = visit(start_site(sheaf), f"/view/{file}/2", q="dredger")
    assert texts(page, ".page-text mark") == ["dredger"]
    assert "not in the cache" in texts(page, ".page-text .notice")[0]


def test_a_page_can_be_cited(sheaf, oai):
    log = publish_file(oai, "Log", text_pdf(PAGES))
    file = harvest(sheaf, oai)["log.pdf"]
    cited = texts(visit(start_site(sheaf), f"/view/{file}/4"), ".cited")
    assert cited == [f"{sheaf('export', log.id).stdout.strip()} log.pdf, page 4."]
