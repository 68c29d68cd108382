"""Printing output of any size."""

import sys
from collections.abc import Iterable


def stream(pieces: Iterable[str]) -> None:
    """Write bytes, so that Windows does not double the line ends of CSV and RIS."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
    sys.stdout.buffer.flush()
