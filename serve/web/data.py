"""`/data/`: Datasette on `mirror.db`, read-only and within limits of time and memory."""

import csv
import io
import re
import sqlite3
from collections.abc import Callable, Collection
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import anyio
from datasette.app import Datasette
from datasette.database import Database
from datasette.plugins import pm
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from index.export.spreadsheet import csv_lines
from index.sqlite_uri import sqlite_uri
from serve.web.data_route import PREFIX
from serve.web.guards import POLICY
from serve.web.saved_queries import SAVED_QUERIES
from serve.web.served_views import connect_to_served, names_the_attachment
from serve.web.site import HERE, Site

MAX_VALUE_BYTES = 8 * 2**20
MAX_RESULT_BYTES = 32 * 2**20
MAX_COLUMNS = 64
NEGATIVE = re.compile(r"-[1-9]\d*(\.\d+)?|-0\.\d+", re.ASCII)

# Datasette's own pages have inline scripts, styles and icons.
DATA_POLICY = re.sub("((script|style)-src 'self')", r"\1 'unsafe-inline'", POLICY).replace(
    "img-src", "img-src data:"
)

# Given Rich, Datasette prints every refused request's local variables, cookies included.
vars(pm.get_plugin("datasette.handle_exception"))["rich"] = None

START_HERE = (
    f'Filter, facet and download the <a href="{PREFIX}/mirror/records">records</a>, '
    f'<a href="{PREFIX}/mirror/authorities">authorities</a>, '
    f'<a href="{PREFIX}/mirror/files">files</a> and <a href="{PREFIX}/mirror/pages">pages</a>, '
    f'or use <a href="{PREFIX}/mirror">SQL and the saved queries</a>.'
)
WHILE_WITHHELD = (
    ' A catalogue is withheld until it is verified again; <a href="/">the front page</a> says '
    "which. Its records are left out here, and queries are slower meanwhile."
)
BOOKKEEPING = ("alembic_version", "landing_marks", "landing_pages", "removals", "state")

# The server's paths, other visitors' queries, and raw pages or samples that may hold deleted rows.
CLOSED_TABLES = ("pragma_database_list", "sqlite_stmt", "sqlite_dbpage", "sqlite_stat4")
# A harvest's place and faults can name a hidden record, and a guess can be tried on a hidden
# parent's hash.
BLANKED_COLUMNS = {
    ("catalogues", "error"),
    ("catalogues", "mark"),
    ("catalogues", "resume"),
    ("entries", "awaited_parent"),
}

QUICKLY_FACETED = 50_000
"""A facet on a field of the description reads every record."""
FACETED_AT_ALL = 1_000_000


def _metadata(records: int, description: str) -> dict[str, Any]:
    described = ["level", {"array": "languages"}] if records <= QUICKLY_FACETED else []
    tables = {
        "records": {"facets": ["catalogue", *described] if records <= FACETED_AT_ALL else []},
        "authorities": {"facets": ["catalogue", "type"]},
        "files": {"facets": ["catalogue", "state", "media_type"]},
        **{table: {"hidden": True} for table in BOOKKEEPING},
    }
    about = {"title": "The mirror as data", "description_html": description}
    return {**about, "databases": {"mirror": {**about, "queries": SAVED_QUERIES, "tables": tables}}}


class BoundedDatabase(Database):  # type: ignore[misc]
    """Datasette limits a query's time and rows, but one row can ask for gigabytes."""

    @property
    def uri(self) -> str:
        # Datasette would put the path into a URI unescaped, and a home's name may hold ? or #.
        return sqlite_uri(self.path.absolute())

    def connect(self, write: bool = False) -> sqlite3.Connection:
        return sqlite3.connect(self.uri, uri=True, check_same_thread=False)

    async def execute(self, *arguments: Any, **options: Any) -> Any:
        # What a visitor asked is not for the log.
        return await super().execute(*arguments, **(options | {"log_sql_errors": False}))

    async def execute_fn(self, fn: Any) -> Any:
        return await super().execute_fn(lambda connection: fn(_bounded(connection)))


class ServedDatabase(BoundedDatabase):
    """Leaves out the catalogues that are withheld, at the cost of the indexes."""

    def __init__(
        self, datasette: Datasette, path: Path, withheld: Callable[[], Collection[str]]
    ) -> None:
        super().__init__(datasette, path)
        self._withheld = withheld

    def connect(self, write: bool = False) -> sqlite3.Connection:
        return connect_to_served(self.uri, self._withheld)

    async def execute(self, sql: str, *arguments: Any, **options: Any) -> Any:
        if names_the_attachment(sql):
            raise sqlite3.OperationalError("Name tables without their schema.")
        return await super().execute(sql, *arguments, **options)

    async def attached_databases(self) -> list[object]:
        """Datasette would show the attachment's name."""
        return []


