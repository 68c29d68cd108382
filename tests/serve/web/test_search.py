import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from index.reading.search_results import FacetValue
from index.records import Record
from serve.web.histogram import MOST_BARS, histogram
from tests.serve.web.serving import link, start_site, texts, visit

ATOM = {"a": "http://www.w3.org/2005/Atom"}


@pytest.fixture
def site(sheaf):
    sheaf.store(
        Record("1", "Harbour plan", date="1874", types=["Map"], languages=["eng"]),
        Record("2", "Harbour chart", date="1879", types=["Map"], languages=["fre"]),
        Record("3", "Letter", date="1901", types=["Letter"], descriptions=["Of the harbour."]),
        Record("4", "Mill deed", date="1650", types=["Deed"]),
    )
    return start_site(sheaf)


def titles(page):
    return texts(page, ".hits h2")


def test_hits_are_ranked_and_their_words_marked(site):
    page = visit(site, "/search", q="harbours")
    assert texts(page, "h1") == ["3 records for harbours"]
    assert titles(page)[-1] == "Letter"
    assert texts(page, ".hits mark") == ["Harbour", "Harbour", "harbour"]


def test_a_facet_is_added_widened_and_removed_by_links(site):
    page = visit(site, link(visit(site, "/search", q="harbour"), "#type a", "Map"))
    assert sorted(titles(page)) == ["Harbour chart", "Harbour plan"]
    assert texts(page, "#type li") == ["Remove Map 2", "Letter 1"]
    assert sorted(texts(page, "#language li")) == ["English 1", "French 1"]
    page = visit(site, link(page, "#type a", "Letter"))
    assert len(titles(page)) == 3
    assert titles(visit(site, link(page, ".chips a", "Remove Type: Map"))) == ["Letter"]


def test_a_bar_of_the_histogram_finds_as_many_records_as_it_says(site):
    bars = visit(site, "/search", q="harbour").css(".histogram li a")
    assert [bar.attributes["title"] for bar in bars] == ["1870s: 2 records", "1900s: 1 record"]
    assert len(titles(visit(site, bars[0].attributes["href"]))) == 2
    everything = visit(site, "/search")
    assert titles(visit(site, link(everything, ".histogram a", "Later"))) == ["Letter"]


@given(st.dictionaries(st.integers(-300, 300), st.integers(1, 10**6), min_size=1))
def test_a_histogram_shows_every_decade_or_a_way_to_it(counts):
    def value(n):
        return f"{n * 10}s" if n >= 0 else f"{-n * 10}–{-n * 10 - 9} BC"

    decades = [FacetValue(value=value(n), count=c) for n, c in counts.items()]
    bars, earlier, later = histogram(decades, None, None)
    assert len(bars) <= MOST_BARS
    assert all(bar.records == counts.get(bar.year // 10, 0) for bar in bars)
    assert (earlier, later) == (min(counts) * 10 < bars[0].year, max(counts) * 10 > bars[-1].year)


def test_sorting_and_years_work_as_a_form_sends_them(site):
    page = visit(site, "/search", q="", from_year="1875", to_year="")
    assert titles(visit(site, link(page, ".sorts a", "Newest"))) == ["Letter", "Harbour chart"]


def test_paging_shows_each_record_once_even_when_hits_are_long(sheaf):
    long = {"creators": [f"{n}" * 120 for n in range(5)], "descriptions": ["word " * 99]}
    sheaf.store(*(Record(str(n), f"{n:02} {'log ' * 70}", **long) for n in range(45)))
    site, seen = start_site(sheaf), []
    page = visit(site, "/search", sort="title")
    for size in (20, 20, 5):
        assert len(titles(page)) == size
        seen += [int(title[:2]) for title in titles(page)]
        if onward := page.css_first("a[rel=next]"):
            page = visit(site, onward.attributes["href"])
    assert (seen, onward) == (list(range(45)), None)
    assert texts(visit(site, "/search", page="999999999"), "h1") == ["45 records"]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"from_year": "soon"}, "whole number"),
        ({"page": "0"}, "whole number"),
        ({"sort": "size"}, "Cannot sort by"),
        ({"type": "Vase"}, "commonest values"),
        ({"facets": "colour"}, "no facet"),
    ],
)
def test_a_bad_search_says_why_and_keeps_the_words(site, parameters, cause):
    page = visit(site, "/search", 400, q="harbour", **parameters)
    assert cause in texts(page, ".notice")[0]
    assert page.css_first("input[name=q]").attributes["value"] == "harbour"
    refused = site.get("/search.json", params=parameters)
    assert (refused.status_code, cause in refused.json()["error"]) == (400, True)


def test_json_is_what_the_tool_gives_and_refuses_a_misspelt_filter(site, sheaf):
    answer = site.get("/search.json?q=harbour&type=Map&facets=language&limit=1").json()
    arguments = {"filters": {"type": "Map"}, "facets": ["language"], "limit": 1}
    assert answer == sheaf.mcp("search_records", query="harbour", **arguments)
    assert "no parameter 'typ'" in site.get("/search.csv?typ=Map").text
    assert len(titles(visit(site, "/search", utm_source="newsletter"))) == 4


def test_csv_holds_every_match_and_no_formula(sheaf):
    sheaf.store(*(Record(str(n), f"=Ledger {n}") for n in range(2500)), Record("x", "Other"))
    answer = start_site(sheaf).get("/search.csv?q=ledger&page=3")
    assert answer.headers["transfer-encoding"] == "chunked"
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"), newline="")))
    assert {row["title"] for row in rows} == {f"'=Ledger {n}" for n in range(2500)}


def test_a_feed_follows_a_search_newest_first_without_near_spellings(site, sheaf):
    def entries(address):
        feed = etree.fromstring(site.get(address).content)
        return feed.xpath("a:entry/a:title/text()", namespaces=ATOM)

    address = link(visit(site, "/search", q="harbour", type="Map"), ".takeaway a", "Follow")
    sheaf.store(Record("5", "Harbour <survey>\x0b", types=["Map"]))
    assert entries(address) == ["Harbour <survey> ", "Harbour chart", "Harbour plan"]
    assert entries("/search.atom?q=harbuor") == []
    assert "harbour for harbuor" in texts(visit(site, "/search", q="harbuor"), ".notice")[0]


def test_a_keyboard_can_skip_the_facets_and_the_histogram(site):
    page = visit(site, "/search", q="harbour")
    first_stop = page.css_first(link(page, ".skip", "Skip to the results") + " a")
    assert first_stop.text() == titles(page)[0]
