"""Telling family and given names apart, only where the catalogue's spelling makes that safe."""

import re
from typing import NamedTuple

from index.export.text import one_line

# Life dates and roles follow the name in library headings: "Bell, Ann, 1892-1980, editor."
_ADDITION = re.compile(
    r"\d|^(?:author|editor|ed|translator|compiler|collector|performer|photographer|creator)\.?$"
)
_SUFFIX = re.compile(r"(?:Jr|Sr)\.?|II|III|IV")
_FULLER_FORM = re.compile(r" \([^()]*\)$")
_BODY = re.compile(
    r"&|\b(?:and|of|for|the|inc|ltd|llc|co|gmbh|plc|firm|family|company|university|college|library"
    r"|museum|archives?|society|department|ministry|council|committee|association|office)\b"
    r"|universi[td]|institut",
    re.IGNORECASE,
)


class Name(NamedTuple):
    family: str
    """The whole name, when `given` is empty."""
    given: str = ""
    suffix: str = ""

    def inverted(self) -> str:
        return ", ".join(filter(None, self))


def read_name(text: str, *, is_body: bool = False) -> Name:
    """Split "Family, Given". Any other name stays whole, since its order is unknown."""
    text = one_line(text).strip(" ,،")
    parts = [part.strip() for part in re.split("[,،]", text)]
    while len(parts) > 2 and _ADDITION.search(parts[-1]):
        parts.pop()
    suffix = parts.pop() if len(parts) == 3 and _SUFFIX.fullmatch(parts[2]) else ""
    if is_body or len(parts) != 2 or not all(parts):
        return Name(text)
    family, given = parts[0], _FULLER_FORM.sub("", parts[1])
    if _BODY.search(f"{family} {given}") or re.search(r"[\d()]", family + given):
        return Name(text)
    # A closing full stop is the cataloguer's, unless it ends an initial.
    return Name(family, re.sub(r"(?<=\w{3})\.$", "", given), suffix)
