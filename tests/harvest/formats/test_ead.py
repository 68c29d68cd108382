import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harvest.formats.payloads import ID, XLINK, read, read_one

PAGE = "https://archive.example.org/fonds/7"
INTERNAL = 'audience="internal"'


def unit(title, body="", attributes="", tag="c", did=""):
    return f"<{tag} {attributes}><did><unittitle>{title}</unittitle>{did}</did>{body}</{tag}>"


def ead(body="", did="", attributes="", namespace="urn:isbn:1-931666-22-9"):
    whole = unit("Harbour Board", body, f'level="fonds" {attributes}', "archdesc", did)
    header = f'<eadheader><eadid url="{PAGE}"/></eadheader>'
    return f'<ead xmlns="{namespace}" {XLINK}>{header}{whole}</ead>'


def components(*units):
    return read(ead(f"<dsc>{''.join(units)}</dsc>"))[1:]


@pytest.mark.parametrize(
    "namespace", ["urn:isbn:1-931666-22-9", "", "http://www.openarchives.org/OAI/2.0/"]
)
def test_a_finding_aid_keeps_its_archival_description(namespace):
    did = """<unitid>HB</unitid><unitdate type="bulk">1890-1900</unitdate>
        <unitdate>1850-1920</unitdate><unitdate>undated</unitdate>
        <origination><corpname>Harbour Board</corpname></origination>
        <repository><corpname>Town Archive</corpname><address><addressline>1 Quay</addressline>
        </address></repository><langmaterial>In <language>Scots</language>.</langmaterial>
        <container type="box">1</container><container type="folder">2</container>
        <dao xlink:href="https://archive.example.org/hb.jpg"/>"""
    body = """<scopecontent><head>Scope</head><p>Ledgers of
        <emph>dues</emph>.</p><list><item>In</item><item>Out</item></list></scopecontent>
        <descgrp><bioghist><chronlist><chronitem><date>1850</date><event>Founded</event></chronitem>
        </chronlist></bioghist></descgrp><accessrestrict><p>Open.</p></accessrestrict>
        <controlaccess><controlaccess><subject>Tolls</subject></controlaccess>
        <geogname>Leith</geogname><persname>Clerk, Ann</persname></controlaccess>"""
    record = read_one(ead(body, did, namespace=namespace))
    assert (record.title, record.reference_code, record.level) == ("Harbour Board", "HB", "fonds")
    assert (record.url, record.date) == (PAGE, "1850-1920, undated")
    assert (record.creators, record.repository) == (["Harbour Board"], "Town Archive")
    assert record.descriptions == ["Ledgers of dues.\n\nIn\nOut"]
    assert (record.subjects, record.places) == (["Tolls", "Clerk, Ann"], ["Leith"])
    assert (record.languages, record.rights) == (["Scots"], ["Open."])
    assert dict(record.details) == {
        "Bulk dates": "1890-1900",
        "Biographical or historical note": "1850 Founded",
        "Container": "box 1, folder 2",
    }
    assert [(file.name, file.role) for file in record.files] == [("hb.jpg", "image")]


def test_ead3_structured_values_are_read():
    whole, part = read(f"""<ead xmlns="http://ead3.archivists.org/schema/">
        <control><recordid instanceurl="{PAGE}">HB</recordid>
          <maintenanceagency><agencyname>Town Archive</agencyname></maintenanceagency></control>
        <archdesc level="otherlevel" otherlevel="accession"><did><unittitle>Dues</unittitle>
          <unitdatestructured><dateset><datesingle>1840</datesingle><daterange>
            <fromdate>1850</fromdate><todate standarddate="1920"/></daterange></dateset>
          </unitdatestructured>
          <physdescstructured><quantity>2</quantity><unittype>boxes</unittype></physdescstructured>
          <origination><persname><part>Clerk</part><part>Ann</part></persname></origination></did>
          <controlaccess><subject><part>Tolls</part><part>History</part></subject></controlaccess>
          <dsc><c><did><unitdate>1851</unitdate></did></c></dsc></archdesc></ead>""")
    assert (whole.url, whole.reference_code, whole.level) == (PAGE, "HB", "accession")
    assert (whole.date, whole.details) == ("1840, 1850-1920", [("Extent", "2 boxes")])
    assert (whole.creators, whole.subjects) == (["Clerk, Ann"], ["Tolls -- History"])
    assert (part.title, part.repository) == ("1851", "Town Archive")


