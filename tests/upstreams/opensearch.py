"""A real OpenSearch on loopback, in a temporary folder.

OPENSEARCH_TEST_PREFIX names a conda environment that any user may read, made by
`micromamba create -p PREFIX -c conda-forge opensearch=2.19.1 openjdk=21`.
"""

import importlib.util
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from tests.upstreams.postgres import _account, _free_port

START_SECONDS = 240
_FOLDER = pytest.StashKey[str]()


def prefix():
    return Path(os.environ.get("OPENSEARCH_TEST_PREFIX", "unset"))


def why_unavailable():
    if importlib.util.find_spec("opensearchpy") is None:
        return "opensearch-py is not installed (the `cluster` extra)"
    if not (prefix() / "libexec/opensearch/bin/opensearch").exists():
        return "needs OpenSearch from conda-forge, in the folder that OPENSEARCH_TEST_PREFIX names"
    return None


class OpenSearchServer:
    """It keeps its port and its data from one `start` to the next."""

    def __init__(self, heap_mb=512, *, short_lived=True):
        # Not pytest's folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="sheaf-opensearch-"))
        self.home = prefix() / "libexec/opensearch"
        port = _free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = None
        (self.home / "plugins").mkdir(exist_ok=True)
        for name in ("config", "data", "logs", "tmp"):
            (self.folder / name).mkdir()
        shutil.copy(self.home / "config/log4j2.properties", self.folder / "config")
        java = [f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", "-Djava.security.manager=allow"]
        java += [f"-Djava.io.tmpdir={self.folder}/tmp"]
        # These halve the time to start, and slow a long run.
        java += ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"] if short_lived else []
        (self.folder / "config/jvm.options").write_text("\n".join(java))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": _free_port(),
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (self.folder / "config/opensearch.yml").write_text(json.dumps(settings, indent=1))
        if account := _account():
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, account["user"], account["group"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        """Returns at once: `wait_until_ready` waits."""
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": prefix() / "lib/jvm",
            "OPENSEARCH_PATH_CONF": self.folder / "config",
            "OPENSEARCH_TMPDIR": self.folder / "tmp",
        }
        with (self.folder / "output").open("ab") as output:
            self.process = subprocess.Popen(
                [self.home / "bin/opensearch"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=environment,
                **_account(),
            )

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                ask(self.url, "GET", "/_cluster/health?wait_for_status=yellow&timeout=5s")
                return
            time.sleep(0.2)
        output = (self.folder / "output").read_text(errors="replace")
        raise RuntimeError(f"OpenSearch did not start: {output[-3000:]}")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def ask(server_url, method, path, body=None):
    with httpx.Client(trust_env=False, verify=False, timeout=60) as client:
        return client.request(method, server_url + path, json=body).raise_for_status().json()


@contextmanager
def running_opensearch(**options):
    with OpenSearchServer(**options) as server:
        server.start()
        server.wait_until_ready()
        yield server


@contextmanager
def new_indexes(server_url):
    """Yields a value for SHEAF_SEARCH_URL that nobody else has, and then drops its indexes."""
    name = f"test{secrets.token_hex(6)}"
    try:
        yield f"{server_url}/{name}"
    finally:
        ask(server_url, "DELETE", f"/{name}-*")


def pytest_configure(config):
    """The workers of one xdist run meet in a folder that their controller makes."""
    config.addinivalue_line("markers", "both_engines: runs on Tantivy and on OpenSearch")
    if hasattr(config, "workerinput"):
        config.stash[_FOLDER] = config.workerinput["opensearch"]
    else:
        config.stash[_FOLDER] = tempfile.mkdtemp(prefix="sheaf-opensearch-users-")
        config.add_cleanup(lambda: shutil.rmtree(config.stash[_FOLDER], ignore_errors=True))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["opensearch"] = node.config.stash[_FOLDER]


@pytest.fixture(scope="session")
def opensearch_url(pytestconfig):
    """One server for a whole run. A test takes its own `new_indexes(opensearch_url)`."""
    if reason := why_unavailable():
        pytest.skip(reason)
    folder = Path(pytestconfig.stash[_FOLDER])
    address, turn = folder / "url", FileLock(folder / "turn")
    with ExitStack() as owned:
        with FileLock(folder / f"{os.getpid()}.user"):
            with turn:
                if owner := not address.exists():
                    address.write_text(owned.enter_context(running_opensearch()).url)
                url = address.read_text()
            yield url
        # Whoever started the server outlasts its other users.
        while owner:
            with turn:
                if not any(map(_is_held, folder.glob("*.user"))):
                    address.unlink()
                    break
            time.sleep(0.2)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_engines") and "sheaf" in metafunc.fixturenames:
        metafunc.parametrize("search_engine", ["tantivy", "opensearch"], indirect=True)


@pytest.fixture(autouse=True)
def search_engine(request, own_home, monkeypatch):
    """The engine under `sheaf`. OpenSearch comes as a new name in SHEAF_SEARCH_URL."""
    if (engine := getattr(request, "param", "tantivy")) == "tantivy":
        yield engine
        return
    with new_indexes(request.getfixturevalue("opensearch_url")) as url:
        monkeypatch.setenv("SHEAF_SEARCH_URL", url)
        yield engine


def _is_held(path):
    with suppress(TimeoutError), FileLock(path, timeout=0):
        return False
    return True