def _bounded(connection: sqlite3.Connection) -> sqlite3.Connection:
    room = MAX_RESULT_BYTES

    def row(cursor: sqlite3.Cursor, values: tuple[Any, ...]) -> sqlite3.Row:
        nonlocal room
        room -= sum(len(value) for value in values if isinstance(value, str | bytes))
        if room < 0:
            raise sqlite3.OperationalError("The result is too large. Ask for fewer rows.")
        return sqlite3.Row(cursor, values)

    connection.row_factory = row
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, MAX_COLUMNS)
    connection.set_authorizer(_authorise)
    return connection


def _authorise(action: int, table: str | None, column: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_ATTACH:
        return sqlite3.SQLITE_DENY
    if action == sqlite3.SQLITE_READ and (table or "").lower() in CLOSED_TABLES:
        return sqlite3.SQLITE_DENY
    blank = action == sqlite3.SQLITE_READ and (table, column) in BLANKED_COLUMNS
    return sqlite3.SQLITE_IGNORE if blank else sqlite3.SQLITE_OK


class DataBrowser:
    def __init__(self, site: Site, path: Path) -> None:
        self.mirror = site.mirror
        self._settings = site.app.settings
        self._path = path
        self._whole = self._datasette(BoundedDatabase, START_HERE)
        csv.field_size_limit(MAX_VALUE_BYTES)

    @cached_property
    def _served(self) -> ASGIApp:
        database = partial(ServedDatabase, withheld=self.mirror.withheld)
        return self._datasette(database, START_HERE + WHILE_WITHHELD)

    def _datasette(
        self, database: Callable[[Datasette, Path], BoundedDatabase], description: str
    ) -> ASGIApp:
        milliseconds = max(int(self._settings.sql_time_limit * 1000), 1)
        records = sum(state.records for state in self.mirror.catalogues().values())
        datasette = Datasette(
            metadata=_metadata(records, description),
            template_dir=str(HERE / "templates" / "data"),
            cache_headers=False,
            settings={
                "base_url": f"{PREFIX}/",
                "sql_time_limit_ms": milliseconds,
                "facet_time_limit_ms": milliseconds // 4 or 1,
                "suggest_facets": False,
                "num_sql_threads": 2,
                "default_page_size": 50,
                "truncate_cells_html": 300,
                # The file alone lacks what is still in its log, withdrawals included.
                "allow_download": False,
            },
        )
        datasette.remove_database("_memory")
        datasette.add_database(database(datasette, self._path), name="mirror")
        datasette.jinja_env.globals["site_title"] = self._settings.site_title
        app: ASGIApp = datasette.app()
        return app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].removeprefix(PREFIX)
        raw_path = b"/" + scope["raw_path"].removeprefix(PREFIX.encode()).lstrip(b"/")
        if scope["method"] not in ("GET", "HEAD"):
            raise HTTPException(405, headers={"Allow": "GET, HEAD"})
        # Datasette's other /-/ pages describe the server rather than the data.
        if not (path == "/" or path.startswith(("/.json", "/mirror", "/-/static/"))):
            raise HTTPException(404)
        app = self._served if await anyio.to_thread.run_sync(self.mirror.withheld) else self._whole
        as_csv = False

        async def send_checked(message: Message) -> None:
            nonlocal as_csv
            if message["type"] == "http.response.start":
                as_csv = path.endswith(".csv") and message["status"] == 200
                policy = (b"content-security-policy", DATA_POLICY.encode())
                message["headers"] = [*map(_under_prefix, message["headers"]), policy]
            elif as_csv and message.get("body"):
                message["body"] = _without_formulas(message["body"])
            await send(message)

        await app({**scope, "path": path, "raw_path": raw_path}, receive, send_checked)


def _under_prefix(header: tuple[bytes, bytes]) -> tuple[bytes, bytes]:
    """Some of Datasette's redirects forget its base URL."""
    name, value = header
    prefix = PREFIX.encode()
    if name.lower() == b"location" and value.startswith(b"/") and not value.startswith(prefix):
        return name, prefix + value
    return name, value


def _without_formulas(body: bytes) -> bytes:
    """Datasette sends each row of a CSV by itself."""
    rows = csv.reader(io.StringIO(body.decode(), newline=""))
    return "".join(csv_lines(map(_numbers_kept, rows))).encode()


def _numbers_kept(row: list[str]) -> list[object]:
    return [Decimal(cell) if NEGATIVE.fullmatch(cell) else cell for cell in row]
