import json
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from harvest.pacing import pacer_for
from tests.sheaf import Sheaf
from tests.upstreams.oai import FakeOai

pytest_plugins = ["tests.upstreams.postgres", "tests.upstreams.opensearch"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the settings or the mirror of the person who runs it."""
    for variable in [name for name in os.environ if name.startswith("SHEAF_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("SHEAF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SHEAF_RETRY_WAIT", "0")
    monkeypatch.setenv("SHEAF_LANG", "en")
    # A port is soon used again, by a fake that has asked for no wait.
    pacer_for.cache_clear()


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql", action="store_true", help="Put every test's store on PostgreSQL."
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "both_stores: runs on SQLite and on PostgreSQL")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores"):
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def store(request, own_home, monkeypatch):
    """The engine under `sheaf`. PostgreSQL comes as an empty database in SHEAF_DATABASE_URL."""
    usual = "postgresql" if request.config.getoption("--postgresql") else "sqlite"
    if (engine := getattr(request, "param", usual)) == "sqlite":
        yield engine
        return
    from tests.upstreams.postgres import new_database

    with new_database(request.getfixturevalue("postgres_url")) as url:
        monkeypatch.setenv("SHEAF_DATABASE_URL", url)
        yield engine


@pytest.fixture
def sheaf(tmp_path, store):
    with Sheaf(tmp_path / "home") as driver:
        yield driver


@pytest.fixture
def oai():
    with FakeOai() as repository:
        yield repository


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "samples").is_dir():
        pytest.skip("needs the recorded samples in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def real_invenio():
    """A real InvenioRDM's address, tokens and seeded records. Change only records of your own."""
    if not (path := os.environ.get("INVENIO_TEST_SERVER")):
        pytest.skip("needs a real InvenioRDM, described by the file in INVENIO_TEST_SERVER")
    return json.loads(Path(path).read_text())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    if report.skipped and os.environ.get("REQUIRE_ALL_TESTS"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped here: {report.longrepr}"
    return report
