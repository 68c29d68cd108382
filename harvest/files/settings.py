"""Limits on the file cache, and OCR."""

from pydantic import BaseModel


class FileSettings(BaseModel):
    pass
