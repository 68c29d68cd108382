"""The URI by which SQLite opens a file without creating it."""

from pathlib import PurePath
from typing import Literal
from urllib.parse import quote


def sqlite_uri(absolute: PurePath, mode: Literal["ro", "rw"] = "ro") -> str:
    # `as_uri` would make a Windows share's server the URI's host, which SQLite refuses.
    path = quote(absolute.as_posix(), safe="/:", errors="surrogateescape")
    return f"file://{'' if path.startswith('/') else '/'}{path}?mode={mode}"
