"""Asking an AtoM site for pages as a visitor: no key, no cookie."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from urllib.parse import quote

from httpx import Response

from harvest.client import Client, Params
from harvest.errors import (
    BadReplyError,
    BlockedError,
    BrokenPageError,
    ForbiddenUrlError,
    PassingError,
)
from harvest.reply import Reply
from harvest.source import HIDDEN_STATUSES
from harvest.sources.atom.pages import Page, slug_in
from harvest.sources.web_pages import is_cut, refuse_challenge

WINDOW = 10_000
"""Elasticsearch pages no further than this."""
NODES_A_PAGE = 2_000
WITNESSES = 3
ENGLISH = {"X-Atom-Culture": "en"}
"""Fields are known by their labels. Values that have no English fall back to their own language."""


class Site:
    def __init__(self, client: Client, base: str, *, english: bool = True) -> None:
        self.client = client
        self.english = english
        self.base = base.rstrip("/")
        self._witnesses: list[str] = []

    def expect_public(self, slugs: Iterable[str]) -> None:
        """Remember a few pages that should open, to tell a closed record from a closed site."""
        self._witnesses = list(dict.fromkeys([*islice(slugs, WITNESSES), *self._witnesses]))
        del self._witnesses[WITNESSES:]

    def address(self, slug: str) -> str:
        return f"{self.base}/{quote(slug, safe=',:=*@')}"

    def get(self, url: str, params: Params | None = None) -> tuple[int, Page]:
        headers = ENGLISH if self.english else None
        return self.client.get(url, params, headers=headers, read=_read_page)

    def visit(self, slug: str) -> Page | None:
        """The page at this slug, or None if the catalogue denies it to visitors or has none."""
        status, page = self.get(self.address(slug), {"sf_culture": "en"} if self.english else None)
        if status in (401, 403) and not page.is_themed and not self._others_open(slug):
            if self.get(f"{self.base}/")[0] in (401, 403):
                raise BlockedError(
                    f"{self.base} refused access ({status}). "
                    "Ask its operator to let this harvester in."
                )
            raise BadReplyError(f"Something in front of the catalogue answered {status}.")
        if status in HIDDEN_STATUSES or page.is_sign_in:
            return None
        if status != 200:
            raise BadReplyError(f"The catalogue answered {status} for a record's page.")
        if page.is_description:
            self.expect_public([slug])
        renamed = slug_in(page.url) != slug and (page.is_description or page.is_authority)
        return None if renamed else page

    def children(self, slug: str) -> list[str]:
        return [child for child, _ in self.tree(slug)]

    def tree(self, slug: str) -> list[tuple[str, bool]]:
        """Children in archival order, and whether each has its own. A hidden parent gives none."""
        url = f"{self.address(slug)}/informationobject/fullWidthTreeView"
        nodes: list[tuple[str, bool]] = []
        # A tree that is broken or missing costs the order, but no record.
        with suppress(BrokenPageError, BadReplyError, LookupError, TypeError, AttributeError):
            while (room := min(NODES_A_PAGE, WINDOW - len(nodes))) > 0:
                reply = self.client.get(url, {"nodeLimit": room, "skip": len(nodes)})
                if not reply.body.startswith(b"{"):
                    _read_page(reply)
                tree = reply.json()
                nodes += [(slug_in(n["a_attr"]["href"]), "children" in n) for n in tree["nodes"]]
                if not tree["nodes"] or len(nodes) >= tree["total"]:
                    break
        return nodes

    def opens_file(self, url: str) -> bool:
        """Whether a visitor gets this file, rather than a refusal or a page of terms."""

        def read(response: Response) -> bool:
            is_page = "html" in response.headers.get("content-type", "")
            return response.status_code in (200, 206) and not is_page

        try:
            return self.client.download(url, read, headers={"Range": "bytes=0-7"})
        except ForbiddenUrlError:
            return False

    def _others_open(self, refused: str) -> bool:
        others = (self.address(slug) for slug in self._witnesses if slug != refused)
        return any(self.get(address)[0] == 200 for address in others)


def _read_page(reply: Reply) -> tuple[int, Page]:
    page = Page(reply.text, str(reply.url))
    if page.is_themed or page.is_description or page.is_authority:
        if reply.status == 200 and is_cut(reply):
            raise PassingError("a page was cut short", broken=True)
    elif reply.status != 404:
        refuse_challenge(reply)
    return reply.status, page
