"""Adding a file in one call, from its bytes or from a URL, and removing one."""

import math
from typing import Annotated

from pydantic import Field

from harvest.deposits.account import RefusedError
from harvest.deposits.contents import MIB, Content, given, new_file_name, require_within_cap
from harvest.deposits.drafts import Done
from harvest.deposits.notes import digest
from harvest.deposits.repositories import DepositId, Repositories
from harvest.deposits.transfer import (
    MAX_PARTS,
    DraftFiles,
    Parts,
    Uploaded,
    entry_named,
    require_entry,
)
from harvest.errors import BadReplyError
from harvest.sources.json_api import Json, text_at
from index.errors import SheafError, UsageError
from index.reading.common import shorten

FileName = Annotated[str, Field(description="The file's name in the record, in any script.")]
Text = Annotated[str | None, Field(description="The content, stored as UTF-8.")]
Base64 = Annotated[str | None, Field(description="The content in base64.")]
Md5 = Annotated[
    str | None,
    Field(pattern=r"^(md5:)?[0-9a-fA-F]{32}$", description="The whole file's MD5, in hex."),
]
FETCH_WAITS = (0.25, 0.5, 1, 2, 4, 8)
MISMATCH = "The stored file does not match its checksum, so it was removed. Upload it again."


def upload_file(
    repositories: Repositories,
    id: DepositId,
    filename: FileName,
    content_text: Text = None,
    content_base64: Base64 = None,
    path: Annotated[
        str | None,
        Field(description="A file of any size in the operator's upload folder. Not over HTTP."),
    ] = None,
    overwrite: Annotated[bool, Field(description="Replace a file of the same name.")] = False,
) -> Uploaded:
    """Add a file to a draft, and verify its checksum. Give its content in one of three ways."""
    name = new_file_name(filename)
    with (
        given(repositories, content_text, content_base64, path) as content,
        repositories.holding(id) as (account, upstream_id),
    ):
        files, md5 = DraftFiles(account, upstream_id), content.md5()
        if old := entry_named(files.entries, name):
            if (old.get("checksum"), old.get("status")) == (f"md5:{md5}", "completed"):
                return files.result(old, verified=True, note="The draft had this file already.")
            if not overwrite:
                raise UsageError(f"The draft has another {name!r}. To replace it, set overwrite.")
            files.remove(old)
        try:
            part_size = math.ceil(repositories.limits.upload_part_mb * MIB)
            return files.result(_store(files, name, content, md5, part_size), verified=True)
        except SheafError as error:
            if old:
                raise SheafError(f"{error} The old {name!r} is gone from the draft.") from error
            raise


def upload_file_from_url(
    repositories: Repositories,
    id: DepositId,
    filename: FileName,
    url: Annotated[str, Field(max_length=8000, description="Where the repository is to fetch it.")],
    md5: Md5 = None,
) -> Uploaded:
    """Have the repository fetch a file into a draft. Most allow only administrators and some hosts.

    While the status is `pending`, repeat the call to check on it. Give `md5` to have it verified.
    """
    name = new_file_name(filename)
    if not url.lower().startswith(("http://", "https://")):
        raise UsageError("Give a URL that starts with https:// or http://.")
    with repositories.holding(id) as (account, upstream_id):
        files, notes = DraftFiles(account, upstream_id), account.notes(upstream_id, name)
        if (entry := entry_named(files.entries, name)) is None:
            try:
                with files.opening(name, {"transfer": {"type": "F", "url": url}}) as entry:
                    notes.write("fetch", digest(url, entry.get("created")))
            except RefusedError as error:
                raise UsageError(f"{error} If it will not fetch, use upload_file.") from error
        elif notes.read().get("fetch") != digest(url, entry.get("created")):
            raise UsageError(f"The draft has another {name!r}. Remove it first with delete_file.")
        for wait in FETCH_WAITS:
            if entry.get("status") == "pending":
                account.client.pause(wait)
                entry = files.read(entry)
        if entry.get("status") == "pending":
            return files.result(entry, verified=False, note="Still fetching. Repeat this call.")
        try:
            _require_fetched(repositories, files, entry, bare_md5(md5))
        except UsageError:
            files.remove(entry)
            raise
        note = "" if md5 else "No md5 was given to compare it with."
        return files.result(entry, verified=bool(md5), note=note)


def delete_file(repositories: Repositories, id: DepositId, filename: FileName) -> Done:
    """Remove a file from a draft, or abort its unfinished upload. Published files are locked."""
    with repositories.holding(id) as (account, upstream_id):
        files = DraftFiles(account, upstream_id)
        files.remove(require_entry(files.entries, filename))
        note = "The file is removed."
        if len(files.entries) == 1:
            note += " To go on with no files at all, call update_record with files=false."
        return Done(id=files.id, note=note)


def bare_md5(md5: str | None) -> str | None:
    return md5 and md5.removeprefix("md5:").lower()


def _store(files: DraftFiles, name: str, content: Content, md5: str, part_size: int) -> Json:
    parts = Parts(content.size, max(part_size, math.ceil(content.size / MAX_PARTS)))
    in_parts = len(parts.numbers) > 1
    part_md5s = []
    with files.opening(name, parts.declaration() if in_parts else {}) as entry:
        if in_parts:
            addresses = files.part_addresses(entry)
            for number in parts.numbers:
                files.send_part(addresses, number, content, *parts.span(number))
                part_md5s.append(content.md5(*parts.span(number)))
        else:
            files.send_whole(entry, content)
        stored = files.commit(entry)
        if not files.holds(stored, md5, parts, part_md5s):
            raise BadReplyError(MISMATCH)
    return stored


def _require_fetched(
    repositories: Repositories, files: DraftFiles, entry: Json, md5: str | None
) -> None:
    if entry.get("status") != "completed":
        said = shorten(" ".join(text_at(entry, "transfer", "error").split()), 200)
        raise UsageError(f"The repository could not fetch the file: {said!r}. Check the URL.")
    require_within_cap(repositories, entry.get("size") or 0)
    if md5 and not files.holds(entry, md5):
        raise UsageError(MISMATCH)
