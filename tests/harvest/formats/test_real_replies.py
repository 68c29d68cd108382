"""Recorded replies of real servers, and a live InvenioRDM."""

import json

import httpx
import pytest

from harvest.formats import UnreadFormatError, rank_formats, read_payload
from harvest.xml import parse_xml

OAI = "{http://www.openarchives.org/OAI/2.0/}"
UNREAD = {"arXiv", "cmdi", "ddi", "didl", "dif", "oai_doaj"}


def items(root, base_url=""):
    return [
        read_payload(payload, record.findtext(f"{OAI}header/{OAI}identifier").strip(), base_url)
        for record in root.iter(f"{OAI}record")
        if record.find(f"{OAI}header").get("status") != "deleted"
        for payload in record.findall(f"{OAI}metadata/*")
    ]


def test_every_recorded_reply_gives_its_count_and_title_or_a_clear_message(shared):
    folder = shared / "samples" / "oai"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        root, repaired = parse_xml((folder / name).read_bytes())
        assert repaired != expected["well_formed"], name
        if expected["metadata_format"] in UNREAD:
            with pytest.raises(UnreadFormatError, match="--format oai_dc"):
                items(root)
        elif expected["metadata_format"]:
            records = [item[0] for item in items(root)]
            live = expected["live_records"] - expected.get("live_without_metadata", 0)
            assert len(records) == live, name
            assert expected["first_title"] in " ".join(records[0].title.split()), name


def test_no_recorded_dspace_record_keeps_its_provenance(shared):
    replies = [path.read_bytes() for path in (shared / "samples/dspace/oai").glob("*.xml")]
    leaking = [reply for reply in replies if b"Made available in DSpace" in reply]
    assert len(leaking) > 10
    for reply in leaking:
        kept = repr(items(parse_xml(reply).root))
        assert "title=" in kept
        for trace in ("Made available in", "Submitted by", "person@example.org", "bitstreams:"):
            assert trace not in kept


def test_every_component_of_atoms_exports_is_read(shared):
    roots = [
        parse_xml(path.read_bytes()).root for path in (shared / "samples/atom/ead").glob("*.xml")
    ]
    assert roots
    for root in roots:
        records = read_payload(root, "fonds", "")
        assert len(records) == 1 + len(list(root.iter("c")))
        assert all(record.title and record.level for record in records)


def test_the_format_chosen_for_inveniordm_links_open_files_and_no_others(real_invenio):
    def ask(**arguments):
        return parse_xml(httpx.get(real_invenio["oai"], params=arguments, timeout=60).content).root

    formats = ask(verb="ListMetadataFormats").iter(f"{OAI}metadataFormat")
    prefix, *_ = rank_formats(
        [
            (f.findtext(f"{OAI}metadataPrefix"), f.findtext(f"{OAI}metadataNamespace"))
            for f in formats
        ]
    )
    listed = ask(verb="ListIdentifiers", metadataPrefix=prefix).findtext(f".//{OAI}identifier")
    for name in ("public", "japanese", "metadata_only", "files_restricted", "embargoed_files"):
        seeded = real_invenio["records"][name]
        identifier = f"{listed.rpartition(':')[0]}:{seeded['id']}"
        reply = ask(verb="GetRecord", metadataPrefix=prefix, identifier=identifier)
        [[record]] = items(reply, real_invenio["oai"])
        assert seeded["metadata_word"] in record.descriptions[0]
        assert "<" not in record.descriptions[0]
        assert [f.name for f in record.files] == (
            [seeded["file"]] if seeded["file_visible"] else []
        )
