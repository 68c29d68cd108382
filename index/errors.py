"""The root of every failure that Sheaf can explain to its user in one line.

SheafError            the work failed (exit code 1)
├── UsageError        the request was wrong; the message says what to do (exit code 2)
│   └── BadCursorError
└── NotFoundError     no such public record, file or page; hidden reads the same as missing
"""


class SheafError(Exception):
    pass


class UsageError(SheafError):
    pass


class NotFoundError(SheafError):
    pass


class BadCursorError(UsageError):
    def __init__(self) -> None:
        super().__init__("That cursor is not one of ours. Pass `next_cursor` as given, or none.")
