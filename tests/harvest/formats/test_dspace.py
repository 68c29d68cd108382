import pytest

from harvest.formats.dspace import dspace_record
from index.records import FileLink
from tests.harvest.formats.payloads import (
    BASE_URL,
    DC,
    ID,
    MD5,
    dim,
    marc,
    mets,
    mods,
    nest,
    oai_dc,
    read_one,
    xoai,
)

FIELDS = [
    ("dc.title.alternative", "Dues"),
    ("dc.title", "მაგალითი N7"),
    ("dc.contributor.author", "Clerk, A."),
    ("dc.contributor.advisor", "Pilot, B."),
    ("dc.date.accessioned", "2020-01-02"),
    ("dc.date.created", "2019"),
    ("dc.date.issued", "1898"),
    ("dc.description.abstract", "Ledgers."),
    ("dc.subject.lcsh", "Tolls"),
    ("dc.language.iso", "ka"),
    ("dc.identifier.uri", "http://hdl.handle.net/99/7"),
    ("dc.description.provenance", "SECRET in the site's own words"),
    ("dc.description.remarks", "SECRET"),
    ("dc.contributor.authoremail", "SECRET@example.org"),
    ("dc.identifier.studentnumber", "SECRET"),
    ("person.email", "SECRET@example.org"),
    ("local.staff.title", "SECRET"),
]
URL = "https://archive.example.org/bitstream/99/7/1/n7.pdf"


def test_dim_xoai_and_plain_pairs_give_the_same_public_record():
    record = dspace_record(FIELDS, ID, BASE_URL)
    assert (record.title, record.other_titles, record.date) == ("მაგალითი N7", ["Dues"], "1898")
    assert (record.creators, record.contributors) == (["Clerk, A."], ["Pilot, B."])
    assert (record.descriptions, record.subjects) == (["Ledgers."], ["Tolls"])
    assert (record.languages, record.url) == (["ka"], "http://hdl.handle.net/99/7")
    assert "SECRET" not in repr(record)
    assert read_one(dim(*FIELDS)) == record
    assert read_one(xoai(*(nest(f"{name}.ka", value=value) for name, value in FIELDS))) == record


def test_a_sites_own_hidden_fields_are_left_out():
    assert not dspace_record(FIELDS, ID, BASE_URL, hidden_fields={"dc.subject.lcsh"}).subjects


def bundle(name, *children, url=URL, **fields):
    bitstream = nest("bitstreams.bitstream", *children, url=url, format="application/pdf", **fields)
    return nest("bundles.bundle", bitstream, name=name)


def test_only_the_original_bundle_gives_files():
    record = read_one(
        xoai(
            bundle("LICENSE", url=f"{URL}.licence.pdf"),
            bundle("ORIGINAL", size="48211", checksum=MD5, checksumAlgorithm="MD5"),
            nest("others", handle="99/7"),
        )
    )
    assert record.files == [FileLink(URL, "n7.pdf", "application/pdf", 48211, f"md5:{MD5}")]
    assert record.url == "https://hdl.handle.net/99/7"


def policy(group, **dates):
    return nest("resourcePolicies.resourcePolicy", group=group, action="READ", **dates)


@pytest.mark.parametrize(
    ("elements", "restricted"),
    [
        (bundle("ORIGINAL", drm="open access"), False),
        (bundle("ORIGINAL", drm="restricted access"), True),
        (bundle("ORIGINAL", drm="embargoed access|||2999-01-01"), True),
        (bundle("ORIGINAL", drm="embargoed access|||2001-01-01"), False),
        (bundle("ORIGINAL") + nest("others.access-status", value="embargo"), True),
        (bundle("ORIGINAL") + nest("others.access-status", value="open.access"), False),
        (bundle("ORIGINAL", policy("SECRET"), policy("Anonymous")), False),
        (bundle("ORIGINAL", policy("SECRET")), True),
        (bundle("ORIGINAL", policy("Anonymous", start_date="2999-01-01")), True),
        (bundle("ORIGINAL", policy("Anonymous", end_date="2001-01-01")), True),
    ],
)
def test_a_file_that_dspace_calls_closed_is_restricted(elements, restricted):
    record = read_one(xoai(elements))
    assert record.files[0].restricted is restricted
    assert "SECRET" not in repr(record)


@pytest.mark.parametrize(
    "note",
    [
        "Submitted by A. Clerk (clerk@example.org) on 2009-01-08T16:23:47Z",
        "Approved for entry into archive by A. Clerk(clerk@example.org) on 2009-01-08T16:24:36Z",
        "Made available in DSpace on 2009-01-08T16:24:37Z (GMT). Clerk",
        "Item withdrawn by A. Clerk (clerk@example.org) on 2010-01-08T16:24:37Z",
        "Enviado por A. Clerk. No. of bitstreams: 1 closed.pdf: 10 bytes",
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda note: oai_dc(description=note),
        lambda note: dim(("dc.description", note)),
        lambda note: (
            f'<q xmlns="http://purl.org/dc/terms/" {DC}><provenance>{note}</provenance></q>'
        ),
        lambda note: mods(f"<note>{note}</note>"),
        lambda note: mets(mods(f"<abstract>{note}</abstract>")),
        lambda note: marc(f"500 ## $a{note}", f"520 ## $a{note}"),
    ],
)
def test_provenance_is_dropped_in_every_format_that_can_carry_it(wrap, note):
    assert "Clerk" not in repr(read_one(wrap(note)))
    assert "Clerk" in repr(read_one(wrap("Submitted by the Clerk to Parliament on 1898-07-30.")))
