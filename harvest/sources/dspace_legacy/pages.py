"""What a visitor's page says. Labels are translated and themed, so only structure is read."""

import re
from functools import cached_property
from urllib.parse import unquote

import httpx
from selectolax.lexbor import LexborNode

from harvest.errors import PassingError
from harvest.formats.links import file_link
from harvest.reply import Reply
from harvest.source import Visibility
from harvest.sources.dspace.handles import handle_in
from harvest.sources.web_pages import is_cut, parse_html, refuse_challenge
from index.records import FileLink

_SIGN_IN = re.compile(r"login|shibboleth|restricted-resource|/(?:idp|saml2?|sso|cas)\b", re.I)
_FIELD_NAME = re.compile(r"[A-Za-z][\w-]*(?:\.[\w-]+){1,2}")
_FILE = re.compile(
    r"/bitstream/(?:handle/)?(?P<handle>[^/?#]+/[^/?#]+)/(?:(?P<number>\d+)/)?(?P<name>[^?#]+)"
    r"(?:\?(?:[^#]*&)?sequence=(?P<sequence>\d+))?"
)
_FIELD_ROWS = "table.itemDisplayTable tr, table.detailtable tr"
_ITEM_SIGNS = (
    "table.itemDisplayTable, table.detailtable, .item-summary-view-metadata, "
    "#aspect_artifactbrowser_ItemViewer_div_item-view, meta[name='DC.title' i]"
)
_REFUSALS = "form#loginform, [id^=aspect_artifactbrowser_RestrictedItem], [id^=aspect_eperson_]"
_TRAIL = ".breadcrumb a, #breadcrumb a, #ds-trail a"
_COLLECTIONS = "td.metadataFieldValue a, ul.ds-referenceSet-list a"


def is_sign_in(address: str) -> bool:
    return _SIGN_IN.search(address) is not None


def file_key(url: str) -> tuple[str, str, str] | None:
    """A file's handle, sequence number and name, however an interface or OAI spells its address."""
    if not (found := _FILE.search(url)):
        return None
    name = unquote(found["name"].partition(";jsessionid")[0])
    return unquote(found["handle"]), found["sequence"] or found["number"] or "", name


