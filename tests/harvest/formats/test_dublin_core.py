import pytest

from index.records import FileLink, Record
from tests.harvest.formats.payloads import DC, ID, oai_dc, read_one

OWN = "https://archive.example.org/items/7"
HANDLE = "http://hdl.handle.net/99/7"
DOI = "https://doi.org/10.1234/abc"


def test_every_element_is_read_trimmed_and_without_repeats():
    xml = oai_dc(
        title=["\n  Harbour\n  dues ", "Droits de port", "Harbour dues"],
        creator=["Harbour Board", " Harbour  Board ", ""],
        contributor="Clerk, A.",
        date="c. 1898",
        description="&lt;p&gt;Ledgers.&lt;/p&gt;&lt;p&gt;Two volumes.&lt;/p&gt;",
        subject="Tolls; fees",
        coverage=["Leith", "1890-1900"],
        type="Text",
        language="eng",
        rights="Open",
        publisher="The <i>Board</i> itself",
        identifier=["HB/7", OWN],
        format="2 volumes",
        source="Town chest",
        relation="Harbour Board fonds",
    )
    assert read_one(xml) == Record(
        ID,
        title="Harbour dues",
        url=OWN,
        other_titles=["Droits de port"],
        date="c. 1898",
        creators=["Harbour Board"],
        contributors=["Clerk, A."],
        descriptions=["Ledgers.\n\nTwo volumes."],
        subjects=["Tolls; fees"],
        places=["Leith"],
        types=["Text"],
        languages=["eng"],
        rights=["Open"],
        publishers=["The Board itself"],
        identifiers=["HB/7", OWN],
        details=[
            ("Format", "2 volumes"),
            ("Source", "Town chest"),
            ("Relation", "Harbour Board fonds"),
            ("Period", "1890-1900"),
        ],
    )


def test_markup_that_was_not_escaped_keeps_its_paragraphs():
    record = read_one(oai_dc(description="<p>Dues &amp; tolls.</p><p>Two.</p>"))
    assert record.descriptions == ["Dues & tolls.\n\nTwo."]


def test_an_empty_payload_is_still_a_record():
    assert read_one(oai_dc()) == Record(ID)


DEPOSIT = "2007-01-03T07:14:40Z"


@pytest.mark.parametrize(
    ("dates", "date"),
    [
        ([DEPOSIT, DEPOSIT, "1898-07-30"], "1898-07-30"),
        ([DEPOSIT, "2009-01-01T00:00:00Z", "1898"], "1898"),
        ([DEPOSIT, DEPOSIT], ""),
        ([DEPOSIT, DEPOSIT, DEPOSIT], DEPOSIT),
        (["2015-08-01T07:00:00Z"], "2015-08-01T07:00:00Z"),
        (["info:eu-repo/date/embargoEnd/2026-11-01", "2024"], "2024"),
        (["info:eu-repo/date/embargoEnd/2026-11-01"], ""),
    ],
)
def test_the_date_is_the_works_and_not_the_deposits(dates, date):
    assert read_one(oai_dc(date=dates)).date == date


@pytest.mark.parametrize(
    ("identifiers", "url"),
    [
        ([DOI, HANDLE, OWN], OWN),
        ([DOI, "https://elsewhere.test/7", HANDLE], HANDLE),
        (["https://elsewhere.test/7", "doi:10.1234/abc"], DOI),
        ([DOI, "https://www2.example.org/7"], "https://www2.example.org/7"),
        (["hdl:99/7"], "https://hdl.handle.net/99/7"),
        (["http://hdl.handle.net/123456789/7"], "https://archive.example.org/handle/123456789/7"),
        ([f"{OWN}/file.PDF?download=1", "https://archive.example.org/bitstream/7/1"], ""),
        (["https://creativecommons.org/licenses/by/4.0/", "https://archive.example.org/"], ""),
        (["javascript:alert(1)", "ftp://archive.example.org/7", "https://a@b.test/7"], ""),
    ],
)
def test_the_landing_page_is_the_best_page_and_never_a_file(identifiers, url):
    record = read_one(
        oai_dc(identifier=identifiers), base_url="https://archive.example.org/oai/request"
    )
    assert record.url == url


def test_eprints_names_its_pdf_as_identifier_and_its_page_as_relation():
    pdf, page = "https://archive.example.org/7/1/a paper.pdf", "https://archive.example.org/7/"
    cited = "https://archive.example.org/8/1/other.pdf"
    record = read_one(oai_dc(identifier=pdf, relation=[cited, page]))
    assert record.url == page
    assert record.files == [FileLink(pdf.replace(" ", "%20"), "a paper.pdf", "application/pdf")]
    assert not record.identifiers


def test_a_journals_galley_is_its_pdf():
    page = "https://archive.example.org/j/article/view/7"
    record = read_one(oai_dc(identifier=page, relation=f"{page}/12", format="application/pdf"))
    assert [file.url for file in record.files] == [page.replace("view", "download") + "/12"]


def test_an_atom_record_links_to_the_catalogues_own_page():
    atom = read_one(oai_dc(identifier="http://localhost/deed"), base_url="https://a.test/atom/;oai")
    assert atom.url == "https://a.test/atom/deed"


@pytest.mark.parametrize(
    "namespace", ["http://purl.org/dc/terms/", "http://dspace.org/qualifieddc/", "urn:home-made"]
)
def test_qualified_dc_is_read_in_any_wrapper(namespace):
    record = read_one(f"""<qualifieddc xmlns="{namespace}" {DC}>
        <dcterms:alternative>Dues</dcterms:alternative><dc:title>Harbour dues</dc:title>
        <dcterms:modified>2020</dcterms:modified><dcterms:issued>2019</dcterms:issued>
        <dcterms:created>1898</dcterms:created><dcterms:spatial>Leith</dcterms:spatial>
        <dc:description.abstract>Ledgers.</dc:description.abstract>
        <dcterms:isPartOf>Port papers</dcterms:isPartOf>
        <dcterms:provenance>Given by the Board.</dcterms:provenance></qualifieddc>""")
    assert (record.title, record.other_titles, record.date) == ("Harbour dues", ["Dues"], "1898")
    assert (record.descriptions, record.places) == (["Ledgers."], ["Leith"])
    assert record.collections == ["Port papers"]
    assert record.details == [("Provenance", "Given by the Board."), ("Other date", "2019")]


def test_contentdm_lists_are_split():
    record = read_one(f"""<qualifieddc xmlns="http://worldcat.org/xmlschemas/qdc-1.0/" {DC}>
        <dc:subject>Piers; Tolls;</dc:subject><dc:date>1927;</dc:date></qualifieddc>""")
    assert (record.subjects, record.date) == (["Piers", "Tolls"], "1927")
