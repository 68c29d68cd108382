"""Each format, read back by a parser that Sheaf does not use."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from index.export.formats import FORMATS, export
from index.export.names import read_name
from index.export.spreadsheet import csv_lines
from index.records import AuthorityLink, Record
from index.store.writer import writing

DC = "{http://purl.org/dc/elements/1.1/}"

FONDS = Record(
    "fonds",
    "Harbour Board fonds",
    "https://town.example/fonds",
    reference_code="HB",
    level="Fonds",
    repository="Town Archives",
)
SERIES = Record("series", "Correspondence", reference_code="HB/2", parent="fonds")
LETTER = Record(
    "letter",
    "Letter on the dredger Łódź",
    "https://town.example/letter?a=1&b=%20",
    reference_code="HB/2/14",
    date="c.1830–41",
    creators=["Ørsted, Åse, 1790-1860, author.", "Smith and Sons"],
    descriptions=["First paragraph.", "Second."],
    subjects=["Dredging", "Harbours, tidal"],
    languages=["fre"],
    rights=["Public Domain"],
    parent="series",
)
ARTICLE = Record(
    "article",
    "Silt & tides",
    "https://town.example/article",
    date="2020-05-04T07:00:00Z",
    creators=["King, Ann, Jr."],
    types=["info:eu-repo/semantics/article"],
    identifiers=["https://doi.org/10.1234/a_b"],
    details=[("Source", "Estuary Notes; Vol. 3 No. 2 (2020); 11-20")],
)


@pytest.fixture
def exported(sheaf):
    sheaf.store(FONDS, SERIES, LETTER, ARTICLE)

    def run(name, *upstream_ids):
        found = [sheaf.mirror.find(f"town:{upstream_id}") for upstream_id in upstream_ids]
        return "".join(export(sheaf.mirror, found, name))

    return run


def read_bibtex(text):
    return list(
        pytest.importorskip("pybtex.database").parse_string(text, "bibtex").entries.values()
    )


def read_ris(text):
    return pytest.importorskip("rispy").load(io.StringIO(text, newline=None))


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


READERS = {
    "citation": str.splitlines,
    "bibtex": read_bibtex,
    "ris": read_ris,
    "csl-json": json.loads,
    "dc": lambda text: list(ElementTree.fromstring(text)),
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
    "csv": read_csv,
}


def test_a_citation_gives_the_reference_and_each_level_up_to_the_archive(exported):
    assert re.fullmatch(
        re.escape(
            "Ørsted, Åse; Smith and Sons. Letter on the dredger Łódź. c.1830–41. HB/2/14, "
            f"Correspondence, Harbour Board fonds, Town Archives. {LETTER.url}"
        )
        + r" \(accessed 20\d\d-\d\d-\d\d\)\.\n",
        exported("citation", "letter"),
    )


def test_an_article_is_cited_by_its_journal_and_doi(exported):
    assert exported("citation", "article").startswith(
        "King, Ann, Jr. Silt & tides. 2020-05-04. Estuary Notes 3 (2): 11-20. Town. "
        "https://doi.org/10.1234/a_b "
    )


@pytest.mark.parametrize("label", ["Published in", "Part of"])
def test_a_chapter_is_cited_in_its_book(sheaf, exported, label):
    details = [(label, "Ports of the North"), ("Pages", "5-9")]
    sheaf.store(Record("part", "Tides", types=["Book chapter"], details=details))
    assert "Ports of the North: 5-9." in exported("citation", "part")


def test_a_component_borrows_the_reference_and_link_above_it(sheaf, exported):
    sheaf.store(Record("bare", parent="series"))
    assert exported("citation", "bare").startswith(
        "[Untitled]. n.d. HB/2, Correspondence, Harbour Board fonds, Town Archives. "
        "https://town.example/fonds "
    )


def test_bibtex_keeps_names_dates_and_the_archival_reference(exported):
    letter, article = read_bibtex(exported("bibtex", "letter", "article"))
    person, firm = letter.persons["author"]
    assert (person.last_names, person.first_names) == (["Ørsted"], ["Åse"])
    assert firm.last_names == ["{Smith and Sons}"]
    assert (letter.fields["year"], letter.fields["date"]) == ("1830", "1830/1841")
    assert letter.fields["howpublished"].startswith("HB/2/14, Correspondence, Harbour Board")
    assert letter.fields["note"] == "Date as catalogued: c.1830–41"
    assert letter.fields["url"] == LETTER.url
    assert article.type == "article"
    assert article.persons["author"][0].lineage_names == ["Jr."]
    assert [article.fields[name] for name in ("title", "journal", "pages", "doi")] == [
        *(r"{Silt \& tides}", "Estuary Notes", "11--20", "10.1234/a_b")
    ]


def test_bibtex_keys_differ_between_like_records_and_last(sheaf, exported):
    sheaf.store(Record("a/b", "Map"), Record("a_b", "Map"), Record("A_b", "Map"))
    keys = [entry.key for entry in read_bibtex(exported("bibtex", "a/b", "a_b", "A_b"))]
    assert len(set(keys)) == 3
    assert read_bibtex(exported("bibtex", "A_b"))[0].key == keys[2]


def test_a_bibtex_style_prints_the_archival_reference(exported):
    style = pytest.importorskip("pybtex.style.formatting.plain").Style()
    (letter,) = style.format_entries(read_bibtex(exported("bibtex", "letter")))
    assert "HB/2/14, Correspondence, Harbour Board fonds" in letter.text.render_as("text")


@pytest.mark.parametrize(
    ("written", "types"),
    [
        ("info:eu-repo/semantics/doctoralThesis", ("phdthesis", "THES", "thesis")),
        ("info:eu-repo/semantics/bookPart", ("incollection", "CHAP", "chapter")),
        ("Book", ("book", "BOOK", "book")),
        ("Technical Report", ("techreport", "RPRT", "report")),
        ("StillImage", ("misc", "ART", "graphic")),
        ("Sketchbook", ("misc", "GEN", "document")),
    ],
)
def test_the_catalogues_type_chooses_the_kind_of_reference(sheaf, exported, written, types):
    sheaf.store(Record("work", "Tides", types=[written]))
    assert types == (
        read_bibtex(exported("bibtex", "work"))[0].type,
        read_ris(exported("ris", "work"))[0]["type_of_reference"],
        json.loads(exported("csl-json", "work"))[0]["type"],
    )


def test_ris_keeps_names_dates_and_the_archival_reference(exported):
    letter, article = read_ris(exported("ris", "letter", "article"))
    assert letter.items() >= {
        ("type_of_reference", "MANSCPT"),
        ("title", LETTER.title),
        ("year", "1830"),
        ("name_of_database", "Town Archives"),
        ("accession_number", "HB/2/14"),
        ("secondary_title", "Harbour Board fonds"),
    }
    assert letter["authors"] == ["Ørsted, Åse", "Smith and Sons"]
    assert letter["keywords"] == LETTER.subjects
    assert [article[key] for key in ("date", "start_page", "end_page", "doi")] == [
        *("2020/05/04/", "11", "20", "10.1234/a_b")
    ]


@pytest.mark.filterwarnings("ignore:The following arguments")
def test_a_citation_processor_formats_the_csl(exported):
    citeproc = pytest.importorskip("citeproc")
    from citeproc.source.json import CiteProcJSON

    items = json.loads(exported("csl-json", "letter", "article"))
    assert items[0]["issued"] == {"date-parts": [[1830], [1841]], "circa": True}
    assert [items[0][key] for key in ("archive", "archive_collection", "archive_location")] == [
        *("Town Archives", "Harbour Board fonds", "HB/2/14")
    ]
    style = citeproc.CitationStylesStyle("harvard-cite-them-right", validate=False)
    source = CiteProcJSON(items)
    bibliography = citeproc.CitationStylesBibliography(style, source, citeproc.formatter.plain)
    for item in items:
        bibliography.register(citeproc.Citation([citeproc.CitationItem(item["id"])]))
    letter, article = map(str, bibliography.bibliography())
    assert all(part in letter for part in ("Ørsted, Å.", "Smith and Sons", "1830", LETTER.title))
    assert all(part in article for part in ("King", "2020", "Estuary Notes", "3(2)"))


def test_dublin_core_keeps_the_catalogues_spelling(exported):
    (letter,) = READERS["dc"](exported("dc", "letter"))
    assert letter.tag == "{http://www.openarchives.org/OAI/2.0/oai_dc/}dc"
    assert [element.text for element in letter.iter(f"{DC}creator")] == LETTER.creators
    assert letter.findtext(f"{DC}date") == LETTER.date
    assert letter.findtext(f"{DC}identifier") == LETTER.url
    assert letter.findtext(f"{DC}relation") == FONDS.title


def test_data_formats_give_each_reading_beside_the_original(exported):
    line = json.loads(exported("jsonl", "letter"))
    assert (line["date"], line["year_from"], line["year_to"]) == ("c.1830–41", 1830, 1841)
    assert (line["languages"], line["language_codes"]) == (["fre"], ["fr"])
    assert (line["rights"], line["rights_labels"]) == (["Public Domain"], ["Public domain"])
    (row,) = read_csv(exported("csv", "letter"))
    assert (row["id"], row["title"], row["year_to"]) == ("town:letter", LETTER.title, "1841")
    assert row["subjects"] == "Dredging | Harbours, tidal"
    assert row["part_of"] == "Harbour Board fonds > Correspondence"


@pytest.mark.parametrize("name", FORMATS)
def test_no_records_make_a_valid_empty_document(exported, name):
    assert READERS[name](exported(name)) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_withdrawn_ancestor_is_not_named(sheaf, exported, name):
    with writing(sheaf.mirror.database, "town") as writer:
        writer.remove(["town:fonds"])
    text = exported(name, "letter", "series")
    assert "Correspondence" in text
    assert "fonds" not in text
    assert "Town Archives" not in text


@pytest.mark.parametrize("name", FORMATS)
def test_writers_read_only_a_little_ahead(sheaf, exported, name):
    entry = sheaf.mirror.find("town:letter")
    source = iter([entry] * 5000)
    pieces = export(sheaf.mirror, source, name)
    assert LETTER.title in "".join(next(pieces) for _ in range(3))
    assert len(list(source)) >= 4000


SYNTAX = ["{", "}", "\\", "%", '"', ",", " and ", "@misc{x,", "\nER  - \nTY  - GEN\n", "\r", "\x1b"]
SYNTAX += ["]]>", "<a>", "&", "\x0b", "\x85", "\u2028", "\ufffe", "=", "a", "é", " ", "~", "-"]
AWKWARD = st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=8).map("".join)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(AWKWARD)
def test_catalogue_text_never_breaks_out_of_its_field(sheaf, exported, text):
    lists = ["descriptions", "subjects", "publishers", "languages", "collections"]
    sheaf.store(
        Record(
            "odd",
            text,
            f"https://town.example/{text}",
            date=text,
            reference_code=text,
            creators=[text, f"Bell{text}, Ann{text}"],
            identifiers=[f"10.1234/{text}"],
            details=[("Published in", text), ("Pages", text)],
            **dict.fromkeys(lists, (text,)),
        )
    )
    for name, read in READERS.items():
        written = exported(name, "odd", "article")
        assert len(read(written)) == 2, name
        assert not re.search("[\x1b\x85]", written), name
    assert json.loads(exported("jsonl", "odd"))["title"] == text
    assert len(read_bibtex(exported("bibtex", "odd"))[0].persons["author"]) <= 2


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", "\r", " =", "\n=", "＝", "\x1b="])
def test_a_cell_never_starts_a_formula(start):
    ((cell, number),) = csv.reader(csv_lines([[f"{start}SUM(A1)", -44]]))
    assert cell.startswith("'")
    assert cell.endswith("SUM(A1)")
    assert number == "-44"


def test_no_formula_appears_where_semicolons_separate_cells():
    text = "".join(csv_lines([["id", 'a;=1+1;"=2\n@b\t+c']]))
    for delimiter in ";\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]


def test_a_cell_fits_in_a_spreadsheet():
    ((cell,),) = csv.reader(csv_lines([["𠀀" * 20_000]]))
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert cell.endswith("𠀀…")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Blake, Robert", ("Blake", "Robert", "")),
        ("Randolph, Vance, 1892-1980, collector.", ("Randolph", "Vance", "")),
        ("McCord, May K., performer.", ("McCord", "May K.", "")),
        ("Eliot, T. S. (Thomas Stearns), 1888-1965", ("Eliot", "T. S.", "")),
        ("King, Ann, Jr.", ("King", "Ann", "Jr.")),
        ("Ann van der Berg", ("Ann van der Berg", "", "")),
        ("University of California, Berkeley", ("University of California, Berkeley", "", "")),
        ("Rembrandt, 1606-1669", ("Rembrandt, 1606-1669", "", "")),
        ("慧菀", ("慧菀", "", "")),
    ],
)
def test_a_name_is_split_only_when_its_order_is_known(text, parts):
    assert read_name(text) == parts


def test_a_name_that_the_catalogue_calls_an_organisation_stays_whole(sheaf, exported):
    firm = AuthorityLink("firm", "Little, Brown", "organisation")
    sheaf.store(Record("ledger", "Ledger", creators=[firm.name], authorities=[firm]))
    assert json.loads(exported("csl-json", "ledger"))[0]["author"] == [{"literal": firm.name}]
