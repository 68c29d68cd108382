"""An address as people paste it: out of a sentence, an email, a terminal or a page's source."""

import re
import unicodedata

from index.errors import UsageError
from index.locators import MAX_LENGTH

_SCHEME = re.compile(r"(?<![a-z0-9])(https?)(?::[/\\]{1,3}|//)", re.IGNORECASE)
_LABEL_BEFORE = re.compile(r"(?:[^/]*[\s:])?[\W_]*|\[.*\]\(", re.DOTALL)
_OPENERS = "<([\"'`“”‘’«»„「 "
_CLOSERS = ">\"'`“”‘’«»」.,;!。、 "
_LOCAL = re.compile(r"(localhost|127\.[\d.]+|\[::1\])(:\d+)?([/?#]|$)", re.IGNORECASE)
_PERSISTENT_ID = re.compile(r"(?:doi|hdl):\s*\d+\D.|10\.\d{4,9}/", re.IGNORECASE)
_FILE_PATH = re.compile(r"[a-z]:[/\\]|[.~]{0,2}/(?!/)", re.IGNORECASE)


def tidy_address(typed: str) -> str:
    if len(typed) > MAX_LENGTH:
        raise UsageError(f"That is over {MAX_LENGTH:,} characters long. Give the address alone.")
    address = _plain(typed)
    if _PERSISTENT_ID.match(address):
        raise UsageError(
            "That is a DOI or a handle. Open it, and give the address that it leads to."
        )
    if _FILE_PATH.match(address):
        raise UsageError("That is a file's path. Give the catalogue's web address.")
    address = re.sub(r"^\[[^\]]*\]\((.*)\)$", r"\1", address)
    scheme = ""
    # Pasting after a scheme that was already there doubles it.
    while (found := _SCHEME.search(address)) and _LABEL_BEFORE.fullmatch(address, 0, found.start()):
        scheme, address = found[1].lower(), address[found.end() :]
    if not (scheme or address.startswith("[::")):
        address = address.lstrip(_OPENERS).removeprefix("//")
    # A shell escapes a pasted query, and a page's source spells its ampersands out.
    address = re.sub(r"\\(?=[?=&;#])", "", _unpunctuated(address)).replace("&amp;", "&")
    if re.match(r"[a-z][a-z0-9+-]*://", address, re.IGNORECASE):
        return address
    host, rest = re.split(r"(?=[/?#])|$", address.replace("\\", "/"), maxsplit=1)
    return f"{scheme or ('http' if _LOCAL.match(host) else 'https')}://{host.lower()}{rest}"


def _plain(typed: str) -> str:
    """Without what cannot be seen, and without a Japanese keyboard's full-width forms."""
    seen = "".join(c for c in typed if unicodedata.category(c) not in ("Cc", "Cf")).strip()
    return unicodedata.normalize("NFKC", seen) if re.search("[：／．]", seen[:40]) else seen


def _unpunctuated(address: str) -> str:
    """A closing bracket stays if the address itself opened it."""
    address = address.rstrip(_CLOSERS)
    for opener, closer in ("()", "[]"):
        if address.endswith(closer) and address.count(closer) > address.count(opener):
            address = address[:-1].rstrip(_CLOSERS)
    return address
