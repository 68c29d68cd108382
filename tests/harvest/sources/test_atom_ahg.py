import pytest

from harvest.sources.atom_ahg import api
from tests.render.pdfs import text_pdf
from tests.upstreams import atom_pages
from tests.upstreams.atom_ahg import SERVICE_KEY, FakeAhg, FakeHeratio, key_of
from tests.upstreams.mirrored import children, harvest, held, record, traces
from tests.upstreams.server import Response

KEY = ("--key-env", "TOWN_KEY")
EDITIONS = {
    "atom": FakeAhg,
    "atom without oai": lambda: FakeAhg(oai="off"),
    "heratio": FakeHeratio,
    "older heratio": lambda: FakeHeratio(bare_lists=True),
}


@pytest.fixture(autouse=True)
def service_key(monkeypatch):
    monkeypatch.setenv("TOWN_KEY", f"{SERVICE_KEY}\n")


@pytest.fixture
def ahg():
    with FakeAhg() as fake:
        yield fake


@pytest.fixture(params=EDITIONS)
def edition(request):
    with EDITIONS[request.param]() as fake:
        yield fake


def reads_of(fake):
    return [request for request in fake.requests if "full" in request.query]


def test_add_knows_each_edition_from_a_records_page(sheaf, edition):
    added = sheaf.json("add", edition.page_of(edition.publish("Deed")), "--rate", "0", *KEY)
    assert (added["kind"], added["url"], added["needs"]) == ("atom-ahg", edition.url, None)
    assert (added["platform"] == "Heratio") == isinstance(edition, FakeHeratio)


def test_add_and_harvest_say_that_a_key_is_needed(sheaf, ahg, monkeypatch):
    assert "It needs: a service key" in sheaf.add(ahg.url).stdout
    assert "needs a service key" in harvest(sheaf, code=1)["error"]
    sheaf.configure(key_env="TOWN_KEY")
    monkeypatch.setenv("TOWN_KEY", "expired")
    assert "refused the key in TOWN_KEY" in harvest(sheaf, code=1)["error"]
    monkeypatch.delenv("TOWN_KEY")
    assert "TOWN_KEY is not set" in harvest(sheaf, code=1)["error"]


def test_descriptions_hierarchy_and_authorities_are_mirrored(sheaf, edition):
    ann, fonds = edition.actor("Dube, Ann", history="A miller."), edition.publish("Fonds")
    deed = edition.publish(
        "Deed",
        parent=fonds,
        identifier="F1",
        scope="Sale of the **mill**, see [the map](https://maps.example/1).",
        rendered={"scope": '<p>Sale of the <b>mill</b>, see <a href="x">the map</a>.</p>'},
        dates=[("1902", "Creation")],
        creators=[ann],
        subjects=["Mills"],
        places=["Riverton"],
        history="Kept at the mill.",
    )
    edition.publish("Atlas", parent=fonds, identifier="F2")
    harvest(sheaf, edition.url, *KEY)
    assert harvest(sheaf)["changed"] == 0
    found = record(sheaf, deed.slug)
    assert (found.reference_code, found.date, found.creators) == ("F1", "1902", ["Dube, Ann"])
    assert (found.subjects, found.places) == (["Mills"], ["Riverton"])
    assert found.descriptions == ["Sale of the mill, see the map."]
    assert found.details == [("Archival history", "Kept at the mill.")]
    assert children(sheaf, fonds.slug) == ["Deed", "Atlas"]
    assert sheaf.mcp("get_authority", id=f"town:{ann.slug}")["descriptions"] == ["A miller."]
    assert sheaf.mcp("get_authority", id="town:place/Riverton")["total"] == 1


def test_the_key_goes_only_to_the_api_and_is_never_stored(sheaf, ahg):
    ahg.publish("Deed", pdf=text_pdf(["Clause"]))
    harvest(sheaf, ahg.url, *KEY)
    keyed = {r.path for r in ahg.requests if SERVICE_KEY in f"{r.headers}{r.target}"}
    assert keyed
    assert all(path.startswith("/api/v2/") for path in keyed)
    assert not traces(sheaf, SERVICE_KEY)


@pytest.mark.parametrize("role", ["editor", "contributor"])
def test_a_key_that_becomes_staff_is_refused_on_the_next_run(sheaf, ahg, role):
    ahg.publish("Deed")
    harvest(sheaf, ahg.url, *KEY)
    ahg.publish("New")
    ahg.keys[SERVICE_KEY] = role
    assert "member of staff" in harvest(sheaf, code=1)["error"]
    assert held(sheaf) == {"deed"}


