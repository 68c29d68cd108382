"""What SHEAF_SEARCH_URL says."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from index.errors import UsageError

_NAME = re.compile("[a-z0-9][a-z0-9_]{0,59}")
"""With no hyphen, so that one mirror's `NAME-*` never matches another's indexes."""


class Address(NamedTuple):
    origin: str
    login: tuple[str, str] | None
    name: str


def read_address(url: str) -> Address:
    try:
        parts = urlsplit(url.strip())
        name = parts.path.strip("/") or "sheaf"
        # An unescaped / ? or # would make part of the password a host name, to be looked up.
        plain = _NAME.fullmatch(name) and not (parts.query or parts.fragment)
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            login = unquote(parts.username or ""), unquote(parts.password or "")
            origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
            return Address(origin, login if parts.username else None, name)
    except ValueError:
        pass
    raise UsageError(
        "Write SHEAF_SEARCH_URL as https://USER:PASSWORD@HOST:9200/NAME, with any / ? or # in the "
        "password as %2F, %3F or %23. NAME is optional: small letters, digits and _."
    )
