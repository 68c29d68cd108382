"""Addresses as people paste them, sheaf.toml as people save it, the demo and `connect`."""

import json
import os
import shlex
from pathlib import Path

import pytest

from harvest.detection import name_for
from serve.settings import load_settings
from tests.sheaf import Assistant
from tests.upstreams.server import FakeServer, Response

TOML = '# My catalogues\ncontact = "me@example.org"\n\n[catalogues.town]\nurl = "{url}"\nrate = 0\n'


def one_line(ran):
    assert len(ran.stderr.splitlines()) == 1, ran.stderr
    return ran.stderr


@pytest.mark.parametrize(
    "pasted",
    [
        "{url}?verb=Identify",
        "{url}?verb=ListRecords&metadataPrefix=oai_dc#top",
        " <{url}> ",
        "{bare}/oai",
        "{origin}/records/12",
        "{origin}",
    ],
)
def test_an_address_is_taken_as_people_paste_it(sheaf, oai, pasted):
    bare = oai.origin.removeprefix("http://")
    added = sheaf.add(pasted.format(url=oai.url, origin=oai.origin, bare=bare), "--json")
    assert json.loads(added.stdout)["url"] == oai.url


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response("<html><body>Welcome</body></html>"), "an HTML page"),
        (Response("<html>Nothing</html>", 404), "answered 404"),
        (Response("<html>No</html>", 403), "refused access"),
        (Response("Down", 503), "answered 503"),
        (Response("", 301, {"Location": "https://elsewhere.invalid/"}), "elsewhere.invalid"),
        (None, "cannot connect"),
    ],
)
@pytest.mark.parametrize("path", ["/", "/oai"])
def test_a_wrong_address_gets_one_line_and_changes_nothing(sheaf, answer, cause, path):
    with FakeServer() as server:
        server.fail(lambda _: True, answer) if answer else server.stop()
        assert cause in one_line(sheaf("add", server.origin + path, "--rate", "0", code=1))
    assert not sheaf.home.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ftp://town.example"], "http://"),
        (["https://me:pass@town.example"], "password"),
        (["not an address"], "spaces"),
        (["http://town.example:port"], "ort"),
        (["https://town.example", "--name", "a:b"], "--name"),
        (["https://town.example", "--rate", "-1"], "--rate"),
        (["https://town.example", "--key-env", "3f-secret"], "never the key"),
    ],
)
def test_wrong_usage_of_add_is_named_before_any_request(sheaf, arguments, cause):
    assert cause in one_line(sheaf("add", *arguments, code=2))


@pytest.mark.parametrize(
    ("url", "name"),
    [("https://repository.example.org/oai", "example"), ("https://www.zenodo.org", "zenodo")],
)
def test_a_name_comes_from_the_host(url, name):
    assert name_for(url) == name


