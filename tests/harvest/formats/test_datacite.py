import pytest

from tests.harvest.formats.payloads import read_one

RESOURCE = """<resource xmlns="http://datacite.org/schema/kernel-4">
    <identifier identifierType="DOI">10.1234/abc</identifier>
    <titles><title titleType="Subtitle">A count</title><title>Tides</title></titles>
    <creators><creator><creatorName>Clerk, Ann</creatorName></creator></creators>
    <publicationYear>2024</publicationYear>
    <dates><date dateType="Updated">2026-01-01</date>
      <date dateType="Issued">2024-05-17</date></dates>
    <resourceType resourceTypeGeneral="JournalArticle"/>
    <rightsList><rights rightsURI="https://example.org/licence">Open</rights></rightsList>
    <descriptions><description descriptionType="Abstract">One<br/>two</description></descriptions>
    <relatedItems><relatedItem relationType="IsPublishedIn">
      <titles><title>Port Review</title></titles>
      <volume>3</volume></relatedItem></relatedItems></resource>"""
WRAPPED = f"""<oai_datacite xmlns="http://schema.datacite.org/oai/oai-1.1/">
    <payload>{RESOURCE}</payload></oai_datacite>"""


@pytest.mark.parametrize("xml", [RESOURCE, WRAPPED, RESOURCE.replace("kernel-4", "kernel-3")])
def test_datacite_is_read_bare_or_wrapped(xml):
    record = read_one(xml)
    assert (record.title, record.other_titles) == ("Tides", ["A count"])
    assert (record.url, record.date) == ("https://doi.org/10.1234/abc", "2024-05-17")
    assert (record.creators, record.types) == (["Clerk, Ann"], ["Journal article"])
    assert record.rights == ["Open", "https://example.org/licence"]
    assert record.descriptions == ["One\ntwo"]
    assert record.details == [("Published in", "Port Review"), ("Volume", "3")]
