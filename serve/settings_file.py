"""Adding and removing catalogues in `sheaf.toml`, keeping its comments and layout."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from harvest.catalogue import Catalogue
from index.errors import UsageError
from serve.settings import FILE_NAME
from serve.settings_text import read_settings_text


def save_catalogue(home: Path, catalogue: Catalogue, *, replace: bool = False) -> None:
    with _catalogue_tables(home) as tables:
        if catalogue.name in tables and not replace:
            raise UsageError(f"There is already a catalogue {catalogue.name!r}. Choose a --name.")
        chosen = catalogue.model_dump(exclude={"name"}, exclude_defaults=True)
        chosen = {"url": catalogue.url, "kind": catalogue.kind, **chosen}
        if catalogue.name not in tables:
            tables[catalogue.name] = chosen
            return
        # Key by key, so that the table keeps its comments.
        table, values = tables[catalogue.name], catalogue.model_dump()
        for key in [*table, *chosen]:
            if values.get(key) is None:
                del table[key]
            elif table.get(key) != values[key]:
                table[key] = values[key]


def delete_catalogue(home: Path, name: str) -> None:
    with _catalogue_tables(home) as tables:
        tables.pop(name, None)


@contextmanager
def _catalogue_tables(home: Path) -> Iterator[Any]:
    home.mkdir(parents=True, exist_ok=True)
    path = (home / FILE_NAME).resolve()
    with FileLock(home / "settings.lock"):
        document = tomlkit.parse(read_settings_text(path))
        yield document.setdefault("catalogues", tomlkit.table(is_super_table=True))
        aside = path.with_suffix(".new")
        aside.touch(mode=0o600)
        if path.exists():
            shutil.copymode(path, aside)
        aside.write_text(tomlkit.dumps(document), encoding="utf-8")
        aside.replace(path)
