"""A draft or record as an assistant sees it, and how two states of one differ."""

import json
from typing import Any, Self

from pydantic import Field

from harvest.deposits.account import Account
from harvest.deposits.vocabularies import with_bare_terms
from harvest.sources.invenio.records import communities_of
from harvest.sources.json_api import Json, dig, objects_at, text_at
from index.reading.common import RESULT_CHARACTERS, TITLE_CHARACTERS, Result, shorten

VALUE_CHARACTERS = 400


class Deposit(Result):
    id: str
    title: str
    state: str = Field(
        description="draft, in_review, declined, new_version_draft, published, editing, deleted."
    )
    url: str
    publication_date: str
    version_number: int | None
    is_latest: bool
    record_access: str
    files_access: str
    embargo_until: str | None
    doi: str | None
    communities: list[str]
    request_id: str | None = Field(description="The review that it is in, or was last in.")
    revision: int | None
    updated: str

    @classmethod
    def of(cls, account: Account, record: Json, **more: object) -> Self:
        upstream_id, embargo = text_at(record, "id"), dig(record, "access", "embargo")
        review = text_at(review_of(record), "id")
        return cls(
            id=account.id_of(upstream_id),
            title=shorten(text_at(record, "metadata", "title"), TITLE_CHARACTERS),
            state=_state(record),
            url=account.page_url("uploads" if record.get("is_draft") else "records", upstream_id),
            publication_date=text_at(record, "metadata", "publication_date"),
            version_number=dig(record, "versions", "index"),
            is_latest=bool(dig(record, "versions", "is_latest")),
            record_access=text_at(record, "access", "record"),
            files_access=text_at(record, "access", "files"),
            embargo_until=text_at(embargo, "until") if dig(embargo, "active") else None,
            doi=text_at(record, "pids", "doi", "identifier") or None,
            communities=[account.id_of(c) for c in dict.fromkeys(communities_of(record))][:25],
            request_id=account.id_of(review) if review else None,
            revision=record.get("revision_id"),
            updated=text_at(record, "updated"),
            **more,
        )


class DepositFile(Result):
    name: str
    size: int | None
    checksum: str | None
    status: str = Field(description="pending, completed or failed.")

    @classmethod
    def of(cls, entry: Json, **more: object) -> Self:
        return cls(
            name=text_at(entry, "key"),
            size=entry.get("size"),
            checksum=entry.get("checksum"),
            status=text_at(entry, "status"),
            **more,
        )


class Change(Result):
    field: str
    before: str | None
    after: str | None


def is_edit(record: Json) -> bool:
    return bool(record.get("is_draft") and record.get("is_published"))


def review_of(record: Json) -> Json:
    """A first version's review hangs on the parent, and a later one's on the draft."""
    return record.get("review") or dig(record, "parent", "review") or {}


def path_of(record: Json) -> list[str]:
    return ["records", text_at(record, "id"), *(["draft"] if record.get("is_draft") else [])]


def files_of(account: Account, record: Json) -> list[Json]:
    if not dig(record, "files", "enabled"):
        return []
    entries = objects_at(account.get(*path_of(record), "files"), "entries")
    return sorted(entries, key=lambda entry: text_at(entry, "key"))


def content_of(record: Json) -> Json:
    """What its author wrote, in the form in which it can be sent back."""
    access = record.get("access") or {}
    return {
        "metadata": with_bare_terms(record.get("metadata") or {}),
        "custom_fields": record.get("custom_fields") or {},
        "access": {key: access[key] for key in ("record", "files", "embargo") if key in access},
    }


def fields_of(record: Json) -> dict[str, Any]:
    """One flat table of everything that publishing makes public or closes."""
    content = content_of(record)
    embargo = content["access"].pop("embargo", None)
    if dig(embargo, "active"):
        content["access"]["embargo"] = embargo
    entries = dig(record, "files", "entries") or {}
    parts = {
        "access": content["access"],
        "files": {key: f"{e.get('size')} bytes, {e.get('checksum')}" for key, e in entries.items()},
        "pids": {"doi": text_at(record, "pids", "doi", "identifier") or None},
        "metadata": content["metadata"],
        "custom_fields": content["custom_fields"],
    }
    return {f"{part}.{key}": v for part, values in parts.items() for key, v in values.items()}


def changes_between(before: Json, after: Json) -> list[Change]:
    old, new = fields_of(before), fields_of(after)
    changes = []
    for field in {**new, **old}:
        if old.get(field) != new.get(field):
            was, now = _as_text(old.get(field)), _as_text(new.get(field))
            # In a long value, show the place where the two part.
            shared = next((i for i, (a, b) in enumerate(zip(was, now)) if a != b), None)  # noqa: B905
            start = min(len(was), len(now)) if shared is None else shared
            start = start - 60 if start > VALUE_CHARACTERS - 100 else 0
            changes.append(Change(field=field, before=_from(was, start), after=_from(now, start)))
    return changes


def within_budget(values: Json, budget: int = RESULT_CHARACTERS // 2) -> tuple[Json, list[str]]:
    """The fields that fit, shortest first, and the names of the others."""
    sizes = {name: len(_as_text(value)) + len(name) for name, value in values.items()}
    left_out = []
    for name in sorted(sizes, key=sizes.__getitem__):
        if (budget := budget - sizes[name]) < 0:
            left_out.append(name)
    return {name: value for name, value in values.items() if name not in left_out}, left_out


def _state(record: Json) -> str:
    if dig(record, "deletion_status", "is_deleted"):
        return "deleted"
    return "editing" if is_edit(record) else text_at(record, "status")


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def _from(text: str, start: int) -> str | None:
    return shorten("…" * bool(start) + text[start:], VALUE_CHARACTERS) if text else None
