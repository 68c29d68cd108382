"""The person behind the current tool call, and their own key to a catalogue."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from hashlib import sha256
from typing import NamedTuple

from harvest.catalogue import Catalogue
from index.errors import UsageError
from serve.app import App

SCOPE_KEY = "sheaf.caller"
"""Where the gate leaves the `Caller` in an ASGI scope."""


class StaffKey(NamedTuple):
    secret: str
    person: str
    """A lasting hash that tells one person's proposals and allowance from another's."""

    def __repr__(self) -> str:
        return f"StaffKey(person={self.person!r})"


def _no_key(catalogue: Catalogue) -> str:
    raise UsageError("Sign in to use your catalogue key.")


class Caller(NamedTuple):
    """Someone who calls over HTTP."""

    person: str = ""
    scopes: frozenset[str] = frozenset()
    key_for: Callable[[Catalogue], str] = _no_key


ANONYMOUS = Caller()

current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)
"""None over stdio, where the caller is the operator."""

keys_used: ContextVar[set[str]] = ContextVar("keys_used")
"""The catalogues whose key the current call was given, which its arguments need not name."""


def person_of(secret: str) -> str:
    """The same over stdio and HTTP, so that one allowance covers both."""
    return sha256(secret.encode(errors="replace")).hexdigest()[:32]


def key_variable(catalogue: str) -> str:
    return f"SHEAF_STAFF_KEY_{catalogue.upper().replace('-', '_')}"


def key_in_environment(catalogue: str) -> str:
    return os.environ.get(key_variable(catalogue), "").strip()


def staff_key(app: App, catalogue: str) -> StaffKey:
    """The caller's own key to this catalogue. It is never used to harvest."""
    key = _find_key(app, app.catalogue(catalogue))
    keys_used.get(set()).add(catalogue)
    return key


def _find_key(app: App, wanted: Catalogue) -> StaffKey:
    catalogue = wanted.name
    # Someone other than the operator chose a trial's name and address.
    if wanted.trial_until is not None:
        raise UsageError(f"{catalogue} is a trial catalogue, which can only be read.")
    if app.over_http:
        caller = current_caller.get() or ANONYMOUS
        return StaffKey(caller.key_for(wanted), caller.person)
    variable = key_variable(catalogue)
    if not (secret := key_in_environment(catalogue)):
        raise UsageError(f"Set {variable} to your own key for {catalogue}, and restart Sheaf.")
    lasting = (other for other in app.catalogues().values() if other.trial_until is None)
    if len({other.url for other in lasting if key_variable(other.name) == variable}) > 1:
        raise UsageError(f"{variable} could be the key of two catalogues. Rename one of them.")
    return StaffKey(secret, person_of(secret))
