import csv
import io
import json

import pytest

from tests.serve.proposing.calls import NEW_SCOPE, all_five, mine, name, rescope
from tests.upstreams.contract import stage_class
from tests.upstreams.openric import FakeReferenceService


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def only_read(server):
    return {request.method for request in server.requests} <= {"GET", "HEAD"}


@pytest.mark.parametrize("kind", ["oai", "atom", "dspace", "dspace-legacy", "invenio"])
def test_without_a_queue_it_is_kept_for_staff_with_no_key_after_a_live_reread(sheaf, kind):
    stage = sheaf.enter_context(stage_class(kind)())
    deed = stage.publish("Mill deed")
    sheaf.add(deed.page, "--files", "none", *stage.add_options)
    sheaf("harvest")
    id, retitle = f"town:{deed.upstream_id}", {"field": "title", "text": "Deed of sale"}
    result = sheaf.mcp("propose_description_change", id=id, **retitle)
    assert (result["status"], result["review_url"]) == ("for_staff", None)
    assert "no review queue" in result["message"]
    assert sheaf.mcp("propose_description_change", id=id, **retitle)["status"] == "duplicate"

    stage.retitle(deed, "Mill lease")
    assert sheaf.mcp.error("propose_description_change", id=id, **retitle).endswith("Mill lease")
    stage.hide(deed)
    assert "no public record" in rescope(sheaf.mcp.error, id)
    assert (mine(sheaf), only_read(stage.server)) == (["for_staff"], True)


def test_the_openric_reference_service_has_no_queue_and_needs_no_key(sheaf, harvested):
    town = harvested(FakeReferenceService())
    assert rescope(sheaf.mcp, town.id)["status"] == "for_staff"
    assert sheaf.mcp("list_my_proposals")["notes"] == []
    assert only_read(town.server)


def test_a_component_is_reread_through_its_finding_aid(sheaf, oai):
    def aid(*titles):
        parts = "".join(f'<c id="{t[0]}"><did><unittitle>{t}</unittitle></did></c>' for t in titles)
        whole = f"<archdesc><did><unittitle>Fonds</unittitle></did><dsc>{parts}</dsc></archdesc>"
        return f'<ead xmlns="urn:isbn:1-931666-22-9">{whole}</ead>'

    oai.formats = {"oai_ead": "urn:isbn:1-931666-22-9"}
    fonds = oai.publish("Fonds", payload=aid("Deed", "Letter"))
    sheaf.add(oai.url, "--format", "oai_ead")
    sheaf("harvest")
    deed, letter = (child["id"] for child in sheaf.mcp("get_children", id=fonds.id)["children"])
    fonds.payload = aid("Deed")
    assert rescope(sheaf.mcp, deed)["status"] == "for_staff"
    assert "no public record" in rescope(sheaf.mcp.error, letter)


def test_staff_list_export_and_decide(sheaf, atom, tmp_path, use_key):
    assert sheaf("proposals").stdout == "No proposals.\n"
    ids = [result["items"][0]["proposal_id"] for result in all_five(sheaf.mcp, atom)]
    grounds = {"evidence": "=HYPERLINK(1)\x1b[2J", "sources": ["https://a.example/1"]}
    long_text = "".join(f"Zoë {number:05} " for number in range(5500)).strip()
    sheaf.mcp("propose_transcription", id=atom.id, text=long_text, **grounds)
    assert all(id in sheaf("proposals").stdout for id in ids)
    assert NEW_SCOPE in sheaf("proposals", "show", ids[2]).stdout

    sheaf("proposals", "export", "-o", tmp_path / "all.csv")
    longest, *others = rows_of((tmp_path / "all.csv").read_text("utf-8-sig"))
    assert "".join(text for c, text in longest.items() if c.startswith("value")) == long_text
    assert longest["evidence"] == "'=HYPERLINK(1)[2J"
    assert (longest["title"], longest["sources"]) == ("Mill deed", "https://a.example/1")
    assert [row["id"] for row in others] == ids[::-1]
    assert (others[3]["subject_existing_id"], others[3]["date"]) == (atom.ann, "born 1870")
    sheaf("proposals", "export", "-o", tmp_path / "all.jsonl")
    assert json.loads((tmp_path / "all.jsonl").read_text().splitlines()[0])["value"] == long_text

    sheaf("proposals", "mark", ids[2], "rejected", "--note", "It was a lease")
    sheaf("proposals", "discard", ids[0])
    sheaf("proposals", "discard", ids[2], code=2)
    assert sheaf.json("proposals", "list", "--status", "for_staff")["total"] == 4
    use_key("a-key-set-later")
    assert "It was a lease" in rescope(sheaf.mcp, atom.id)["message"]
    assert not any("a-key-set-later" in str(r.headers) for r in atom.server.requests)


