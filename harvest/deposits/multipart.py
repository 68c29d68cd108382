"""A file too large for one call, sent in parts through Sheaf or straight to the storage."""

import math
from typing import Annotated

from pydantic import Field

from harvest.deposits.contents import MIB, given, new_file_name, require_within_cap
from harvest.deposits.drafts import Done
from harvest.deposits.listing import Listing, page_of
from harvest.deposits.notes import Notes
from harvest.deposits.repositories import DepositId, Repositories
from harvest.deposits.transfer import (
    MAX_PARTS,
    DraftFiles,
    Parts,
    Uploaded,
    entry_named,
    require_entry,
)
from harvest.deposits.uploads import MISMATCH, Base64, FileName, Md5, Text, bare_md5
from harvest.errors import BadReplyError
from harvest.sources.json_api import Json, dig, text_at
from index.errors import UsageError
from index.reading.common import Cursor, Result, shorten

S3_MIN_PART = 5 * MIB


class Part(Result):
    part: int
    size: int
    url: str
    presigned: bool = Field(description="A PUT needs no key. Never send one to such a URL.")


class Started(Result):
    id: str
    name: str
    part_size: int
    parts: Listing[Part] = Field(description="Those that upload_part has not sent yet.")


class PartSent(Result):
    part: int
    md5: str
    parts_left: int


def start_multipart_upload(
    repositories: Repositories,
    id: DepositId,
    filename: FileName,
    size: Annotated[int, Field(ge=1, description="The whole file's length in bytes.")],
    part_size: Annotated[
        int | None,
        Field(ge=1, description="Bytes in each part but the last. 5 MiB, the least that S3 takes."),
    ] = None,
    cursor: Cursor = None,
) -> Started:
    """Open an upload in parts, or repeat the call to see which parts are still to be sent.

    Send each with upload_part, or PUT it to its URL. Then call complete_multipart_upload, or
    abort_multipart_upload.
    """
    name = new_file_name(filename)
    require_within_cap(repositories, size)
    parts = Parts(size, part_size or max(S3_MIN_PART, math.ceil(size / MAX_PARTS)))
    if len(parts.numbers) > MAX_PARTS:
        raise UsageError(f"That makes over {MAX_PARTS:,} parts. Give a larger part_size.")
    with repositories.holding(id) as (account, upstream_id):
        files = DraftFiles(account, upstream_id)
        if (entry := entry_named(files.entries, name)) is None:
            with files.opening(name, parts.declaration()) as entry:
                # A committed file no longer says how it was cut up.
                _notes(files, entry).write("part_size", str(parts.part_size))
        elif _pending_parts(entry) != parts:
            raise UsageError(f"The draft has another {name!r}. Remove it first with delete_file.")
        sent = _notes(files, entry).read()
        left = [
            Part(part=number, size=parts.span(number)[1], url=url, presigned=presigned)
            for number, (url, presigned) in files.part_addresses(entry).items()
            if str(number) not in sent
        ]
        return Started(
            id=files.id,
            name=entry["key"],
            part_size=parts.part_size,
            parts=page_of(left, 100, cursor),
        )


def upload_part(
    repositories: Repositories,
    id: DepositId,
    filename: FileName,
    part: Annotated[int, Field(ge=1, description="Its number, from 1. Any order will do.")],
    content_text: Text = None,
    content_base64: Base64 = None,
) -> PartSent:
    """Send one part of an upload that start_multipart_upload opened. It may be sent again."""
    with (
        given(repositories, content_text, content_base64) as content,
        repositories.holding(id) as (account, upstream_id),
    ):
        files = DraftFiles(account, upstream_id)
        entry = require_entry(files.entries, filename)
        parts = _require_pending(entry)
        if part not in parts.numbers:
            raise UsageError(f"This upload has parts 1 to {len(parts.numbers)}.")
        if content.size != (size := parts.span(part)[1]):
            raise UsageError(f"Part {part} must be {size:,} bytes, and this is {content.size:,}.")
        files.send_part(files.part_addresses(entry), part, content, 0, size)
        notes, md5 = _notes(files, entry), content.md5()
        notes.write(str(part), md5)
        return PartSent(part=part, md5=md5, parts_left=len(_unsent(parts, notes.read())))


def complete_multipart_upload(
    repositories: Repositories, id: DepositId, filename: FileName, md5: Md5 = None
) -> Uploaded:
    """Finish an upload in parts, and verify the stored file. One that does not match is removed.

    `md5` is needed unless every part went through upload_part.
    """
    with repositories.holding(id) as (account, upstream_id):
        files = DraftFiles(account, upstream_id)
        entry = require_entry(files.entries, filename)
        notes = _notes(files, entry)
        sent = notes.read()
        if "part_size" not in sent:
            raise UsageError("You have no upload in parts of this file. get_draft shows its state.")
        parts = Parts(entry["size"], int(sent["part_size"]))
        # On local storage InvenioRDM takes a missing part for a run of zeros.
        if not md5 and (unsent := _unsent(parts, sent)):
            raise UsageError(
                f"These parts have not gone through upload_part: {shorten(str(unsent), 200)}. "
                "Send them, or give the file's md5 if you sent them to their URLs."
            )
        stored = files.commit(entry) if _pending_parts(entry) else entry
        part_md5s = [] if md5 else [sent[str(number)] for number in parts.numbers]
        whole = files.holds(stored, bare_md5(md5), parts, part_md5s)
        notes.forget()
        if not whole:
            files.remove(stored)
            raise BadReplyError(MISMATCH)
        return files.result(stored, verified=True)


def abort_multipart_upload(repositories: Repositories, id: DepositId, filename: FileName) -> Done:
    """Give up an unfinished upload in parts. Unlike delete_file, it never removes a whole file."""
    with repositories.holding(id) as (account, upstream_id):
        files = DraftFiles(account, upstream_id)
        entry = require_entry(files.entries, filename)
        _require_pending(entry)
        files.remove(entry)
        _notes(files, entry).forget()
        return Done(id=files.id, note="The upload is aborted, and its parts are removed.")


def _pending_parts(entry: Json) -> Parts | None:
    part_size = dig(entry, "transfer", "part_size")
    pending = text_at(entry, "transfer", "type") == "M" and part_size and entry.get("size")
    return Parts(entry["size"], part_size) if pending else None


def _require_pending(entry: Json) -> Parts:
    if (parts := _pending_parts(entry)) is None:
        raise UsageError("This file is not waiting for parts. See start_multipart_upload.")
    return parts


def _unsent(parts: Parts, sent: dict[str, str]) -> list[int]:
    return [number for number in parts.numbers if str(number) not in sent]


def _notes(files: DraftFiles, entry: Json) -> Notes:
    """A file declared again under the same name starts afresh."""
    return files.account.notes(files.id, entry["key"], text_at(entry, "created"))
