"""What a backup's folder holds, and how it proves to be whole."""

import hashlib
import os
import shutil
from pathlib import Path

from pydantic import BaseModel, ValidationError

from index.errors import SheafError, UsageError
from index.files.cache import FileCache
from serve.app import App

MANIFEST = "backup.json"
DATABASES = ("mirror.db", "private.db")
SETTINGS = ("sheaf.toml", "secret.key", "keys.env")
PATTERNS = (*SETTINGS, "locales/*.toml", "audit/*.jsonl")
"""The plain files that are kept. The index and the renders can be made again."""


class Manifest(BaseModel):
    made_at: float
    sha256: dict[str, str]
    """Of each database and plain file. A document's is its folder's name."""


def refuse_cluster(app: App) -> None:
    if app.settings.database_url or app.settings.search_url:
        raise UsageError(
            "This is for a mirror with its store and index in its home. With PostgreSQL or "
            "OpenSearch, see docs/deployment.md."
        )


def plain_files(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for pattern in PATTERNS for path in folder.glob(pattern)]


def documents_in(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in FileCache(folder).root.glob("??/*/document.*")]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def copy_privately(source: Path, target: Path) -> None:
    with source.open("rb") as original:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        aside = target.with_name(f"{target.name}.part")
        aside.touch(mode=0o600)
        with aside.open("wb") as copy:
            shutil.copyfileobj(original, copy)
    flush(aside)
    aside.replace(target)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def verified_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValidationError:
        raise UsageError(
            f"{folder} is no whole backup. Name a folder that `sheaf backup` wrote."
        ) from None
    present = {path.as_posix() for path in plain_files(folder)}
    present.update(name for name in DATABASES if (folder / name).exists())
    for name in sorted({*manifest.sha256, *DATABASES}):
        if name not in present or sha256_of(folder / name) != manifest.sha256.get(name):
            raise SheafError(f"The backup's {name} is missing or changed. Use another backup.")
    return manifest
