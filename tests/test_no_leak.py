"""Nothing hidden upstream shows through any tool, resource or prompt, or lies on disk.

Hidden things carry marker words. What to call is read from the server's own lists, so a new tool
is covered without being named here.
"""

import json
import re
from base64 import b64decode
from dataclasses import dataclass, field
from urllib.parse import quote

import pytest
from mcp import MCPError

from tests.render.pdfs import text_pdf
from tests.upstreams.contract import STAGES, add_and_harvest, night, staged

MARKER = re.compile(r"zq[a-z]+x")
EXAMPLES = {"integer": 1, "number": 1, "boolean": False, "array": [1], "object": {}}


@dataclass
class Probes:
    """What a caller might try: ids learnt while they were public, and words."""

    records: list = field(default_factory=list)
    files: list = field(default_factory=list)
    words: list = field(default_factory=list)

    def for_argument(self, name):
        if name == "file_id":
            return self.files
        if name in ("id", "within") or name.endswith("_id"):
            return self.records
        return self.words if name == "query" else []


def example(name, schema):
    """A value for a required argument that is not being probed."""
    if name == "box":
        return "0,0,50,50"
    if "enum" in schema:
        return schema["enum"][0]
    return EXAMPLES.get(schema.get("type"), "1")


class Doors:
    """Every tool, resource and prompt, as (name, argument schemas, required names, call)."""

    def __init__(self, assistant):
        self.assistant = assistant
        self.all = []
        for tool in assistant.ask("list_tools").tools:
            schema = tool.input_schema
            self.all.append(
                (tool.name, schema["properties"], schema.get("required", []), self.tool)
            )
        addresses = [str(each.uri) for each in assistant.ask("list_resources").resources]
        templates = assistant.ask("list_resource_templates").resource_templates
        for address in addresses + [each.uri_template for each in templates]:
            names = re.findall(r"\{\+?(\w+)", address)
            self.all.append((address, {name: {} for name in names}, names, self.resource))
        for prompt in assistant.ask("list_prompts").prompts:
            arguments = prompt.arguments or []
            required = [each.name for each in arguments if each.required]
            self.all.append((prompt.name, {a.name: {} for a in arguments}, required, self.prompt))

    def tool(self, name, arguments):
        result = self.assistant.result(name, **arguments)
        return not result.is_error, result.model_dump_json()

    def resource(self, template, arguments):
        address = re.sub(r"\{\+?(\w+)\}", lambda m: quote(arguments[m[1]], safe=","), template)
        contents = self.assistant.ask("read_resource", address).contents
        texts = (getattr(c, "text", None) or b64decode(c.blob).decode("latin-1") for c in contents)
        return True, " ".join(texts)

    def prompt(self, name, arguments):
        return True, self.assistant.ask("get_prompt", name, arguments).model_dump_json()

    def knock(self, probes):
        """Try each probe in each argument that takes its kind. Yields (door, probe, ok, text)."""
        for name, schemas, required, call in self.all:
            plain = {
                key: next(iter(probes.for_argument(key)), None) or example(key, schemas[key])
                for key in required
            }
            tries = [(key, value) for key in schemas for value in probes.for_argument(key)]
            for key, value in [(None, None), *tries]:
                arguments = plain | ({key: value} if key else {})
                try:
                    ok, text = call(name, arguments)
                except MCPError as error:
                    ok, text = False, str(error)
                # An answer may repeat what it was asked, and an id may be made from a title.
                for asked in sorted(map(str, arguments.values()), key=len, reverse=True):
                    if len(asked) > 3:
                        text = text.replace(asked, "…").replace(quote(asked, safe=","), "…")
                yield (name, key), value, ok, text


def markers_in(text):
    return set(MARKER.findall(text.lower())) & ALL_MARKERS


NEVER_PUBLIC = {"zqdraftx", "zqdraftpdfx", "zqdraftpersonx", "zqprivatex"}
ALL_MARKERS = NEVER_PUBLIC | {
    *("zqrecordx", "zqrecordpdfx", "zqrecordpersonx", "zqclosedpdfx", "zqancestorx")
}


def pdf_of(marker):
    return text_pdf([f"The harbour dredger sank off the pier, says {marker} in this letter."])


