"""Reading a repository's JSON, whose shape no version or plug-in promises."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from harvest.errors import BadReplyError, BlockedError, PassingError, TooLargeError
from harvest.reply import Reply
from harvest.source import HIDDEN_STATUSES

Json = dict[str, Any]

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NOT_OFFERED = frozenset({204, 404, 405, 501})
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<")


def dig(node: object, *path: str) -> Any:
    for key in path:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def text_at(node: object, *path: str) -> str:
    found = dig(node, *path)
    return str(found) if type(found) in (str, int) else ""


def objects_at(node: object, *path: str) -> list[Json]:
    found = dig(node, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def is_page_for_people(reply: Reply) -> bool:
    """A proxy's refusal, a challenge or a maintenance page, none of which speaks for a record."""
    return _MARKUP_START.match(reply.body) is not None


def document(reply: Reply) -> Json:
    """Read a 200 answer. Meant as the client's `read`, so that a cut one is fetched again."""
    host = reply.url.host
    if reply.status in (401, 403) or (reply.status < 300 and is_page_for_people(reply)):
        raise BlockedError(
            f"{host} answered {reply.status} with a refusal, a sign-in form or a bot challenge "
            "in place of its API. Ask its operator to let Sheaf read the API as a visitor."
        )
    if reply.status != 200:
        raise BadReplyError(f"{host} answered {reply.status} at {reply.url.path}. Check its `url`.")
    try:
        found = reply.json()
    except TooLargeError:
        raise
    except BadReplyError as error:
        raise PassingError("a page was cut short", broken=True) from error
    if not isinstance(found, dict):
        raise BadReplyError(f"{host} sent JSON of an unknown shape at {reply.url.path}.")
    return found


def document_unless_hidden(reply: Reply) -> Json | None:
    """Read one object. None if the platform itself refuses it or does not know it."""
    refused = reply.status in HIDDEN_STATUSES and not is_page_for_people(reply)
    return None if refused else document(reply)


def document_if_offered(reply: Reply) -> Json | None:
    """Read a route that a site may lack, whose absence its web server words as it likes."""
    return None if reply.status in NOT_OFFERED else document_unless_hidden(reply)


def document_if_any(reply: Reply) -> Json | None:
    """Read an answer from a site that may be another platform altogether."""
    return (object_in(reply) or None) if reply.status == 200 else None


def object_in(reply: Reply) -> Json:
    """The body, whatever the status. Empty if it is no JSON object."""
    try:
        found = reply.json()
    except BadReplyError:
        return {}
    return found if isinstance(found, dict) else {}


def mark_of(reply: Reply, overlap: timedelta) -> str | None:
    """A moment shortly before this answer, by the server's own clock."""
    try:
        moment = parsedate_to_datetime(reply.headers.get("date", ""))
    except ValueError, OverflowError:
        return None
    sent: datetime = moment.astimezone(UTC) if moment.tzinfo else moment
    return f"{sent - overlap:%Y-%m-%dT%H:%M:%SZ}"
