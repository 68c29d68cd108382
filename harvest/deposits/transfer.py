"""One file on its way into a draft: opening it, sending it and proving that it arrived whole."""

import hashlib
import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import httpx
from pydantic import Field

from harvest.deposits import ownership
from harvest.deposits.account import Account
from harvest.deposits.contents import Content, md5_of
from harvest.deposits.describing import DepositFile, files_of, is_edit, path_of
from harvest.deposits.saving import body_of
from harvest.errors import BadReplyError, TooLargeError
from harvest.sources.json_api import Json, dig, objects_at, text_at
from index.errors import NotFoundError, SheafError, UsageError
from index.reading.common import shorten

MAX_PARTS = 10_000


class Uploaded(DepositFile):
    id: str
    verified: bool = Field(description="What the repository holds matches what was meant.")
    note: str = ""


class Address(NamedTuple):
    url: str
    presigned: bool


@dataclass(frozen=True)
class Parts:
    size: int
    part_size: int

    @property
    def numbers(self) -> range:
        return range(1, math.ceil(self.size / self.part_size) + 1)

    def span(self, number: int) -> tuple[int, int]:
        """Where a part starts, and its length."""
        start = (number - 1) * self.part_size
        return start, min(self.part_size, self.size - start)

    def md5s_of(self, chunks: Iterator[bytes]) -> list[str]:
        digests, room = [], 0
        for chunk in chunks:
            while chunk:
                if not room:
                    digests.append(hashlib.md5(usedforsecurity=False))
                    room = self.part_size
                piece, chunk = chunk[:room], chunk[room:]
                digests[-1].update(piece)
                room -= len(piece)
        return [digest.hexdigest() for digest in digests]

    def declaration(self) -> Json:
        # A checksum declared here would be stored unchecked, and later pass for the real one.
        transfer = {"type": "M", "parts": len(self.numbers), "part_size": self.part_size}
        return {"size": self.size, "transfer": transfer}


def entry_named(entries: list[Json], name: str) -> Json | None:
    """macOS spells accents and voiced kana apart from their letters, and others together."""
    by_key = {text_at(entry, "key"): entry for entry in entries}
    composed = {unicodedata.normalize("NFC", key): entry for key, entry in by_key.items()}
    return by_key.get(name) or composed.get(unicodedata.normalize("NFC", name).strip())


def require_entry(entries: list[Json], name: str) -> Json:
    if (entry := entry_named(entries, name)) is None:
        names = shorten(", ".join(text_at(each, "key") for each in entries), 1000)
        raise NotFoundError(f"There is no file {name[:100]!r}. There are: {names or 'none'}.")
    return entry


def download[T](
    account: Account, url: str, limit: int, consume: Callable[[Iterator[bytes]], T]
) -> T:
    """Stream a file to `consume`, which starts afresh on each retry."""

    def chunks(response: httpx.Response) -> Iterator[bytes]:
        if response.status_code != 200:
            raise BadReplyError(f"{account.name} answered {response.status_code} for the file.")
        size = 0
        for chunk in response.iter_raw():
            if (size := size + len(chunk)) > limit:
                raise TooLargeError(f"{account.name} sent more than the file's {limit:,} bytes.")
            yield chunk

    return account.client.download(url, lambda got: consume(chunks(got)), key=account.key)


class DraftFiles:
    def __init__(self, account: Account, upstream_id: str) -> None:
        self.account = account
        self.draft = ownership.own_draft(account, upstream_id)
        if is_edit(self.draft):
            raise UsageError("A published record's files are locked. Change them with new_version.")
        self.id = account.id_of(upstream_id)
        self.path = [*path_of(self.draft), "files"]
        self.entries = files_of(account, self.draft)

    @contextmanager
    def opening(self, name: str, declaration: Json) -> Iterator[Json]:
        """Declare a file, and leave no trace of it if what follows fails."""
        enabling = not dig(self.draft, "files", "enabled")
        if enabling:
            self._enable(True)
        entry = None
        try:
            made = self.account.change("POST", *self.path, body=[{"key": name, **declaration}])
            entries = objects_at(made, "entries")
            entry = entries[0] if len(entries) == 1 else require_entry(entries, name)
            yield entry
        except SheafError:
            with suppress(SheafError):
                if entry:
                    self.remove(entry)
                if enabling:
                    self._enable(False)
            raise

    def send_whole(self, entry: Json, content: Content) -> None:
        url = self.account.url(*self.path, entry["key"], "content")
        self.account.put_bytes(url, content.chunks(), content.size, presigned=False)

    def part_addresses(self, entry: Json) -> dict[int, Address]:
        """The key goes only to addresses that are built here, never to one from a reply."""
        addresses = {}
        for link in objects_at(entry, "links", "parts"):
            number, url = link["part"], text_at(link, "url")
            if url.endswith(f"/content/{number}") and "?" not in url:
                own = self.account.url(*self.path, entry["key"], "content", str(number))
                addresses[number] = Address(own, presigned=False)
            else:
                addresses[number] = Address(url, presigned=True)
        return addresses

    def send_part(
        self, addresses: dict[int, Address], number: int, content: Content, start: int, size: int
    ) -> None:
        if number not in addresses:
            raise BadReplyError(f"{self.account.name} gave no address for part {number}.")
        url, presigned = addresses[number]
        self.account.put_bytes(url, content.chunks(start, size), size, presigned=presigned)

    def commit(self, entry: Json) -> Json:
        return self.account.change("POST", *self.path, entry["key"], "commit")

    def read(self, entry: Json) -> Json:
        return self.account.get(*self.path, entry["key"])

    def remove(self, entry: Json) -> None:
        self.account.change("DELETE", *self.path, entry["key"])

    def holds(
        self,
        entry: Json,
        md5: str | None,
        parts: Parts | None = None,
        part_md5s: Sequence[str] = (),
    ) -> bool:
        """Compare by the repository's checksum where it has one, or else read the file back."""
        scheme, _, checksum = text_at(entry, "checksum").partition(":")
        if md5 and scheme == "md5":
            return checksum == md5
        if part_md5s and scheme == "multipart":
            # S3's own checksum, until a background task replaces it: the MD5 of the parts' MD5s.
            return checksum.strip('"').partition("-")[0] == md5_of(map(bytes.fromhex, part_md5s))
        url, size = self.account.url(*self.path, entry["key"], "content"), entry.get("size") or 0
        if md5 or parts is None:
            return download(self.account, url, size, md5_of) == md5
        return download(self.account, url, size, parts.md5s_of) == list(part_md5s)

    def result(self, entry: Json, *, verified: bool, note: str = "") -> Uploaded:
        return Uploaded.of(entry, id=self.id, verified=verified, note=note)

    def _enable(self, enabled: bool) -> None:
        body = body_of(self.draft)
        body["files"] = body.get("files", {}) | {"enabled": enabled}
        path, revision = path_of(self.draft), self.draft["revision_id"]
        self.draft = self.account.change("PUT", *path, body=body, revision=revision)
