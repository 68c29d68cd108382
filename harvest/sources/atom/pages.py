"""The structure of a page that AtoM shows a visitor, in its current theme and the one before."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from harvest.markup import plain_text
from harvest.sources.web_pages import parse_html

DESCRIPTION_MODULES = frozenset(
    {"sfIsadPlugin", "sfRadPlugin", "arDacsPlugin", "sfDcPlugin", "sfModsPlugin"}
    | {"informationobject"}
)
AUTHORITY_MODULES = frozenset({"sfIsaarPlugin", "sfIsdiahPlugin", "actor"})
OTHER_MODULES = frozenset({"term", "staticpage", "sfIsdfPlugin", "physicalobject"})

# Related descriptions are named even while they are drafts. The rest is about files and donors.
_NOT_THE_RECORD = (
    ".relatedMaterialDescriptions, .digitalObjectMetadata, .digitalObjectRights, #accessionArea"
)
# These are marked by class, in any language and with or without a field around them.
_LABELS_BY_CLASS = {
    "subjectAccessPoints": "Subject access points",
    "placeAccessPoints": "Place access points",
    "nameAccessPoints": "Name access points",
    "genreAccessPoints": "Genre access points",
    "creator": "Name of creator",
    "repository": "Repository",
}


@dataclass(frozen=True, slots=True)
class Field:
    label: str
    value: LexborNode

    @property
    def text(self) -> str:
        return plain_text(self.value.html or "")

    @property
    def entries(self) -> list[LexborNode]:
        """The items of a list, or else the whole value."""
        return self.find_all("li") or [self.value]

    def find_all(self, selector: str) -> list[LexborNode]:
        """Not those inside another: its text holds theirs, which would be read again and again."""
        matching = {node.mem_id for node in self.value.css(selector)}
        found, waiting = [], [self.value] if matching else []
        while waiting:
            if (node := waiting.pop()).mem_id in matching:
                found.append(node)
            else:
                waiting += reversed(list(node.iter()))
        return found


class Page:
    def __init__(self, html: str, url: str) -> None:
        self.html = html
        self.url = url
        self.tree = parse_html(html)
        body = self.tree.body
        self.classes = frozenset((body.attributes.get("class") or "").split() if body else ())
        # "Inherited from ..." names an ancestor, which may be a draft.
        for link in self.tree.css("a[title]"):
            del link.attrs["title"]

    @property
    def is_description(self) -> bool:
        return self._shows(DESCRIPTION_MODULES)

    @property
    def is_authority(self) -> bool:
        return self._shows(AUTHORITY_MODULES)

    @property
    def is_other_object(self) -> bool:
        return self._shows(OTHER_MODULES) or "home" in self.classes

    @property
    def is_sign_in(self) -> bool:
        at_form = urlsplit(self.url).path.endswith("/login") and not self.fields
        return "login" in self.classes or at_form

    @property
    def is_themed(self) -> bool:
        """Whether the catalogue made it, rather than a firewall or proxy in front of it."""
        return bool({"admin", "secure"} <= self.classes or self.tree.css_first("#top-bar"))

    @property
    def heading(self) -> str:
        heading = self.tree.css_first("#main-column h1") or self.tree.css_first("h1")
        return line(heading) if heading else ""

    @property
    def parent(self) -> str:
        """The parent's slug. The breadcrumb gives it even when the parent is a draft."""
        crumbs = self.tree.css(".breadcrumb a[href]")
        return slug_of(crumbs[-1]) if crumbs else ""

    @cached_property
    def fields(self) -> list[Field]:
        content = self.tree.css_first("#content")
        if content is None:
            return []
        apart = {node.mem_id for node in content.css(_NOT_THE_RECORD)}
        return list(_fields_in(content, apart))

    def _shows(self, modules: frozenset[str]) -> bool:
        # Heratio calls the action `view`.
        return bool(self.classes & modules and self.classes & {"index", "view"})


def _fields_in(content: LexborNode, apart: set[int]) -> Iterator[Field]:
    """The outermost fields. A value can hold fields, and headings made from Markdown."""
    waiting = [content]
    while waiting:
        node = waiting.pop()
        children = [child for child in node.iter() if child.mem_id not in apart]
        classes = (node.attributes.get("class") or "").split()
        label = next((_LABELS_BY_CLASS[name] for name in classes if name in _LABELS_BY_CLASS), "")
        if "field" in classes and len(children) > 1 and children[0].tag == "h3":
            yield Field(label or line(children[0]), children[1])
        elif label and not node.css_first(".field") and node.css_first("li, a[href]"):
            yield Field(label, node)
        else:
            waiting += reversed(children)


def line(node: LexborNode) -> str:
    return " ".join(node.text().split())


def slug_of(link: LexborNode) -> str:
    return slug_in(link.attributes.get("href") or "")


def slug_in(address: str) -> str:
    """Take the slug alone: the host in AtoM's addresses comes from a setting, often a wrong one."""
    path = address.partition("#")[0].partition("?")[0]
    return unquote(path.rstrip("/").rpartition("/")[2].partition(";")[0])
