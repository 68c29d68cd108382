"""Putting a backup back, without what has been withdrawn since it was made."""

import filecmp
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, Field
from sqlalchemy import update

from harvest.files import withheld
from harvest.upkeep import remove_catalogue, settle
from index.errors import SheafError
from index.files import queries
from index.files.tables import files
from index.mirror import Mirror
from index.reading.common import timestamp
from index.records import split_id
from index.store.database import chunks
from index.store.integrity import connect, damage_in
from index.store.private import Takedowns
from index.store.tables import catalogues
from index.store.writer import writing
from serve.app import App
from serve.backup.folder import (
    DATABASES,
    SETTINGS,
    copy_privately,
    documents_in,
    plain_files,
    refuse_cluster,
    sha256_of,
    verified_manifest,
)
from serve.settings import FILE_NAME, load_settings

STAGE = "restoring"
CARRIED_OVER = ("takedowns", "proposals", "deposit_notes", "oauth_clients", "tokens")
RESTORED = "Restored from a backup, and not verified since. Run `sheaf harvest`."

# Only a mirror that is whole, and newer than the backup, lacks a record for a reason.
_GONE_SINCE = """
SELECT id FROM entries
WHERE id NOT IN (SELECT id FROM later.entries)
  AND catalogue IN (
    SELECT name FROM later.catalogues
    WHERE swept_at IS NOT NULL AND (attempted_at > :made_at OR succeeded_at > :made_at)
  )
"""
_CLOSED_SINCE = "SELECT id FROM files WHERE id IN (SELECT id FROM later.closed_files)"


class Restoration(BaseModel):
    made_at: str
    records: int
    left_out: int = Field(description="Records of the backup that were withdrawn since.")
    takedowns: int
    notes: list[str]


def restore(app: App, folder: Path) -> Restoration:
    """What the home still holds is newer than the backup, and outranks it."""
    refuse_cluster(app)
    manifest, home = verified_manifest(folder), app.home
    made_at = timestamp(manifest.made_at)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    _refuse_while_open(home)
    sound = {n: home / n for n in DATABASES if (home / n).exists() and not damage_in(home / n)}
    notes = list(_kept_settings(folder, home))
    stage = home / STAGE
    shutil.rmtree(stage, ignore_errors=True)
    try:
        for name in DATABASES:
            copy_privately(folder / name, stage / name)
        with closing(Mirror(stage)) as staged:
            before, known = _records(staged), len(Takedowns(staged.private).all())
            _carry_over(stage / "private.db", sound.get("private.db"))
            notes += _drop_removed_catalogues(staged, home)
            _drop_withdrawn(staged, sound, manifest.made_at)
            _withhold(staged)
            records, takedowns = _records(staged), len(Takedowns(staged.private).all())
            settle(staged)
        _refuse_while_open(home)
        notes += _put_in_place(folder, stage, home)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    with closing(Mirror(home)) as mirror:
        settle(mirror)
    if takedowns == known:
        notes.append(
            f"No takedown made after {made_at} is known here. If there was one, repeat it with "
            "`sheaf withdraw` before you harvest."
        )
    notes.append("`sheaf serve` withholds each catalogue until `sheaf harvest` has verified it.")
    left_out = before - records
    return Restoration(
        made_at=made_at, records=records, left_out=left_out, takedowns=takedowns, notes=notes
    )


def _records(mirror: Mirror) -> int:
    return sum(state.records for state in mirror.catalogues().values())


def _refuse_while_open(home: Path) -> None:
    """Every open connection to a database in WAL mode holds a shared lock on its file."""
    for path in (home / name for name in DATABASES):
        try:
            with connect(path, timeout=1) as connection:
                connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; END")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise SheafError(
                    f"Another program has {path.name} open. Stop `sheaf serve`, `sheaf mcp` and "
                    "any harvest, then restore."
                ) from None


def _kept_settings(folder: Path, home: Path) -> Iterator[str]:
    for name in SETTINGS:
        ours, saved = home / name, folder / name
        if ours.exists() and saved.exists() and not filecmp.cmp(ours, saved, shallow=False):
            yield f"This home's own {name} was kept. For the backup's, delete it and restore again."


def _carry_over(private: Path, later: Path | None) -> None:
    with connect(private) as connection:
        # Any sign-in of the backup may have been revoked since.
        connection.execute("DELETE FROM tokens")
        if later:
            connection.execute("ATTACH ? AS later", [str(later)])
            for table in _tables_of_later(connection).intersection(CARRIED_OVER):
                connection.execute(f"REPLACE INTO main.{table} SELECT * FROM later.{table}")


def _tables_of_later(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM later.sqlite_master")}


def _compare(
    staged: Mirror, later: Path | None, table: str, query: str, **values: float
) -> list[str]:
    if later is None:
        return []
    with connect(staged.home / "mirror.db") as connection:
        connection.execute("ATTACH ? AS later", [str(later)])
        filled = table in _tables_of_later(connection)
        return [found for (found,) in connection.execute(query, values)] if filled else []


def _drop_removed_catalogues(staged: Mirror, home: Path) -> Iterator[str]:
    if (home / FILE_NAME).exists():
        for name in sorted(staged.catalogues().keys() - load_settings(home).catalogues.keys()):
            remove_catalogue(staged, name)
            yield f"The catalogue {name} was left out, since it is not in {FILE_NAME}."


def _drop_withdrawn(staged: Mirror, sound: dict[str, Path], made_at: float) -> None:
    gone = [takedown.id for takedown in Takedowns(staged.private).all()]
    gone += _compare(staged, sound.get("mirror.db"), "entries", _GONE_SINCE, made_at=made_at)
    for name in staged.catalogues():
        for chunk in chunks([i for i in gone if split_id(i)[0] == name]):
            with writing(staged.database, name) as writer:
                writer.remove(chunk)
    for identifier in _compare(staged, sound.get("private.db"), "closed_files", _CLOSED_SINCE):
        if file := queries.get_file(staged.database, identifier):
            withheld.close(staged, file)


def _withhold(staged: Mirror) -> None:
    """Only a sweep can tell what the catalogues have hidden since."""
    unverified = {"verified_at": 0, "succeeded_at": None, "sweep_owed": True, "error": RESTORED}
    with staged.database.writing() as connection:
        connection.execute(update(catalogues), unverified)
        connection.execute(update(files), {"checked_at": 0})


def _put_in_place(folder: Path, stage: Path, home: Path) -> Iterator[str]:
    """If this is cut short, restoring again finishes it."""
    for path in plain_files(folder):
        if not (home / path).exists():
            copy_privately(folder / path, home / path)
    for path in documents_in(folder):
        if sha256_of(folder / path) == path.parent.name:
            copy_privately(folder / path, home / path)
        else:
            yield f"The backup's {path} is damaged. It is fetched again when it is needed."
    if (home / "search").exists():
        shutil.rmtree(home / "search")
    # The takedowns arrive before the records do.
    for name in reversed(DATABASES):
        for log in (f"{name}-wal", f"{name}-shm"):
            (home / log).unlink(missing_ok=True)
        (stage / name).replace(home / name)
    (stage / "search").rename(home / "search")
