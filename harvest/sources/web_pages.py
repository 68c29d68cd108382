"""Reading any platform's page for people, which may be cut short, hostile or a challenge."""

import re

from selectolax.lexbor import LexborHTMLParser

from harvest.errors import BadReplyError, BlockedError
from harvest.reply import Reply
from harvest.sources.oai.endpoint import CHALLENGE_SIGNS

MAX_DEPTH = 2000
_NESTING = re.compile(r"<(/?)(?:div|ul|ol|dl|span|section|blockquote|table)\b", re.IGNORECASE)


def parse_html(markup: str) -> LexborHTMLParser:
    """The parser's time grows with the square of the depth, so that is counted first."""
    depth = 0
    for closes in _NESTING.findall(markup):
        if (depth := max(0, depth + (-1 if closes else 1))) > MAX_DEPTH:
            raise BadReplyError(f"The catalogue sent a page nested over {MAX_DEPTH:,} deep.")
    return LexborHTMLParser(markup)


def is_cut(reply: Reply) -> bool:
    """A page that fails halfway has already answered 200. It opens a document and never ends it."""
    markup = reply.body.lower()
    return b"<html" in markup and b"</html>" not in markup and b"</body>" not in markup


def refuse_challenge(reply: Reply) -> None:
    """Only for a page that the platform did not make, since a record can speak of captchas."""
    start = reply.body[:65536].lower()
    if "cf-mitigated" in reply.headers or any(sign in start for sign in CHALLENGE_SIGNS):
        raise BlockedError(
            f"{reply.url.netloc.decode()} answered with a bot challenge, which Sheaf does not "
            "solve. Ask its operator to exempt this machine's address."
        )
