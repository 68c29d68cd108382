"""Reading any platform's page for people, which may be cut short, hostile or a challenge."""

import re
from collections import Counter, defaultdict

from selectolax.lexbor import LexborHTMLParser

from harvest.challenges import is_challenge
from harvest.errors import BlockedError, TooLargeError
from harvest.reply import Reply

MAX_DEPTH = 2000
MAX_TAGS = 500_000
MAX_ATTRIBUTES = 1000

_SMALL_PAGE = 10_000
"""With so few characters, no page can be costly."""
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*+)([^>]*+)",
    re.IGNORECASE | re.DOTALL,
)
_QUOTED = re.compile(r"\"[^\"]*+(?:\"|\Z)|'[^']*+(?:'|\Z)")
_NEED_NO_END = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "wbr"}
    | {"source", "track", "p", "li", "dd", "dt", "tr", "td", "th", "option", "a", "path"}
)
_REOPENED = frozenset(
    {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
)
"""Left open, these are copied into every later paragraph, unless they are alike."""


def parse_html(markup: str) -> LexborHTMLParser:
    if len(markup) > _SMALL_PAGE and (excess := _excess(markup)):
        raise TooLargeError(f"The catalogue sent a page {excess}, which Sheaf does not read.")
    return LexborHTMLParser(markup)


def _excess(markup: str) -> str | None:
    """The parser's time grows with the square of the depth, and of one tag's attributes."""
    unclosed: Counter[str] = Counter()
    reopened: dict[str, dict[str, None]] = defaultdict(dict)
    depth = tags = copies = 0
    for tag in _TAG.finditer(markup):
        _, closes, name, attributes = tag.groups("")
        if (tags := tags + 1 + copies) > MAX_TAGS:
            return f"of over {MAX_TAGS:,} tags"
        is_long = len(attributes) > MAX_ATTRIBUTES
        if is_long and len(_QUOTED.sub(" ", attributes).split()) > MAX_ATTRIBUTES:
            return f"with over {MAX_ATTRIBUTES:,} attributes in a tag"
        if not name or (name := name.lower()) in _NEED_NO_END or (closes and not unclosed[name]):
            continue
        step = -1 if closes else 1
        unclosed[name] += step
        if (depth := depth + step) > MAX_DEPTH:
            return f"nested over {MAX_DEPTH:,} deep"
        if name in _REOPENED:
            alike = reopened[name]
            copies -= len(alike)
            if not closes:
                alike[attributes] = None
            elif alike:
                alike.popitem()
            copies += len(alike)
    return None


def is_cut(reply: Reply) -> bool:
    """A page that fails halfway has already answered 200. It opens a document and never ends it."""
    markup = reply.body.lower()
    return b"<html" in markup and b"</html>" not in markup and b"</body>" not in markup


def refuse_challenge(reply: Reply) -> None:
    """Only for a page that the platform did not make, since a record can speak of captchas."""
    if is_challenge(reply.body, reply.headers, by_hints=True):
        raise BlockedError(
            f"{reply.url.netloc.decode()} answered with a bot challenge, which Sheaf does not "
            "solve. Ask its operator to exempt this machine's address."
        )
