"""The person behind the current tool call, and their own key to a catalogue."""

import os
from typing import NamedTuple

from index.errors import UsageError
from serve.app import App


class StaffKey(NamedTuple):
    secret: str
    person: str
    """A lasting hash that tells one person's proposals and allowance from another's."""

    def __repr__(self) -> str:
        return f"StaffKey(person={self.person!r})"


def staff_key(app: App, catalogue: str) -> StaffKey:
    """The caller's own key to this catalogue. It is never used to harvest."""
    from hashlib import sha256

    if app.over_http:
        raise UsageError("Sign in to use your catalogue key.")
    variable = f"SHEAF_STAFF_KEY_{catalogue.upper().replace('-', '_')}"
    if not (secret := os.environ.get(variable, "").strip()):
        raise UsageError(f"Set {variable} to your own key for {catalogue}, and restart Sheaf.")
    return StaffKey(secret, sha256(secret.encode()).hexdigest()[:32])
