import pytest

from tests.render.pdfs import text_pdf
from tests.upstreams import atom_pages
from tests.upstreams.atom import FakeAtom, File
from tests.upstreams.mirrored import children, harvest, held, let_days_pass, record, traces
from tests.upstreams.server import Response


@pytest.fixture
def atom():
    with FakeAtom() as fake:
        yield fake


@pytest.fixture(params=["open", "off"])
def either(request, atom):
    atom.oai = request.param
    return atom


def page_of(atom, description):
    return lambda request: request.path == atom.path_of(description.slug)


@pytest.mark.parametrize(
    "path",
    ["", "/deed", "/draft", "/gone", "/informationobject/browse?page=1", "/;oai?verb=Identify"],
)
def test_any_page_of_the_site_leads_to_its_root(sheaf, path):
    with FakeAtom(prefix="/atom/index.php") as atom:
        atom.publish("Deed")
        atom.publish("Draft", draft=True)
        added = sheaf.json("add", atom.url + path, "--rate", "0")
    assert (added["kind"], added["url"], added["title"]) == ("atom", atom.url, "Town Archives")


@pytest.mark.parametrize("oai", ["off", "key"])
def test_add_says_what_a_site_without_oai_costs(sheaf, atom, oai):
    atom.oai = oai
    assert "reads every record again" in sheaf.add(atom.url).stdout
    assert "Sets need" in sheaf("add", atom.url, "--set", "x", "--rate", "0", code=2).stderr


def test_hierarchy_and_authorities_are_mirrored(sheaf, either):
    ann = either.actor("Dube, Ann", dates="1870-1940", history="A miller.", other_names=["Annie"])
    fonds = either.publish("Dube fonds", level="Fonds", creators=[ann])
    either.publish("Zebra", parent=fonds, places=["Riverton"])
    either.publish("Äpfel: 1,2", slug="Äpfel:1,2", parent=fonds)
    either.records.insert(1, either.records.pop())
    harvest(sheaf, either.url)
    assert harvest(sheaf)["changed"] == 0
    assert children(sheaf, fonds.slug) == ["Äpfel: 1,2", "Zebra"]
    person = sheaf.mcp("get_authority", id=f"town:{ann.slug}")
    assert (person["type"], person["date"], person["total"]) == ("person", "1870-1940", 3)
    assert (person["descriptions"], person["other_titles"]) == (["A miller."], ["Annie"])
    assert sheaf.mcp("get_authority", id="town:riverton")["total"] == 1
    assert not any("Cookie" in request.headers for request in either.requests)


@pytest.mark.parametrize("way", ["draft", "denied", "deleted"])
def test_a_record_hidden_with_no_new_datestamp_leaves_with_its_pdf(sheaf, either, way):
    either.fill(3)
    deed = either.publish("Quagga deed", pdf=text_pdf(["Okapi clause"]))
    harvest(sheaf, either.url)
    assert traces(sheaf, "okapi")
    either.records.remove(deed) if way == "deleted" else setattr(deed, way, True)
    assert harvest(sheaf)["removed"] == 1
    assert not traces(sheaf, "quagga")
    assert not traces(sheaf, "okapi")
    assert not list(sheaf.home.rglob("*.pdf"))


def test_a_child_of_a_draft_is_found_and_never_names_it(sheaf, either):
    fonds = either.publish("Quagga fonds", draft=True, creators=[either.actor("Dube, Ann")])
    deed = either.publish("Deed", parent=fonds, related=[fonds])
    harvest(sheaf, either.url)
    assert record(sheaf, deed.slug).creators == ["Dube, Ann"]
    assert not traces(sheaf, "quagga")
    fonds.draft = False
    harvest(sheaf)
    assert children(sheaf, fonds.slug) == ["Deed"]


def test_a_quiet_night_reads_no_record_page(sheaf, atom):
    atom.oai_page = 10
    atom.fill(25)
    assert harvest(sheaf, atom.url)["requests"] == 1 + 3 + 25
    atom.edit(atom.records[5], title="Changed")
    report = harvest(sheaf)
    assert (report["changed"], report["requests"]) == (1, 1 + 1 + 3 + 1)


def test_a_renamed_creator_is_noticed_without_a_datestamp(sheaf, atom):
    ann = atom.actor("Quagga, Ann")
    ann.slug = "ann"
    deed = atom.publish("Deed", creators=[ann])
    harvest(sheaf, atom.url)
    ann.name = "Dube, Ann"
    harvest(sheaf)
    assert record(sheaf, deed.slug).creators == ["Dube, Ann"]
    assert not traces(sheaf, "quagga")


def reread_on_a_night(sheaf, atom):
    atom.requests.clear()
    harvest(sheaf)
    return [record for record in atom.records if atom.opened(record)]


