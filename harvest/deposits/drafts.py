"""Creating, changing and discarding drafts. Nothing here publishes."""

from typing import Annotated, Any

from pydantic import Field

from harvest.deposits import ownership
from harvest.deposits.account import Account, RefusedError
from harvest.deposits.describing import content_of, is_edit
from harvest.deposits.repositories import DepositId, Repositories, Repository
from harvest.deposits.saving import Access, Saved, body_of, rejected, report, save
from harvest.sources.json_api import Json, dig, objects_at, text_at
from index.errors import UsageError
from index.reading.common import Result

Metadata = Annotated[
    dict[str, Any],
    Field(
        description="InvenioRDM metadata. It needs title, publication_date (2025 or 2025-03-01), "
        'resource_type ({"id": "dataset"}) and creators ([{"person_or_org": {"type": "personal", '
        '"family_name": "Ito", "given_name": "Ana"}}]). Common too: description (HTML), '
        'publisher, rights ([{"id": "cc-by-4.0"}]), languages ([{"id": "eng"}]) and subjects '
        '([{"subject": "tides"}]).'
    ),
]
CustomFields = Annotated[
    dict[str, Any] | None, Field(description="The site's own fields, such as journal:journal.")
]
PUBLIC = {"record": "public", "files": "public"}
NOT_METADATA = ("metadata", "access", "custom_fields", "files")


class Done(Result):
    id: str
    note: str


def create_record(
    repositories: Repositories,
    metadata: Metadata,
    catalogue: Repository = None,
    access: Annotated[Access | None, Field(description="Public unless given.")] = None,
    custom_fields: CustomFields = None,
    files: Annotated[
        bool, Field(description="It must have files to be published. An upload sets this.")
    ] = False,
) -> Saved:
    """Create a private draft in an InvenioRDM repository. This never publishes.

    Invalid fields are not saved, and come back as `problems`.
    """
    _require_metadata_alone(metadata)
    body = {
        "metadata": _merged({}, metadata),
        "custom_fields": _merged({}, custom_fields),
        "access": access.over(PUBLIC) if access else PUBLIC,
        "files": {"enabled": files},
    }
    with repositories.account(catalogue) as account:
        saved = save(account, None, body)
        return report(account, saved, objects_at(saved, "errors"), body, "Saved as a draft.")


def update_record(
    repositories: Repositories,
    id: DepositId,
    metadata: Annotated[
        dict[str, Any] | None,
        Field(description="Fields to replace, each whole, as in create_record. null removes one."),
    ] = None,
    access: Access | None = None,
    custom_fields: CustomFields = None,
    files: Annotated[bool | None, Field(description="false makes it metadata-only.")] = None,
    revision: Annotated[
        int | None, Field(description="Refuse unless get_draft would still give this revision.")
    ] = None,
) -> Saved:
    """Change a draft, or open an edit draft of a published record. This never publishes.

    Other fields stay as they are. A field with an invalid new value keeps its old one.
    """
    if not (metadata or access or custom_fields) and files is None:
        raise UsageError("Give the metadata, access, custom_fields or files to change.")
    _require_metadata_alone(metadata or {})
    changes = {"metadata": metadata or {}, "custom_fields": custom_fields or {}}
    with repositories.holding(id) as (account, upstream_id):
        found = account.find("records", upstream_id, "draft")
        if found:
            ownership.require_own(account, found)
            ownership.require_unchanged(account, found, revision)
        draft = found or _open_edit(account, upstream_id, revision)
        try:
            body = body_of(draft)
            body |= {part: _merged(body[part], fields) for part, fields in changes.items()}
            if access:
                body["access"] = access.over(body["access"])
            if files is not None:
                body["files"] = body.get("files", {}) | {"enabled": files}
            saved = save(account, draft, body)
        except UsageError:
            # An edit draft left open would stand in the way of the record's other editors.
            if not found:
                _discard(account, draft)
            raise
        errors, note = objects_at(saved, "errors"), "Saved as a draft."
        if kept := _lost(draft, saved, changes):
            again, before = body_of(saved), content_of(draft)
            for part, field in kept:
                again[part][field] = before[part][field]
            saved = save(account, saved, again)
            note += f" These keep their old values: {', '.join(field for _, field in kept)}."
        if is_edit(saved):
            note += " The published record is unchanged until publish_record."
        return report(account, saved, errors, body, note)


