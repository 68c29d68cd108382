import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from index.errors import UsageError
from index.query.parsing import parse
from index.reading.search import search_records
from index.records import Record

pytestmark = pytest.mark.both_engines

RECORDS = [
    Record("dues", "Harbour dues", creators=["Reid, Anne"], subjects=["Taxation"]),
    Record("pilots", "Dues of the harbour pilots", descriptions=["Collected by Reid."]),
    Record("light", "Lighthouse accounts", reference_code="MS 12/4-b", places=["Fife"]),
    Record("other", "Ledger 4", reference_code="MS 12/40", descriptions=["Series b"]),
    Record("colon", "Subject: salt and pepper (a history [draft]"),
    Record("hamlet", "TO BE OR NOT TO BE"),
    Record("names", "Minutes", creators=["John Gray", "Smith, Ann"]),
]


@pytest.fixture
def stored(sheaf):
    sheaf.store(*RECORDS)


def test_syntax_means_what_the_manual_says(stored, find):
    expected = {
        "harbour dues": {"dues", "pilots"},
        "harbour AND pilots": {"pilots"},
        '"harbour dues"': {"dues"},
        "“harbour dues”": {"dues"},
        '"dues pilots"~3': {"pilots"},
        '"dues pilots"~2': set(),
        '"gray smith"': set(),
        "pilots OR lighthouse": {"pilots", "light"},
        "dues pilots OR lighthouse": {"pilots"},
        "(dues pilots) OR lighthouse": {"pilots", "light"},
        "harbour NOT pilots": {"dues"},
        "harbour AND NOT (pilots OR taxation)": set(),
        "NOT harbour NOT ms": {"colon", "hamlet", "names"},
        "harbour -pilots": {"dues"},
        "-pilots harbour": {"dues"},
        'harbour -"harbour dues"': {"pilots"},
        "harbour -pil* -(ms OR fife)": {"dues"},
        "harbour -creator:reid": {"pilots"},
        "creator:reid": {"dues"},
        "A. Reid": {"dues"},
        "Reid, A.": {"dues"},
        "B. Reid": set(),
        "R. Reid": set(),
        "creator: reid title: dues": {"dues"},
        "Description:reid": {"pilots"},
        'title:"harbour pilots"': {"pilots"},
        "title:(ledger OR fife)": {"other"},
        "place:fife": {"light"},
        "reference:12/40": {"other"},
        "light*": {"light"},
        "title:(acc* OR pil*)": {"light", "pilots"},
        "12/4*": {"light", "other"},
        "h?rbour pil??s": {"pilots"},
        "h?bour": set(),
        "title:l*house": {"light"},
        "l*hous": set(),
        "t?xat*": {"dues"},
        "harbor~": {"dues", "pilots"},
        "litehouse~": set(),
        "lithouse~2": {"light"},
        "*": {record.upstream_id for record in RECORDS},
        "  ": {record.upstream_id for record in RECORDS},
    }
    assert {query: set(find(query)) for query in expected} == expected


def test_what_only_looks_like_syntax_is_searched_as_text(stored, find):
    expected = {
        "Subject: salt and pepper (a history [draft]": ["colon"],
        "salt and pepper": ["colon"],
        "pepper (a history": ["colon"],
        "history) pepper": ["colon"],
        '"salt pepper': ["colon"],
        "pepper:history": ["colon"],
        "salt - pepper?": ["colon"],
        "salt and -pepper": ["colon"],
        "salt, -pepper": ["colon"],
        "salt-subject:pepper": ["colon"],
        "ledger -4": ["other"],
        "salt or lighthouse": [],
        "MS 12/4-b": ["light"],
        "ms12.4b": ["light"],
        "?!": [],
    }
    assert {query: find(query) for query in expected} == expected
    assert find("TO BE OR NOT TO BE")[0] == "hamlet"


def test_a_record_is_found_by_its_id(stored, find):
    assert find("town:light") == ["light"]


def test_dates_can_be_typed_into_the_query(sheaf, find):
    dates = {"early": "1839", "day": "2 May 1842", "span": "1845-1860", "undated": ""}
    sheaf.store(*(Record(name, "Letter", date=date) for name, date in dates.items()))
    sheaf.store(Record("book", "Letter writers of the 1840s", date="1990"))
    expected = {
        "letter date:1842": {"day"},
        "year:1850": {"span"},
        "letter date:1830-1843": {"early", "day"},
        "date:1840s": {"day", "span"},
        "letter NOT date:1840s": {"early", "undated", "book"},
        "letter 1840s": {"day", "span", "book"},
        'letter "1840s"': {"book"},
    }
    assert {query: set(find(query)) for query in expected} == expected
    assert find("letter 1840s")[0] == "book"


@pytest.mark.parametrize(
    ("query", "limit"),
    [("a " * 501, "1,000 characters"), ("(" * 21 + "a" + ")" * 21, "20 deep"), ("ab* " * 21, "20")],
)
def test_a_query_past_a_limit_is_refused_with_that_limit(query, limit):
    with pytest.raises(UsageError, match=limit):
        parse(query)


def test_queries_at_the_limits_are_answered(stored, find):
    assert find("(" * 20 + "pilots" + ")" * 20) == find("(" * 990 + "pilots") == ["pilots"]
    assert find(" OR ".join([*map("w{}".format, range(120)), "pilots"])) == ["pilots"]
    assert find("𐐨" * 40 + "*" + "𐐩𐐪𐐫𐐬𐐭𐐮𐐯𐐰𐐱𐐲𐐳𐐴*") == find("ﷺ" * 40 + "??" + "ﷺ" * 12) == []
    assert find("ж" * 999 + "*") == find("ж" * 998 + "~2") == find("漢" * 1000) == []


PIECES = [
    *"()\":*~ \\-/[]^?'\0",
    " AND ",
    " OR ",
    "NOT ",
    "title:",
    "date:",
    "1840",
    "dues",
    "é",
    "漢",
    "~2",
    "12",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_no_typed_text_fails(stored, sheaf, query):
    results = search_records(sheaf.mirror, query)
    assert len(results.hits) == results.total


@given(st.lists(st.text("abÉß1_漢ʼ", min_size=1, max_size=4), min_size=1, max_size=4).map(" ".join))
def test_plain_words_read_the_same_with_and_without_the_parser(query):
    assert parse(query) == parse(f"({query})")


def test_a_wildcard_marks_only_the_words_that_it_finds(sheaf):
    sheaf.store(Record("1", "Women, a woman and a wombat"))
    assert search_records(sheaf.mirror, "wom?n").hits[0].title_highlights == [(0, 5), (9, 14)]
