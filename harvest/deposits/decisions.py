"""Accepting, declining and cancelling requests."""

from collections.abc import Callable
from contextlib import suppress

from harvest.deposits.account import Account
from harvest.deposits.confirming import Confirm, Outcome, preview, require_previewed
from harvest.deposits.describing import Change, Deposit
from harvest.deposits.following import followed, newest_versions
from harvest.deposits.publishing import preview_publication
from harvest.deposits.repositories import (
    Repositories,
    RequestId,
)
from harvest.deposits.reviews import (
    INCLUSION,
    SUBMISSION,
    Action,
    Comment,
    Request,
    party_of,
    payload_of,
    read_request,
)
from harvest.sources.json_api import Json, text_at
from index.errors import SheafError, UsageError

VERSIONS_FOLLOWED = 10


class Decision(Outcome):
    request: Request


def request_action(
    repositories: Repositories,
    request_id: RequestId,
    action: Action,
    comment: Comment = "",
    confirm: Confirm = False,
) -> Decision:
    """Accept or decline a request as its receiver, or cancel one of your own.

    Accepting a submission publishes it, so a first call to accept only shows what would change.
    """
    with repositories.holding(request_id) as (account, upstream_id):
        request = read_request(account, upstream_id)
        known = Request.of(account, request)
        if action not in known.actions:
            allowed = " or ".join(known.actions) or "do nothing more with"
            raise UsageError(f"This request is {known.status}, and you may {allowed} it.")

        def decide() -> None:
            path = ("requests", upstream_id, "actions", action)
            account.change("POST", *path, body=payload_of(comment))

        if action == "accept":
            outcome = _accept(repositories, account, request, decide, confirm)
        else:
            decide()
            outcome = Outcome(done=True, note="The request is closed. Nothing was published.")
        if outcome.done:
            known = Request.of(account, read_request(account, upstream_id))
        return Decision(request=known, **dict(outcome))


def _accept(
    repositories: Repositories,
    account: Account,
    request: Json,
    decide: Callable[[], None],
    confirm: bool,
) -> Outcome:
    topic, kind = text_at(request, "topic", "record"), text_at(request, "type")
    intent, receiver = ("accept", request["id"]), party_of(request, "receiver")
    community = text_at(request, "receiver", "community")
    # An invitation, for one, is about no record.
    path = ("records", topic, *(["draft"] if kind == SUBMISSION else []))
    record = account.get(*path) if topic else request
    if not confirm and kind == SUBMISSION:
        return preview_publication(account, record, intent, f"It would join {receiver}.")
    if not confirm:
        change = Change(field="status", before=text_at(request, "status"), after="accepted")
        effect = f"It would join {receiver}." if kind == INCLUSION else f"This grants the {kind}."
        shown = preview(account, record, intent, effect, [change])
        return shown if topic else shown.model_copy(update={"record": None})
    require_previewed(account, record, intent)
    if not topic:
        decide()
        return Outcome(done=True, note="Accepted.")
    others = [community]
    if kind == INCLUSION:
        # All versions join a community together.
        others += newest_versions(account, topic, VERSIONS_FOLLOWED)
    with followed(repositories, account, record, *others) as mirror:
        decide()
        account.notes(topic).forget()
    after = None
    with suppress(SheafError):
        after = Deposit.of(account, account.get("records", topic))
    return Outcome(done=True, note=f"Accepted. {mirror.note}", record=after)
