"""The tool that gives a record's IIIF manifest."""

import json
from typing import Any

from pydantic import Field

from index.errors import UsageError
from index.reading.common import (
    RESULT_CHARACTERS,
    Cursor,
    RecordId,
    Result,
    cursor_after,
    offset_of,
    timestamp,
)
from serve.app import App
from serve.mcp.registry import READS_LIVE, Registry
lazy from serve.web.iiif.presentation import build_manifest

NOT_SERVED = "Its addresses answer only while `sheaf serve` is running."


class Manifest(Result):
    id: str
    url: str = Field(description="The whole manifest, to open in any IIIF viewer.")
    verified_at: str = Field(description="When a visitor could last see it in the catalogue.")
    total: int = Field(description="How many canvases it has: one for each page or image.")
    manifest: dict[str, Any] = Field(description="With as many canvases as fit into one answer.")
    next_cursor: str | None
    note: str | None


def get_iiif_manifest(app: App, id: RecordId, cursor: Cursor = None) -> Manifest:
    """Give a IIIF Presentation 3 manifest of a record's images and PDF pages."""
    entry, offset = app.mirror.find(id), offset_of(cursor)
    manifest = build_manifest(app, entry)
    canvases, manifest["items"] = manifest["items"], []
    if offset >= len(canvases):
        raise UsageError("That cursor is past the last canvas. Start again without one.")
    room = RESULT_CHARACTERS - len(json.dumps(manifest, ensure_ascii=False))
    for canvas in canvases[offset:]:
        room -= len(json.dumps(canvas, ensure_ascii=False))
        if room < 0 and manifest["items"]:
            break
        manifest["items"].append(canvas)
    return Manifest(
        id=entry.id,
        url=manifest["id"],
        verified_at=timestamp(entry.verified_at),
        total=len(canvases),
        manifest=manifest,
        next_cursor=cursor_after(offset, len(manifest["items"]), len(canvases)),
        note=None if app.over_http else NOT_SERVED,
    )


def register(registry: Registry, app: App) -> None:
    # Measuring the pages of a file that has left the cache fetches it again.
    registry.tool(get_iiif_manifest, app, effect=READS_LIVE)
