"""Asking an AtoM site for pages as a visitor: no key, no cookie."""

from contextlib import suppress
from urllib.parse import quote

from harvest.client import Client, Params
from harvest.errors import BadReplyError, BlockedError, BrokenPageError, PassingError
from harvest.reply import Reply
from harvest.source import HIDDEN_STATUSES
from harvest.sources.atom.pages import Page, slug_in
from harvest.sources.oai.endpoint import CHALLENGE_SIGNS

WINDOW = 10_000
"""Elasticsearch pages no further than this."""
NODES_A_PAGE = 2_000
ENGLISH = {"X-Atom-Culture": "en"}
"""Fields are known by their labels. Values that have no English fall back to their own language."""


class Site:
    def __init__(self, client: Client, base: str, *, english: bool = True) -> None:
        self.client = client
        self.english = english
        self.base = base.rstrip("/")

    def address(self, slug: str) -> str:
        return f"{self.base}/{quote(slug, safe=',:=*@')}"

    def get(self, url: str, params: Params | None = None) -> tuple[int, Page]:
        headers = ENGLISH if self.english else None
        return self.client.get(url, params, headers=headers, read=_read_page)

    def visit(self, slug: str) -> Page | None:
        """The page at this slug, or None if the catalogue denies it to visitors or has none."""
        status, page = self.get(self.address(slug), {"sf_culture": "en"} if self.english else None)
        if status in (401, 403) and not page.is_themed:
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
        renamed = slug_in(page.url) != slug and (page.is_description or page.is_authority)
        return None if renamed else page

    def children(self, slug: str) -> list[str]:
        return [child for child, _ in self.tree(slug)]

    def tree(self, slug: str) -> list[tuple[str, bool]]:
        """Children in archival order, and whether each has its own. A hidden parent gives none."""
        url = f"{self.address(slug)}/informationobject/fullWidthTreeView"
        nodes: list[tuple[str, bool]] = []
        # A tree that is broken or missing costs the order, but no record.
        with suppress(BrokenPageError, BadReplyError, LookupError, TypeError):
            while (room := min(NODES_A_PAGE, WINDOW - len(nodes))) > 0:
                reply = self.client.get(url, {"nodeLimit": room, "skip": len(nodes)})
                if not reply.body.startswith(b"{"):
                    _read_page(reply)
                tree = reply.json()
                nodes += [(slug_in(n["a_attr"]["href"]), "children" in n) for n in tree["nodes"]]
                if not tree["nodes"] or len(nodes) >= tree["total"]:
                    break
        return nodes


def _read_page(reply: Reply) -> tuple[int, Page]:
    page = Page(reply.text, str(reply.url))
    if page.is_themed or page.is_description or page.is_authority:
        if page.is_cut and reply.status == 200:
            raise PassingError("a page was cut short", broken=True)
    elif reply.status != 404 and _is_challenge(reply):
        raise BlockedError(
            f"{reply.url.netloc.decode()} answered with a bot challenge, which Sheaf does not "
            "solve. Ask its operator to exempt this machine's address."
        )
    return reply.status, page


def _is_challenge(reply: Reply) -> bool:
    start = reply.body[:65536].lower()
    return "cf-mitigated" in reply.headers or any(sign in start for sign in CHALLENGE_SIGNS)
