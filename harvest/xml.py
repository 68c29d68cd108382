"""Strict XML parsing, with repairs for the faults that catalogues really send.

A recovering parser drops text silently and takes a cut page for a whole one. So a faulty
document is mended as text and parsed strictly again. No repair ever closes an element.
"""

import re
import threading
from html.entities import html5
from typing import NamedTuple

from lxml import etree

from harvest.errors import BadReplyError, TooLargeError

type Element = etree._Element

MAX_DEPTH = 256
"""The deepest nesting of elements that is read."""

# libxml2 refuses a longer text node unless its limits are lifted, and that lifts MAX_DEPTH too.
_HUGE_BYTES = 3_000_000
_TOO_DEEP = f"The reply nests XML elements more than {MAX_DEPTH} deep, which Sheaf does not read."
_WEB_PAGE = "The reply is a web page, not XML. Check the address."

_WELL_KNOWN_PREFIXES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "dim": "http://www.dspace.org/xmlns/dspace/dim",
    "ead": "urn:isbn:1-931666-22-9",
    "marc": "http://www.loc.gov/MARC21/slim",
    "mets": "http://www.loc.gov/METS/",
    "mods": "http://www.loc.gov/mods/v3",
    "oai": "http://www.openarchives.org/OAI/2.0/",
    "oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xlink": "http://www.w3.org/1999/xlink",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}

_DECLARED_ENCODING = re.compile(rb"""<\?xml\s[^<>]{0,40}encoding=["'](?!utf)([\w-]+)""", re.I)
_HTML_START = re.compile(r"<(?:!doctype\s+)?html\b", re.I)
_OAI_START = re.compile(r"<(?P<name>(?:[\w.-]++:)?OAI-PMH)(?=[\s>])[^<>]*+")
_PROLOG_OR_START = re.compile(
    r"""<!--.*?(?:-->|\Z)|<![A-Z](?:"[^"]*+"|'[^']*+'|[^<>"'])*+|<(?P<name>\w[\w.:-]*+)[^<>]*+""",
    re.S,
)
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMBER = r"&\#(?:[0-9]{1,16}|[xX][0-9a-fA-F]{1,16});"
_AMPERSAND = re.compile(
    rf"""(?P<verbatim><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))
    |(?P<numbers>(?:{_NUMBER})++)
    |&(?!(?:amp|lt|gt|quot|apos);)(?P<entity>[A-Za-z0-9]{{1,32}};)?""",
    re.S | re.X,
)


class NotXmlError(BadReplyError):
    """A cut document, a web page, or anything else that no repair makes well-formed."""


class ParsedXml(NamedTuple):
    root: Element
    repaired: bool


class _Parsers(threading.local):
    """An lxml parser serves one thread at a time, so each thread has its own."""

    def __init__(self) -> None:
        self.by_size = {
            huge: etree.XMLParser(
                resolve_entities=False,
                load_dtd=False,
                no_network=True,
                collect_ids=False,
                remove_comments=True,
                remove_pis=True,
                huge_tree=huge,
            )
            for huge in (False, True)
        }


_parsers = _Parsers()


def parse_xml(data: bytes) -> ParsedXml:
    """Parse a whole document, repairing it only if it has to be.

    Raises `NotXmlError`, or `TooLargeError` if it nests too deep.
    """
    try:
        root = _parse_strictly(data)
        # A DTD is never read, so the entities that it would define are left to the repair.
        if not root.getroottree().docinfo.doctype:
            return ParsedXml(root, repaired=False)
    except etree.XMLSyntaxError:
        pass
    try:
        return ParsedXml(_parse_strictly(_repair(data)), repaired=True)
    except etree.XMLSyntaxError as error:
        fault = " ".join(error.msg.split())[:200]
        raise NotXmlError(f"The reply is cut short or is not well-formed XML ({fault}).") from None


def _parse_strictly(data: bytes) -> Element:
    huge = len(data) > _HUGE_BYTES
    try:
        root = etree.fromstring(data, _parsers.by_size[huge])
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise TooLargeError(_TOO_DEEP) from None
        raise
    if huge and root.xpath(f"boolean({'/*' * (MAX_DEPTH + 1)})"):
        raise TooLargeError(_TOO_DEEP)
    if str(root.tag).rpartition("}")[2].lower() == "html":
        raise NotXmlError(_WEB_PAGE)
    return root


def _repair(data: bytes) -> bytes:
    declared = _DECLARED_ENCODING.search(data, 0, 4096)
    encoding = declared[1].decode() if declared else "utf-8"
    try:
        text = data.decode(encoding, "replace")
    except LookupError, UnicodeError:
        raise NotXmlError(f"The reply declares an unknown encoding, {encoding[:40]}.") from None
    text = _FORBIDDEN.sub(_stand_in, _root_element(text))
    return _AMPERSAND.sub(_mend_reference, text).encode()


def _root_element(text: str) -> str:
    """Drop what surrounds the root element, and declare well-known prefixes on it."""
    start = _OAI_START.search(text) or next(
        (match for match in _PROLOG_OR_START.finditer(text) if match["name"]), None
    )
    if _HTML_START.search(text, 0, start.end() if start else len(text)):
        raise NotXmlError(_WEB_PAGE)
    if start is None:
        raise NotXmlError(f"The reply is {'not XML' if text.strip() else 'empty'}.")
    name, end = start["name"], len(text)
    # Any other first tag may be part of the junk, such as the <b> of a PHP notice.
    if name.endswith("OAI-PMH") or "xmlns" in start[0]:
        for closing in re.finditer(rf"</{re.escape(name)}\s*+>", text):
            end = closing.end()
    declared = set(re.findall(r"xmlns:(\w+)", start[0]))
    declarations = "".join(
        f' xmlns:{prefix}="{namespace}"'
        for prefix, namespace in _WELL_KNOWN_PREFIXES.items()
        if prefix not in declared
    )
    return f"<{name}{declarations}{text[start.end('name') : end]}"


def _stand_in(forbidden: re.Match[str]) -> str:
    # Word processors write line and page breaks as control characters: keep the words apart.
    return " " if forbidden[0].isspace() else ""


def _mend_reference(match: re.Match[str]) -> str:
    if match["verbatim"]:
        return match[0]
    if match["numbers"]:
        characters = _referenced_characters(match[0])
    elif match["entity"] in html5:
        characters = html5[match["entity"]]
    else:
        return "&amp;" + match[0][1:]
    return "".join(f"&#{ord(character)};" for character in characters)


def _referenced_characters(references: str) -> str:
    """Read a run of numeric references, in which two surrogates may spell one character."""
    numbers = references.lower().replace("&#", "").split(";")[:-1]
    codes = (int(number[1:], 16) if number[0] == "x" else int(number) for number in numbers)
    halves = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    joined = halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _FORBIDDEN.sub(_stand_in, joined)
