from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.sources.atom.listing import oai_batches
from harvest.sources.atom.pages import Page
from harvest.sources.atom.records import read_description
from harvest.sources.atom.site import Site
from tests.upstreams import atom_pages
from tests.upstreams.atom import FakeAtom, File
from tests.upstreams.server import Response

URL = "https://town.example/mill-deed"


@pytest.fixture(scope="module")
def site():
    with FakeAtom() as fake:
        yield fake


def read(site, record, change=lambda html: html):
    page = Page(change(atom_pages.description(site, record)), URL)
    assert page.is_description
    return read_description(page, record.slug, URL)


@pytest.mark.parametrize("standard", atom_pages.STANDARDS)
def test_every_standard_gives_the_same_core_fields(site, standard):
    fonds, ann = site.publish("Dube fonds"), site.actor("Dube, Ann", history="A miller.")
    record = read(
        site,
        site.publish(
            "Deed - mill & weir",
            standard=standard,
            parent=fonds,
            identifier="F1-2",
            scope="Sale of the mill.",
            rights="Free to copy.",
            dates=[("1950", "Accumulation"), ("1902 (about)", "Creation")],
            creators=[ann],
            languages=["English", "Zulu"],
            subjects=[("Industry", "Mills")],
            places=[("Natal", "Riverton")],
        ),
    )
    assert (record.title, record.reference_code) == ("Deed - mill & weir", "F1-2")
    assert (record.date, record.parent) == ("1902 (about)", fonds.slug)
    assert ("Date (Accumulation)", "1950") in record.details
    assert (record.creators, record.repository) == (("Dube, Ann",), "Town Archives")
    assert (record.descriptions, record.rights) == (("Sale of the mill.",), ("Free to copy.",))
    assert (record.subjects, record.places) == (("Mills",), ("Riverton",))
    assert record.languages == ("English", "Zulu")
    assert record.level == ("" if standard in ("dc", "mods") else "Item")
    assert [(link.upstream_id, link.role, link.has_page) for link in record.authorities] == [
        (ann.slug, "creator", True),
        ("riverton", "", False),
    ]


@pytest.mark.parametrize("standard", atom_pages.STANDARDS)
def test_no_other_record_is_named_but_as_the_parent(site, standard):
    top = site.publish("Secret <fonds>", creators=[site.actor("Dube, Sam")])
    middle = site.publish("Series", parent=top)
    related = [site.publish("Secret letter", draft=True)]
    record = read(site, site.publish("Deed", parent=middle, related=related, standard=standard))
    assert record.parent == middle.slug
    assert "secret" not in repr(record).lower()
    assert "aid.pdf" not in repr(record)


def test_headings_and_lists_from_markdown_stay_inside_their_field(site):
    rendered = {"scope": "<h3>Title</h3><div>Not one</div><ul><li>Deeds</li><li>Maps</li></ul>"}
    record = read(site, site.publish("Deed", rendered=rendered))
    assert record.title == "Deed"
    assert record.descriptions == ("Title\n\nNot one\n\nDeeds\nMaps",)


def test_the_theme_before_bootstrap_5_is_read(site):
    html = """<html><body class="yui-skin-sam sfIsadPlugin index"><h1 id="site-name">Town</h1>
        <section class="breadcrumb"><ul><li><a href="/index.php/caf%C3%A9;isad">Café</a></li>
        <li class="active"><span>Deed</span></li></ul></section><div id="content">
        <div class="field"><h3>Title</h3><div class="title"> Deed </div></div>
        <div class="field"><h3>Alternative identifier(s)</h3><div>
        <div class="field"><h3>Title</h3><div>Old 7</div></div></div></div></div></body></html>"""
    record = read(site, site.publish("Deed"), lambda _: html)
    assert (record.title, record.parent) == ("Deed", "café")
    assert record.details == (("Alternative identifier(s)", "Title\n\nOld 7"),)


def test_a_site_that_insists_on_another_language_keeps_its_labels(site):
    def in_french(html):
        labels = {"Title": "Titre", "Scope and content": "Portée", "Related descriptions": "Liées"}
        for english, french in labels.items():
            html = html.replace(f">{english}<", f">{french}<")
        return html

    fonds, related = site.publish("Fonds"), [site.publish("Secret")]
    record = read(
        site, site.publish("Acte", parent=fonds, scope="Vente", related=related), in_french
    )
    assert record.title == "Acte"
    assert ("Portée", "Vente") in record.details
    assert "Secret" not in repr(record)


def test_a_master_under_a_wrong_host_is_found_beside_its_reference_copy(site):
    record = read(site, site.publish("Deed", file=File("/uploads/r/a/1", b"", "my deed.pdf")))
    assert [(file.url, file.role) for file in record.files] == [
        ("https://town.example/uploads/r/a/1/my%20deed.pdf", "document"),
        ("https://town.example/uploads/r/a/1/my%20deed_141.jpg", "image"),
    ]


def test_a_restricted_or_compound_object_gives_no_file(site):
    closed = read(site, site.publish("Deed", file=File("/uploads/r/a/1", b"", warning="Closed")))
    assert not closed.files
    assert ("Access to the digital object", "Closed") in closed.details
    album = site.publish("Album", file=File("/uploads/r/a/2", b""))
    compound = '<table class="compound_digiobj"></table><a href="http'
    assert not read(site, album, lambda html: html.replace('<a href="http', compound)).files


@given(st.text(st.characters(categories=("L", "N", "P", "Sm"), exclude_characters="&"), min_size=1))
def test_any_title_comes_back_as_it_was_typed(site, title):
    record = site.publish("Deed", slug="any")
    site.records.remove(record)
    record.title = title
    assert read(site, record).title == title


@given(st.integers(0, 3000), st.integers(0, 400))
def test_a_mangled_page_never_crashes_the_reader(site, start, length):
    ann, file = SimpleNamespace(slug="a", name="A", dates="", history=""), File("/uploads/1", b"")
    record = site.publish("Deed", creators=[ann], names=[ann], dates=[("1", "x")], file=file)
    site.records.remove(record)
    html = atom_pages.description(site, record)
    page = Page(html[:start] + html[start + length :], URL)
    assert read_description(page, "deed", URL).upstream_id == "deed"


def test_recorded_oai_answers_give_their_slugs(shared):
    from harvest.catalogue import Catalogue, HarvestSettings
    from harvest.client import Client

    recorded = (shared / "samples/atom/oai/list-records-dc.xml").read_bytes()
    with FakeAtom() as fake:
        fake.fail(lambda request: True, Response(recorded))
        with Client(Catalogue(name="a", url=fake.url, rate=0), HarvestSettings()) as client:
            batch = next(oai_batches(Site(client, fake.url)))
    assert [slug for slug, _ in batch.listed] == ["syllabus-of-lectures-on-cities-in-evolution"]
    assert batch.mark == "2015-03-27T22:35:11Z"
