from collections.abc import Iterator
from contextlib import closing

from pydantic import BaseModel, Field

from harvest.upkeep import settle
from index.errors import UsageError
from index.store.moving import LEFT_IN, move_to_cluster
from serve.app import App
from serve.auth.secret import FILE_NAME
from serve.cli.output import AsJson, count, emit
from serve.cluster_settings import revealed


class Migrated(BaseModel):
    rows: dict[str, int] = Field(description="By table or view, as counted in both databases.")
    old_copy: str


def command(as_json: AsJson = False) -> None:
    """Move this home's mirror into the empty PostgreSQL database at SHEAF_DATABASE_URL.

    Records, page text, takedowns, sign-ins and proposals all move, and every table is counted on
    both sides. Stop anything else that uses this home first.

    Example: SHEAF_DATABASE_URL=postgresql://sheaf@db.example.org/sheaf sheaf migrate
    """
    app = App()
    if (url := revealed(app.settings.database_url)) is None:
        raise UsageError("Set SHEAF_DATABASE_URL to the PostgreSQL database to move into.")
    key_file = app.home / FILE_NAME
    secret = key_file.read_text(encoding="utf-8").strip() if key_file.exists() else None
    rows = move_to_cluster(app.home, url, secret)
    emit(Migrated(rows=rows, old_copy=str(app.home / LEFT_IN)), as_json, _lines)
    with closing(app.mirror) as mirror:
        settle(mirror)


def _lines(moved: Migrated) -> Iterator[str]:
    rows = moved.rows
    yield (
        f"Moved {count(rows['records'], 'record')}, "
        f"{count(rows['authorities'], 'authority', 'authorities')}, "
        f"{count(rows['pages'], 'page')} and {count(rows['takedowns'], 'takedown')}. "
        "The counts of all tables agree."
    )
    yield f"Withdrawals no longer reach the old copy in {moved.old_copy}. Delete it once satisfied."
