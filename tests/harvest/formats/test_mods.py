from index.records import FileLink
from tests.harvest.formats.payloads import mods, read_one


def test_a_mods_record_reads_as_a_cataloguer_wrote_it():
    record = read_one(
        mods("""
        <titleInfo type="translated"><nonSort>L'</nonSort><title>impôt</title></titleInfo>
        <titleInfo><nonSort>The </nonSort><title>dues</title><subTitle>a ledger</subTitle>
          <partNumber>Volume 2</partNumber></titleInfo>
        <name><namePart type="given">Ann</namePart><namePart type="family">Clerk</namePart>
          <namePart type="date">1850-1920</namePart><role><roleTerm>aut</roleTerm></role></name>
        <name><namePart>Binder, B.</namePart><role><roleTerm>binder</roleTerm></role></name>
        <originInfo eventType="digitization"><dateIssued>2017</dateIssued></originInfo>
        <originInfo><dateIssued encoding="w3cdtf">1898</dateIssued><dateIssued>[1898?]</dateIssued>
          <publisher>The Board</publisher></originInfo>
        <subject><topic>Tolls</topic><geographic>Leith</geographic></subject>
        <language><languageTerm>eng</languageTerm></language><abstract>Ledgers.</abstract>
        <accessCondition xlink:href="https://creativecommons.org/licenses/by/4.0/"/>
        <identifier invalid="yes">wrong</identifier><identifier type="hdl">99/7</identifier>
        <location><physicalLocation>Town Archive</physicalLocation><shelfLocator>HB/7</shelfLocator>
          <url access="preview">https://archive.example.org/small/7</url>
          <url access="raw object">https://archive.example.org/7.pdf</url>
          <url usage="primary">https://archive.example.org/7</url></location>
        <relatedItem type="host"><titleInfo><title>Port Review</title></titleInfo>
          <name><namePart>Editor, E.</namePart></name>
          <part><detail type="volume"><number>3</number></detail>
            <extent><start>5</start><end>9</end></extent></part></relatedItem>""")
    )
    assert (record.title, record.other_titles) == ("The dues: a ledger. Volume 2", ["L'impôt"])
    assert (record.creators, record.contributors) == (["Clerk, Ann, 1850-1920"], ["Binder, B."])
    assert (record.date, record.publishers) == ("[1898?]", ["The Board"])
    assert (record.subjects, record.places) == (["Tolls -- Leith"], ["Leith"])
    assert (record.languages, record.descriptions) == (["eng"], ["Ledgers."])
    assert record.rights == ["https://creativecommons.org/licenses/by/4.0/"]
    assert (record.repository, record.reference_code) == ("Town Archive", "HB/7")
    assert (record.url, record.identifiers) == ("https://archive.example.org/7", ["hdl:99/7"])
    assert record.details == [("Published in", "Port Review"), ("Volume", "3"), ("Pages", "5-9")]
    assert record.files == [
        FileLink("https://archive.example.org/7.pdf", "7.pdf", "application/pdf"),
        FileLink("https://archive.example.org/small/7", "7", role="image"),
    ]


def test_a_span_of_dates_keeps_both_ends():
    dates = (
        '<dateCreated point="start">1890</dateCreated><dateCreated point="end">1898</dateCreated>'
    )
    assert read_one(mods(f"<originInfo>{dates}</originInfo>")).date == "1890/1898"


def test_notes_for_staff_are_left_out():
    record = read_one(
        mods("""<note type="admin">SECRET</note><note displayLabel="Private">SECRET</note>
        <abstract shareable="no">SECRET</abstract><note type="provenance">SECRET</note>
        <extension><dateAccessioned>2020</dateAccessioned></extension><note>Foxed.</note>""")
    )
    assert (record.details, record.descriptions) == ([("Note", "Foxed.")], ())
