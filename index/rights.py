"""Read a catalogue's rights statements as a few labels for the facet. Unknown is never open."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

CC0 = "CC0"
PUBLIC_DOMAIN = "Public domain"
IN_COPYRIGHT = "In copyright"
NO_KNOWN_COPYRIGHT = "No known copyright"
UNDETERMINED = "Copyright undetermined"
OPEN_ACCESS = "Open access"
RESTRICTED_ACCESS = "Restricted access"
EMBARGOED = "Embargoed"

_LONGEST_CACHED = 2000

_VERSION = r"(?P<version>[1-4]\.[015])"
_ELEMENT = r"(?:nc|nd|sa|non? ?-?commercial|no ?-?deriv[a-z]*(?: works)?|share ?-?alike)\b"
_ELEMENTS = rf"(?P<elements>(?:[ ,_-]{{1,3}}{_ELEMENT}){{0,3}})"
_CC_ADDRESS = re.compile(rf"creativecommons\.org/licen[sc]es/by{_ELEMENTS}(?:/{_VERSION})?")
_CC_NAME = re.compile(
    rf"\b(?P<name>cc[ _-]?by|(?:creative commons|cc)(?: licen[sc]e)?[ :(-]{{1,3}}(?:attribution|by)"
    rf"|attribution)\b{_ELEMENTS}(?:[ ,(_-]{{1,3}}(?:licen[sc]e,? )?(?:v|version )?{_VERSION})?"
)
_ELEMENT_CODES = {"NC": "nc|commercial", "SA": "sa|share", "ND": "nd|deriv"}

_STATEMENTS = {
    CC0: r"publicdomain/zero|\bcc[ -]?(?:0|zero)\b|creative commons zero",
    PUBLIC_DOMAIN: r"publicdomain/mark|licenses/publicdomain|/noc-us/|no copyright - united states"
    r"|(?:^|\b(?:is|are) (?:now )?in the )public domain\b(?! status|\?| in part)"
    r"|^(?:gemeinfrei|domaine public|dominio público|domena publiczna)",
    NO_KNOWN_COPYRIGHT: r"/nkc/|no known (?:copyright|restrictions on publication)",
    UNDETERMINED: r"/(?:cne|und)/1|copyright (?:not evaluated|undetermined)",
    IN_COPYRIGHT: r"©|^\(c\) |all rights reserved|tous droits réservés|alle rechte vorbehalten"
    r"|todos los derechos reservados|rightsstatements\.org/\w+/inc\b|^in copyright"
    r"|^copyright,? (?:\(c\)|\d{4}|by\b|held\b|the author)|\bis protected by copyright",
    OPEN_ACCESS: r"semantics/openaccess|^open(?:[ _-]?access\b|\.?$)|c_abf2"
    r"|(?:^|\b(?:is|are) )open (?:for|to) research",
    RESTRICTED_ACCESS: r"semantics/(?:restricted|closed)access|c_16ec|c_14cb"
    r"|^(?:restricted|closed)(?:[ _-]?access\b|\.?$)|^access (?:is )?restricted",
    EMBARGOED: r"embargoed ?access|^embargoed\b|c_f1cf",
}
_PATTERNS = {label: re.compile(pattern) for label, pattern in _STATEMENTS.items()}

_SENTENCE_END = re.compile(r"[.;] ")
_ABOUT_THE_RECORD = re.compile(r"\bmetadata\b|\bfinding aid\b|\bcatalog(?:ue)? record")
_DOUBT = re.compile(
    r"\b(?:not|no longer|never|may|might|if|whether|unless|some|except|until|neither)\b"
)


def read_rights(values: Sequence[str]) -> tuple[str, ...]:
    """Give labels such as "CC BY-NC 4.0", "In copyright" and "Open access"; none when unknown."""
    if len(values) == 1 and len(values[0]) <= _LONGEST_CACHED:
        return _read_cached(values[0])
    if sum(map(len, values)) <= _LONGEST_CACHED:
        return _read_cached(*values)
    return _read(*values)


def _read(*values: str) -> tuple[str, ...]:
    labels = dict.fromkeys(label for value in values for label in _labels(value))
    licences = [label for label in labels if label.startswith("CC")]
    if licences:
        labels.pop(IN_COPYRIGHT, None)
    for licence in licences:
        # A licence is often given twice, once without its version or its conditions.
        if any(other.startswith((f"{licence} ", f"{licence}-")) for other in licences):
            del labels[licence]
    if CC0 in labels:
        labels.pop(PUBLIC_DOMAIN, None)
    return tuple(labels)


_read_cached = lru_cache(maxsize=4096)(_read)


def _labels(value: str) -> Iterator[str]:
    text = " ".join(unicodedata.normalize("NFC", value).lower().split())
    text = re.sub("[‐‑–—]", "-", text)
    for sentence in _SENTENCE_END.split(text):
        if _ABOUT_THE_RECORD.search(sentence):
            continue
        # What follows "not", "may" or "if" states nothing: "may be in the public domain".
        doubt = _DOUBT.search(sentence)
        sure_until = doubt.start() if doubt else len(sentence)
        for match in (*_CC_ADDRESS.finditer(sentence), *_CC_NAME.finditer(sentence)):
            if match.start() < sure_until and (label := _licence(match)):
                yield label
        for label, pattern in _PATTERNS.items():
            if (found := pattern.search(sentence)) and found.start() < sure_until:
                yield label


def _licence(match: re.Match[str]) -> str | None:
    elements, version = match["elements"], match["version"]
    # Without "Creative Commons", "attribution" is an everyday word unless it is set as a name.
    is_name = version or (match.start() == 0 and elements)
    if match.groupdict().get("name") == "attribution" and not is_name:
        return None
    codes = [code for code, pattern in _ELEMENT_CODES.items() if re.search(pattern, elements)]
    return " ".join(filter(None, ["CC", "-".join(["BY", *codes]), version]))
