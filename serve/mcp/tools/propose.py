"""Tools that send proposals to a catalogue's review queue. None of them changes a record."""

from mcp.types import ToolAnnotations

from serve.app import App
from serve.mcp.registry import READS_LIVE, Registry
from serve.proposing import tools
from serve.proposing.listing import list_my_proposals
from serve.proposing.prompts import PROMPTS
from serve.proposing.series import work_through_series

PROPOSES = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=True
)


def register(registry: Registry, app: App) -> None:
    for operation in (
        tools.propose_access_points_and_dates,
        tools.propose_relationships,
        tools.propose_description_change,
        tools.propose_transcription,
        tools.propose_translation,
    ):
        registry.tool(operation, app, effect=PROPOSES)
    registry.tool(list_my_proposals, app, effect=READS_LIVE)
    registry.tool(work_through_series, app, effect=READS_LIVE)
    for prompt in PROMPTS:
        registry.prompt(prompt)
