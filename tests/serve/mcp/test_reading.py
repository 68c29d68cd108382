"""The reading tools, through the official client."""

import json

import pytest

from index.records import AuthorityLink, Item, Record


@pytest.mark.parametrize(("mode", "era"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_stdio_answers_from_the_mirror_in_both_protocol_eras(sheaf, oai, mode, era):
    record = oai.publish("Harbour dues", identifier="https://town.example/r/1")
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.stop()
    assistant = sheaf.assistant(stdio=True, mode=mode)

    assert assistant.client.protocol_version == era
    assert assistant("list_catalogues")["catalogues"][0]["records"] == 1
    assert assistant("search_records", query="dues")["hits"][0]["id"] == record.id
    assert assistant("search", query="dues")["results"][0]["url"] == "https://town.example/r/1"
    assert "Harbour dues" in assistant("fetch", id=record.id)["text"]
    assert assistant("get_record", id=record.id) == sheaf.json("show", record.id)


def test_every_tool_describes_itself_and_refuses_unknown_arguments(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_TOOLSETS", "read,propose,deposit,curate,retention")
    for tool in sheaf.mcp.ask("list_tools").tools:
        assert tool.description, tool.name
        assert tool.output_schema, tool.name
        assert tool.annotations.read_only_hint is not None, tool.name
        assert "no argument colour" in sheaf.mcp.error(tool.name, colour="red")


def test_children_come_in_archival_order_a_page_at_a_time(sheaf):
    children = [Record(f"c{n}", f"File {n}", parent="top", position=130 - n) for n in range(130)]
    sheaf.store(*children, Record("deep", "Item", parent="c129"), Record("top", "Fonds"))

    titles, cursor = [], None
    while page := sheaf.mcp("get_children", id="town:top", cursor=cursor):
        titles += [child["title"] for child in page["children"]]
        if not (cursor := page["next_cursor"]):
            break
    assert titles == [f"File {n}" for n in reversed(range(130))]
    ancestors = sheaf.mcp("get_record", id="town:deep")["ancestors"]
    assert [ancestor["title"] for ancestor in ancestors] == ["Fonds", "File 129"]
    assert "next_cursor" in sheaf.mcp.error("get_children", id="town:top", cursor="x")


def test_a_flat_catalogue_says_that_it_has_no_hierarchy(sheaf):
    sheaf.store(Record("1", "Alone"))
    assert "no hierarchy" in sheaf.mcp("get_children", id="town:1")["note"]


def test_parents_that_name_each_other_do_not_hang(sheaf):
    sheaf.store(Record("a", "A", parent="b"), Record("b", "B", parent="a"))
    sheaf.store(Record("a", "A again", parent="b"))
    assert [above["id"] for above in sheaf.mcp("get_record", id="town:a")["ancestors"]] == [
        "town:b"
    ]


def test_an_authority_comes_with_its_records(sheaf):
    link = AuthorityLink("trust", "Harbour Trust", "organisation", "creator")
    records = [Record(str(n), f"Minutes {n}", authorities=[link]) for n in range(3)]
    sheaf.store(*records, Item(Record("trust", "Harbour Trust", entity="organisation")))

    [named] = sheaf.mcp("get_record", id="town:0")["authorities"]
    first = sheaf.mcp("get_authority", id=named["id"], limit=2)
    rest = sheaf.mcp("get_authority", id=named["id"], cursor=first["next_cursor"])
    assert [r["id"] for r in first["records"] + rest["records"]] == ["town:0", "town:1", "town:2"]
    assert "get_record" in sheaf.mcp.error("get_authority", id="town:0")


def test_a_huge_record_gives_a_bounded_answer_that_keeps_every_kind_of_field(sheaf):
    many = [f"Name {n}" for n in range(20_000)]
    details = [("Note", "n" * 90_000)]
    sheaf.store(
        Record("1", "t" * 90_000, creators=many, descriptions=["d" * 900_000], details=details)
    )
    record = sheaf.mcp("get_record", id="town:1")
    assert len(json.dumps(record)) < 20_000
    assert all(record[key] for key in ("truncated", "creators", "descriptions", "details"))
