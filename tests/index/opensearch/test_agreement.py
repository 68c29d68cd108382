"""One store, searched through Tantivy and through three shards of OpenSearch, gives one answer."""

import random
from contextlib import closing
from itertools import product

import pytest

from index.errors import UsageError
from index.mirror import Mirror
from index.opensearch import reader
from index.reading.search import find_records, matching_entries
from index.records import Record
from index.search.documents import FACETS
from tests.sheaf import Sheaf
from tests.upstreams.opensearch import ask, new_indexes

SIZE = 10_300
WORDS = (  # noqa: SIM905
    "harbour harbours city cities dredge dredged dredging die dies dying with sky skies use used "
    "Haus Häuser Kind Kinder cheval chevaux navio navios kitap kitapları новый нового مدرسة "
    "والمدرسة თბილისი თბილისში λόγος λόγοι 釋教 o'brien 1914 12/4-b the ad ads"
).split()
LANGUAGES = [[], ["en"], ["de"], ["fr"], ["pt"], ["tr"], ["pl"], ["ru"]]


def records(chance):
    def text(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))

    for n in range(SIZE):
        if n >= 600:
            yield Record(str(n), "Minutes", date=str(1800 + n % 150))
            continue
        yield Record(
            str(n),
            text(4),
            descriptions=[text(6) for _ in range(chance.randrange(3))],
            subjects=[f"s{min(chance.randrange(40), chance.randrange(40))}", text(1)],
            creators=[text(2)] * chance.randrange(2),
            languages=chance.choice(LANGUAGES),
            date=chance.choice(["", "1890-1921", "44 BC", "1950-", "191-?"]),
            parent=str(chance.randrange(n)) if n and chance.random() < 0.3 else "",
        )


@pytest.fixture(scope="module")
def mirrors(opensearch_url, tmp_path_factory):
    with Sheaf(tmp_path_factory.mktemp("agreement")) as sheaf, new_indexes(opensearch_url) as url:
        name = url.rpartition("/")[2]
        template = {
            "index_patterns": [f"{name}-*"],
            "template": {"settings": {"number_of_shards": 3}},
        }
        ask(opensearch_url, "PUT", f"/_index_template/{name}", template)
        sheaf.store(*records(random.Random(1)))
        with closing(Mirror(sheaf.home, search_url=url)) as clustered:
            clustered.index.catch_up(wait=True)
            assert ask(opensearch_url, "GET", f"/{name}-records/_count")["_shards"]["total"] == 3
            yield sheaf.mirror, clustered


def queries(chance):
    yield from WORDS
    shapes = [
        "{} {}", "{} {} {}", '"{} {}"', '"{} {}"~1', '"{} {}"~3', "{} OR {}", "{} NOT {}",
        "title:{} creator:{}", "{:.3}* {}", "{}~ {}", "{}~2", "({} OR {}) NOT title:{}",
    ]  # fmt: skip
    for shape in shapes * 2:
        yield shape.format(*chance.sample(WORDS, 3))
    absent = ["".join(pair) for pair in product("bcfgjkqvwxz", repeat=2)]
    # Past a few dozen words, OpenSearch is asked in another way.
    for word in chance.sample(WORDS, 6):
        yield " OR ".join([word, *absent])
    yield " OR ".join([*WORDS, *absent[:80]])


def test_queries_find_the_same_records(mirrors):
    matched = 0
    for query in queries(random.Random(2)):
        embedded, clustered = ({e.id for e in matching_entries(m, query)} for m in mirrors)
        assert clustered == embedded, query
        matched += bool(embedded)
    assert matched > 60


@pytest.mark.parametrize("limits", [{}, {"query": "harbour"}, {"from_year": 1915, "to_year": 1920}])
def test_totals_and_facets_are_the_same(mirrors, limits):
    embedded, clustered = (
        find_records(mirror, facets=FACETS, facet_size=100, **limits)[0] for mirror in mirrors
    )
    assert clustered.total == embedded.total > 0
    assert limits or clustered.total == SIZE
    for facet in FACETS:
        counts = [[value.count for value in each.facets[facet]] for each in (embedded, clustered)]
        assert counts[0] == counts[1], facet
        # Which of the values that tie for the last place are shown is up to the engine.
        cut = counts[0][-1] if len(counts[0]) == 100 else 0
        shown = [[v for v in each.facets[facet] if v.count > cut] for each in (embedded, clustered)]
        assert shown[0] == shown[1], facet


def test_facet_counts_are_exact_when_shards_report_only_their_commonest(mirrors, monkeypatch):
    monkeypatch.setattr(reader, "FACET_VALUES_PER_SHARD", 8)
    embedded, clustered = mirrors
    shown = find_records(clustered, facets=["subject"], facet_size=8)[0].facets["subject"]
    assert len(shown) == 8
    for each in shown:
        assert each.count == find_records(embedded, filters={"subject": each.value})[0].total


@pytest.mark.parametrize("sort", ["relevance", "oldest", "newest", "title", "added"])
def test_pages_and_exports_go_past_ten_thousand_hits_in_one_order(mirrors, sort):
    embedded, clustered = (list(matching_entries(mirror, sort=sort)) for mirror in mirrors)
    ids = [entry.id for entry in clustered]
    assert len(set(ids)) == len(ids) == SIZE
    if sorted_by := {"oldest": "date", "newest": "date", "added": "upstream_id"}.get(sort):
        # "1890-1921" and "191-?" tie with the years that they begin in.
        same = {"1890-1921": "1890", "191-?": "1910"}
        values = [[getattr(e.record, sorted_by) for e in each] for each in (embedded, clustered)]
        assert [same.get(v, v) for v in values[0]] == [same.get(v, v) for v in values[1]]
    for offset in (9_990, 10_290, SIZE):
        page, _ = find_records(mirrors[1], sort=sort, limit=20, cursor=str(offset))
        assert (page.total, [hit.id for hit in page.hits]) == (SIZE, ids[offset : offset + 20])


def test_more_phrases_than_opensearch_allows_are_refused_in_words(sheaf, opensearch_url):
    letters = "bcdfghjklmnpq"
    text = [" ".join(letters)]
    sheaf.store(
        Record("a", *text, descriptions=text, subjects=text, creators=text, collections=text,
               reference_code=text[0])
    )  # fmt: skip
    query = "".join(f'"{a} {b}"' for a, b in product(letters, repeat=2))
    query += "".join(f'"{a} {b} b"' for a, b in product(letters[:4], repeat=2))
    with (
        new_indexes(opensearch_url) as url,
        closing(Mirror(sheaf.home, search_url=url)) as mirror,
        pytest.raises(UsageError, match="too many phrases"),
    ):
        find_records(mirror, query)
