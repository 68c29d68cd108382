from index.records import AuthorityLink, FileLink, Record
from serve.web.links import record_path
from tests.serve.web.serving import link, start_site, texts, visit

MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)</script>'


def test_the_front_page_shows_catalogues_their_freshness_and_what_is_new(sheaf, oai):
    site = start_site(sheaf)
    assert "sheaf add URL" in texts(visit(site, "/"), ".lede")[0]
    oai.fill(8)
    sheaf.add(oai.url)
    sheaf("harvest")
    catalogue, *newest = texts(visit(site, "/"), ".rows li")
    assert catalogue.endswith("8 records Verified just now")
    assert len(newest) == 6
    assert newest[0].startswith("Ledger 7")


def test_a_record_shows_its_fields_whole_and_links_to_its_catalogue(sheaf):
    history = "The pier. " * 5000 + "End."
    url = "https://town.example/pier"
    sheaf.store(Record("1", "Pier", url, descriptions=[history], subjects=["Piers & quays"]))
    site = start_site(sheaf)
    page = visit(site, "/record/town:1")
    assert texts(page, ".description > .prose") == [history]
    assert link(page, "a", "View in the catalogue") == url
    assert texts(visit(site, link(page, "dd a", "Piers")), ".hits h2") == ["Pier"]
    assert texts(visit(site, record_path(url)), "h1") == ["Pier"]


def test_any_id_has_a_working_address(sheaf):
    ids = ["1234/56", "a/../b", "a?b#c", "50%25 & more", "ميناء", "x/manifest.json", "end/"]
    sheaf.store(*(Record(id, f"Item {n}") for n, id in enumerate(ids)))
    site = start_site(sheaf)
    for n in range(len(ids)):
        page = visit(site, link(visit(site, "/search"), ".hits a", f"Item {n}"))
        assert texts(page, "h1") == [f"Item {n}"]
        assert f"Item {n}" in site.get(link(page, "a", "RIS")).text


def test_the_tree_copes_with_ten_thousand_siblings(sheaf):
    files = [Record(f"f{n}", f"File {n}", parent="series", position=n) for n in range(10_000)]
    sheaf.store(Record("fonds", "Trust"), Record("series", "Letters", parent="fonds"), *files)
    site = start_site(sheaf)
    page = visit(site, "/record/town:f5000")
    around = [f"File {n}" for n in range(4997, 5004)]
    expected = ["Trust", "Letters", "4,997 earlier…", *around, "4,996 later…"]
    assert texts(page, ".tree a, .tree strong") == expected
    assert "File 5004" in texts(visit(site, link(page, ".tree a", "4,996")), "#contents h3")
    assert "File 4996" in texts(visit(site, link(page, ".tree a", "4,997")), "#contents h3")
    last = texts(visit(site, "/record/town:series", page=200), "#contents h3")
    assert last == [f"File {n}" for n in range(9950, 10_000)]


def test_a_record_leads_to_its_authorities_and_back(sheaf):
    sheaf.store(
        Record("bell", "Bell, Ann", entity="person", date="1892-1980"),
        Record("1", "Diary", authorities=[AuthorityLink("bell", "Bell, Ann", "person", "creator")]),
    )
    site = start_site(sheaf)
    person = visit(site, link(visit(site, "/record/town:1"), "aside a", "Bell"))
    assert texts(person, "#contents h3") == ["Diary"]
    assert texts(visit(site, "/search/authorities", q="ann"), ".hits h2") == ["Bell, Ann"]


def test_zotero_finds_meta_tags_and_an_archival_reference(sheaf):
    place = {"reference_code": "MS 4/1", "repository": "Town Archive"}
    sheaf.store(Record("1", "Diary", creators=["Bell, Ann"], date="1914", **place))
    site = start_site(sheaf)
    page = visit(site, "/record/town:1")
    assert page.css_first("meta[name=citation_author]").attributes["content"] == "Bell, Ann"
    server = page.css_first("link[rel=unapi-server]").attributes["href"]
    id = page.css_first("abbr.unapi-id").attributes["title"]
    assert 'name="ris"' in site.get(server).text
    assert site.get(server, params={"id": id}).status_code == 300
    ris = site.get(server, params={"id": id, "format": "ris"}).text
    assert "MS 4/1" in ris
    assert "Town Archive" in ris


def test_catalogue_text_stays_text_and_only_web_addresses_are_links(sheaf):
    lists = dict.fromkeys(("creators", "subjects", "descriptions", "types"), (MARKUP,))
    record = Record(
        MARKUP,
        MARKUP,
        "javascript:alert(1)",
        identifiers=["javascript:alert(2)", "data:text/html,x", "https://town.example/1"],
        details=[(MARKUP, MARKUP)],
        files=[FileLink("javascript:alert(3)", MARKUP, "text/html")],
        text=MARKUP,
        **lists,
    )
    sheaf.store(record, Record("child", MARKUP, parent=MARKUP))
    site = start_site(sheaf)
    pages = [
        visit(site, "/"),
        visit(site, "/search", q=MARKUP, subject=MARKUP),
        visit(site, "/search", q="script"),
        visit(site, record_path(f"town:{MARKUP}")),
        visit(site, "/record/town:child"),
        visit(site, record_path(MARKUP), 404),
        visit(site, "/data/mirror/records"),
    ]
    for page in pages:
        assert "<script>alert(1)</script>" in page.body.text()
        assert not page.css("main script:not([src]):lexbor-contains('alert'), [onerror]")
        for anchor in page.css("a[href]"):
            assert anchor.attributes["href"].startswith(("/", "#", "?", "http://", "https://"))
