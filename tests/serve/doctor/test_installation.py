import os
import shutil
import time
from types import SimpleNamespace

import pytest

from index.store.catalogues import set_state


@pytest.fixture
def sound(sheaf, oai, monkeypatch):
    monkeypatch.setenv("SHEAF_CACHE_GB", "0.01")
    oai.fill(3)
    sheaf.add(oai.url)
    sheaf("harvest")
    return sheaf


def complaints(sheaf, code):
    diagnosis = sheaf.json("doctor", code=code)
    assert diagnosis["healthy"] == (code == 0)
    return {
        (finding["check"], finding["verdict"]): f"{finding['found']} {finding['advice']}"
        for finding in diagnosis["findings"]
        if finding["verdict"] in ("warning", "failed")
    }


def only(sheaf, check, verdict):
    found = complaints(sheaf, code=int(verdict == "failed"))
    assert list(found) == [(check, verdict)]
    return found[check, verdict]


@pytest.mark.both_engines
@pytest.mark.both_stores
def test_a_sound_installation_passes_without_asking_the_catalogue(sound, oai):
    oai.requests.clear()
    assert complaints(sound, code=0) == {}
    said = sound("doctor").stdout
    assert "finds all 3 records" in said and "0 faults, 0 warnings" in said
    assert not oai.requests


def test_a_missing_home_is_named_and_not_created(sheaf):
    assert "SHEAF_HOME" in only(sheaf, "home", "failed")
    assert not sheaf.home.exists()


def test_wrong_settings_are_named(sound, monkeypatch):
    monkeypatch.setenv("SHEAF_PUBLIK_URL", "https://town.example")
    assert "Did you mean SHEAF_PUBLIC_URL" in only(sound, "settings", "warning")
    monkeypatch.setenv("SHEAF_PORT", "eighty")
    assert "SHEAF_PORT" in only(sound, "settings", "failed")


def test_a_key_is_looked_for_and_never_shown(sound, monkeypatch):
    sound.configure(key_env="TOWN_KEY")
    assert "TOWN_KEY is not set" in only(sound, "keys", "failed")
    monkeypatch.setenv("TOWN_KEY", "zqsecret")
    assert "zqsecret" not in sound("doctor").stdout


@pytest.mark.skipif(os.name == "nt", reason="needs Unix permissions")
def test_a_secret_that_others_can_read_fails(sound):
    settings = sound.home / "sheaf.toml"
    settings.chmod(0o644)
    assert complaints(sound, code=0) == {}
    settings.write_text(f"auth_secret = '{'x' * 40}'\n{settings.read_text()}")
    assert f"chmod go= {settings}" in only(sound, "permissions", "failed")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("name", ["mirror.db", "private.db"])
def test_a_damaged_database_fails(sheaf, name):
    sheaf.spawn("status").communicate()
    sheaf.spawn("withdraw", "--list").communicate()
    with (sheaf.home / name).open("rb+") as file:
        file.seek(3 * 4096)
        file.write(b"\xff" * 4096)
    assert f"{name} is damaged" in complaints(sheaf, code=1)["databases", "failed"]


@pytest.mark.parametrize("store", ["postgresql"], indirect=True)
def test_a_database_server_that_refuses_fails_without_showing_its_address(sound, monkeypatch):
    url = os.environ["SHEAF_DATABASE_URL"]
    monkeypatch.setenv("SHEAF_DATABASE_URL", f"{url}_missing")
    assert url not in only(sound, "databases", "failed")


def test_an_index_that_disagrees_with_the_mirror_fails(sound):
    with sound.mirror.database.writing() as connection:
        set_state(connection, "town", records=4)
    assert "sheaf reindex" in only(sound, "index", "failed")


@pytest.mark.parametrize(("days", "verdict"), [(3, "warning"), (31, "failed")])
def test_an_old_mirror_warns_and_a_withheld_one_fails(sound, days, verdict):
    with sound.mirror.database.writing() as connection:
        set_state(connection, "town", verified_at=time.time() - days * 86400)
    assert "sheaf harvest town" in only(sound, "freshness", verdict)


@pytest.mark.parametrize(("mebibytes", "verdict"), [(105, "warning"), (50, "failed")])
def test_a_disk_that_may_fill_warns_and_a_full_one_fails(sound, monkeypatch, mebibytes, verdict):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=mebibytes * 2**20))
    assert "cache_gb" in only(sound, "disk", verdict)


def test_tesseract_is_needed_only_for_ocr(sound, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert complaints(sound, code=0) == {}
    monkeypatch.setenv("SHEAF_OCR", "true")
    assert "Install it" in only(sound, "tesseract", "failed")


def test_listening_to_all_without_tls_warns_and_with_sign_in_fails(sound, monkeypatch):
    monkeypatch.setenv("SHEAF_HOST", "0.0.0.0")
    assert "public_url" in only(sound, "serving", "warning")
    monkeypatch.setenv("SHEAF_AUTH", "catalogue-key")
    assert "public_url" in only(sound, "serving", "failed")