@pytest.mark.parametrize("fault", ["cleared key", "old api"])
def test_a_key_that_reads_more_than_a_visitor_is_refused(sheaf, ahg, monkeypatch, fault):
    secret = ahg.publish("Quagga")
    ahg.fill(25)
    harvest(sheaf, ahg.url, *KEY)
    secret.extra["restriction"] = "classified"
    if fault == "old api":
        ahg.checks_visibility = False
    else:
        monkeypatch.setenv("TOWN_KEY", key_of("cleared"))
    assert "a visitor cannot open" in harvest(sheaf, code=1)["error"]
    assert not traces(sheaf, "quagga")


def test_what_the_sample_misses_is_stopped_by_the_page(sheaf, ahg):
    ahg.checks_visibility = False
    ahg.publish("Quagga", draft=True)
    ahg.fill(41)
    assert harvest(sheaf, ahg.url, *KEY)["records"] == 41
    assert not traces(sheaf, "quagga")


def test_an_access_rule_that_the_api_ignores_hides_a_record(sheaf, ahg):
    secret = ahg.publish("Quagga")
    ahg.fill(41)
    harvest(sheaf, ahg.url, *KEY)
    secret.denied = True
    assert harvest(sheaf)["removed"] == 1


def test_a_challenge_does_not_pass_the_key_check(sheaf, ahg):
    ahg.publish("Deed")
    harvest(sheaf, ahg.url, *KEY)
    ahg.challenge = True
    assert "bot challenge" in harvest(sheaf, code=1)["error"]
    assert held(sheaf) == {"deed"}


def test_a_restriction_that_starts_by_date_leaves_no_trace_in_children(sheaf, edition):
    fonds = edition.publish("Fonds")
    series = edition.publish("Quagga series", parent=fonds)
    edition.publish("Deed", parent=series)
    harvest(sheaf, edition.url, *KEY)
    series.extra["restriction"] = "embargo"
    harvest(sheaf)
    assert not traces(sheaf, "quagga")
    assert children(sheaf, fonds.slug) == []
    del series.extra["restriction"]
    harvest(sheaf)
    assert children(sheaf, series.slug) == ["Deed"]


def test_an_edit_shows_after_one_harvest(sheaf, edition):
    deed = edition.publish("Deed", scope="Before")
    harvest(sheaf, edition.url, *KEY)
    edition.edit(deed, scope="After")
    harvest(sheaf)
    assert record(sheaf, deed.slug).descriptions == ["After"]


def test_hidden_fields_and_archivists_notes_stay_out(sheaf, edition):
    edition.hidden_elements = {"history", "acquisition"}
    fields = {"history": "Quagga", "archivist_note": "Okapi", "note": "Torn"}
    edition.publish("Deed", scope="A gift deed", acquisition="Gift", **fields)
    harvest(sheaf, edition.url, *KEY)
    assert record(sheaf, "deed").details == [("General note", "Torn")]
    assert not traces(sheaf, "quagga")
    assert not traces(sheaf, "okapi")


def test_provenance_rights_and_text_are_kept_but_no_price_or_holder(sheaf, ahg):
    text = "".join(f"word{n} " for n in range(9000)).strip()
    entry = {
        "owner": "Ann Dube",
        "from": "1902",
        "to": "1940",
        "transfer": "Sale",
        "price": "Okapi",
    }
    rule = {"licence": {"label": "CC BY 4.0"}, "holder": {"name": "Quagga"}}
    seasonal = {"code": "tk_ss", "label": "TK Seasonal", "source_code": "tk_s"}
    extra = {"text": text, "provenance": {"summary": "Two owners.", "entries": [entry]}}
    ahg.publish(
        "Deed", pdf=b"%PDF", extra=extra | {"rights": {"rules": [rule], "labels": [seasonal]}}
    )
    harvest(sheaf, ahg.url, *KEY)
    found = record(sheaf, "deed")
    assert (found.text, found.rights) == (text, ["CC BY 4.0", "TK Seasonal"])
    assert [said for _, said in found.details] == [
        "Two owners.",
        "Ann Dube; from 1902 to 1940; Sale",
    ]
    assert not traces(sheaf, "quagga")
    assert not traces(sheaf, "okapi")
    assert not any(request.path.endswith(".pdf") for request in ahg.requests)


