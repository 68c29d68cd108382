"""The mixed content of EAD as plain text."""

import re

from harvest.formats.elements import local_name
from harvest.markup import tidy_lines
from harvest.xml import Element

_PARAGRAPHS = frozenset({"p", "head", "blockquote", "list", "chronlist", "table"})
_LINES = frozenset({"lb", "item", "defitem", "chronitem", "row", "addressline"})
_CITATIONS = frozenset({"bibref", "archref"})
_ONE_LINE = frozenset({"defitem", "chronitem", "row", "eventgrp", "chronitemset", "daterange"})
_WORDS = frozenset({"extent", "dimensions", "physfacet", "quantity", "unittype", "part"})
_SPACE = re.compile(r"\s+")


def prose(element: Element) -> str:
    """Give paragraphs and lists on lines of their own, without the element's own heading."""
    return tidy_lines(_text(element, skip="head"))


def phrase(element: Element) -> str:
    return " ".join(_text(element, skip="head").split())


def _text(element: Element, skip: str = "") -> str:
    pieces = [_SPACE.sub(" ", element.text or "")]
    within = local_name(element)
    for child in element:
        name = local_name(child)
        if name and name != skip:
            before, after = _separators(name, within)
            pieces += [before, _text(child), after]
        pieces.append(_SPACE.sub(" ", child.tail or ""))
    return "".join(pieces)


def _separators(name: str, within: str) -> tuple[str, str]:
    if within in _ONE_LINE or name in _WORDS:
        return " ", " "
    if name in _PARAGRAPHS:
        return "\n\n", "\n\n"
    if name in _LINES or (name in _CITATIONS and within not in {"p", "item"}):
        return "\n", ""
    return "", ""
