import pytest

from harvest.formats import UnreadFormatError, rank_formats
from tests.harvest.formats.payloads import read

NAMESPACES = {
    "oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/",
    "qdc": "http://purl.org/dc/terms/",
    "oai_dcterms": "http://purl.org/dc/terms/",
    "xoai": "http://www.lyncode.com/xoai",
    "dim": "http://www.dspace.org/xmlns/dspace/dim",
    "mets": "http://www.loc.gov/METS/",
    "oai_mods": "http://www.loc.gov/mods/v3",
    "oai_marc": "http://www.loc.gov/MARC21/slim",
    "unimarc": "http://www.loc.gov/MARC21/slim",
    "marcxml": "https://www.loc.gov/standards/marcxml/",
    "datacite": "http://datacite.org/schema/kernel-4",
    "oai_ead": "urn:isbn:1-931666-22-9",
    "didl": "urn:mpeg:mpeg21:2002:02-DIDL-NS",
}


def offered(prefixes):
    return [(prefix, NAMESPACES[prefix]) for prefix in f"oai_dc {prefixes}".split()]


@pytest.mark.parametrize(
    ("prefixes", "hint", "chosen"),
    [
        ("qdc mets dim xoai oai_marc", "", "xoai"),
        ("datacite marcxml", "https://r.test/oai2d", "marcxml"),
        ("qdc", "", "qdc"),
        ("didl unimarc", "", "oai_dc"),
        ("oai_ead", "https://a.test/oai", "oai_ead"),
        ("oai_ead oai_marc", "", "oai_marc"),
        ("oai_ead", "https://a.test/index.php/;oai", "oai_dc"),
        ("oai_ead", "https://a.test/oai oai:a.test:code_100002", "oai_dc"),
        ("oai_ead", "ArchivesSpace OAI Provider", "oai_dc"),
        ("oai_ead oai_marc oai_mods oai_dcterms", "Town Archive", "oai_dc"),
        ("oai_marc", "Open Journal Systems", "oai_dc"),
    ],
)
def test_the_richest_safe_format_is_chosen(prefixes, hint, chosen):
    assert rank_formats(offered(prefixes), platform_hint=hint)[0] == chosen


def test_formats_are_known_by_namespace_and_always_end_in_oai_dc():
    formats = [("mods", "urn:something-else"), ("rich", "https://www.loc.gov/mods/v3/")]
    assert rank_formats(formats) == ["rich", "oai_dc"]
    assert rank_formats([]) == ["oai_dc"]


def test_an_unread_format_is_named_with_the_way_out():
    with pytest.raises(UnreadFormatError, match=r"codeBook \(ddi:codebook:2_5\).*--format oai_dc"):
        read('<codeBook xmlns="ddi:codebook:2_5"/>')