@pytest.mark.parametrize("closed_by", ["label", "page"])
def test_a_closed_file_and_its_text_are_never_fetched(sheaf, ahg, closed_by):
    ahg.public_masters = True
    song = ahg.publish("Song", pdf=text_pdf(["Quagga"]), extra={"text": "Quagga"})
    if closed_by == "label":
        song.extra["rights"] = {"labels": [{"code": "tk_s", "source_code": "TK-SS"}]}
    else:
        song.file.warning = "For members only"
    harvest(sheaf, ahg.url, *KEY)
    assert held(sheaf) == {"song"}
    assert not any("/uploads/" in r.path or "/text" in r.path for r in ahg.requests)


@pytest.mark.parametrize("gives_rights", [True, False])
def test_a_file_that_gains_a_closing_label_leaves_at_the_next_harvest(sheaf, ahg, gives_rights):
    ahg.public_masters, ahg.gives_rights = True, gives_rights
    song = ahg.publish("Song", pdf=text_pdf(["Quagga"]))
    harvest(sheaf, ahg.url, *KEY)
    harvest(sheaf)
    assert sheaf.mcp("search_pages", query="quagga")["total"] == len(reads_of(ahg)) == 1
    song.extra["rights"] = {"labels": [{"code": "tk_s", "label": "TK Secret / Sacred"}]}
    harvest(sheaf)
    assert not traces(sheaf, "quagga")
    assert not list(sheaf.home.rglob("*.pdf"))


def test_a_field_hidden_across_the_site_leaves_at_the_next_harvest(sheaf, ahg):
    ahg.fill(3, acquisition="Gift of Quagga")
    harvest(sheaf, ahg.url, *KEY)
    assert traces(sheaf, "quagga")
    ahg.hidden_elements.add("acquisition")
    harvest(sheaf)
    assert not traces(sheaf, "quagga")


def test_heratio_is_read_whole_though_its_pages_overlap(sheaf):
    with FakeHeratio() as heratio:
        for imported in heratio.fill(105):
            imported.updated = "2026-01-01T00:00:00Z"
        assert harvest(sheaf, heratio.url, *KEY)["records"] == 105


def test_a_used_up_quota_stops_the_run_and_the_next_carries_on(sheaf, ahg):
    ahg.fill(30)
    sheaf.add(ahg.url, *KEY)
    ahg.quota, ahg.retry_after = 25, 51172
    ahg.spent.clear()
    report = harvest(sheaf, code=1)
    assert "quota is used up" in report["error"]
    assert 0 < report["records"] < 30
    ahg.spent.clear()
    assert harvest(sheaf)["records"] == 30
    assert len(reads_of(ahg)) == 30 + 1


@pytest.mark.parametrize(("retry_after", "refusals"), [(0, 1), (-1800, 8)])
def test_an_hourly_quota_is_waited_out(sheaf, ahg, monkeypatch, retry_after, refusals):
    monkeypatch.setattr(api, "QUOTA_POLL_SECONDS", 0.01)
    ahg.fill(3)
    refusal = ahg.failure(429, "Rate limit exceeded", **{"Retry-After": retry_after})
    ahg.fail(lambda request: "full" in request.query, refusal, times=refusals)
    assert harvest(sheaf, ahg.url, *KEY)["records"] == 3


def test_a_quiet_night_spends_quota_only_on_the_list(sheaf, ahg):
    ahg.fill(60)
    harvest(sheaf, ahg.url, *KEY)
    ahg.spent.clear()
    assert harvest(sheaf)["records"] == 60
    assert ahg.spent[SERVICE_KEY] == 2 + 4 + 6


@pytest.mark.parametrize("bare_lists", [True, False])
def test_heratios_lists_are_read_past_the_first_page(sheaf, bare_lists):
    with FakeHeratio(bare_lists=bare_lists) as heratio:
        heratio.fill(101)
        heratio.publish("Vase", extra={"sector": "museum"})
        assert harvest(sheaf, heratio.url, *KEY)["records"] == 102


def test_an_api_that_hides_everything_sets_records_aside(sheaf, ahg):
    ahg.fill(55)
    harvest(sheaf, ahg.url, *KEY)
    ahg.hides_everything = True
    assert harvest(sheaf, code=1)["set_aside"] == 55


@pytest.mark.parametrize(
    "answer",
    [
        Response({"success": False, "error": "Forbidden"}, 403),
        Response({"id": "not-found"}, 404),
        Response("<html>Not found</html>", 404),
        Response(atom_pages.CHALLENGE),
    ],
)
def test_only_the_apis_own_404_hides_a_record(sheaf, ahg, answer):
    deed = ahg.publish("Deed")
    harvest(sheaf, ahg.url, *KEY)
    ahg.edit(deed)
    ahg.fail(lambda request: "full" in request.query, answer)
    harvest(sheaf, code=1)
    assert held(sheaf) == {"deed"}
