"""Finding the root of an AtoM site from any of its addresses."""

from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from harvest.client import Client
from harvest.errors import BadReplyError, BrokenPageError, ForbiddenUrlError
from harvest.sources.atom import rest
from harvest.sources.atom.listing import oai_name
from harvest.sources.atom.pages import AUTHORITY_MODULES, DESCRIPTION_MODULES, Page, line
from harvest.sources.atom.site import Site
from harvest.sources.site_roots import probe, site_roots

ROUTES = frozenset({";oai", "api", "uploads", "downloads", "informationobject", "actor"})
_MODULES = DESCRIPTION_MODULES | AUTHORITY_MODULES | {"staticpage"}


def find_site(url: str, client: Client) -> tuple[Site, str] | None:
    """The site and its name, by its pages or else by the routes that only AtoM has."""
    roots = site_roots(url, ROUTES)
    for address in dict.fromkeys([url, *(f"{root}/" for root in roots)]):
        if "/uploads/" in address or "/downloads/" in address:
            continue
        with suppress(BadReplyError, BrokenPageError, ForbiddenUrlError):
            _, page = Site(client, address).get(address)
            if _is_atom(page):
                return Site(client, _root_of(page)), site_name(page)
    for root in roots:
        site = Site(client, root)
        with suppress(BadReplyError, BrokenPageError, ForbiddenUrlError):
            if _has_own_oai(site) or probe(client, root + rest.PATH, rest.asks_for_key):
                return site, ""
    return None


def _has_own_oai(site: Site) -> bool:
    """Many OAI-PMH servers answer at any path below their own."""
    elsewhere = f"{site.base}/;other"
    return oai_name(site) is not None and not probe(
        site.client, elsewhere, lambda reply: b"<OAI-PMH" in reply.body[:4096], {"verb": "Identify"}
    )


def _root_of(page: Page) -> str:
    """Stock themes link to the root, which may end in `/index.php`."""
    if (home := page.tree.css_first('a[rel="home"]')) and (link := home.attributes.get("href")):
        return urljoin(page.url, urlsplit(link).path or "/")
    if "home" in page.classes or "browse" in page.classes:
        return site_roots(page.url, ROUTES)[0]
    return urljoin(page.url, ".")


def site_name(page: Page) -> str:
    home, title = page.tree.css_first('#top-bar a[rel="home"]'), page.tree.css_first("title")
    return ((home and line(home)) or (line(title).rpartition(" - ")[2] if title else ""))[:200]


def _is_atom(page: Page) -> bool:
    return bool(page.classes & _MODULES and page.classes & {"index", "browse", "home"})
