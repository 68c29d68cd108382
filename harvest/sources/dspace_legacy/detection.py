"""Finding a DSpace 5 or 6 site's pages, and its OAI-PMH, which is a web application apart."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, BrokenPageError
from harvest.source import Found
from harvest.sources.dspace.handles import handle_in, handle_page
from harvest.sources.dspace_legacy.pages import VisitorPage
from harvest.sources.oai.endpoint import Endpoint
from harvest.sources.oai.lists import Header, pages
from harvest.sources.oai.repository import identify, offered_formats, set_names
from harvest.sources.site_roots import probe, site_roots
from index.errors import UsageError

ROUTES = frozenset(
    {"handle", "bitstream", "browse", "community-list", "simple-search", "discover", "search"}
    | {"advanced-search", "feedback", "password-login", "login", "page", "help", "oai"}
)
FORMATS = ("xoai", "dim", "oai_dc")
ITEMS_TRIED = 5
_VERSION = re.compile(r"DSpace(?: [1-6]\b.*)?")


def detect_site(wanted: Catalogue, client: Client) -> Found | None:
    roots = site_roots(wanted.url, ROUTES)
    interfaces = [f"{roots[0]}/jspui", f"{roots[0]}/xmlui"]
    for root in roots + (interfaces if "/oai/" in wanted.url else []):
        page = probe(client, f"{root}/", VisitorPage)
        if page and _VERSION.fullmatch(page.version):
            site = page.site or site_roots(str(page.reply.url), ROUTES)[0]
            if page.site or page.reply.status == 200:
                return _found(wanted, client, site, page.version)
    # A library's own front page can stand in for DSpace's. Taking the site for plain OAI-PMH
    # would store what that leaks.
    for root in dict.fromkeys([roots[0], roots[-1]]):
        if endpoint := _endpoint_at(f"{root}/oai", client):
            with suppress(BadReplyError, BrokenPageError):
                if shown := find_item_page(endpoint, [*roots, *interfaces]):
                    return _found(wanted, client, shown[0], shown[1].version or "DSpace")
    return None


def find_item_page(endpoint: Endpoint, sites: Sequence[str]) -> tuple[str, VisitorPage] | None:
    """The first of these places that shows one of the first items that OAI-PMH lists."""
    first = next(pages(endpoint, "ListIdentifiers", {"metadataPrefix": "oai_dc"}), None)
    live = [header for header in first.headers if not header.deleted] if first else []
    for handle in [handle for handle in map(handle_of, live) if "/" in handle][:ITEMS_TRIED]:
        for site in dict.fromkeys(sites):
            page = probe(endpoint.client, handle_page(site, handle), VisitorPage)
            if page and page.reply.status == 200 and page.shows_item:
                return site, page
    return None


def handle_of(header: Header) -> str:
    return header.identifier.rpartition(":")[2]


def find_endpoint(site: str, client: Client) -> Endpoint:
    """Only the `request` context lists everything, and has xoai and dim."""
    beside = [urljoin(site, "oai")] if site.endswith(("/jspui", "/xmlui")) else []
    places = [*beside, f"{site}/oai", urljoin(site, "/oai"), urljoin(site, "/dspace-oai")]
    for place in dict.fromkeys(places):
        if endpoint := _endpoint_at(place, client):
            return endpoint
    raise BadReplyError(
        f"The DSpace at {site} does not answer OAI-PMH at /oai/request, its only list of items. "
        "Ask its operator to switch that on and to run `dspace oai import`."
    )


def _endpoint_at(place: str, client: Client) -> Endpoint | None:
    url, accept = f"{place}/request", {"Accept": "text/xml"}
    answers = probe(
        client, url, lambda r: b"<OAI-PMH" in r.body[:4096], {"verb": "Identify"}, accept
    )
    return Endpoint(client, url, accept) if answers else None


def best_format(endpoint: Endpoint) -> str:
    offered = [prefix for prefix, _ in offered_formats(endpoint)]
    return next((prefix for prefix in FORMATS if prefix in offered), "oai_dc")


def _found(wanted: Catalogue, client: Client, site: str, version: str) -> Found:
    endpoint = find_endpoint(site, client)
    if wanted.format and wanted.format not in FORMATS:
        raise UsageError(f"With DSpace 5 and 6, --format is one of: {', '.join(FORMATS)}.")
    if wanted.sets:
        known = set(map(handle_in, set_names(endpoint)))
        for name in wanted.sets:
            if (handle_in(name) or name) not in known:
                raise UsageError(
                    f"This DSpace has no community or collection {name!r}. "
                    "Give its handle or the address of its page."
                )
    notes = ["Only an item's page proves that it is public, so each item costs one request."]
    if re.match(r"DSpace (?:[1-5]|6\.[0-2])\b", version):
        notes.append("This version does not tell when an item is made private but stays readable.")
    title = identify(endpoint).name or urlsplit(site).netloc
    settings = {"format": wanted.format or best_format(endpoint)}
    return Found(site, title, version, settings, notes=notes)
