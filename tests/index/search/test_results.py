"""Ranking, filters, facets, sorting and paging."""

import random
from collections import Counter

import pytest

from index.errors import NotFoundError, UsageError
from index.reading.search import matching_entries, search_records, similar_records
from index.records import FileLink, Record
from index.search import counting

pytestmark = pytest.mark.both_engines

LONG = "A long account of many other things that were done in the town that year. " * 8


def facets_of(sheaf, *names, **arguments):
    results = search_records(sheaf.mirror, facets=list(names), **arguments)
    return {name: {v.value: v.count for v in values} for name, values in results.facets.items()}


def test_an_exact_title_or_code_comes_first(sheaf, find):
    sheaf.store(
        Record("loud", "Harbour dues, harbour dues", subjects=["Harbour dues"], creators=["Dues"]),
        Record("exact", "Harbour Dues.", descriptions=[LONG]),
        Record("mention", "Index to GD 7/2", descriptions=["See GD 7/2 and GD 7/2/1."]),
        Record("child", "Sheet", reference_code="GD 7/2/1"),
        Record("code", "Volume", reference_code="GD 7/2", descriptions=[LONG]),
        Record("shelf", "Atlas", identifiers=["GD 9", "https://doi.org/10.1234/Atlas"]),
    )
    assert find("harbour dues") == ["exact", "loud"]
    assert find("GD 7/2")[0] == "code"
    assert find("gd9") == find("doi:10.1234/atlas") == ["shelf"]


def test_title_and_names_outweigh_description(sheaf, find):
    sheaf.store(
        *(Record(f"other{n}", "Minutes", descriptions=[LONG]) for n in range(5)),
        Record("described", "Note", descriptions=["Telford, Telford and Telford"]),
        Record("named", "Plan", creators=["Telford, Thomas", "Rennie, John"], descriptions=[LONG]),
        Record("titled", "A very long report sent to Telford on a new pier", descriptions=[LONG]),
    )
    assert find("telford")[2:] == ["described"]


@pytest.fixture
def tree(sheaf):
    sheaf.store(
        Record("reid", "Anne Reid papers", level="fonds"),
        Record("letters", "Correspondence", parent="reid", level="series"),
        Record("1920", "1920", parent="letters", level="file"),
        Record("gray", "John Gray papers", level="fonds"),
        Record("more", "Correspondence", parent="gray", level="Series"),
    )


def test_a_bare_component_is_found_by_its_collection_and_shown_with_its_ancestors(
    sheaf, tree, find
):
    assert find("Reid correspondence")[0] == "letters"
    assert "more" not in find("Reid correspondence")
    assert find("reid")[0] == "reid"
    [hit] = search_records(sheaf.mirror, "reid correspondence 1920").hits
    assert [above.title for above in hit.ancestors] == ["Anne Reid papers", "Correspondence"]
    assert set(find("correspondence")) == {"letters", "more"}


def test_within_searches_below_any_record(tree, find):
    assert set(find(within="town:reid")) == {"letters", "1920"}
    assert find(within="town:letters") == ["1920"]
    assert find("correspondence", within="town:gray") == ["more"]
    with pytest.raises(NotFoundError):
        find(within="town:nothing")


def test_every_facet_counts_what_its_filter_finds(sheaf, tree, find):
    sheaf.store(
        Record(
            "map",
            "Map",
            date="1914-1925",
            types=["Map", "map"],
            languages=["eng", "French"],
            creators=["Reid, Anne,"],
            subjects=["Harbours"],
            places=["Fife"],
            collections=["Plans"],
            rights=["https://creativecommons.org/licenses/by/4.0/"],
            files=[FileLink("https://port.example/map.pdf")],
        ),
        Record("plan", "Plan", date="191-?", languages=["en"], creators=["Reid, Anne"]),
        Record("deed", "Deed", creators=["Reid, Anne"]),
        catalogue="port",
    )
    expected = {
        "catalogue": {"town": 5, "port": 3},
        "type": {"Map": 1},
        "language": {"en": 2, "fr": 1},
        "creator": {"Reid, Anne": 3},
        "subject": {"Harbours": 1, "Fife": 1},
        "collection": {"Anne Reid papers": 2, "John Gray papers": 1, "Plans": 1},
        "level": {"fonds": 2, "Series": 2, "file": 1},
        "decade": {"1910s": 2, "1920s": 1},
        "rights": {"CC BY 4.0": 1},
        "has_files": {"true": 1, "false": 7},
    }
    assert facets_of(sheaf, *expected) == expected
    for facet, counts in expected.items():
        assert {value: len(find(filters={facet: value})) for value in counts} == counts
    assert find(filters={"language": "French", "decade": 1920, "has_files": True}) == ["map"]
    assert len(find(filters={"level": ["FILE", "fonds"]})) == 3
    assert find("map", catalogue="town") == []


