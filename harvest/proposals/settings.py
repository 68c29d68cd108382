"""Limits on proposals."""

from pydantic import BaseModel


class ProposalSettings(BaseModel):
    pass
