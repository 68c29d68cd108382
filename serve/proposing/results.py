"""What the proposing tools answer."""

from typing import Literal, Self

from pydantic import Field

from harvest.proposals.items import field_of
from harvest.proposals.ledger import Kept
from harvest.proposals.table import Status, Verdict
from index.reading.common import TITLE_CHARACTERS, Result, Summary, shorten, timestamp
from index.store.entries import Entry

VALUE_CHARACTERS = 300


class ItemResult(Result):
    status: Verdict
    kind: str
    value: str
    proposal_id: str | None = None
    note: str = ""


class Proposed(Result):
    status: Literal["queued", "duplicate", "for_staff", "unsent"] = Field(
        description="`queued`: in the catalogue's review queue. `duplicate`: held back. "
        "`for_staff`: kept in Sheaf only, as the catalogue has no queue. `unsent`: kept, and to "
        "be sent again. With several items, see each one's own status."
    )
    message: str = Field(description="Tell the person this.")
    record: Summary
    items: list[ItemResult]
    review_url: str | None = Field(description="Where a member of staff decides on it.")
    import_csv: str | None = Field(description="For stock AtoM: a file that staff can import.")
    allowance_left: int = Field(description="How many more items you may propose this hour.")


class Proposal(Result):
    id: str | None = Field(description="Null if it reached the catalogue by other means.")
    record_id: str
    title: str
    url: str
    kind: str
    field: str
    language: str
    value: str = Field(description="The start of it.")
    status: Status
    catalogue_status: str = Field(description="The catalogue's own word, such as `linked`.")
    review_note: str
    proposed_at: str

    @classmethod
    def of(cls, kept: Kept, entry: Entry) -> Self:
        item = kept.item
        return cls(
            id=kept.id,
            **record_columns(entry),
            kind=item.kind,
            field=field_of(item),
            language=getattr(item, "language", ""),
            value=shorten(item.value, VALUE_CHARACTERS),
            status=kept.status,
            catalogue_status=kept.catalogue_status,
            review_note=kept.review_note,
            proposed_at=timestamp(kept.proposed_at),
        )


class Proposals(Result):
    total: int
    by_status: dict[Status, int]
    proposals: list[Proposal]
    next_cursor: str | None
    whole: str | None = Field(
        default=None, description="With `proposal_id`: all that it says, as JSON."
    )
    notes: list[str]


def record_columns(entry: Entry) -> dict[str, str]:
    title = shorten(entry.record.title, TITLE_CHARACTERS)
    return {"record_id": entry.id, "title": title, "url": entry.record.url}