def test_components_form_a_tree_with_parents_first():
    files = unit("1898", tag="c02") + unit("1899", tag="c02")
    parts = components(unit("Ledgers", files, 'id="ref1"', "c01"), unit("Letters", tag="c01"))
    assert [(part.title, part.parent, part.position) for part in parts] == [
        ("Ledgers", ID, 0),
        ("1898", f"{ID}~ref1", 0),
        ("1899", f"{ID}~ref1", 1),
        ("Letters", ID, 1),
    ]
    assert parts[0].url == f"{PAGE}#ref1"


def test_ids_outlast_insertions_edits_and_new_exports():
    coded = "<unitid>HB/2</unitid>"
    before = components(unit("Maps", attributes='id="d1e10"'), unit("Leters", did=coded))
    after = components(
        unit("New"), unit("Maps", "<odd>Torn.</odd>", 'id="d1e55"'), unit("Letters", did=coded)
    )
    assert [part.upstream_id for part in before] == [part.upstream_id for part in after[1:]]


@pytest.mark.parametrize(
    "hidden",
    [
        unit("SECRET", unit("SECRET", attributes='audience="external"'), INTERNAL),
        f"<c><did {INTERNAL}><unittitle>SECRET</unittitle></did><odd>SECRET</odd></c>",
        unit("SECRET", '<odd type="publicationStatus"><p>Draft</p></odd>'),
        f"<dsc {INTERNAL}>{unit('SECRET')}</dsc>",
    ],
)
def test_an_internal_component_leaves_no_trace(hidden):
    assert components(hidden, unit("Public")) == components(unit("Public"))


def test_internal_notes_phrases_and_files_are_cut_out():
    body = f"""<acqinfo {INTERNAL}><p>SECRET</p></acqinfo><scopecontent>
        <p>Letters <persname audience="Internal">SECRET</persname>to the Board.</p>
        </scopecontent>"""
    record = read_one(ead(body, f'<dao {INTERNAL} href="https://archive.example.org/SECRET.pdf"/>'))
    assert record.descriptions == ["Letters to the Board."]
    assert "SECRET" not in repr(record)


@pytest.mark.parametrize(
    "xml", [ead(attributes=INTERNAL), ead().replace("<ead ", f"<ead {INTERNAL} ")]
)
def test_an_internal_finding_aid_is_not_public(xml):
    assert read(xml) == []


def test_an_internal_header_hides_only_the_header():
    record = read_one(ead().replace("<eadheader>", f"<eadheader {INTERNAL}>"))
    assert (record.title, record.url) == ("Harbour Board", "")


def trees(children):
    attributes = st.sampled_from(["", 'id="same"', INTERNAL])
    return st.lists(st.tuples(st.sampled_from("AB"), attributes, children), max_size=4)


@given(st.recursive(st.just([]), trees, max_leaves=20))
def test_any_tree_gives_each_public_component_one_id_after_its_parent(tree):
    def xml(nodes):
        return "".join(unit(title, xml(below), marks) for title, marks, below in nodes)

    def public(nodes):
        return [
            t for title, marks, below in nodes if marks != INTERNAL for t in (title, *public(below))
        ]

    parts = components(xml(tree))
    assert [part.title for part in parts] == public(tree)
    seen = {ID}
    for part in parts:
        assert part.parent in seen
        assert part.upstream_id not in seen
        seen.add(part.upstream_id)
