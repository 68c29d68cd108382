import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from serve.locales.language import HERE, Language, load_language
from tests.serve.auth.clients import rpc, tool
from tests.serve.auth.keyed import key_site
from tests.serve.locales import english

SHIPPED = [path.stem for path in HERE.glob("*.toml")]


def is_japanese(text):
    return bool(re.search("[ぁ-んァ-ン]", text))


@pytest.mark.parametrize("tag", SHIPPED)
def test_a_language_file_names_nothing_that_does_not_exist(tmp_path, tag):
    """After rewording an argument or an error, reword its key in the file, or delete the entry."""
    language, server = load_language(tmp_path, tag), english.whole_server(tmp_path)
    assert language.tools.keys() - server.registry.scopes.keys() == set()
    assert language.arguments.keys() - english.argument_descriptions(server) == set()
    not_ours = language.messages.keys() - english.messages()
    assert [message for message in not_ours if not english.is_pydantics(message)] == []


@pytest.mark.parametrize("tag", SHIPPED)
def test_every_translated_message_is_found_and_keeps_its_values(tmp_path, tag):
    language = load_language(tmp_path, tag)
    for template, translation in language.messages.items():
        values = [f"<{n}>" for n in range(template.count("{}"))]
        said = language.message(template.replace("{}", "%s") % tuple(values))
        if "{}{}" not in template:
            assert said == translation.format(*values)
        assert all(value in said for value in values), template


def test_an_assistant_gets_japanese_labelled_as_model_translated(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_LANG", "ja")
    assistant = sheaf.mcp
    assert "model-translated" in assistant.client.instructions
    tools = {tool.name: tool for tool in assistant.ask("list_tools").tools}
    assert is_japanese(tools["search_records"].description)
    assert is_japanese(tools["get_record"].input_schema["properties"]["id"]["description"])
    missing = assistant.error("get_record", id="town:{0}")
    assert missing.startswith("公開レコード 'town:{0}' はミラーにありません")
    too_few = assistant.error("search_records", limit=0)
    assert too_few == "search_records の引数 limit が不正です: 1 以上にしてください。"
    assert is_japanese(assistant.error("search_records", colour="red"))


def test_a_refusal_is_translated_in_its_body_and_not_in_its_header(sheaf):
    refused = rpc(key_site(sheaf, ["retention"], lang="ja"), tool("audit_history"), "sheaf_gone")
    assert is_japanese(refused.json()["error_description"])
    assert "has expired" in refused.headers["www-authenticate"]


@pytest.mark.parametrize(
    ("chosen", "environment", "japanese"),
    [
        ("JA-jp", {"LANG": "en_GB.UTF-8"}, True),
        ("en", {"LANG": "ja_JP.UTF-8"}, False),
        ("", {"LANG": "ja_JP.UTF-8"}, True),
        ("", {"LC_ALL": "C", "LANG": "ja_JP.UTF-8"}, False),
        ("", {"LC_ALL": "", "LC_MESSAGES": "ja_JP", "LANG": "de_DE"}, True),
        ("Japanese_Japan.932", {}, True),
        ("zu", {"LANG": "ja_JP"}, False),
        ("../locales/ja", {}, False),
    ],
)
def test_the_setting_outranks_the_locale(tmp_path, chosen, environment, japanese):
    assert bool(load_language(tmp_path, chosen, environment).tools) == japanese


def test_one_file_adds_a_language_and_the_rest_stays_english(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_LANG", "fr_CA")
    file = sheaf.home / "locales/fr.toml"
    file.parent.mkdir(parents=True)
    file.write_bytes('\ufeff[tools]\r\nget_record = "Lit une notice, hélas."\r\n'.encode())
    tools = {tool.name: tool.description for tool in sheaf.mcp.ask("list_tools").tools}
    assert tools["get_record"] == "Lit une notice, hélas."
    assert tools["list_catalogues"].startswith("List the")
    assert sheaf.mcp.error("get_record", id="x").startswith("No public record")
    file.write_text("[tools\n")
    assert "fr.toml is not valid TOML" in sheaf("mcp", code=2).stderr


@given(st.text(), st.text())
def test_values_pass_through_a_translation_unchanged(first, second):
    language = Language(messages={"From {} \0to\0 {}.": "{1}<{0}"})
    assert language.message(f"From {first} \0to\0 {second}.") == f"{second}<{first}"
