"""Reading a URL's parameters, and making the URL of a neighbouring view."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import starmap
from typing import NamedTuple, Self
from urllib.parse import quote_plus

from starlette.requests import Request

from index.errors import UsageError

MAX_PARAMETERS = 60


def whole_number(name: str, text: str, least: int = 1, most: int = 10**9) -> int:
    if not (re.fullmatch(r"-?\d{1,10}", text) and least <= int(text) <= most):
        raise UsageError(f"Give {name} as a whole number from {least:,} to {most:,}.")
    return int(text)


@lru_cache(maxsize=256)
def _encoded(name: str, value: str) -> str:
    """A page of results repeats its parameters in a hundred links."""
    return f"{quote_plus(name)}={quote_plus(value)}"


class Parameters:
    """The parameters that have a value. A form sends its empty fields too."""

    def __init__(self, path: str, pairs: Iterable[tuple[str, str]]) -> None:
        self.path = path
        self.pairs = list(pairs)

    @classmethod
    def of(cls, request: Request, path: str) -> Self:
        given = request.query_params.multi_items()
        if len(given) > MAX_PARAMETERS:
            raise UsageError(f"An address takes at most {MAX_PARAMETERS} parameters.")
        return cls(
            path, dict.fromkeys((name, value.strip()) for name, value in given if value.strip())
        )

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.pairs if key == name]

    def text(self, name: str) -> str:
        return (self.all(name) or [""])[-1]

    def number(self, name: str, least: int = 1, most: int = 10**9) -> int | None:
        return whole_number(name, text, least, most) if (text := self.text(name)) else None

    @property
    def page(self) -> int:
        return self.number("page") or 1

    def without(self, *names: str) -> Self:
        """Any change starts again from the first page."""
        return type(self)(self.path, (p for p in self.pairs if p[0] not in (*names, "page")))

    def setting(self, name: str, value: object) -> str:
        return self.without(name).adding(name, value)

    def adding(self, name: str, value: object) -> str:
        return f"{self._first_page}{_encoded(name, str(value))}"

    def dropping(self, name: str, value: str) -> str:
        return type(self)(self.path, (p for p in self.without().pairs if p != (name, value))).url()

    def url(self, suffix: str = "") -> str:
        return (
            self.path
            + suffix
            + (f"?{'&'.join(starmap(_encoded, self.pairs))}" if self.pairs else "")
        )

    @cached_property
    def _first_page(self) -> str:
        first = self.without()
        return first.url() + ("&" if first.pairs else "?")


class Paging(NamedTuple):
    parameters: Parameters
    size: int
    total: int

    @property
    def page(self) -> int:
        return self.parameters.page

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)

    def url(self, page: int) -> str:
        return self.parameters.adding("page", page) if page > 1 else self.parameters.without().url()