def test_the_atom_import_adds_access_points_and_touches_neither_status_nor_dates(sheaf, atom):
    linked = {"kind": "person", "value": "Ann Dube", "existing_id": atom.ann}
    place, date = {"kind": "place", "value": "Île Verte"}, {"kind": "date", "value": "1902"}
    unsafe = ["A|B", "=1+1", "Mill, \\"]
    result = name(sheaf.mcp, atom.id, linked, 'The "Mill", Ltd', place, date, *unsafe)
    assert rows_of(result["import_csv"]) == [
        {
            "identifier": "F1-2",
            "title": "Mill deed",
            "repository": "Town Archives",
            "publicationStatus": "Published",
            "nameAccessPoints": 'Dube, Ann|The "Mill", Ltd',
            "placeAccessPoints": "Île Verte",
        }
    ]
    assert "Skip unmatched records" in result["message"]
    assert "by hand: 4 of 7" in result["message"]

    name(sheaf.mcp, atom.id, "Moyo, Ben")
    [row] = rows_of(sheaf("proposals", "atom-csv", atom.id).stdout)
    assert set(row["nameAccessPoints"].split("|")) == {"Dube, Ann", 'The "Mill", Ltd', "Moyo, Ben"}
    atom.hide()
    refused = sheaf("proposals", "atom-csv", atom.id, code=1)
    assert (refused.stdout, "no public record" in refused.stderr) == ("", True)


def test_the_atom_import_names_the_records_own_identifier_not_its_reference_code(sheaf, atom):
    def inherited(request):
        page = atom.server.answer(request)
        before, _, after = page.body.rpartition("F1-2")
        assert "<h1>Item F1-2 - Mill deed" in before
        page.body = f"{before}ZA TA 7-F1-2{after}"
        return page

    atom.server.fail(lambda request: request.path == "/mill-deed", inherited)
    assert rows_of(name(sheaf.mcp, atom.id, "Ben")["import_csv"])[0]["identifier"] == "F1-2"


@pytest.mark.parametrize(
    ("title", "identifier", "why"),
    [
        ("Ledger", "", "shows none"),
        ("Mill deed", "F1-2", "another record"),
        ("Ledger, C:\\", "9", "cannot be written safely"),
    ],
)
def test_no_import_is_made_that_could_miss_or_mistake_its_record(
    sheaf, atom, title, identifier, why
):
    record = atom.server.publish(title, identifier=identifier)
    sheaf("harvest")
    result = name(sheaf.mcp, f"town:{record.slug}", "Ben")
    assert (result["status"], result["import_csv"]) == ("for_staff", None)
    assert why in result["message"]


def test_a_real_inveniordm_is_reread_without_a_false_alarm(sheaf, real_invenio):
    sheaf.add(real_invenio["url"], "--files", "none")
    sheaf("harvest", "--limit", "3", code=None)
    id = sheaf.mcp("search_records", query="")["hits"][0]["id"]
    for field in ("title", "scope_and_content", "reproduction_conditions"):
        result = sheaf.mcp("propose_description_change", id=id, field=field, text="Another text")
        assert result["status"] == "for_staff"
