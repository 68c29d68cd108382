"""Everyone's kept proposals, for the operator to hand to the catalogue's staff."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from harvest.proposals.items import AccessPoint, Relationship
from harvest.proposals.ledger import Kept
from harvest.proposals.links import still_public
from harvest.proposals.table import Status
from index.errors import NotFoundError
from index.export.spreadsheet import CELL_CHARACTERS, csv_lines
from index.store.entries import Entry
from serve.app import App
from serve.proposing.people import ledger_of
from serve.proposing.results import Proposal

Format = Literal["csv", "jsonl"]
Shown = Sequence[tuple[Kept, Entry]]

PERSON_CHARACTERS = 8
# A spreadsheet's cell is too small for the longest transcription.
_CELL = CELL_CHARACTERS // 2
_VALUE_COLUMNS = ("value", *(f"value_{part}" for part in range(2, 6)))
_DETAILS = dict.fromkeys([*AccessPoint.model_fields, *Relationship.model_fields, "file_id"])
_COLUMNS = list(dict.fromkeys([*Proposal.model_fields, "person", *_DETAILS]))


def kept_proposals(
    app: App,
    *,
    catalogue: str | None = None,
    status: Status | None = None,
    record_id: str | None = None,
) -> tuple[Shown, int]:
    """Those that may be shown, and how many more are about something no longer public."""
    if catalogue is not None:
        app.catalogue(catalogue)
    kept = ledger_of(app).find(catalogue=catalogue, status=status, record_id=record_id)
    shown = still_public(app.mirror, kept)
    return shown, len(kept) - len(shown)


def kept_proposal(app: App, id: str) -> tuple[Kept, Entry]:
    if not (found := still_public(app.mirror, ledger_of(app).find(id=id.strip()))):
        raise NotFoundError(f"There is no proposal {id[:100]!r}. See `sheaf proposals list`.")
    return found[0]


def whole(kept: Kept, entry: Entry) -> dict[str, Any]:
    content = kept.item.model_dump(mode="json", exclude={"text"}) | {"value": kept.item.value}
    person = {"person": kept.person[:PERSON_CHARACTERS]}
    return Proposal.of(kept, entry).model_dump() | person | content


def export(shown: Shown, format: Format) -> Iterator[str]:
    rows = (whole(*pair) for pair in shown)
    if format == "jsonl":
        return (json.dumps(row) + "\n" for row in rows)
    longest = max((len(kept.item.value) for kept, _ in shown), default=0)
    columns = _COLUMNS + list(_VALUE_COLUMNS[1 : -(-longest // _CELL)])
    return csv_lines([columns, *(_cells(row, columns) for row in rows)])


def _cells(row: dict[str, Any], columns: list[str]) -> list[object]:
    text = row["value"]
    parts = {name: text[n * _CELL : (n + 1) * _CELL] for n, name in enumerate(_VALUE_COLUMNS)}
    flat = row | parts | {"sources": "\n".join(row["sources"])}
    return [flat.get(column) for column in columns]
