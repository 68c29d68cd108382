"""Limits on uploads."""

from pydantic import BaseModel


class DepositSettings(BaseModel):
    pass