def test_facet_counts_are_exact_when_segments_report_only_their_commonest(sheaf, monkeypatch):
    monkeypatch.setattr(counting, "VALUES_PER_SEGMENT", 3)
    chance, truth = random.Random(1), Counter()
    for segment in range(4):
        subjects = [f"s{min(chance.randrange(12), chance.randrange(12))}" for _ in range(40)]
        truth.update(subjects)
        sheaf.store(*(Record(f"{segment}.{n}", "X", subjects=[s]) for n, s in enumerate(subjects)))
        sheaf.mirror.index.catch_up(wait=True)
    counted = facets_of(sheaf, "subject", facet_size=3)["subject"]
    assert len(counted) == 3
    assert counted == {subject: truth[subject] for subject in counted}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"filters": {"level": "folder"}}, "values are: .*fonds"),
        ({"filters": {"level": ["fonds", "folder"]}}, "values are: .*fonds"),
        ({"filters": {"colour": "red"}}, "There are: catalogue, type"),
        ({"facets": ["colour"]}, "There are: catalogue, type"),
        ({"filters": {"decade": "old"}}, "like 1910s"),
        ({"catalogue": "city"}, "There are: town"),
        ({"from_year": 1950, "to_year": 1900}, "backwards"),
        ({"sort": "size"}, "Choose from: relevance"),
        ({"cursor": "next"}, "next_cursor"),
    ],
)
def test_a_wrong_argument_gets_the_right_ones_back(tree, find, arguments, advice):
    with pytest.raises(UsageError, match=advice):
        find(**arguments)


def test_years_filter_by_overlap_and_the_undated_sort_last(sheaf, find):
    dates = {"none": "n.d.", "war": "1914-1918", "open": "1950-", "old": "c. 1790", "bc": "44 BC"}
    sheaf.store(*(Record(name, name.upper(), date=date) for name, date in dates.items()))
    assert find(from_year=1916, to_year=1916) == ["war"]
    assert find(from_year=1990) == ["open"]
    assert set(find(to_year=1914)) == {"war", "old", "bc"}
    assert len(find(from_year=-(10**30), to_year=10**30)) == 4
    assert find(sort="oldest") == ["bc", "old", "war", "open", "none"]
    assert find(sort="newest") == ["open", "war", "old", "bc", "none"]
    assert find(sort="title") == sorted(dates)
    assert find(sort="added") == list(dates)[::-1]


def test_dates_within_a_year_sort_by_month_and_day(sheaf, find):
    dates = ["1913-12-31", "1914", "1914-02", "1914-02-09", "1914-02-10T08:00:00Z", "1914-11-01"]
    sheaf.store(*(Record(date, "Gazette", date=date) for date in sorted(dates, key=hash)))
    assert find(sort="oldest") == dates
    assert find(sort="newest") == dates[::-1]


def test_far_pages_are_in_title_order_too(sheaf, find):
    chance = random.Random(1)
    openings = ["a", "correspondence ", "correspondent ", "minutes", "ночь ", "文"]
    titles = [f"{chance.choice(openings)}{number:03}" for number in range(700)] + [""] * 150
    chance.shuffle(titles)
    for start in (0, 425):
        sheaf.store(*(Record(str(n), titles[n]) for n in range(start, start + 425)))
        sheaf.mirror.index.catch_up(wait=True)
    expected = sorted(titles, key=lambda title: (not title, title))
    for offset in range(0, 900, 45):
        found = find(sort="title", cursor=str(offset), limit=45)
        assert [titles[int(n)] for n in found] == expected[offset : offset + 45]


@pytest.mark.parametrize("sort", ["relevance", "oldest", "title"])
def test_cursors_and_exports_give_every_match_once_in_the_same_order(sheaf, sort):
    for start in (0, 600):
        sheaf.store(*(Record(str(start + n), "Minutes", date=f"190{n % 3}") for n in range(600)))
        sheaf.mirror.index.catch_up(wait=True)
    seen, cursor = [], None
    while True:
        page = search_records(sheaf.mirror, "minutes", sort=sort, limit=100, cursor=cursor)
        assert page.total == 1200
        seen += [hit.id for hit in page.hits]
        if not (cursor := page.next_cursor):
            break
    assert len(set(seen)) == len(seen) == 1200
    assert [entry.id for entry in matching_entries(sheaf.mirror, "minutes", sort=sort)] == seen
    assert search_records(sheaf.mirror, "minutes", cursor="999999999999").hits == []


def test_an_answer_is_bounded_however_long_the_records_are(sheaf):
    long = "harbour " * 3000
    names = [f"{n} {long}" for n in range(20)]
    sheaf.store(
        *(
            Record(str(n), long, level=long, reference_code=long, creators=names, subjects=names)
            for n in range(25)
        )
    )
    results = search_records(sheaf.mirror, "harbour", limit=100, facets=["creator", "subject"])
    assert len(results.model_dump_json()) < 20_500
    assert results.next_cursor == str(len(results.hits))


def test_a_snippet_shows_the_passage_with_most_of_the_words(sheaf):
    text = f"The dredger was bought. {LONG} Then the dredger sank\nat Leith. {LONG}"
    sheaf.store(Record("a", "Report", descriptions=["A dredger."], text=text))
    [hit] = search_records(sheaf.mirror, "dredger leith").hits
    assert "the dredger sank at Leith." in hit.snippet
    assert (hit.snippet[0], hit.snippet[-1]) == ("…", "…")
    assert [hit.snippet[a:b] for a, b in hit.highlights] == ["dredger", "Leith"]


def test_similar_records_share_rare_words_and_are_not_its_own_parts(sheaf):
    sheaf.store(
        Record("a", "Report on the Leith dredger", subjects=["Dredging"]),
        Record("part", "Leith dredger, page one", parent="a"),
        Record("close", "The dredger at Leith"),
        Record("far", "Report on schools"),
        *(Record(f"none{n}", "On the weather") for n in range(20)),
        Record("place", "Leith", entity="place"),
    )
    similar = similar_records(sheaf.mirror, sheaf.mirror.find("town:a"))
    assert [record.id for record in similar] == ["town:close", "town:far"]
