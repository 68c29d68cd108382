"""What can go wrong with a catalogue. The type says whether trying again can help.

UpstreamError
├── PassingError       an outage, a cut page, a rate limit: the client retries it
├── UnavailableError   it kept happening; a later run may succeed
│   └── BrokenPageError    the server is up, but this one reply is always an error or cut
├── BlockedError       a 403, a bot challenge or a refused key: stop and ask the operator
├── ForbiddenUrlError  an address outside the catalogue's origin and file hosts
├── EndlessListError   a list with no end in sight
└── BadReplyError      a well-delivered answer that makes no sense
    └── TooLargeError      a reply past a limit of size or nesting

StoppedError is no fault of the catalogue: the run was asked to end.
"""

from index.errors import SheafError


class UpstreamError(SheafError):
    pass


class PassingError(UpstreamError):
    """Its message is a clause: "the page was cut short"."""

    def __init__(
        self, message: str, *, retry_after: float | None = None, broken: bool = False
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.broken = broken


class UnavailableError(UpstreamError):
    pass


class BrokenPageError(UnavailableError):
    pass


class BlockedError(UpstreamError):
    pass


class ForbiddenUrlError(UpstreamError):
    def __init__(self, message: str, url: str = "") -> None:
        super().__init__(message)
        self.url = url


class EndlessListError(UpstreamError):
    pass


class BadReplyError(UpstreamError):
    pass


class TooLargeError(BadReplyError):
    pass


class StoppedError(SheafError):
    def __init__(self) -> None:
        super().__init__("The harvest was interrupted. The next run carries on from here.")