def test_a_field_hidden_across_the_site_leaves_at_the_next_harvest(sheaf, atom):
    gifts = atom.fill(12, acquisition="Gift of Quagga", extent="1 volume")
    atom.fill(12, extent="2 volumes")
    harvest(sheaf, atom.url)
    assert len(reread_on_a_night(sheaf, atom)) == 1
    atom.hidden_elements.add("acquisition")
    reread = reread_on_a_night(sheaf, atom)
    assert not traces(sheaf, "quagga")
    assert len(set(reread) - set(gifts)) <= 1


def test_a_record_that_never_answers_does_not_mask_a_hidden_field(sheaf, atom):
    atom.fill(12, acquisition="Gift of Quagga")
    harvest(sheaf, atom.url)
    atom.hidden_elements.add("acquisition")
    # Several, so that one is the first to be asked for whatever the order.
    broken = {record.slug for record in atom.records[::3] + atom.records[1:3]}
    atom.fail(lambda asked: not broken.isdisjoint(asked.path.split("/")), Response("", status=500))
    sheaf("harvest", code=1)
    assert sheaf.json("search", "quagga")["total"] == len(broken)


def test_a_field_emptied_on_one_record_does_not_have_all_reread(sheaf, atom):
    first, *_ = atom.fill(20, acquisition="Gift")
    harvest(sheaf, atom.url)
    first.acquisition = ""
    assert len(reread_on_a_night(sheaf, atom)) == 7


def test_rechecks_are_spread_over_the_week_and_reach_every_record(sheaf, atom):
    atom.fill(28)
    harvest(sheaf, atom.url)
    nights = []
    for _ in range(14):
        let_days_pass(sheaf, 1)
        nights.append(reread_on_a_night(sheaf, atom))
    assert max(map(len, nights)) <= 5
    for start in range(8):
        assert set().union(*nights[start : start + 7]) == set(atom.records)


def test_deleting_the_chosen_fonds_empties_the_mirror(sheaf, atom):
    fonds = atom.publish("Fonds")
    atom.publish("Deed", parent=fonds)
    harvest(sheaf, atom.url, "--set", atom.set_of(fonds))
    atom.records.clear()
    atom.publish("Other fonds")
    assert "deleted" in harvest(sheaf)["notes"][0]
    assert held(sheaf) == set()


def test_deleting_the_chosen_fonds_empties_a_plain_oai_mirror_too(sheaf, oai, atom):
    oai.set_names["fonds"] = "Fonds"
    oai.publish("Deed", sets=["fonds"])
    assert harvest(sheaf, oai.url, "--set", "fonds")["records"] == 1
    oai.records.clear()
    unknown = atom.answer_oai({"verb": "ListRecords", "set": "fonds"})
    oai.fail(lambda request: "set" in request.query, unknown)
    assert harvest(sheaf)["records"] == 0


def test_an_unknown_set_is_refused(sheaf, atom):
    assert "no set 'x'" in sheaf("add", atom.url, "--set", "x", "--rate", "0", code=2).stderr


def test_an_inserted_child_moves_its_siblings_without_rereading_them(sheaf, atom):
    fonds = atom.publish("Fonds")
    first, _ = atom.fill(2, parent=fonds)
    harvest(sheaf, atom.url)
    atom.publish("Index", parent=fonds)
    atom.records.insert(1, atom.records.pop())
    assert harvest(sheaf)["changed"] == 0
    assert children(sheaf, fonds.slug) == ["Index", "Ledger 0", "Ledger 1"]
    assert len(atom.opened(first)) == 1


def test_children_regain_their_order_when_their_parent_is_published(sheaf, atom):
    fonds = atom.publish("Fonds", level="Fonds", draft=True)
    atom.fill(3, parent=fonds)
    atom.records.reverse()
    harvest(sheaf, atom.url)
    fonds.draft = False
    harvest(sheaf)
    assert children(sheaf, fonds.slug) == ["Ledger 2", "Ledger 1", "Ledger 0"]


def test_a_renamed_slug_replaces_the_old_one(sheaf, either):
    deed = either.publish("Deed")
    harvest(sheaf, either.url)
    deed.slug = "mill-deed"
    harvest(sheaf)
    assert held(sheaf) == {"mill-deed"}


def test_an_empty_oai_page_does_not_end_the_list(sheaf, atom):
    atom.oai_page = 2
    atom.fill(2, denied=True)
    deed = atom.publish("Deed", file=File("/uploads/r/1", b"", external="https://x.invalid/?a&b=1"))
    harvest(sheaf, atom.url, "--files", "none")
    assert held(sheaf) == {deed.slug}


def test_an_edit_during_the_listing_skips_no_record(sheaf, atom):
    atom.oai_page = 2
    records = atom.fill(5)

    def edit_first(request):
        atom.edit(records[0])
        return atom.answer(request)

    atom.fail(lambda request: "resumptionToken" in request.query, edit_first, times=1)
    assert harvest(sheaf, atom.url)["records"] == 5


