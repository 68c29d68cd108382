"""The mirror for a visitor's SQL while a catalogue is withheld: the same tables, less its rows.

SQLite cannot hide rows of a table. So the mirror is attached to an empty database, where a view
takes the name of each table. A query can get behind them only by naming the attachment.
"""

import json
import re
import sqlite3
from collections.abc import Callable, Collection

ATTACHED_AS = "sheaf_unfiltered"

_SERVED = "NOT IN (SELECT value FROM json_each(withheld_catalogues()))"
_OF_SERVED_FILES = "sha256 IN (SELECT sha256 FROM files)"
ROWS_SERVED = {
    "catalogues": f"name {_SERVED}",
    "entries": f"catalogue {_SERVED}",
    "authority_links": f"substr(authority_id, 1, instr(authority_id, ':') - 1) {_SERVED}",
    "files": f"catalogue {_SERVED}",
    "documents": _OF_SERVED_FILES,
    "pages": _OF_SERVED_FILES,
}

# An offset keeps SQLite from mixing a query's conditions with the view's. It could otherwise try
# them on a withheld row first, and quote that row in an error.
_UNMIXED = "LIMIT -1 OFFSET 0"


def connect_to_served(uri: str, withheld: Callable[[], Collection[str]]) -> sqlite3.Connection:
    """`withheld` is asked anew for each query."""
    connection = sqlite3.connect(":memory:", uri=True, check_same_thread=False)
    connection.create_function("withheld_catalogues", 0, lambda: json.dumps(list(withheld())))
    connection.execute(f"ATTACH ? AS {ATTACHED_AS}", [uri])
    views = f"SELECT name, sql FROM {ATTACHED_AS}.sqlite_master WHERE type = 'view'"
    definitions = {
        name: f"CREATE VIEW {name} AS SELECT * FROM {ATTACHED_AS}.{name} WHERE {rows} {_UNMIXED}"
        for name, rows in ROWS_SERVED.items()
    } | dict(connection.execute(views))
    # Any other table would be found in the attachment, whole.
    others = f"SELECT name FROM {ATTACHED_AS}.sqlite_master WHERE type = 'table'"
    for (name,) in connection.execute(others).fetchall():
        if name not in definitions and not name.startswith("sqlite_"):
            connection.execute(f"CREATE TEMP VIEW {name} AS SELECT 1 WHERE 0")
    for name, definition in definitions.items():
        # Only a temporary view may read an attachment, and Datasette lists only the other kind.
        connection.execute(definition.replace("CREATE VIEW", "CREATE TEMP VIEW", 1))
        connection.execute(f"CREATE VIEW main.{name} AS SELECT 'as usual, less what is withheld'")
    connection.execute("PRAGMA query_only = ON")
    return connection


def names_the_attachment(sql: str) -> bool:
    """SQL has no way to spell a schema's name but letter by letter."""
    return bool(re.search(ATTACHED_AS, sql, re.IGNORECASE))
