"""One mirror with its catalogues and servers, and ways to ask it that note the time taken."""

import os
import re
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

import httpx
from mcp import StdioServerParameters

from serve.cli.launcher import sheaf_command
from serve.mcp.server import TOOLSETS
from tests.benchmarks.suite import catalogues
from tests.benchmarks.suite.cases import BadAnswerError
from tests.benchmarks.suite.homes import working_copy
from tests.benchmarks.suite.inputs import Draw
from tests.sheaf import Assistant
from tests.upstreams.atom_ahg import SERVICE_KEY
from tests.upstreams.review_queues import ANN_KEY

LONGEST_ANSWER = 300
SETTINGS = {
    "SHEAF_LANG": "en",
    "SHEAF_HARVESTER": "false",
    # One client stands for many people here.
    "SHEAF_REQUESTS_PER_MINUTE": "0",
    "SHEAF_PROPOSALS_PER_HOUR": "100000",
    "ARCHIVE_KEY": SERVICE_KEY,
    "SHEAF_STAFF_KEY_ARCHIVE": ANN_KEY,
    "SHEAF_STAFF_KEY_REPOSITORY": "admin-key",
}


class Rig(ExitStack):
    def __init__(self, kept, url, seed):
        super().__init__()
        self.kept, self.url, self.seed = kept, url, seed
        self.seconds = None
        """How long the last thing asked took."""
        self._sites = {}

    def __enter__(self):
        # If this fails, what it has started must still be stopped.
        with ExitStack() as undo:
            undo.push(self)
            self._set_up()
            undo.pop_all()
        return self

    def _set_up(self):
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.home = self.scratch / "home"
        own = {"SHEAF_HOME": self.home, "SHEAF_RECORDS_DATABASE_URL": self.scratch / "records.db"}
        self.environment = os.environ | SETTINGS | {name: str(path) for name, path in own.items()}
        working_copy(self.kept, self.home, self.url)
        self.draw = Draw(self.home / "mirror.db", self.seed)
        self.archive = self.enter_context(catalogues.archive(self.draw))
        self.repository = self.enter_context(catalogues.Repository())
        atom = self.enter_context(catalogues.stock_atom(self.draw))
        for name, address, *options in (
            ("archive", self.archive.url, "--key-env", "ARCHIVE_KEY"),
            ("repository", self.repository.origin),
            ("atom", atom.url),
        ):
            self.command("add", address, "--name", name, "--rate", "0", *options)
        self.command("harvest", "archive", "repository", "atom")
        self.command("retention", "demo", self.scratch / "records.db")
        described = [(f"archive:{each.slug}", each) for each in self.archive.records]
        self.parents = [id for id, each in described if each.level != "Item"]
        self.items = [id for id, each in described if each.level == "Item"]
        self.people = [f"archive:{each.slug}" for each in self.archive.actors]
        self.for_staff = [f"atom:{each.slug}" for each in atom.records]
        with closing(sqlite3.connect(self.home / "mirror.db")) as database:
            self.documents = dict(
                database.execute(
                    "SELECT files.id, entries.id FROM files JOIN documents USING (sha256) "
                    "JOIN entries ON number = entry WHERE page_count = ? ORDER BY entries.id",
                    [catalogues.PAGES],
                )
            )

    def file(self):
        return self.draw.one(list(self.documents))

    def record_with_file(self):
        return self.documents[self.file()]

    def page(self):
        return self.file(), self.draw.number(1, catalogues.PAGES)

    def unseen_page(self):
        return self.draw.fresh("page", self.page)

    def new_path(self, suffix=""):
        return self.scratch / f"{self.draw.unique('made')}{suffix}"

    @contextmanager
    def timing(self):
        started = time.perf_counter()
        yield
        self.seconds = time.perf_counter() - started

    def _process(self, settings):
        return {"env": self.environment | settings, "cwd": self.scratch, "encoding": "utf-8"}

    def command(self, *arguments, **settings):
        """Run `sheaf` as a whole process, and give what it printed."""
        command = [*sheaf_command(), *map(str, arguments)]
        with self.timing():
            done = subprocess.run(command, capture_output=True, **self._process(settings))
        if done.returncode:
            raise BadAnswerError(f"{arguments}: {done.stderr[-300:] or done.stdout[-300:]}")
        return done.stdout

    @contextmanager
    def running(self, *arguments, **settings):
        """Start a command that stays running, and give its first line."""
        with tempfile.TemporaryFile() as log:
            command, pipes = [*sheaf_command(), *arguments], {"stdout": subprocess.PIPE}
            with subprocess.Popen(command, stderr=log, **pipes, **self._process(settings)) as run:
                try:
                    if not (line := run.stdout.readline()):
                        log.seek(0)
                        raise BadAnswerError(f"{arguments}: {log.read()[-300:]}")
                    yield line
                finally:
                    run.terminate()

    def connect(self, stack, command, **settings):
        """The official client, once it has the server's list of tools."""
        program, *arguments = command
        environment = self.environment | settings
        server = StdioServerParameters(command=program, args=arguments, env=environment)
        assistant = Assistant(stack, server, read_timeout_seconds=LONGEST_ANSWER)
        assistant.ask("list_tools")
        return assistant

    @cached_property
    def servers(self):
        """Holds all that stays running between cases."""
        return self.enter_context(ExitStack())

    @cached_property
    def assistant(self):
        command = [*sheaf_command(), "mcp"]
        return self.connect(self.servers, command, SHEAF_TOOLSETS=",".join(TOOLSETS))

    def stop_servers(self):
        self.servers.close()
        self._sites.clear()
        vars(self).pop("assistant", None)

    def tool(self, name, /, **arguments):
        assistant = self.assistant
        with self.timing():
            result = assistant.result(name, **arguments)
        if result.is_error:
            raise BadAnswerError(f"{name} {arguments}: {result.content[0].text}")
        return result.structured_content

    def visit(self, stack, **settings):
        """Start `sheaf serve`, and give a client of it."""
        said = stack.enter_context(self.running("serve", "--port", "0", **settings))
        options = {"trust_env": False, "verify": False, "timeout": LONGEST_ANSWER}
        address = re.search(r"http://[^/]+", said)[0]
        hooks = {"request": [self._sending], "response": [self._answered]}
        return stack.enter_context(httpx.Client(base_url=address, event_hooks=hooks, **options))

    def site(self, **settings):
        """A client of a server that stays running."""
        if (key := repr(settings)) not in self._sites:
            self._sites[key] = self.visit(self.servers, **settings)
        return self._sites[key]

    def _sending(self, _request):
        self._sent_at = time.perf_counter()

    def _answered(self, response):
        response.read()
        self.seconds, self.last_response = time.perf_counter() - self._sent_at, response
        if response.is_error:
            words = re.sub(r"(?s)<(head|script|nav|header)\b.*?</\1>|<[^>]*>", " ", response.text)
            raise BadAnswerError(f"{response.status_code} for {response.url.raw_path}: {words}")
