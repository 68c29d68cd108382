"""What can go wrong with a catalogue. The type says whether trying again can help.

UpstreamError
├── PassingError       an outage, a cut page, a rate limit: the client retries it
├── UnavailableError   it kept happening; a later run may succeed
├── BlockedError       a 403, a bot challenge or a refused key: stop and ask the operator
├── ForbiddenUrlError  an address outside the catalogue's origin and file hosts
├── TooLargeError      a reply over the size limit
└── BadReplyError      a well-delivered answer that makes no sense
"""

from index.errors import SheafError


class UpstreamError(SheafError):
    pass


class PassingError(UpstreamError):
    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnavailableError(UpstreamError):
    pass


class BlockedError(UpstreamError):
    pass


class ForbiddenUrlError(UpstreamError):
    pass


class TooLargeError(UpstreamError):
    pass


class BadReplyError(UpstreamError):
    pass