def fill(stage):
    """Returns the records by role, and the markers that are public until they are hidden."""
    placed = {
        "kept": stage.publish(
            "Harbour dues", creator="Ito, Ana", pdf=pdf_of("nobody"), private="zqprivatex"
        ),
        "draft": stage.publish(
            "Harbour zqdraftx", creator="Zqdraftpersonx, Ana", pdf=pdf_of("zqdraftpdfx")
        ),
        "record": stage.publish(
            "Harbour zqrecordx", creator="Zqrecordpersonx, Ana", pdf=pdf_of("zqrecordpdfx")
        ),
        "file": stage.publish("Harbour letter", pdf=pdf_of("zqclosedpdfx")),
    }
    stage.hide(placed["draft"])
    markers = {"zqrecordx", "zqrecordpersonx"}
    if stage.files:
        markers |= {"zqrecordpdfx", "zqclosedpdfx"}
    if stage.hierarchy:
        placed["ancestor"] = stage.group("Harbour zqancestorx")
        placed["child"] = stage.publish("Harbour minutes", parent=placed["ancestor"])
        markers.add("zqancestorx")
    return placed, markers


def exposed(sheaf, doors, probes):
    """Where each marker was said, the markers on disk, and the doors that ever opened."""
    answers = list(doors.knock(probes))
    texts = [(door, text) for door, _, _, text in answers]
    for command in [("status",), ("changes",), ("search", "harbour")]:
        texts.append((command, json.dumps(sheaf.json(*command))))
    said = {marker: (door, text) for door, text in texts for marker in markers_in(text)}
    opened = {without_ending(door[0]) for door, _, ok, _ in answers if ok}
    return said, markers_in(sheaf.public_bytes().decode("latin-1")), opened


def without_ending(name):
    """A resource has a template for each file type, of which only one fits a given file."""
    return re.sub(r"\.\w+$", "", name)


@pytest.mark.parametrize(
    ("kind", "store", "search_engine"),
    # The index does not know the platform, so OpenSearch gets the one that has every feature.
    [(kind, store, "tantivy") for kind in STAGES for store in ("sqlite", "postgresql")]
    + [("atom-ahg", "postgresql", "opensearch")],
    indirect=["store", "search_engine"],
)
def test_what_is_hidden_shows_nowhere(sheaf, monkeypatch, kind):
    with staged(kind, monkeypatch) as stage:
        placed, markers = fill(stage)
        ids = {role: f"town:{each.upstream_id}" for role, each in placed.items()}
        add_and_harvest(sheaf, stage, placed["kept"].page)
        reading = Doors(sheaf.mcp)
        monkeypatch.setenv("SHEAF_TOOLSETS", "read,propose,deposit,curate")
        doors = Doors(sheaf.assistant())

        files = {
            role: [file["id"] for file in sheaf.mcp("list_files", id=ids[role])["files"]][:1]
            for role in ("kept", "record", "file")
        }
        people = [hit["id"] for hit in sheaf.mcp("search_authorities", query="Ana")["hits"]]
        # A misspelt marker draws out any spelling that the index still knows.
        words = ["harbour", "Ana", " OR ".join(m[:-1] + "y" for m in sorted(ALL_MARKERS)), "zq*"]
        every_file = [file for found in files.values() for file in found]
        probes = Probes([*ids.values(), *people, placed["record"].page], every_file, words)

        said, on_disk, opened = exposed(sheaf, doors, probes)
        assert not {marker: said[marker] for marker in said.keys() - markers}
        # The test could fail: while they are public, it finds them all.
        assert said.keys() == on_disk == markers
        if stage.files and stage.authorities:
            shut = {without_ending(name) for name, *_ in reading.all} - opened
            assert not shut, "these need better example arguments"

        stage.hide(placed["record"])
        if stage.files:
            stage.close_file(placed["file"])
        if stage.hierarchy:
            stage.hide(placed["ancestor"])
        night(sheaf)

        assert exposed(sheaf, doors, probes)[:2] == ({}, set())
        assert sheaf.held() == {ids[role] for role in placed if stage.is_public(placed[role])}
        assert_reads_as_missing(reading, ids["record"], files["record"])


def assert_reads_as_missing(doors, record, files):
    hidden = Probes([record], files)
    missing = Probes([record + "0a"], [file[:-6] + "000000" for file in files])
    for (door, probe, *ours), (_, _, *theirs) in zip(
        doors.knock(hidden), doors.knock(missing), strict=True
    ):
        assert probe is None or ours == theirs, door