def delete_draft(repositories: Repositories, id: DepositId) -> Done:
    """Discard a draft and its files for good. A published record stays as it was published."""
    with repositories.holding(id) as (account, upstream_id):
        draft = ownership.own_draft(account, upstream_id)
        ownership.require_depositor(account, draft)
        _discard(account, draft)
        note = "The edits are discarded." if is_edit(draft) else "The draft is discarded."
        return Done(id=account.id_of(upstream_id), note=note)


def new_version(
    repositories: Repositories,
    id: DepositId,
    import_files: Annotated[bool, Field(description="Start with the last version's files.")] = True,
    publication_date: Annotated[str | None, Field(description="As 2025-03-01 or 2025.")] = None,
    version: Annotated[str | None, Field(description="A label, such as v2.")] = None,
) -> Saved:
    """Open a draft of a published record's next version, with an id of its own.

    This is the way to change a published record's files. It never publishes.
    """
    with repositories.holding(id) as (account, upstream_id):
        record = account.get("records", upstream_id)
        if not dig(record, "versions", "is_latest"):
            raise UsageError("This is not the latest version. Find that with list_versions.")
        # If a draft of the next version is open, InvenioRDM gives that one.
        draft = account.change("POST", "records", upstream_id, "versions")
        if not dig(record, "versions", "is_latest_draft"):
            ownership.require_own(account, draft)
            ownership.require_unchanged(account, draft, None)
            note = "You had this draft of the next version open already."
        else:
            ownership.note_written(account, draft)
            note = "Saved as a draft of the next version."
            if import_files and dig(record, "files", "entries"):
                path = ("records", text_at(draft, "id"), "draft")
                try:
                    account.change("POST", *path, "actions", "files-import")
                except RefusedError as error:
                    note += f" It has none of the old files. {error}"
                draft = account.get(*path)
        body = body_of(draft)
        given = {"publication_date": publication_date, "version": version}
        body["metadata"] |= {field: value for field, value in given.items() if value}
        saved = save(account, draft, body)
        return report(account, saved, objects_at(saved, "errors"), body, note)


def _open_edit(account: Account, upstream_id: str, revision: int | None) -> Json:
    record = account.get("records", upstream_id)
    ownership.require_unchanged(account, record, revision)
    draft = account.change("POST", "records", upstream_id, "draft")
    if content_of(draft) != content_of(record):
        raise UsageError("Someone else began to edit this record just now. Nothing was changed.")
    ownership.note_written(account, draft)
    return draft


def _discard(account: Account, draft: Json) -> None:
    upstream_id = text_at(draft, "id")
    account.change("DELETE", "records", upstream_id, "draft", revision=draft["revision_id"])
    account.notes(upstream_id).forget()


def _lost(draft: Json, saved: Json, changes: dict[str, Json]) -> list[tuple[str, str]]:
    """The fields whose old values gave way to new ones that the repository then dropped."""
    faulty = {tuple(text_at(error, "field").split(".")[:2]) for error in rejected(saved)}
    return [
        (part, field)
        for part, fields in changes.items()
        for field, value in fields.items()
        if value is not None and (part, field) in faulty and dig(draft, part, field)
    ]


def _merged(current: Json, changes: Json | None) -> Json:
    return {key: value for key, value in (current | (changes or {})).items() if value is not None}


def _require_metadata_alone(metadata: Json) -> None:
    # The repository would drop a misplaced `access`, and leave the record public.
    if misplaced := [name for name in NOT_METADATA if name in metadata]:
        raise UsageError(f"Give {' and '.join(misplaced)} as arguments, not inside `metadata`.")
