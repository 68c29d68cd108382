"""The installation's secret, from which every key that encrypts, signs or hashes is derived."""

import hmac
import os
import secrets
from functools import lru_cache
from pathlib import Path

lazy from filelock import FileLock

from index.errors import SheafError
from serve.app import App
from serve.auth.settings import MIN_SECRET_LENGTH
lazy from index.store.cluster import shared_secret

FILE_NAME = "secret.key"


def derived_key(app: App, purpose: str) -> bytes:
    supplied = app.settings.auth_secret
    if supplied:
        secret = supplied.get_secret_value().encode()
    else:
        secret = _shared(app) if app.settings.database_url else _stored(app.home / FILE_NAME)
    return hmac.digest(secret, purpose.encode(), "sha256")


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


@lru_cache(maxsize=1)
def _shared(app: App) -> bytes:
    return shared_secret(app.mirror.private).encode()


@lru_cache(maxsize=16)
def _stored(path: Path) -> bytes:
    if not path.exists():
        _generate(path)
    if len(secret := path.read_bytes().strip()) < MIN_SECRET_LENGTH:
        raise SheafError(f"{path} is too short to be a secret. Restore it, or delete it.")
    return secret


def _generate(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Two processes that start together must agree on one secret.
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            aside = path.with_suffix(".new")
            with open(aside, "w", encoding="ascii", opener=owner_only) as file:
                print(secrets.token_urlsafe(48), file=file, flush=True)
                os.fsync(file.fileno())
            aside.replace(path)