def test_a_set_keeps_to_one_fonds(sheaf, atom):
    fonds = atom.publish("Fonds")
    deed = atom.publish("Deed", parent=fonds, related=[atom.publish("Other")])
    harvest(sheaf, atom.url, "--set", atom.set_of(fonds))
    assert held(sheaf) == {fonds.slug, deed.slug}


@pytest.mark.parametrize("count", [20, 35, 55])
def test_records_past_the_browse_window_are_found(sheaf, atom, count):
    atom.oai, atom.window, atom.sitemap = "off", 20, True
    fonds, draft = atom.publish("Fonds"), atom.publish("Draft", draft=True)
    series = atom.publish("Series", parent=fonds)
    ledgers = atom.fill(count - 2, parent=series)
    ledgers[len(ledgers) // 2].parent = draft
    assert harvest(sheaf, atom.url)["records"] == count


def test_a_challenge_stops_add_and_is_named(sheaf, atom):
    atom.challenge = True
    assert "bot challenge" in sheaf("add", atom.url, "--rate", "0", code=1).stderr


@pytest.mark.parametrize(
    "challenge",
    [
        Response(atom_pages.CHALLENGE),
        Response("<html><title>Just a moment...</title></html>", 403),
        Response("<html></html>", 403, {"cf-mitigated": "challenge"}),
    ],
)
@pytest.mark.parametrize("spares_oai", [True, False])
def test_a_challenge_is_never_a_record_or_a_deletion(sheaf, atom, challenge, spares_oai):
    old = atom.publish("Deed")
    harvest(sheaf, atom.url)
    atom.edit(old)
    atom.publish("New")
    atom.fail(lambda request: not (spares_oai and ";oai" in request.path), challenge)
    assert "bot challenge" in harvest(sheaf, code=1)["error"]
    assert held(sheaf) == {old.slug}
    assert not any("challenge" in request.path for request in atom.requests)


def test_a_record_about_captchas_is_no_challenge(sheaf, atom):
    atom.publish("atom_challenge: checking your browser with a captcha")
    assert harvest(sheaf, atom.url)["records"] == 1


@pytest.mark.parametrize("fault", ["firewall", "maintenance", "outage", "cut"])
def test_a_page_that_proves_nothing_changes_nothing(sheaf, atom, fault):
    deed = atom.publish("Deed", scope="Whole")
    harvest(sheaf, atom.url)
    atom.edit(deed, title="Changed")
    answers = {
        "firewall": Response("<html>Forbidden</html>", 403),
        "maintenance": Response("<html>Back soon</html>"),
        "outage": Response("", 503),
        "cut": Response(atom_pages.description(atom, deed).partition("Whole")[0]),
    }
    atom.fail(page_of(atom, deed), answers[fault])
    assert "could not be checked" in harvest(sheaf, code=1)["error"]
    assert record(sheaf, deed.slug).title == "Deed"


def test_a_sign_in_form_in_place_of_a_record_hides_it(sheaf, atom):
    deed = atom.publish("Deed")
    harvest(sheaf, atom.url)
    deed.denied = True
    atom.fail(page_of(atom, deed), atom.page("user login"))
    assert harvest(sheaf)["removed"] == 1


def test_pages_meant_for_staff_stop_the_harvest(sheaf, atom):
    atom.hidden_elements, atom.signed_in = {"note"}, True
    atom.publish("Deed", note="Quagga")
    assert "signed-in user" in harvest(sheaf, atom.url, code=1)["error"]
    assert not traces(sheaf, "quagga")


def test_a_title_that_ends_in_draft_is_no_sign_of_staff(sheaf, atom):
    atom.publish("Will (Draft)")
    assert harvest(sheaf, atom.url)["records"] == 1


def test_a_broken_tree_costs_only_the_order(sheaf, atom):
    atom.publish("Deed", parent=atom.publish("Fonds"))
    atom.fail(lambda request: "TreeView" in request.path, Response("", 500))
    harvest(sheaf, atom.url)
    assert children(sheaf, "fonds") == ["Deed"]


def test_a_consent_page_is_not_kept_as_the_pdf(sheaf, atom):
    deed = atom.publish("Deed", pdf=b"%PDF")
    consent = Response(atom_pages.layout(atom, "digitalobject view", content="Quagga terms"))
    atom.fail(lambda request: request.path == deed.file.master, consent)
    harvest(sheaf, atom.url, code=None)
    assert held(sheaf) == {deed.slug}
    assert not traces(sheaf, "quagga")


def test_a_page_nested_without_end_is_refused_and_costs_no_other_record(sheaf, atom):
    deep, deed = atom.publish("Well"), atom.publish("Deed")
    atom.fail(page_of(atom, deep), Response("<div>" * 200_000))
    assert "nested over 2,000 deep" in harvest(sheaf, atom.url, code=1)["error"]
    assert held(sheaf) == {deed.slug}
