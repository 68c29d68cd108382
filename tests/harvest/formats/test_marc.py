import pytest

from harvest.formats import UnreadFormatError
from index.records import FileLink
from tests.harvest.formats.payloads import MD5, marc, read, read_one


def test_a_library_record_reads_without_its_linking_punctuation():
    record = read_one(
        marc(
            "100 1# $aClerk, Ann,$d1850-1920.",
            "245 10 $6880-01$aHarbour dues :$ba ledger /$cby Ann Clerk.",
            "264 #4 $c©1901",
            "264 #1 $aLeith :$bThe Board,$c[1898].",
            "300 ## $a2 volumes$c30 cm",
            "520 ## $a&amp;lt;p&amp;gt;Ledgers.&amp;lt;/p&amp;gt;",
            "650 #0 $aTolls$zScotland$xHistory.",
            "651 #0 $aLeith.",
            "700 1# $aPilot, B.",
            "700 1# $aBinder, C.,$eeditor.",
            "852 ## $aTown Archive$hHB/7",
            "856 42 $uhttps://archive.example.org/review.pdf",
            "856 40 $uhttps://archive.example.org/7",
            "880 10 $6245-01$a港湾税",
        )
    )
    assert (record.title, record.other_titles) == ("Harbour dues : a ledger", ["港湾税"])
    assert record.creators == ["Clerk, Ann, 1850-1920", "Pilot, B."]
    assert record.contributors == ["Binder, C."]
    assert (record.date, record.publishers) == ("[1898]", ["The Board"])
    assert record.subjects == ["Tolls -- Scotland -- History"]
    assert (record.places, record.descriptions) == (["Scotland", "Leith"], ["Ledgers."])
    assert (record.repository, record.reference_code) == ("Town Archive", "HB/7")
    assert (record.url, record.files) == ("https://archive.example.org/7", ())
    assert ("Extent", "2 volumes, 30 cm") in record.details


def test_the_fixed_field_fills_what_is_missing():
    record = read_one(marc(fixed="200101i18901898".ljust(35) + "gla d"))
    assert (record.date, record.languages, record.types) == ("1890-1898", ["gla"], ["Text"])


def test_inveniordm_gives_files_and_no_licence_as_a_subject():
    url = "https://archive.example.org/records/abc12-3def4/files/paper.pdf"
    record = read_one(marc(f"856 4# $s581$zmd5:{MD5}$u{url}", "650 17 $acc-by-4.0$2spdx"))
    assert record.files == [FileLink(url, "paper.pdf", "application/pdf", 581, f"md5:{MD5}")]
    assert (record.url, record.subjects) == (url.partition("/files")[0], ())


def test_private_notes_and_donors_are_left_out():
    record = read_one(
        marc(
            "541 0# $aSECRET",
            "541 ## $aSECRET",
            "541 1# $aThe Board$bSECRET$hSECRET",
            "561 0# $aSECRET",
            "561 ## $aIn the town chest until 1950.",
            "583 ## $aSECRET",
            "590 ## $aSECRET",
            "852 ## $xSECRET",
            "856 40 $uhttps://archive.example.org/7$xSECRET",
            "880 0# $6561-01$aSECRET",
            "952 ## $xSECRET",
        )
    )
    assert "SECRET" not in repr(record)
    assert record.details == [
        ("Source of acquisition", "The Board"),
        ("Provenance", "In the town chest until 1950."),
    ]


@pytest.mark.parametrize(
    "xml", [marc("942 ## $n1"), marc("999 ff $t1"), marc(leader="00000dam a2200000 i 4500")]
)
def test_a_suppressed_or_deleted_record_is_not_public(xml):
    assert read(xml) == []


def test_unimarc_is_refused_rather_than_misread():
    with pytest.raises(UnreadFormatError, match="UNIMARC"):
        read(marc("200 1# $aDroits de port"))
