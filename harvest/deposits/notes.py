"""What Sheaf remembers between one person's calls. It holds digests, and no id or metadata."""

import hashlib
import json
import time

from sqlalchemy import Column, Double, Table, Text, delete, insert, select

from index.store.database import Database
from index.store.private import metadata

KEEP_SECONDS = 90 * 24 * 3600

deposit_notes = Table(
    "deposit_notes",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class Notes:
    """Named values about one subject, such as one person's dealings with one draft."""

    def __init__(self, private: Database, *subject: str) -> None:
        self._private = private
        self._subject = digest(*subject)
        self._ours = deposit_notes.c.subject == self._subject

    def read(self) -> dict[str, str]:
        columns = deposit_notes.c
        current = columns.expires_at > time.time()
        with self._private.reading() as connection:
            rows = connection.execute(
                select(columns.name, columns.value).where(self._ours, current)
            )
            return {row.name: row.value for row in rows}

    def write(self, name: str, value: str, seconds: float = KEEP_SECONDS) -> None:
        columns, now = deposit_notes.c, time.time()
        row = {"subject": self._subject, "name": name, "value": value, "expires_at": now + seconds}
        with self._private.writing() as connection:
            connection.execute(delete(deposit_notes).where(columns.expires_at <= now))
            connection.execute(delete(deposit_notes).where(self._ours, columns.name == name))
            connection.execute(insert(deposit_notes).values(row))

    def forget(self) -> None:
        with self._private.writing() as connection:
            connection.execute(delete(deposit_notes).where(self._ours))
