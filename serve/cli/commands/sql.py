from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import chain, islice
from typing import Annotated

import typer

from index.errors import UsageError
from index.export.json_lines import json_array
from index.export.spreadsheet import csv_lines
from index.reading.common import shorten
from index.sql import Rows, run_query
from index.store.sqlite import SqliteDatabase
from serve.app import App
from serve.cli.output import AsJson, complain, say, table
from serve.cli.streaming import stream
from serve.cluster_settings import revealed
lazy from index import sql_postgres

TABLE_ROWS = 1000
TABLE_CELL_CHARACTERS = 100


def command(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV instead of a table.")] = False,
    as_json: AsJson = False,
    timeout: Annotated[
        float, typer.Option(min=0.001, help="Stop a query after this many seconds.")
    ] = 30,
) -> None:
    """Run a read-only SQL query on the mirror. Start from `records` or `authorities`.

    Example: sheaf sql "SELECT catalogue, count(*) FROM records GROUP BY 1"
    """
    if as_csv and as_json:
        raise UsageError("Choose --csv or --json, not both.")
    with _run(App(), query, timeout) as result:
        if as_csv:
            stream(csv_lines(chain([result.columns], result.rows)))
        elif as_json:
            stream(json_array(_objects(result)))
        else:
            _show_table(result)


def _run(app: App, query: str, seconds: float) -> AbstractContextManager[Rows]:
    database = app.mirror.database
    if isinstance(database, SqliteDatabase):
        return run_query(database.path, query, seconds=seconds)
    if (url := revealed(app.settings.database_reader_url)) is None:
        raise UsageError(
            "Sheaf's own PostgreSQL role can read private data, so it runs no query of yours. "
            "Set SHEAF_DATABASE_READER_URL to a read-only role, or query a `sheaf snapshot`."
        )
    # Opening it makes sure that there is a private schema to check the role against.
    app.mirror.private.close()
    return sql_postgres.run_query(url, query, seconds=seconds)


def _objects(result: Rows) -> Iterator[dict[str, object]]:
    keys: list[str] = []
    for column in result.columns:
        # A join can give two columns one name, and an object would keep only the last.
        while column in keys:
            column += "_"
        keys.append(column)
    return (dict(zip(keys, row, strict=True)) for row in result.rows)


def _show_table(result: Rows) -> None:
    cells = (
        ["" if value is None else shorten(str(value), TABLE_CELL_CHARACTERS) for value in row]
        for row in islice(result.rows, TABLE_ROWS)
    )
    for line in table([result.columns, *cells]):
        say(line)
    if next(result.rows, None) is not None:
        complain(f"These are the first {TABLE_ROWS:,} rows. --csv and --json give all.", "Note")
