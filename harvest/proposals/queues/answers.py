"""Reading what a review queue answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harvest.errors import BadReplyError, UnavailableError
from harvest.pacing import retry_after
from harvest.proposals.items import Item, Translation, folded
from harvest.proposals.table import Status
from harvest.reply import Reply
from harvest.sources.json_api import Json, is_page_for_people, text_at
from index.errors import SheafError
from index.export.text import one_line
from index.reading.common import shorten

LISTED_CHARACTERS = 300
"""A listing gives this much of a text."""

TYPES = {"person": "PERSON", "organisation": "ORG", "place": "GPE", "date": "DATE"}
_KINDS = {code: kind for kind, code in TYPES.items()}
_ACCEPTED = frozenset({"approved", "accepted", "edited", "linked", "new_record_created"})


class NoQueueError(SheafError):
    """This installation has no queue for such items."""


class RefusedError(SheafError):
    """The catalogue has queued nothing, and says why."""


class NotPermittedError(RefusedError):
    pass


class GoneError(RefusedError):
    pass


class Receipt(NamedTuple):
    verdict: Literal["queued", "duplicate", "refused"]
    note: str = ""


@dataclass(frozen=True)
class Listed:
    """A proposal as the catalogue lists it for its proposer."""

    upstream_id: str
    kind: str
    field: str
    language: str
    value: str
    catalogue_status: str
    review_note: str
    proposed_at: str

    @property
    def status(self) -> Status:
        if self.catalogue_status == "rejected":
            return "rejected"
        return "accepted" if self.catalogue_status in _ACCEPTED else "pending"

    @property
    def likeness(self) -> tuple[str, ...]:
        return likeness_of(self.upstream_id, self.kind, self.field, self.value)

    @property
    def may_be_cut(self) -> bool:
        return bool(self.field) and len(self.value) >= LISTED_CHARACTERS


def read_answer(reply: Reply) -> Json:
    """An `UpstreamError` leaves open what happened. Any other error means that nothing did."""
    status = reply.status
    if status == 429:
        wait = retry_after(reply.headers)
        again = f" It resets in {max(wait, 1):,.0f} s." if wait is not None else ""
        raise UnavailableError(f"Your key has used up the catalogue's own quota.{again}")
    if status in (405, 501):
        raise NoQueueError
    if status >= 500 or is_page_for_people(reply) or not isinstance(said := reply.json(), dict):
        raise BadReplyError(f"The catalogue answered {status}, and not from its review queue.")
    if status in (200, 201):
        # Workspace has no envelope.
        return data if isinstance(data := said.get("data"), dict) else said
    why = shorten(one_line(text_at(said, "message") or text_at(said, "detail")), 500)
    if status == 400 and why.startswith("entities (a list"):
        # A version from before this kind of item sees an empty request.
        raise NoQueueError
    if status == 401:
        raise RefusedError("The catalogue refused your key: it is wrong or has expired.")
    if status == 403:
        raise NotPermittedError(
            f"The catalogue does not let your key do this ({why or status}). Proposing takes "
            "the key of a member of staff, with the read and write scopes, who may edit it."
        )
    if status == 404:
        raise GoneError
    if status in (400, 413, 422):
        raise RefusedError(f"The catalogue refused the request, and queued nothing: {why}")
    raise BadReplyError(f"The catalogue's review queue answered {status}.")


def read_listed(row: Json, field_names: Mapping[str, str]) -> Listed:
    kind, field = text_at(row, "kind"), text_at(row, "field")
    language = (text_at(row, "language") or text_at(row, "culture")).replace("_", "-")
    if kind == "entity":
        kind = _KINDS.get(text_at(row, "type"), kind)
    elif kind != "relationship":
        field = field_names.get(field, field) or "transcript"
        kind = "transcription" if field == "transcript" else "description"
    return Listed(
        text_at(row, "slug") or text_at(row, "record"),
        kind,
        field,
        language,
        text_at(row, "value"),
        shorten(one_line(text_at(row, "status")), 40),
        shorten(one_line(text_at(row, "review_notes") or text_at(row, "review_note")), 1000),
        shorten(text_at(row, "proposed_at"), 40),
    )


def likeness_of(upstream_id: str, kind: str, field: str, value: str) -> tuple[str, ...]:
    if field:
        return upstream_id, field, value[:LISTED_CHARACTERS].strip()
    return upstream_id, kind, folded(value)


def text_receipt(item: Item, queued: list[Json]) -> Receipt:
    if not queued:
        return Receipt("duplicate")
    if isinstance(item, Translation) and not (
        queued[0].get("language") or queued[0].get("culture")
    ):
        return Receipt(
            "queued",
            "The catalogue queued it to replace the field's main text, not as a translation. "
            f"Unless the record is itself in {item.language}, ask the reviewer to reject it.",
        )
    return Receipt("queued")


def entity_receipts(sent: list[Json], queued: list[Json]) -> Iterator[Receipt]:
    taken = {(text_at(each, "type"), folded(text_at(each, "value"))) for each in queued}
    for entity in sent:
        is_taken = len(queued) == len(sent) or (entity["type"], folded(entity["value"])) in taken
        yield Receipt("queued" if is_taken else "duplicate")


def relationship_receipts(sent: list[Json], answers: list[Json]) -> Iterator[Receipt]:
    """The answers come in order, without those that were skipped as repeats."""
    for place, relationship in enumerate(sent):
        ends = {folded(relationship[f"{side}_name"]) for side in ("subject", "object")}
        named = answers and {folded(text_at(answers[0], side)) for side in ("subject", "object")}
        if named != ends and len(answers) < len(sent) - place:
            yield Receipt("duplicate")
        elif (answer := answers.pop(0)).get("queued"):
            yield Receipt("queued")
        else:
            why = shorten(one_line(text_at(answer, "error")), 600)
            for theirs in ("_actor_id", "_agent_id"):
                why = why.replace(theirs, "_existing_id")
            yield Receipt("refused", why)
