"""Finding an OAI-PMH endpoint from an address, and choosing what to ask it for."""

from contextlib import suppress
from functools import cache
from urllib.parse import urljoin

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, PassingError, TooLargeError, UnavailableError
from harvest.formats import rank_formats, read_payload
from harvest.source import Found
from harvest.sources.oai.endpoint import Endpoint
from harvest.sources.oai.lists import Page, pages
from harvest.sources.oai.repository import base_address, identify, offered_formats, set_names
from index.errors import UsageError

USUAL_PATHS = ("/oai", "/oai/request", "/cgi/oai2", "/do/oai/", "/oai/oai.php", "/oai2d")
"""Where OJS, Dataverse, ArchivesSpace, DSpace, EPrints, Digital Commons and CONTENTdm keep it."""


def detect_oai(wanted: Catalogue, client: Client) -> Found | None:
    """Take the address as the endpoint itself."""
    url = base_address(wanted.url)
    endpoint = Endpoint(client, url)
    try:
        identity = identify(endpoint, attempts=3)
    except BadReplyError:
        return None
    except UnavailableError as error:
        if isinstance(error.__cause__, PassingError) and "OAI-PMH" in str(error.__cause__):
            return None
        raise
    offered: list[tuple[str, str]] = []
    with suppress(BadReplyError, UnavailableError):
        offered = offered_formats(endpoint)
    prefixes = [prefix for prefix, _ in offered]
    if wanted.format and prefixes and wanted.format not in prefixes:
        raise UsageError(f"It offers no format {wanted.format!r}, only: {', '.join(prefixes)}.")
    prefix = wanted.format or _best_format(endpoint, wanted, offered, identity.text)
    notes = _check_sets(endpoint, wanted.sets) if wanted.sets else []
    return Found(url, identity.name, f"OAI-PMH, as {prefix}", {"format": prefix}, notes=notes)


def detect_oai_nearby(wanted: Catalogue, client: Client) -> Found | None:
    """Take the address as some other page of the site."""
    for path in USUAL_PATHS:
        url = urljoin(wanted.url, path)
        if url == base_address(wanted.url):
            continue
        reply = client.get(url, {"verb": "Identify"}, attempts=1)
        if reply.status == 200 and b"<OAI-PMH" in reply.body[:4096]:
            return detect_oai(wanted.model_copy(update={"url": url}), client)
    return None


def _best_format(
    endpoint: Endpoint, wanted: Catalogue, offered: list[tuple[str, str]], about: str
) -> str:
    """The richest format that works and covers every record, as only `oai_dc` is bound to."""
    ranked = rank_formats(offered, platform_hint=f"{endpoint.endpoint} {about}")
    scope = {"set": wanted.sets[0]} if wanted.sets else {}

    @cache
    def first_page(prefix: str) -> Page | None:
        arguments = {"metadataPrefix": prefix, **scope}
        try:
            page = next(pages(endpoint, "ListRecords", arguments, attempts=2))
            for header in page.headers:
                if header.payload is not None:
                    read_payload(header.payload, header.identifier, endpoint.endpoint)
        except BadReplyError, UnavailableError, TooLargeError:
            return None
        return page

    def size(page: Page | None) -> int | None:
        return None if page is None else page.size if page.token else page.count

    for prefix in ranked[:-1]:
        if page := first_page(prefix):
            ours, all_of_them = size(page), size(first_page(ranked[-1]))
            # A finding aid is one record here and many in Dublin Core.
            if "ead" in prefix.lower() and page.headers:
                return prefix
            if ours is None or (ours >= (all_of_them or 0) and (ours or all_of_them == 0)):
                return prefix
    return ranked[-1]


def _check_sets(endpoint: Endpoint, chosen: list[str]) -> list[str]:
    """Some repositories serve sets that they do not list, so an unlisted one is only flagged."""
    with suppress(BadReplyError, UnavailableError):
        known = set_names(endpoint)
        return [
            f"It does not list a set {spec!r}. See its sets with --list-sets."
            for spec in chosen
            if not any(f"{other}:".startswith(f"{spec}:") for other in known)
        ]
    return []
