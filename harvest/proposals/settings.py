"""Limits on proposals."""

from pydantic import BaseModel, Field


class ProposalSettings(BaseModel):
    proposals_per_hour: int = Field(
        200, ge=1, description="How many items one person may propose in any hour."
    )
