"""What a sign-in established about a person, and the scopes that this entitles them to."""

from collections.abc import Iterable

from msgspec import Struct

from serve.settings import Settings

EVERYDAY = frozenset({"read", "propose", "deposit"})
"""These act with the person's own key, so the catalogue itself decides what they may do."""

STAFF = "staff"


class BadTokenError(Exception):
    """Its message is plain ASCII with no quotes, fit for `WWW-Authenticate`."""


class Identity(Struct, frozen=True):
    person: str
    aliases: tuple[str, ...] = ()
    """Their roles, and anything else that a `grant_*` setting may call them by."""
    catalogue: str = ""
    catalogue_url: str = ""
    """A key is never sent to another address that later takes the same name."""
    catalogue_staff: bool = False
    key: str = ""

    def __repr__(self) -> str:
        return f"Identity(person={self.person!r})"


def entitlements(identity: Identity, settings: Settings, own: Iterable[str] = ()) -> frozenset[str]:
    """`own` names the catalogues whose staff are this server's staff."""
    names = {identity.person, *identity.aliases}
    grants = {
        STAFF: settings.grant_staff,
        "curate": settings.grant_curate,
        "retention": settings.grant_retention,
    }
    scopes = EVERYDAY | {scope for scope, granted in grants.items() if names.intersection(granted)}
    if identity.catalogue_staff and identity.catalogue in own:
        scopes |= {STAFF, "curate"}
    return scopes & {"read", STAFF, *settings.toolsets}
