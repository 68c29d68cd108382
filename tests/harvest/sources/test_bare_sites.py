import pytest

from harvest.sources.atom_ahg.quota import Quota
from tests.upstreams.bare import KEY, BareAhg, BareAtom, BareReference, BareWorkspace
from tests.upstreams.bare_repositories import BareDSpace, BareInvenio, BareJspui
from tests.upstreams.mirrored import children, harvest, held, record, traces

WITH_KEY = ("--key-env", "TOWN_KEY")


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("TOWN_KEY", KEY)


def by_title(sheaf):
    return {record(sheaf, found).title: found for found in held(sheaf)}


@pytest.mark.parametrize(
    ("kind", "site", "prefix", "lacks", "page", "options"),
    [
        ("atom", BareAtom, "", "rest", "", ()),
        ("atom", BareAtom, "/atom/index.php", "theme tree", "/deed", ()),
        ("atom", BareAtom, "", "oai sitemap", "", WITH_KEY),
        ("atom", BareAtom, "/atom", "oai rest", "/deed", ("--kind", "atom")),
        ("atom-ahg", BareAhg, "/index.php", "text", "/deed", WITH_KEY),
        ("atom-ahg", BareAhg, "/museum-site", "theme oai", "", WITH_KEY),
        ("openric", BareWorkspace, "", "root", "", ()),
        ("openric", BareWorkspace, "/ric", "agents files rico_ld", "", ("--kind", "openric")),
        ("openric", BareReference, "", "oai", "", ()),
        ("dspace", BareDSpace, "/repository", "", "", ()),
        ("dspace-legacy", BareJspui, "/jspui", "", "/handle/99/901", ()),
        ("dspace-legacy", BareJspui, "", "", "/oai/request", ()),
        ("invenio", BareInvenio, "/data", "", "", ()),
    ],
)
def test_a_site_with_nothing_optional_is_mirrored(sheaf, kind, site, prefix, lacks, page, options):
    with site(prefix, lacks.split()) as bare:
        added = sheaf.json("add", bare.url + page, "--name", "town", "--rate", "0", *options)
        assert added["kind"] == kind
        harvest(sheaf)
        ids = by_title(sheaf)
        assert sorted(children(sheaf, ids["Fonds"])) == ["Atlas", "Mill deed"]
        assert traces(sheaf, "okapi") == (site is not BareReference and "files" not in lacks)
        assert not traces(sheaf, "quagga")
        if kind in ("atom", "atom-ahg", "openric"):
            deed = record(sheaf, ids["Mill deed"])
            assert (deed.creators, deed.places) == (["Dube, Ann"], ["Riverton"])
            assert traces(sheaf, "A miller") == ("agents" not in lacks)
        assert harvest(sheaf)["changed"] == 0
        bare.hidden.add("deed")
        harvest(sheaf)
        assert children(sheaf, ids["Fonds"]) == ["Atlas"]
        assert not traces(sheaf, "okapi")


def test_a_rest_key_goes_to_no_page_and_a_wrong_one_is_named(sheaf, monkeypatch):
    with BareAtom(lacks=["oai"]) as bare:
        harvest(sheaf, bare.url, *WITH_KEY)
        keyed = {path for path, headers in bare.asked if "REST-API-Key" in headers}
        assert keyed == {"/api/informationobjects"}
        monkeypatch.setenv("TOWN_KEY", "expired")
        assert "refused the key in TOWN_KEY" in harvest(sheaf, code=1)["error"]


def test_an_atom_with_no_list_at_all_says_what_would_help(sheaf):
    with BareAtom(lacks=["oai", "sitemap"]) as bare:
        assert "REST API key" in harvest(sheaf, bare.url, code=1)["error"]


@pytest.mark.parametrize(("site", "options"), [(BareAhg, WITH_KEY), (BareWorkspace, ())])
def test_a_transcript_leaves_with_its_file_though_no_stamp_moves(sheaf, site, options):
    with site() as bare:
        harvest(sheaf, bare.url, *options)
        bare.asked.clear()
        harvest(sheaf)
        assert traces(sheaf, "tapir")
        assert not any("/descriptions/" in path for path, _ in bare.asked)
        bare.file_is_open = False
        harvest(sheaf)
        assert not traces(sheaf, "tapir")


def test_a_closed_dspace_file_is_not_requested_where_its_status_is_not_embedded(sheaf):
    with BareDSpace() as bare:
        bare.file_is_open = False
        harvest(sheaf, bare.url)
        assert not any(path.endswith("/content") for path, _ in bare.asked)


def test_an_invenio_without_communities_gives_its_records(sheaf):
    with BareInvenio(lacks=["communities"]) as bare:
        assert harvest(sheaf, bare.url)["records"] == 2


@pytest.mark.parametrize(("stated", "hourly"), [("", 1000), ("200", 200)])
def test_no_hour_of_a_harvest_uses_up_the_quota(stated, hourly):
    quota, moments = Quota(rate=1), [0.0]
    quota.learn(stated)
    for _ in range(3 * hourly):
        moments.append(moments[-1] + quota.reserve(moments[-1]))
    spans = [late - early for early, late in zip(moments, moments[hourly:], strict=False)]
    assert 3600 < min(spans) <= max(spans) < 3600 * 1.2
    assert moments[hourly // 20] == 0
