"""What differs on Windows and macOS, as far as it can be shown on any system."""

import mimetypes
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from index.files.cache import FileCache
from index.sqlite_uri import sqlite_uri
from tests.serve.web.serving import start_site


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"C:\Town #1\mirror.db", "file:///C:/Town%20%231/mirror.db?mode=ro"),
        (r"\\files\records\hr.db", "file:////files/records/hr.db?mode=ro"),
    ],
)
def test_sqlite_is_given_drives_and_shares_with_no_host(path, uri):
    assert sqlite_uri(PureWindowsPath(path)) == uri


def test_sqlite_opens_a_file_whose_name_looks_like_part_of_a_uri(tmp_path):
    path = tmp_path / "Ré #1 %41&.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 7")
    with closing(sqlite3.connect(sqlite_uri(path), uri=True)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (7,)


def refuse_renaming(monkeypatch, **details):
    def rename(*_):
        error = PermissionError(13, "Access is denied")
        for name, value in details.items():
            setattr(error, name, value)
        raise error

    monkeypatch.setattr(Path, "rename", rename)


def test_a_file_that_windows_holds_open_fails_no_takedown_and_goes_later(sheaf, monkeypatch):
    sheaf("demo", "--no-serve")
    record = sheaf.json("pages", "dredger")["hits"][0]["record_id"]
    cache = FileCache(sheaf.home)
    held = cache.hashes()

    with monkeypatch.context() as patch:
        refuse_renaming(patch, winerror=5)
        sheaf("withdraw", record)
    assert record not in sheaf("pages", "dredger").stdout
    assert cache.hashes() == held

    sheaf("remove", "demo", "--yes")
    assert not cache.hashes()


def test_any_other_refusal_to_delete_a_file_is_an_error(tmp_path, monkeypatch):
    refuse_renaming(monkeypatch)
    with pytest.raises(PermissionError):
        FileCache(tmp_path).remove("ab" * 32)


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(sheaf, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    answer = start_site(sheaf).get("/static/viewer.js")
    assert answer.headers["content-type"].startswith("text/javascript")
