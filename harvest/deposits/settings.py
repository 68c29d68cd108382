"""Limits on uploads."""

from pathlib import Path

from pydantic import BaseModel, Field, field_validator


class DepositSettings(BaseModel):
    max_upload_mb: float = Field(
        10_240, gt=0, description="The largest file to deposit by any route, in MiB."
    )
    max_inline_upload_mb: float = Field(
        16, gt=0, description="The most that one tool call may carry as text or base64, in MiB."
    )
    upload_part_mb: float = Field(
        64, gt=0, description="A file in the upload folder goes in parts of this size, in MiB."
    )
    upload_folder: str = Field(
        "", description="The one folder that `sheaf mcp` may upload files from. Empty means none."
    )

    @field_validator("upload_folder")
    @classmethod
    def _check_upload_folder(cls, folder: str) -> str:
        if folder and not (folder.startswith("~") or Path(folder).is_absolute()):
            raise ValueError("give a full path, since assistants start Sheaf from any folder")
        return folder
