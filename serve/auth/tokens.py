"""Sign-ins in `private.db`. A token is kept only as its hash, and what it stands for encrypted."""

import secrets
import time
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Literal

from cryptography.fernet import Fernet, InvalidToken
from msgspec import Struct, json, structs
from sqlalchemy import Column, Double, LargeBinary, Table, Text, delete, insert, select, update

from index.store.database import Database
from index.store.private import metadata
from serve.app import App
from serve.auth.identity import Identity
from serve.auth.secret import derived_key

Kind = Literal["code", "access", "refresh", "session"]

DAY = 24 * 3600
LIFETIMES: dict[Kind, int] = {"code": 300, "access": 3600, "refresh": 30 * DAY, "session": 8 * 3600}
PREFIX = "sheaf_"
MAX_UNUSED_CLIENTS = 5000
IDLE_CLIENT_SECONDS = 365 * DAY

oauth_clients = Table(
    "oauth_clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sealed", LargeBinary, nullable=False),
    Column("registered_at", Double, nullable=False),
    Column("used_at", Double),
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("family", Text, nullable=False, index=True),
    # Null once spent. The row stays, so that a second use is noticed.
    Column("sealed", LargeBinary),
    Column("expires_at", Double, nullable=False, index=True),
)


class Grant(Struct, frozen=True):
    identity: Identity
    scopes: tuple[str, ...] = ()
    client_id: str = ""
    request: str = ""
    """For a code, the authorisation request that it answers."""
    family: str = ""
    """Shared by all the tokens that stem from one sign-in."""


def cipher(app: App, purpose: str) -> Fernet:
    return Fernet(urlsafe_b64encode(derived_key(app, purpose)))


def unseal(fernet: Fernet, sealed: bytes | str | None, seconds: int | None = None) -> bytes | None:
    """None if it is damaged, older than `seconds`, or was sealed under another secret."""
    try:
        return fernet.decrypt(sealed, seconds) if sealed else None
    except InvalidToken, ValueError:
        return None


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, app: App) -> None:
        self._private = app.mirror.private
        self._cipher = cipher(app, "sign-ins")

    def issue(self, kind: Kind, grant: Grant) -> str:
        """Start a family."""
        token, row = self._new(kind, structs.replace(grant, family=secrets.token_hex(16)))
        with self._private.writing() as connection:
            connection.execute(insert(tokens), row)
        return token

    def find(self, kind: Kind, token: str) -> Grant | None:
        """A spent token may have been stolen, so presenting it ends its whole family."""
        if not token.startswith(f"{PREFIX}{kind}_"):
            return None
        query = select(tokens.c.family, tokens.c.sealed).where(
            tokens.c.hash == _hash(token), tokens.c.expires_at > time.time()
        )
        with self._private.reading() as connection:
            row = connection.execute(query).first()
        if row and row.sealed is None:
            self.revoke(row.family)
        plain = unseal(self._cipher, row.sealed) if row else None
        return json.decode(plain, type=Grant) if plain else None

    def trade(self, spent: str, access: Grant, refresh: Grant) -> tuple[str, str] | None:
        """Spend a code or a refresh token on a new pair. Of two tries at once, one gets None."""
        (first, first_row), (second, second_row) = (
            self._new("access", access),
            self._new("refresh", refresh),
        )
        unspent = update(tokens).where(tokens.c.hash == _hash(spent), tokens.c.sealed.is_not(None))
        client = update(oauth_clients).where(oauth_clients.c.id == access.client_id)
        with self._private.writing() as connection:
            if connection.execute(unspent.values(sealed=None)).rowcount != 1:
                return None
            connection.execute(insert(tokens), [first_row, second_row])
            connection.execute(client.values(used_at=time.time()))
        return first, second

    def revoke(self, family: str) -> None:
        with self._private.writing() as connection:
            connection.execute(delete(tokens).where(tokens.c.family == family))

    def add_client(self, client_id: str, description: bytes) -> None:
        """Anyone may register, so only the newest of those that nobody signed in to are kept."""
        columns = oauth_clients.c
        unused = select(columns.id).where(columns.used_at.is_(None))
        surplus = unused.order_by(columns.registered_at.desc()).offset(MAX_UNUSED_CLIENTS)
        sealed = self._cipher.encrypt(description)
        with self._private.writing() as connection:
            row = {"id": client_id, "sealed": sealed, "registered_at": time.time()}
            connection.execute(insert(oauth_clients), row)
            connection.execute(delete(oauth_clients).where(columns.id.in_(surplus)))

    def client(self, client_id: str) -> bytes | None:
        if not client_id.isprintable():
            return None
        query = select(oauth_clients.c.sealed).where(oauth_clients.c.id == client_id)
        with self._private.reading() as connection:
            return unseal(self._cipher, connection.scalar(query))

    def _new(self, kind: Kind, grant: Grant) -> tuple[str, dict[str, object]]:
        token = f"{PREFIX}{kind}_{secrets.token_urlsafe(32)}"
        return token, {
            "hash": _hash(token),
            "family": grant.family,
            "sealed": self._cipher.encrypt(json.encode(grant)),
            "expires_at": time.time() + LIFETIMES[kind],
        }


def forget_expired(private: Database) -> None:
    now = time.time()
    idle = oauth_clients.c.used_at < now - IDLE_CLIENT_SECONDS
    with private.writing() as connection:
        connection.execute(delete(tokens).where(tokens.c.expires_at < now))
        connection.execute(delete(oauth_clients).where(idle))
