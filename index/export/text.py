"""Making outside text fit for a file or a terminal."""

import re

CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
"""What a terminal would obey, what can reorder a line, and what XML or UTF-8 cannot hold."""


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return CONTROLS.sub(_stand_in, re.sub(r"\r\n?", "\n", text))


def _stand_in(control: re.Match[str]) -> str:
    """A form feed or a vertical tab parts two words. The others take up no room."""
    return " " if control[0].isspace() else ""


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
