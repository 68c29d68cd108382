"""What a repository says about itself: its name, formats and sets."""

from itertools import islice
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from lxml import etree

from harvest.sources.oai.endpoint import OAI, Endpoint, OaiError, text_of

MAX_SET_PAGES = 500
PROTOCOL_ARGUMENTS = {"verb", "metadataPrefix", "identifier", "set", "from", "until"}


class Identity(NamedTuple):
    name: str
    seconds: bool
    """Whether `from` and `until` may carry a time."""
    text: str


def base_address(url: str) -> str:
    """Drop the request from a pasted address, such as `?verb=Identify`, and keep the rest."""
    parts = urlsplit(url)
    query = parse_qsl(parts.query, keep_blank_values=True)
    kept = [pair for pair in query if pair[0] not in PROTOCOL_ARGUMENTS | {"resumptionToken"}]
    rest = parts.query if kept == query else urlencode(kept)
    return parts._replace(query=rest, fragment="").geturl()


def identify(endpoint: Endpoint, attempts: int | None = None) -> Identity:
    content = endpoint.ask("Identify", attempts=attempts).content
    return Identity(
        name=" ".join(text_of(content, "repositoryName").split())[:200],
        seconds="hh:mm:ss" in text_of(content, "granularity").lower(),
        text=etree.tostring(content, encoding="unicode"),
    )


def offered_formats(endpoint: Endpoint) -> list[tuple[str, str]]:
    """Each format's prefix and namespace."""
    content = endpoint.ask("ListMetadataFormats", attempts=2).content
    return [
        (text_of(offer, "metadataPrefix"), text_of(offer, "metadataNamespace"))
        for offer in content.iterchildren(OAI + "metadataFormat")
    ]


def set_names(endpoint: Endpoint) -> dict[str, str]:
    names: dict[str, str] = {}
    try:
        for answer in islice(endpoint.answers("ListSets", {}, attempts=3), MAX_SET_PAGES):
            before = len(names)
            for entry in answer.content.iterchildren(OAI + "set"):
                names[text_of(entry, "setSpec")] = " ".join(text_of(entry, "setName").split())
            if len(names) == before:
                break
    except OaiError as error:
        if error.code not in ("noSetHierarchy", "noRecordsMatch"):
            raise
    return names
