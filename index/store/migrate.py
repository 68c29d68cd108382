"""Bringing a database up to this version's layout, with Alembic."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect
lazy from alembic import command
lazy from alembic.config import Config

from index.errors import SheafError
lazy from index.store.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")

# Alembic keeps its state in module globals.
_alembic = threading.Lock()


def upgrade(database: Database, migrations: str) -> None:
    """Run the missing migrations in one transaction. Alembic is imported only if there are any."""
    folder = MIGRATIONS / migrations
    known = sorted(script.name.partition("_")[0] for script in folder.glob("[0-9]*.py"))
    with database.reading() as connection:
        current = _revision(connection)
    if current == known[-1]:
        return
    if current is not None and current not in known:
        raise SheafError(f"{database.label} was written by a newer Sheaf. Upgrade to open it.")

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(folder).replace("%", "%%"))
    with _alembic, database.upgrading() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
