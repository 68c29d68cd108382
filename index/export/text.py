"""Making catalogue text fit for a file or a terminal."""

import re

# What XML forbids, what a terminal would obey, and the overrides that reverse a line.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e\ufffe\uffff]")


def printable(text: str) -> str:
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