class VisitorPage:
    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        self.html = parse_html(reply.text)

    @classmethod
    def whole(cls, reply: Reply) -> VisitorPage:
        """Meant as the client's `read`. A JSP that fails halfway has already answered 200."""
        page = cls(reply)
        if reply.status == 200 and page.version and is_cut(reply):
            raise PassingError("a page was cut short", broken=True)
        return page

    @cached_property
    def version(self) -> str:
        """Such as "DSpace 5.5". Empty on a page that DSpace did not make."""
        for meta in self.html.css("meta[name=generator i]"):
            if (name := _attribute(meta, "content")).startswith("DSpace"):
                return name[:40]
        return "DSpace" if self.site else ""

    @cached_property
    def site(self) -> str:
        """Where the interface is installed, going by its own menu."""
        for link in self.html.css("a[href*='/community-list']"):
            url = self._resolved(link)
            if url is not None and url.raw_host == self.reply.url.raw_host:
                path = url.raw_path.decode().partition("/community-list")[0]
                return f"{self.reply.url.scheme}://{self.reply.url.netloc.decode()}{path}"
        return ""

    @property
    def shows_item(self) -> bool:
        """Other platforms have handles and Dublin Core tags too, but not DSpace's own markup."""
        return bool(self.html.css_first(_ITEM_SIGNS if self.version else _FIELD_ROWS))

    def item_visibility(self, handle: str) -> Visibility:
        if self._is_at(handle) and self.html.css_first(_ITEM_SIGNS):
            return Visibility.PUBLIC
        if self._is_at(handle) and (self._is_tombstone() or self._asks_to_sign_in()):
            return Visibility.HIDDEN
        return self._refusal()

    def group_visibility(self, handle: str, name: str) -> Visibility:
        if not self._is_at(handle) or self.html.css_first("form#loginform"):
            return self._refusal()
        if name and _squeezed(name) in self._headings:
            return Visibility.PUBLIC
        if self._asks_to_sign_in():
            return Visibility.HIDDEN
        return Visibility.PUBLIC if self.version else self._refusal()

    def fields(self) -> list[tuple[str, str]]:
        """The rows of the full view, from which the site has taken its hidden fields."""
        found = []
        for row in self.html.css(_FIELD_ROWS):
            cells = [cell for cell in row.iter() if cell.tag == "td"]
            if len(cells) > 1 and _FIELD_NAME.fullmatch(name := cells[0].text().strip()):
                for line_break in cells[1].css("br"):
                    line_break.replace_with("\n")
                found.append((name, cells[1].text()))
        return found

    def shows(self, value: str) -> bool:
        """Whether a value stands whole on the page, not merely as part of a word."""
        return re.search(rf"(?<!\w){re.escape(_squeezed(value))}(?!\w)", self._text) is not None

    def parent(self, handle: str) -> str:
        """The nearest ancestor in the page's trail."""
        return next((other for other in self._handles(_TRAIL)[::-1] if other != handle), "")

    def collections(self) -> list[str]:
        return self._handles(_COLLECTIONS)

    def files(self, handle: str) -> list[FileLink]:
        found: dict[tuple[str, str, str], FileLink] = {}
        licences = {link.mem_id for link in self.html.css(".license-info a")}
        for link in self.html.css("a[href*='/bitstream/']"):
            url = self._resolved(link)
            key = file_key(str(url))
            if url is None or key is None or key[0] != handle or link.mem_id in licences:
                continue
            # The address must not change when the file opens or closes.
            address = re.sub(r";jsessionid=[^?]*|[?&]isAllowed=\w*|#.*", "", str(url))
            closed = url.params.get("isAllowed") == "n" or _row_says_closed(link)
            if file := file_link(address, name=key[2], restricted=closed):
                found.setdefault(key, file)
        return list(found.values())

    def _is_at(self, handle: str) -> bool:
        url = self.reply.url
        here = url.path.partition(";")[0].rstrip("/").endswith(f"/handle/{handle}")
        return self.reply.status == 200 and here

    def _is_tombstone(self) -> bool:
        """JSPUI's answers 200. In any language it ends with a centred link to the front page."""
        goes_home = self.version and self.html.css_first("p[align=center] > a[href$='/']")
        return bool(goes_home) or "item withdrawn" in self._headings.lower()

    def _asks_to_sign_in(self) -> bool:
        """With several ways to sign in, JSPUI lists them at the address that was asked for."""
        links = (_attribute(link, "href") for link in self.html.css("li a"))
        menu = {_attribute(link, "href") for link in self.html.css("nav a, header a, footer a")}
        chooser = any("-login" in link or "Shibboleth.sso" in link for link in set(links) - menu)
        return chooser or self.html.css_first(_REFUSALS) is not None

    def _refusal(self) -> Visibility:
        """Judge a page that is not the one asked for."""
        status = self.reply.status
        if status in (404, 410) or (status in (401, 403) and self.version):
            return Visibility.HIDDEN
        place = self.reply.url.path.rpartition("/handle/")[2]
        if is_sign_in(place) or self.html.css_first("form#loginform"):
            return Visibility.HIDDEN
        refuse_challenge(self.reply)
        return Visibility.UNKNOWN

    @cached_property
    def _headings(self) -> str:
        return _squeezed(" ".join(node.text() for node in self.html.css("title, h1, h2")))

    @cached_property
    def _text(self) -> str:
        described = [_attribute(meta, "content") for meta in self.html.css("meta[name^=DC i]")]
        body = self.html.body.text(separator=" ") if self.html.body else ""
        return _squeezed(" ".join([body, *described]))

    def _handles(self, selector: str) -> list[str]:
        links = (_attribute(link, "href") for link in self.html.css(selector))
        return [handle for link in links if "/handle/" in link and (handle := handle_in(link))]

    def _resolved(self, link: LexborNode) -> httpx.URL | None:
        try:
            return self.reply.url.join(_attribute(link, "href").strip())
        except httpx.InvalidURL, ValueError:
            return None


def _row_says_closed(link: LexborNode) -> bool:
    cell = link.parent
    row = cell.parent if cell is not None and cell.tag == "td" else None
    return row is not None and bool(row.css("a[href*='/request-item'], i.label.label-info"))


def _attribute(node: LexborNode, name: str) -> str:
    return node.attributes.get(name) or ""


def _squeezed(text: str) -> str:
    return " ".join(text.split())
