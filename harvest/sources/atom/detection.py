"""Finding the root of an AtoM site from any of its addresses."""

from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from harvest.client import Client
from harvest.errors import BadReplyError, BrokenPageError, ForbiddenUrlError
from harvest.sources.atom.pages import AUTHORITY_MODULES, DESCRIPTION_MODULES, Page, line
from harvest.sources.atom.site import Site
from harvest.sources.site_roots import site_roots

_ROUTES = frozenset({";oai", "api", "uploads", "downloads", "informationobject", "actor"})
_MODULES = DESCRIPTION_MODULES | AUTHORITY_MODULES | {"staticpage"}


def find_site(url: str, client: Client) -> tuple[Site, str] | None:
    """The site and its name. Every page links to the root, which may end in `/index.php`."""
    for address in dict.fromkeys([url, *(f"{root}/" for root in site_roots(url, _ROUTES))]):
        if "/uploads/" in address or "/downloads/" in address:
            continue
        with suppress(BadReplyError, BrokenPageError, ForbiddenUrlError):
            _, page = Site(client, address).get(address)
            if _is_atom(page):
                home = page.tree.css_first('a[rel="home"]')
                link = home.attributes.get("href") if home else None
                path = urlsplit(link).path if link else "."
                return Site(client, urljoin(page.url, path or "/")), site_name(page)
    return None


def site_name(page: Page) -> str:
    home, title = page.tree.css_first('#top-bar a[rel="home"]'), page.tree.css_first("title")
    return ((home and line(home)) or (line(title).rpartition(" - ")[2] if title else ""))[:200]


def _is_atom(page: Page) -> bool:
    return bool(page.classes & _MODULES and page.classes & {"index", "browse", "home"})