def test_a_catalogue_is_not_added_twice(sheaf, oai):
    sheaf.add(oai.url)
    assert "already" in one_line(sheaf("add", oai.url, "--rate", "0", code=2))
    assert "already" in one_line(sheaf("add", oai.url, "--name", "town", code=2))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("rate = 0", 'rate = "0"\nsets = []').encode(),
    ],
)
def test_a_file_as_people_save_it_harvests_and_keeps_its_comments(sheaf, oai, saved):
    oai.fill(2)
    sheaf.home.mkdir()
    (sheaf.home / "sheaf.toml").write_bytes(saved(TOML.format(url=oai.url)))
    sheaf("harvest")
    sheaf.add(oai.url, name="second")

    assert len(sheaf.held()) == 2
    assert "me@example.org" in oai.requests[-1].headers["User-Agent"]
    assert "# My catalogues" in (sheaf.home / "sheaf.toml").read_text()
    assert list(load_settings(sheaf.home).catalogues) == ["town", "second"]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda text: text.replace('"me', "me").encode(), "line 2"),
        (lambda text: text.replace("rate", "raet").encode(), "did you mean `rate`"),
        (lambda text: text.replace("= 0", '= "fast"').encode(), "catalogues.town.rate"),
        (lambda text: text.replace("url", "#").encode(), "url: this key is missing"),
        (lambda text: (text + "timeout = 5").encode(), "belongs above"),
        (lambda text: text.replace("[catalogues.town]", "[[catalogues]]").encode(), "a table"),
        (lambda text: text.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_in_the_file_gets_one_line_and_changes_nothing(sheaf, oai, mistake, cause):
    sheaf.home.mkdir()
    (sheaf.home / "sheaf.toml").write_bytes(mistake(TOML.format(url=oai.url)))
    assert cause in one_line(sheaf("harvest", code=2))
    assert not oai.requests


def test_a_variable_outranks_the_file_and_is_named_when_wrong(sheaf, monkeypatch):
    sheaf.home.mkdir()
    (sheaf.home / "sheaf.toml").write_text('toolsets = ["read"]')
    monkeypatch.setenv("SHEAF_TOOLSETS", "read, propose")
    assert load_settings(sheaf.home).toolsets == ["read", "propose"]
    monkeypatch.setenv("SHEAF_TOOLSETS", "read,everything")
    assert "SHEAF_TOOLSETS" in one_line(sheaf("status", code=2))


def test_a_damaged_mirror_is_named(sheaf):
    sheaf.home.mkdir()
    (sheaf.home / "mirror.db").write_text("not a database " * 100)
    assert "mirror.db" in one_line(sheaf("status", code=1))


def test_catalogue_text_cannot_drive_the_terminal(sheaf):
    from index.records import Record

    sheaf.store(Record("1", "Deed \x1b]0;x\x07 \x9b31m [bold]", descriptions=["a\x1b[2Jb"]))
    for arguments in (
        ["search", "deed"],
        ["show", "town:1"],
        ["changes"],
        ["show", "town:1", "--json"],
    ):
        printed = sheaf(*arguments).stdout
        assert "[bold]" in printed
        assert not set(printed) & set("\x1b\x07\x9b")


def test_the_demo_harvests_a_hierarchy_with_scans_and_can_be_run_again(sheaf):
    first = sheaf.json("demo", "--no-serve")
    assert first == sheaf.json("demo", "--no-serve")
    assert first["example_titles"][0] == "Schedule of harbour dues"
    hit = sheaf.mcp("search_pages", query="watchman")["hits"][0]
    assert sheaf.mcp("get_record", id=hit["record_id"])["ancestors"]


def test_the_demo_never_mixes_with_real_catalogues(sheaf, oai, tmp_path, monkeypatch):
    monkeypatch.setattr("serve.demo.home.user_data_path", lambda name, **_: tmp_path / name)
    record = oai.publish("Real")
    sheaf("demo", "--no-serve")
    assert "invented records were removed" in sheaf.add(oai.url).stdout
    sheaf("harvest")

    assert sheaf.json("demo", "--no-serve")["home"] == str(tmp_path / "sheaf-demo")
    assert sheaf.held() == {record.id}


@pytest.mark.parametrize("client", ["claude-desktop", "cursor", "vscode"])
def test_connect_prints_absolute_paths(sheaf, client):
    [[server]] = (s.values() for s in json.loads(sheaf("connect", client).stdout).values())
    assert Path(server["command"]).is_absolute()
    assert server["env"] == {"SHEAF_HOME": str(sheaf.home)}


def test_the_printed_command_starts_a_server_from_any_folder(sheaf, tmp_path):
    from mcp import StdioServerParameters

    sheaf("demo", "--no-serve")
    words = shlex.split(sheaf("connect", "claude-code").stdout, posix=os.name != "nt")
    program, *arguments = words[words.index("--") + 1 :]
    environment = dict([words[words.index("--env") + 1].split("=", 1)])
    (tmp_path / "index.py").write_text("raise SystemExit('shadowed')")
    server = StdioServerParameters(command=program, args=arguments, env=environment, cwd=tmp_path)
    assert Assistant(sheaf, server)("search_records", query="harbour dues")["total"]


def test_connect_names_the_variables_that_it_leaves_out_but_not_their_values(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_RECORDS_DATABASE_URL", "postgresql://clerk:secret@127.0.0.1/records")
    ran = sheaf("connect", "cursor")
    assert "SHEAF_RECORDS_DATABASE_URL" in ran.stderr
    assert "clerk" not in ran.stdout + ran.stderr
