"""Sickle, on our client and with one strict parse a page.

As shipped, it parses in recovery mode, so a cut page passes for the end of a list.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from lxml import etree

from harvest.challenges import is_challenge
from harvest.client import Client, Headers
from harvest.errors import BadReplyError, BlockedError, PassingError
from harvest.reply import Reply
from harvest.xml import Element, NotXmlError, parse_xml

# Sickle's source has an invalid escape, which Python reports when it first compiles it.
with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
    from sickle import Sickle, oaiexceptions
    from sickle.iterator import OAIResponseIterator

OAI = "{http://www.openarchives.org/OAI/2.0/}"

UNKNOWN_SET = "Sets that are mistyped or deleted"
PROTOCOL_ERRORS: tuple[type[Exception], ...] = tuple(
    kind for kind in vars(oaiexceptions).values() if isinstance(kind, type)
)


class OaiError(BadReplyError):
    """The repository answered with one of the protocol's error codes, or an invented one."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"The repository answered {code}: {message.strip()[:200] or 'no reason'}")
        self.code = code
        self.names_unknown_set = "OAI set is not known" in message
        """AtoM's answer, in place of `noRecordsMatch`, once a set's top record is deleted."""


class RefusedError(BlockedError):
    """A plain 401 or 403, with no sign of a bot challenge."""


class NotOaiError(BadReplyError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Answer:
    content: Element
    """The element that is named after the verb."""
    date: str
    token: str
    size: int | None
    retried: bool
    repaired: bool
    xml: Element
    """All that Sickle sees: it searches at any depth, and a record can reuse envelope names."""


class Endpoint(Sickle):  # type: ignore[misc]
    def __init__(self, client: Client, url: str, headers: Headers | None = None) -> None:
        super().__init__(url, iterator=OAIResponseIterator)
        self.client = client
        self.headers = headers
        self._wants_prefix = False

    def ask(self, verb: str, *, attempts: int | None = None, **arguments: str) -> Answer:
        """Send a verb that has one answer."""
        return next(self.answers(verb, arguments, attempts=attempts))

    def answers(
        self, verb: str, arguments: dict[str, str], token: str = "", attempts: int | None = None
    ) -> Iterator[Answer]:
        """Follow a list's tokens to its end."""
        first = {"resumptionToken": token} if token else arguments
        requests = _Requests(self, arguments.get("metadataPrefix"), attempts)
        try:
            yield from self.iterator(requests, {"verb": verb, **first})
        except PROTOCOL_ERRORS as error:
            raise OaiError(requests.error_code, str(error)) from None

    def fetch(self, params: dict[str, str], prefix: str | None, attempts: int | None) -> Answer:
        def get(params: dict[str, str]) -> Answer:
            return self.client.get(
                self.endpoint,
                params,
                headers=self.headers,
                attempts=attempts,
                read=lambda reply: _answer(reply, params),
            )

        if "resumptionToken" not in params or prefix is None:
            return get(params)
        if not self._wants_prefix and _error_code(answer := get(params)) != "badArgument":
            return answer
        # Against the protocol, some servers demand the prefix beside the token.
        answer = get({**params, "metadataPrefix": prefix})
        self._wants_prefix = _error_code(answer) != "badArgument"
        return answer


class _Requests:
    """What Sickle's iterator calls for each page of one list. Lists can run side by side."""

    def __init__(self, endpoint: Endpoint, prefix: str | None, attempts: int | None) -> None:
        self.oai_namespace = endpoint.oai_namespace
        self.error_code = ""
        self._fetch = partial(endpoint.fetch, prefix=prefix, attempts=attempts)

    def harvest(self, **params: Any) -> Answer:
        answer = self._fetch({"verb": params.pop("verb"), **params})
        self.error_code = _error_code(answer)
        return answer


def text_of(parent: Element, name: str) -> str:
    return (parent.findtext(OAI + name) or "").strip()


def _error_code(answer: Answer) -> str:
    error = answer.xml.find(OAI + "error")
    return "" if error is None else error.get("code", "")


def _answer(reply: Reply, params: dict[str, str]) -> Answer:
    """Read the body before the status: InvenioRDM sends routine errors as 422."""
    verb, mid_list = params["verb"], "resumptionToken" in params
    try:
        root, repaired = parse_xml(reply.body)
    except NotXmlError:
        raise _not_oai(reply, mid_list) from None
    if root.tag != OAI + "OAI-PMH":
        raise _not_oai(reply, mid_list)
    controls = etree.Element("controls")
    content, error = root.find(OAI + verb), root.find(OAI + "error")
    token, size = "", ""
    if error is not None:
        code = error.get("code", "").strip()[:40] or "an error with no code"
        etree.SubElement(controls, OAI + "error", code=code).text = error.text
    elif content is None:
        raise PassingError(f"its answer to {verb} has neither a result nor an error", broken=True)
    else:
        # A few servers put the token beside the list rather than in it.
        for holder in (content, root):
            for ending in holder.iterchildren(OAI + "resumptionToken", reversed=True):
                token = token or (ending.text or "").strip()
                size = size or ending.get("completeListSize", "").strip()
        etree.SubElement(controls, OAI + "resumptionToken").text = token
    return Answer(
        content=controls if content is None else content,
        date=text_of(root, "responseDate"),
        token=token,
        size=int(size) if size.isascii() and size.isdigit() and len(size) < 13 else None,
        retried=reply.retried,
        repaired=repaired,
        xml=controls,
    )


def _not_oai(reply: Reply, mid_list: bool) -> Exception:
    where = f"{reply.url.netloc.decode()}{reply.url.path}"
    start = reply.body[:65536].lower()
    begun = b"oai-pmh" in start and b"<html" not in start[:1024]
    advice = "Ask its operator to let this harvester in."
    if not begun and is_challenge(start, reply.headers, by_hints=True) and reply.status != 404:
        return BlockedError(f"{where} answered with a bot challenge. {advice}")
    if reply.status in (401, 403):
        return RefusedError(f"{where} refused access ({reply.status}). {advice}")
    if reply.status != 200 and mid_list:
        # The address worked a moment ago, so this is most likely a server being restarted.
        return PassingError(f"it answered {reply.status} in mid-list", broken=True)
    if reply.status != 200:
        return NotOaiError(f"{where} answered {reply.status}, not OAI-PMH.", reply.status)
    if begun or not start.strip():
        return PassingError("a page was cut short or is not well-formed XML", broken=True)
    kind = "an HTML page" if b"<html" in start or b"<!doctype html" in start else "something else"
    return PassingError(f"{reply.url.path} sent {kind} in place of OAI-PMH")
