"""A person's own key to a catalogue: the header that carries it, and the test that it works."""

from collections.abc import Callable
from typing import Any, NamedTuple

from harvest.catalogue import Catalogue, Kind
from harvest.client import Client
from harvest.errors import BadReplyError, UnavailableError
from index.errors import UsageError

MAX_KEY_LENGTH = 8192

HEADERS: dict[Kind, tuple[str, str]] = {
    "atom": ("REST-API-Key", ""),
    "atom-ahg": ("X-API-Key", ""),
    "openric": ("X-API-Key", ""),
    "invenio": ("Authorization", "Bearer "),
}
"""The platforms that have personal keys, with the header and what precedes the key in it."""


class KeyHolder(NamedTuple):
    staff: bool
    """The catalogue says so. Stock AtoM never does."""
    roles: tuple[str, ...] = ()


def could_be_key(secret: str) -> bool:
    return 0 < len(secret) <= MAX_KEY_LENGTH and all("!" <= letter <= "~" for letter in secret)


def key_header(kind: Kind, secret: str) -> dict[str, str]:
    """Pass this as `key=` to `Client.get` or `Client.send`, so that it follows no redirect."""
    if kind not in HEADERS:
        raise UsageError(f"A catalogue of kind {kind} has no personal keys.")
    if not could_be_key(secret):
        raise UsageError("That key holds characters that no key has. Copy it again.")
    name, scheme = HEADERS[kind]
    return {name: scheme + secret}


def site_of(catalogue: Catalogue) -> str:
    """What its `/api` lies under, though a `url` written by hand may include that."""
    return catalogue.url.rstrip("/").removesuffix("/api")


def check_key(client: Client, secret: str) -> KeyHolder | None:
    """None if the catalogue refuses the key. `UpstreamError` if it gave no clear answer."""
    if not could_be_key(secret):
        return None
    catalogue = client.catalogue
    header, site = key_header(catalogue.kind, secret), site_of(catalogue)

    def ask(path: str, sign: str) -> _Answer:
        # One try, so that one person's spent quota makes nobody else wait.
        reply = client.send("GET", site + path, headers={"Accept": "application/json"}, key=header)
        if reply.status == 429 or (reply.status >= 500 and reply.status != 501):
            raise UnavailableError(
                f"{reply.url.host} answered {reply.status} to the test of a key. Try again later."
            )
        is_json = "json" in reply.headers.get("content-type", "")
        body = reply.json() if is_json and reply.status == 200 else None
        # Sign-in forms and bot challenges answer 200 and 403 too, but not in the API's own words.
        refused = reply.status == 401 or (reply.status == 403 and is_json)
        return _Answer(
            body if isinstance(body, dict) and body.get(sign) is not None else None, refused
        )

    answer, holder = _TESTS[catalogue.kind](ask)
    if answer.body is None and not answer.refused:
        raise BadReplyError(f"{catalogue.name} offers no API that can test a key.")
    return holder if answer.body else None


class _Answer(NamedTuple):
    body: dict[str, Any] | None
    refused: bool


_Ask = Callable[[str, str], _Answer]


def _atom(ask: _Ask) -> tuple[_Answer, KeyHolder]:
    return ask("/api", "version"), KeyHolder(staff=False)


def _atom_ahg(ask: _Ask) -> tuple[_Answer, KeyHolder]:
    if (own := ask("/api/v2/proposals?mine=1&count=1", "data")).body:
        return own, KeyHolder(staff=True)
    return ask("/api/v2/descriptions?limit=1", "data"), KeyHolder(staff=False)


def _openric(ask: _Ask) -> tuple[_Answer, KeyHolder]:
    # Records need no key, so reading one would prove nothing.
    own = ask("/api/ric/v1/proposals?mine=1&count=1", "results")
    reviews = own.body and ask("/api/ric/v1/proposals?mine=0&count=1", "results").body
    return own, KeyHolder(staff=bool(reviews))


def _invenio(ask: _Ask) -> tuple[_Answer, KeyHolder]:
    me = ask("/api/me", "id")
    listed = (me.body or {}).get("roles") or ()
    roles = tuple(str(role.get("name")) for role in listed if isinstance(role, dict))
    return me, KeyHolder("admin" in roles, roles)


_TESTS = {"atom": _atom, "atom-ahg": _atom_ahg, "openric": _openric, "invenio": _invenio}
