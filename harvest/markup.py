"""HTML inside metadata values, turned into plain text.

An HTML parser would swallow the angle brackets that cataloguers type, as in "<untitled>" or
"a<b and c>d". So only what is surely a tag counts as one: it is well-formed, and either HTML
knows its name or the value also closes it.
"""

import html.entities
import re

_PARAGRAPHS = frozenset(
    {"p", "div", "blockquote", "pre", "hr", "ul", "ol", "dl", "table", "section", "sec", "title"}
    | {f"h{level}" for level in range(1, 7)}
)
_BREAKS = {
    **dict.fromkeys(_PARAGRAPHS, "\n\n"),
    **dict.fromkeys(("br", "li", "dt", "dd", "tr"), "\n"),
    **dict.fromkeys(("td", "th"), " "),
}
# Names that are also ordinary words, as in "<title>" or "<table>", need their closing tag.
_SURELY_HTML = frozenset(
    {"a", "b", "i", "u", "p", "br", "hr", "em", "strong", "span", "div", "font", "img", "wbr"}
    | {"sub", "sup", "ul", "ol", "li", "tr", "td", "th", "blockquote"}
)
_NEVER_SHOWN = frozenset({"script", "style"})
_NAME = r"[A-Za-z][A-Za-z0-9]*+(?:[:-][A-Za-z0-9]++)?"
_ATTRIBUTE = r"""\s*+[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)"""
_TAG = re.compile(
    rf"<(?P<closing>/)?(?P<name>{_NAME})"
    rf"(?P<attributes>(?:{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s++[\w-]++)*+)?)\s*+(?P<empty>/)?>"
)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.S)
# Without its semicolon, "&copy=1" is part of an address.
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|[A-Za-z][A-Za-z0-9]{1,31});|&#[xX][0-9a-fA-F]{1,6};?")
_SPACE = re.compile(r"\s+")
_BLANK_LINES = re.compile(r"\n{3,}")


def plain_text(value: str) -> str:
    """Give the trimmed text of a value that may hold HTML, escaped once or twice.

    Paragraphs are parted by a blank line. A value without markup keeps its own line breaks.
    """
    if "<" not in value and "&" not in value:
        return value.strip()
    for _ in range(2):
        text = _without_tags(value) if "<" in value else None
        if text is not None:
            return text
        value = _unescape(value)
    return value.strip()


def _unescape(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    reference = entity[0]
    known = reference[1] == "#" or reference[1:] in html.entities.html5
    return html.unescape(reference) if known else reference


def _without_tags(value: str) -> str | None:
    """Lay out HTML as text, or give None if the value holds no tag."""
    markup = _COMMENT.sub("<wbr>", value) if "<!--" in value else value
    candidates = list(_TAG.finditer(markup))
    names = _SURELY_HTML | {tag["name"].lower() for tag in candidates if tag["closing"]}
    tags = [
        tag
        for tag in candidates
        if tag["name"].lower() in names or (tag["empty"] and (tag["attributes"] or ":" in tag[0]))
    ]
    if not tags:
        return None
    # Beside a stray <i>, line breaks are the writer's; among paragraphs they are only layout.
    laid_out = any(tag["name"].lower() in _BREAKS for tag in tags)
    pieces, position, hidden = [], 0, False
    for tag in tags:
        name = tag["name"].lower()
        if not hidden:
            pieces.append(_run_of_text(markup[position : tag.start()], laid_out))
        if name in _NEVER_SHOWN:
            hidden = not (tag["closing"] or tag["empty"])
        separator = _BREAKS.get(name.rpartition(":")[2], "")
        if not (tag["closing"] and separator == "\n" and name != "br"):
            pieces.append(separator)
        position = tag.end()
    if not hidden:
        pieces.append(_run_of_text(markup[position:], laid_out))
    return tidy_lines(_unescape("".join(pieces)))


def tidy_lines(text: str) -> str:
    """Leave single spaces within lines, and at most one blank line between them."""
    spaced = text.replace("\n\n", "\n").replace("\n", " ")
    # Most texts are tidy already, and looking costs a fraction of splitting.
    if "  " in spaced or not spaced.isprintable():
        text = "\n".join([" ".join(line.split()) for line in text.split("\n")])
    return (_BLANK_LINES.sub("\n\n", text) if "\n\n\n" in text else text).strip()


def _run_of_text(text: str, laid_out: bool) -> str:
    return _SPACE.sub(" ", text) if laid_out else text
