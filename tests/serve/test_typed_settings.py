"""Settings and addresses as people type, paste and save them."""

import pytest

from index.errors import UsageError
from serve.adding import wanted_catalogue
from serve.settings import default_home, load_settings

ADDRESS = "https://town.example/oai"
CLEAN = f"""\
contact = "zoë@town.example"
toolsets = ["read", "propose"]

[catalogues.town]
url = "{ADDRESS}"
title = "Sète\u00a0: archives"  # ours
kind = "dspace-legacy"
sets = ["maps", "plans"]
rate = 0.5
"""


def loaded(folder, text, name="sheaf.toml", **variables):
    (folder / name).write_text(text, encoding="utf-8")
    return load_settings(folder, variables)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        (" = ", "\u00a0=\u00a0"),
        ("\nrate", "\n\u3000\u200brate"),
        ("dspace-legacy", "DSpace Legacy."),
        ("dspace-legacy", "ｄｓｐａｃｅ_legacy"),
        ('["read", "propose"]', '"Read, Propose"'),
        ('["maps", "plans"]', '"maps, plans"'),
    ],
)
def test_a_file_as_people_type_it_reads_like_a_clean_one(tmp_path, clean, typed):
    settings = loaded(tmp_path, CLEAN.replace(clean, typed))
    assert settings == loaded(tmp_path, CLEAN)
    assert settings.catalogues["town"].title == "Sète\u00a0: archives"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("```toml", "lines of ```"),
        ("site_title = “Town”", "straight"),
        ("site_title = Town archive", "Put text in"),
        ('site_title: "Town"', "no colon"),
        ("ocr = True", "lower case"),
        ("timeout = 7,5", "decimal point"),
        (r'upload_folder = "C:\Users\me"', "Windows path"),
        (r'upload_folder = "C:\scans"', "Windows path"),
        (r'records_database_url = "C:\new\records.db"', "Windows path"),
        ('contact = "again"', "once"),
        ("port = " + "9" * 5000, "not valid TOML"),
        ("port = " + "[" * 5000, "too deep"),
        ("#" * (4 * 2**20), "over 4 MiB"),
        ('catalogues.b = {url = "http://b.example", file_hosts = "*.b.example"}', "whole name"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_is_named(tmp_path, line, advice):
    with pytest.raises(UsageError, match=advice):
        loaded(tmp_path, f'contact = "me"\n{line}\n')


def test_a_file_that_notepad_renamed_is_not_passed_over(tmp_path):
    with pytest.raises(UsageError, match=r"Rename .*sheaf\.toml\.txt"):
        loaded(tmp_path, CLEAN, "sheaf.toml.txt")


def test_quotes_that_a_shell_left_in_a_variable_are_dropped(tmp_path):
    assert default_home({"SHEAF_HOME": f'"{tmp_path}" '}) == tmp_path
    assert loaded(tmp_path, "", SHEAF_AUTH="'Off'", SHEAF_PORT='"81"').port == 81


@pytest.mark.parametrize(
    "pasted",
    [
        *("{}.", "({}),", "<{}>.", "«{}»", "`{}`", "[The archive]({})", "[{0}]({0})", "URL: {}"),
        *("\ufeff{}\u200b", "\u202a{}\r\n", "view-source:{}", "http://{}", "“town.example/oai”"),
        *("HTTPS://Town.Example/oai", "https:/town.example/oai", "https//town.example/oai"),
        *(r"https:\\town.example\oai", "ｈｔｔｐｓ：／／town.example/oai", "//town.example/oai"),
        "https://town.exa\nmple/oai",
    ],
)
def test_an_address_is_found_in_what_was_pasted(pasted):
    assert wanted_catalogue(pasted.format(ADDRESS)).url == ADDRESS


@pytest.mark.parametrize(
    ("pasted", "address"),
    [
        (r"town.example/oai\?a\=1\&b\=2", f"{ADDRESS}?a=1&b=2"),
        ("town.example/oai?a=1&amp;b=2", f"{ADDRESS}?a=1&b=2"),
        ("town.example/oai?set=http://x", f"{ADDRESS}?set=http://x"),
        ("(town.example/Plan_(1898))", "https://town.example/Plan_(1898)"),
        ("town.example/;oai", "https://town.example/;oai"),
        ("localhost:8080?verb=Identify", "http://localhost:8080?verb=Identify"),
        ("[::1]:8080/oai", "http://[::1]:8080/oai"),
        ("http://[2001:db8::1]", "http://[2001:db8::1]"),
    ],
)
def test_what_belongs_to_an_address_stays(pasted, address):
    assert wanted_catalogue(pasted).url == address


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ("doi:10.1234/a", "DOI"),
        ("10.1234/a", "DOI"),
        ("hdl:1234/5", "handle"),
        (r"C:\exports\ead.xml", "path"),
        ("./ead.xml", "path"),
        pytest.param("http://" * 300, "2,000 characters", id="long"),
    ],
)
def test_what_is_no_address_is_called_by_its_name(pasted, cause):
    with pytest.raises(UsageError, match=cause):
        wanted_catalogue(pasted)


def test_adding_a_catalogue_again_changes_only_the_options_given(sheaf, oai):
    sheaf.add(oai.url, "--files", "none")
    path = sheaf.home / "sheaf.toml"
    path.write_text(path.read_text() + 'schedule = "off"  # while we move\n')

    assert sheaf.json("add", oai.url, "--rate", "0", "--connections", "2")["updated"]

    [(name, town)] = load_settings(sheaf.home).catalogues.items()
    assert (name, town.connections, town.files, town.schedule) == ("town", 2, "none", "off")
    assert "# while we move" in path.read_text()
