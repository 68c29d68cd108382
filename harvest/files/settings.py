"""Limits on the file cache, and OCR."""

from pydantic import BaseModel, Field


class FileSettings(BaseModel):
    cache_gb: float = Field(
        20,
        gt=0,
        description="Disk space for files and renders, in GiB. Past it, the least recently used "
        "are deleted and their text is kept.",
    )
    max_file_mb: float = Field(512, gt=0, description="The largest file to fetch, in MiB.")
    file_recheck_days: float = Field(
        7,
        ge=0,
        description="The most days between checks that a file is still public, where checking "
        "all would take over six hours. Otherwise, or with 0, every harvest checks all.",
    )
    ocr: bool = Field(False, description="End each harvest with OCR of new scans. Needs Tesseract.")
    ocr_languages: list[str] = Field(
        ["eng"], description="Tesseract's languages for records that name none."
    )

    @property
    def cache_bytes(self) -> int:
        return int(self.cache_gb * 2**30)
