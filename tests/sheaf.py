"""Drives Sheaf from outside, as its users do: the command line and an MCP client."""

import gc
import io
import json
import os
import subprocess
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property

from anyio.from_thread import start_blocking_portal

from index.records import Item, Record
from index.store.catalogues import enrol
from index.store.writer import writing
from serve.app import App
from serve.cli.main import main

COMMAND = [sys.executable, "-m", "serve"]


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str


class Assistant:
    """The official MCP client, without the need for async tests."""

    def __init__(self, stack, server, **options):
        from mcp import Client

        self.portal = stack.enter_context(start_blocking_portal())
        connection = self.portal.wrap_async_context_manager(Client(server, **options))
        self.client = stack.enter_context(connection)

    def ask(self, method, *arguments):
        """Call any method of the client, such as `list_tools` or `read_resource`."""
        return self.portal.call(getattr(self.client, method), *arguments)

    def result(self, tool, /, **arguments):
        return self.ask("call_tool", tool, arguments)

    def __call__(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


class Sheaf(ExitStack):
    def __init__(self, home):
        super().__init__()
        self.home = home
        self.callback(gc.collect, 1)

    def __call__(self, *arguments, code=0):
        """Run a command in this process. `code=None` accepts any exit code."""
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
        with redirect_stdout(stdout), redirect_stderr(stderr):
            exit_code = main([str(argument) for argument in arguments])
        ran = Ran(exit_code, _written(stdout), _written(stderr))
        assert code is None or ran.code == code, ran
        return ran

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).stdout)

    def spawn(self, *arguments, **options):
        """Start a command as a process of its own, which ends with the test."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        process = subprocess.Popen([*COMMAND, *map(str, arguments)], **(pipes | options))
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def add(self, url, *options, name="town"):
        return self("add", url, "--name", name, "--rate", "0", *options)

    def configure(self, name="town", **keys):
        """Change a catalogue's keys in sheaf.toml."""
        from serve.settings_file import save_catalogue

        changed = App(self.home).catalogue(name).model_copy(update=keys)
        save_catalogue(self.home, changed, replace=True)

    def assistant(self, *, stdio=False, **options):
        """Connect a new MCP client, in memory or to a real `sheaf mcp` process."""
        if stdio:
            from mcp import StdioServerParameters

            program, *arguments = [*COMMAND, "mcp"]
            server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
        else:
            from serve.mcp.server import SheafServer

            server = SheafServer(App(self.home))
        return Assistant(self, server, **options)

    @cached_property
    def mcp(self):
        return self.assistant()

    @cached_property
    def mirror(self):
        mirror = App(self.home).mirror
        self.callback(mirror.close)
        return mirror

    def store(self, *records, catalogue="town"):
        """Put records or items straight into the mirror, for tests that are not about harvests."""
        enrol(self.mirror.database, catalogue, catalogue.title(), "https://town.example", "oai")
        with writing(self.mirror.database, catalogue) as writer:
            writer.put([Item(r, "1") if isinstance(r, Record) else r for r in records])

    def held(self):
        """The ids of all held records, read as sqlite-utils or Datasette would."""
        with self.mirror.database.reading() as connection:
            return set(connection.exec_driver_sql("SELECT id FROM records").scalars())

    def public_bytes(self):
        """Everything on disk but the private database, and PostgreSQL's public rows."""
        files = [path for path in self.home.rglob("*") if path.is_file()]
        # Closing a file drops this process's locks on it, so another process does the reading.
        script = "import sys\nfor p in sys.argv[1:]: sys.stdout.buffer.write(open(p, 'rb').read())"
        public = [path for path in files if not path.name.startswith("private.db")]
        on_disk = subprocess.check_output([sys.executable, "-IS", "-c", script, *public])
        return on_disk + (self._public_rows() if "SHEAF_DATABASE_URL" in os.environ else b"")

    def _public_rows(self):
        with self.mirror.database.reading() as connection:
            rows = connection.exec_driver_sql
            tables = rows("SELECT tablename FROM pg_tables WHERE schemaname = 'sheaf'").scalars()
            found = [rows(f"SELECT * FROM {table}").all() for table in tables.all()]
        return " ".join(str(value) for table in found for row in table for value in row).encode()


def _written(stream):
    stream.flush()
    return stream.buffer.getvalue().decode()
