"""Publishing, withdrawing and restoring: the changes that visitors see."""

from typing import Annotated

from pydantic import Field

from harvest.deposits import ownership
from harvest.deposits.account import Account
from harvest.deposits.confirming import Confirm, Outcome, preview, require_previewed
from harvest.deposits.describing import Change, Deposit, changes_between, is_edit, review_of
from harvest.deposits.following import followed
from harvest.deposits.repositories import DepositId, Repositories
from harvest.deposits.vocabularies import require_term
from harvest.sources.json_api import Json, dig, text_at
from index.errors import UsageError
from index.reading.common import shorten


def publish_record(repositories: Repositories, id: DepositId, confirm: Confirm = False) -> Outcome:
    """Publish your draft, edit or new version at once, with no review. It cannot be unpublished.

    The first call only shows what would change. For a review, use submit_to_community.
    """
    with repositories.holding(id) as (account, upstream_id):
        draft = ownership.own_draft(account, upstream_id)
        ownership.require_depositor(account, draft)
        if text_at(review := review_of(draft), "status") == "submitted":
            raise UsageError(
                f"This draft is in review as {account.id_of(text_at(review, 'id'))}. "
                "It is published when a curator accepts it."
            )
        if not confirm:
            return preview_publication(account, draft, "publish", "Nobody reviews it first.")
        require_previewed(account, draft, "publish")
        with followed(repositories, account, draft) as mirror:
            record = account.change("POST", "records", upstream_id, "draft", "actions", "publish")
            account.notes(upstream_id).forget()
        note = f"Published. {mirror.note}"
        return Outcome(done=True, note=note, record=Deposit.of(account, record))


def preview_publication(account: Account, draft: Json, intent: object, remark: str) -> Outcome:
    if is_edit(draft):
        before = account.get("records", text_at(draft, "id"))
        effect = "These changes would replace the published record's values."
    else:
        before = {}
        effect = "This draft would be published for good, and its files locked."
    changes = changes_between(before, draft)
    return preview(account, draft, intent, f"{effect} {_audience(draft)} {remark}", changes)


def delete_record(
    repositories: Repositories,
    id: DepositId,
    reason_id: Annotated[
        str, Field(description="A term of the removalreasons vocabulary, such as retracted.")
    ] = "out-of-scope",
    note: Annotated[
        str, Field(max_length=5000, description="Why. Every visitor sees it on the tombstone page.")
    ] = "",
    confirm: Confirm = False,
) -> Outcome:
    """Withdraw one published version, leaving a tombstone page. Only administrators may.

    The first call only shows what would change. restore_record undoes it.
    """
    with repositories.holding(id) as (account, upstream_id):
        record = account.get("records", upstream_id)
        tombstone = {"removal_reason": {"id": reason_id}, "note": note}
        if not confirm:
            require_term(account, "removalreasons", reason_id)
            changes = [
                Change(field="state", before="published", after="deleted"),
                Change(field="tombstone.removal_reason", before=None, after=reason_id),
                Change(field="tombstone.note", before=None, after=shorten(note, 5000) or None),
            ]
            effect = (
                "This version and its files would give way to a public tombstone page, with its "
                "citation, the reason and the note. Its other versions stay published."
            )
            return preview(account, record, tombstone, effect, changes)
        require_previewed(account, record, tombstone)
        with followed(repositories, account, record) as mirror:
            path = ("records", upstream_id, "delete")
            account.change("DELETE", *path, body=tombstone, revision=record["revision_id"])
            account.notes(upstream_id).forget()
        withdrawn = Deposit.of(account, record | {"deletion_status": {"is_deleted": True}})
        return Outcome(done=True, note=f"Withdrawn. {mirror.note}", record=withdrawn)


def restore_record(repositories: Repositories, id: DepositId, confirm: Confirm = False) -> Outcome:
    """Bring a withdrawn record back, with the access that it had. Only administrators may.

    The first call only shows what would change.
    """
    with repositories.holding(id) as (account, upstream_id):
        record = account.get("records", upstream_id, include_deleted="true")
        if not dig(record, "deletion_status", "is_deleted"):
            raise UsageError("This record is not withdrawn, so there is nothing to restore.")
        if not confirm:
            why = shorten(text_at(record, "tombstone", "note"), 5000) or None
            reason = text_at(record, "tombstone", "removal_reason", "id") or None
            changes = [
                Change(field="state", before="deleted", after="published"),
                Change(field="tombstone.removal_reason", before=reason, after=None),
                Change(field="tombstone.note", before=why, after=None),
            ]
            effect = f"It would be published again. {_audience(record)}"
            return preview(account, record, "restore", effect, changes)
        require_previewed(account, record, "restore")
        with followed(repositories, account, record) as mirror:
            restored = account.change("POST", "records", upstream_id, "restore", body={})
            account.notes(upstream_id).forget()
        note = f"Restored. {mirror.note}"
        return Outcome(done=True, note=note, record=Deposit.of(account, restored))


def _audience(record: Json) -> str:
    if text_at(record, "access", "record") != "public":
        return "Only people who are given access could see it."
    if not dig(record, "files", "enabled"):
        return "Anyone could read its metadata. It has no files."
    if text_at(record, "access", "files") != "public":
        return "Anyone could read its metadata, but not its files."
    return "Anyone could read its metadata and its files."
