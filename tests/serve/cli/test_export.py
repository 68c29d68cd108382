import csv
import json

import pytest

from index.export.destination import written_aside
from index.export.formats import FORMATS
from index.records import Record


@pytest.fixture(autouse=True)
def records(sheaf):
    sheaf.store(
        Record("fonds", "Harbour Board fonds", reference_code="HB"),
        Record("dues", "Harbour dues", date="1880s", languages=["eng"], parent="fonds"),
        Record("plan", "Plan of Łódź harbour", "https://town.example/plan", date="1925"),
        Record("pilot", "Harbour pilot", entity="person"),
    )
    sheaf.store(Record("pit", "Pit plan", identifiers=["doi:10.1234/pit"]), catalogue="mine")


def ids(ran):
    return [json.loads(line)["id"] for line in ran.stdout.splitlines()]


def test_everything_means_every_record_and_no_authority(sheaf):
    assert ids(sheaf("export")) == ["town:fonds", "town:dues", "town:plan", "mine:pit"]
    assert ids(sheaf("export", "--catalogue", "mine")) == ["mine:pit"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["harbour"],
        ["harbour", "dues"],
        ["title:plan", "--catalogue", "town"],
        ["--within", "town:fonds"],
        ["--filter", "language=en"],
        ["--from-year", "1885", "--to-year", "1900"],
        ["--sort", "title"],
    ],
)
def test_a_query_exports_what_the_same_search_finds(sheaf, arguments):
    hits = [hit["id"] for hit in sheaf.json("search", *arguments)["hits"]]
    assert hits
    assert ids(sheaf("export", *arguments)) == hits


def test_a_query_exports_every_match_not_one_page(sheaf):
    sheaf.store(*(Record(str(number), "Tide table") for number in range(1200)))
    assert len(set(ids(sheaf("export", "tide")))) == 1200


def test_a_misspelt_query_exports_nothing_and_says_so(sheaf):
    ran = sheaf("export", "harbuor", "--format", "csl-json")
    assert json.loads(ran.stdout) == []
    assert "No record matches" in ran.stderr


def test_ids_and_addresses_are_cited_once_each(sheaf):
    ran = sheaf("export", "town:plan", "https://town.example/plan", "10.1234/pit")
    assert [line.partition(".")[0] for line in ran.stdout.splitlines()] == [
        *("Plan of Łódź harbour", "Pit plan")
    ]


def test_the_suffix_chooses_the_format_and_excel_can_read_the_csv(sheaf, tmp_path):
    file = tmp_path / "Plans.CSV"
    assert "Wrote 1 record" in sheaf("export", "lodz", "-o", file).stdout
    assert file.read_bytes().startswith(b"\xef\xbb\xbfid,title")
    with file.open(encoding="utf-8-sig", newline="") as lines:
        assert [row["title"] for row in csv.DictReader(lines)] == ["Plan of Łódź harbour"]


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        (["town:gone", "-f", "ris"], 1, "No public record"),
        (["town:plan", "--to-year", "1900"], 2, "not with ids"),
        (["--catalogue", "twon"], 2, "mine, town"),
        ([], 2, "--format"),
    ],
)
def test_a_refused_export_leaves_the_old_file(sheaf, tmp_path, arguments, code, advice):
    file = tmp_path / "notes.doc"
    file.write_text("mine")
    assert advice in sheaf("export", *arguments, "-o", file, code=code).stderr
    assert file.read_text() == "mine"


def test_an_interrupted_export_leaves_the_old_file_and_nothing_else(sheaf, tmp_path):
    (tmp_path / "out").mkdir()
    file = tmp_path / "out" / "all.csv"
    file.write_text("old")
    with pytest.raises(KeyboardInterrupt), written_aside(file, sheaf.home) as aside:
        aside.write_text("half")
        raise KeyboardInterrupt
    assert (file.read_text(), list(file.parent.iterdir())) == ("old", [file])


def test_the_mirror_is_never_overwritten(sheaf):
    ran = sheaf("export", "-f", "csv", "-o", sheaf.home / "mirror.db", code=2)
    assert "mirror itself" in ran.stderr
    assert len(sheaf.held()) == 4


def test_an_assistant_gets_what_the_command_prints(sheaf):
    for name in FORMATS:
        answer = sheaf.mcp("export_record", id="town:dues", format=name)
        assert answer["text"] == sheaf("export", "town:dues", "-f", name).stdout
    assert "HB, Harbour Board fonds" in sheaf.mcp("export_record", id="town:dues")["text"]
    assert "No public record" in sheaf.mcp.error("export_record", id="town:gone")
    assert "bibtex" in sheaf.mcp.error("export_record", id="town:dues", format="mla")


def test_a_long_export_reaches_an_assistant_in_bounded_pieces(sheaf):
    sheaf.store(Record("diary", "Diary", text='"Rain."\n' * 5000))
    pieces, cursor = [], None
    while cursor or not pieces:
        answer = sheaf.mcp("export_record", id="town:diary", format="jsonl", cursor=cursor)
        assert len(json.dumps(answer)) < 21_000
        pieces.append(answer["text"])
        cursor = answer["next_cursor"]
    assert json.loads("".join(pieces))["text"] == '"Rain."\n' * 5000
