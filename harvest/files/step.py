"""The harvest's work on files. The run calls these."""

from collections.abc import Sequence

from harvest.job import Job
from index.mirror import Mirror


def harvest_files(job: Job) -> None:
    """After the metadata: fetch what is new, and recheck what is held."""


def set_files_aside(mirror: Mirror, catalogue: str, numbers: Sequence[int]) -> None:
    """These entries are about to be removed, but may return within seven days."""


def tidy_files(mirror: Mirror) -> None:
    """After any removal: delete the bytes, text and renders that no public record holds."""
