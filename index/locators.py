"""One spelling for a record's URL, handle or DOI, however it was copied."""

import re
from urllib.parse import unquote

MAX_LENGTH = 2000

_DOI = re.compile(
    r"(?:(?:dx\.)?doi\.org/|doi: ?|info:doi/|urn:doi:)?(10\.\d{4,9}(?:\.\d+)*/\S+)", re.I
)
_HANDLE = re.compile(
    r"(?:hdl\.handle\.net/|hdl: ?|info:hdl/|[^\s?]+?/handle/)?(\d[\d.]*/[^\s?#]+)(?:[?#]\S*)?", re.I
)
_PLAIN_URL = re.compile(r"https?://(?:www\.)?+([a-z][a-z0-9.-]+\.[a-z]+/[\w/.:-]+)", re.ASCII)
"""Most records have one of these, which needs none of the slower steps."""
_SCHEME = re.compile(r"https?://(?:www\.)?|www\.", re.I)
_ADDRESS = re.compile(
    r"([\w.-]+\.[a-z]+|[\w.-]+:\d+|[\d.]+|\[[\da-f:]+\](?::\d+)?)([/?#]\S*)", re.I
)
_NOISE = re.compile(
    r";jsessionid=\w+|(?<=[?&])(?:utm_\w+|sf_culture|locale-attribute|fbclid)=[^&#]*&?", re.I
)
_DEFAULT_PORT = re.compile(r":(?:80|443)$")

# DSpace ships with this prefix, so it names a different item in every repository that kept it.
_UNREGISTERED_HANDLE = "hdl:123456789/"


def locators(text: str) -> list[str]:
    """The spellings to index an address under, most precise first. Other text has none."""
    plain = _PLAIN_URL.fullmatch(text)
    if plain and "handle" not in text and "doi." not in text and not text.endswith("/"):
        return [plain[1]]
    if len(text) > MAX_LENGTH:
        return []
    text = text.strip().strip("<>")
    if scheme := _SCHEME.match(text):
        text = text[scheme.end() :]
    elif text[:4].lower() == "urn:" and text[:8].lower() != "urn:doi:":
        return [text.lower()]
    if "?" in text or ";" in text:
        text = _NOISE.sub("", text)
    text = text.rstrip("?&/")
    if "10." in text and (doi := _DOI.fullmatch(unquote(text))):
        return [f"doi:{doi[1].lower()}"]
    found = []
    if address := _ADDRESS.fullmatch(text):
        found.append(_DEFAULT_PORT.sub("", address[1].lower()) + unquote(address[2]))
    handle = _HANDLE.fullmatch(text)
    if handle and not (scheme and handle.start(1) == 0):
        name = f"hdl:{unquote(handle[1]).lower()}"
        is_local = "/handle/" in text and name.startswith(_UNREGISTERED_HANDLE)
        found = [*found, name] if is_local else [name]
    return found or ([text.lower()] if scheme and text else [])


def locator(text: str) -> str | None:
    """The spelling to look an address up by."""
    return next(iter(locators(text)), None)
