"""Names that people's scripts, prompts and configurations rely on. They may only be added to."""

from typing import get_args

import pytest

from harvest.catalogue import Kind
from serve.settings import Settings

# A tool's arguments, then the fields of its result. `hits.id` is a field of each hit.
TOOLS = {
    "read": {
        "search_records": "query catalogue within filters from_year to_year facets sort limit "
        "cursor -> total next_cursor hits.id hits.title hits.url hits.catalogue hits.date "
        "hits.creators hits.snippet facets",
        "search_pages": "query within -> total hits.record_id hits.file_id hits.page "
        "hits.snippet hits.url",
        "get_record": "id -> id title url verified_at",
        "list_files": "id -> files.id files.name files.access",
        "render_pdf_pages": "file_id pages -> pages.page pages.width pages.height "
        "pages.conversion_path pages.sha256 pages.url",
    },
    "propose": {"propose_description_change": "id field text evidence sources -> status"},
    "deposit": {
        "create_record": "catalogue metadata -> id",
        "upload_file": "id filename content_text content_base64 ->",
        "submit_to_community": "id community -> request_id",
    },
    "retention": {
        "archival_candidates": "department limit -> total",
        "retention_forecast": "months department -> total",
        "get_retention_record": "record_id ->",
    },
}
FACETS = "catalogue type language creator subject collection level decade rights has_files"


def has_field(schema, path):
    if not path:
        return True
    if inner := next(iter(schema.get("prefixItems", ())), schema.get("items")):
        return has_field(inner, path)
    field = schema.get("properties", {}).get(path[0])
    return field is not None and has_field(field, path[1:])


@pytest.mark.parametrize("toolset", TOOLS)
def test_tools_keep_their_arguments_and_fields(sheaf, monkeypatch, toolset):
    monkeypatch.setenv("SHEAF_TOOLSETS", toolset)
    tools = {tool.name: tool for tool in sheaf.mcp.ask("list_tools").tools}
    for name, shape in TOOLS[toolset].items():
        arguments, fields = (side.split() for side in shape.split("->"))
        assert not set(arguments) - tools[name].input_schema["properties"].keys(), name
        schema = tools[name].output_schema
        assert not [field for field in fields if not has_field(schema, field.split("."))], name


def test_every_facet_can_be_asked_for(sheaf):
    sheaf("demo", "--no-serve")
    facets = sheaf.mcp("search_records", facets=FACETS.split())["facets"]
    assert facets.keys() == set(FACETS.split())
    assert facets["catalogue"][0].keys() >= {"value", "count"}


def test_kinds_and_settings_keep_their_names():
    kinds = {"oai", "atom", "atom-ahg", "openric", "dspace", "dspace-legacy", "invenio"}
    assert kinds <= set(get_args(Kind))
    settings = {"toolsets", "auth", "records_database_url", "database_url", "search_url", "max_age"}
    assert settings <= Settings.model_fields.keys()
