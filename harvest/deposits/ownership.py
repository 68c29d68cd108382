"""Whose a draft is.

A record has one edit draft and one draft of its next version, which all its editors share, and
InvenioRDM does not say who opened either. Sheaf keeps to those that this person opened here.
"""

from harvest.deposits.account import Account
from harvest.deposits.describing import content_of, is_edit
from harvest.deposits.notes import digest
from harvest.sources.json_api import Json, dig, text_at
from index.errors import UsageError


def note_read(account: Account, record: Json) -> None:
    account.notes(text_at(record, "id")).write("read", digest(content_of(record)))


def note_written(account: Account, draft: Json) -> None:
    note_read(account, draft)
    account.notes(text_at(draft, "id")).write("written", _stamp(draft))


def require_unchanged(account: Account, record: Json, revision: int | None) -> None:
    """Refuse to write over a change that this person has not seen."""
    read = account.notes(text_at(record, "id")).read().get("read")
    stale = revision is not None and revision != record.get("revision_id")
    if stale or read not in (None, digest(content_of(record))):
        raise UsageError(
            "Someone has changed this since you read it, so nothing was saved. "
            "Read it again with get_draft, then repeat your change."
        )


def own_draft(account: Account, upstream_id: str) -> Json:
    draft = account.find("records", upstream_id, "draft")
    if draft is None:
        record = account.id_of(text_at(account.get("records", upstream_id), "id"))
        raise UsageError(
            f"{record} is published and has no draft. To change its metadata use update_record, "
            "and to change its files use new_version."
        )
    require_own(account, draft)
    return draft


def require_own(account: Account, draft: Json) -> None:
    if _is_first(draft):
        return
    upstream_id = text_at(draft, "id")
    written = account.notes(upstream_id).read().get("written")
    if written is None:
        why = "was not opened by you through Sheaf"
    elif is_edit(draft) and written != _stamp(draft):
        why = "has been changed elsewhere since you last saved it"
    else:
        return
    raise UsageError(
        f"The open draft of {account.id_of(upstream_id)} {why}, so it may hold someone else's "
        "unfinished work. Sheaf leaves it alone. It can be published or discarded at "
        f"{account.page_url('uploads', upstream_id)}."
    )


def require_depositor(account: Account, draft: Json) -> None:
    """Reviewers and administrators may correct a first draft, but its fate is its depositor's."""
    owner = text_at(draft, "parent", "access", "owned_by", "user")
    if _is_first(draft) and owner and owner != text_at(account.me(), "id"):
        raise UsageError(
            "This draft is someone else's. Only its depositor may submit, publish or discard it "
            "here; a curator decides on its request with request_action."
        )


def _stamp(draft: Json) -> str:
    # Revisions start again from one when a nightly job has purged a record's last draft.
    return digest(draft.get("revision_id"), draft.get("updated"))


def _is_first(draft: Json) -> bool:
    return not is_edit(draft) and dig(draft, "versions", "index") in (1, None)
