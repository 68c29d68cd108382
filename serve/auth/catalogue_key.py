"""`SHEAF_AUTH=catalogue-key`: a person is whoever their catalogue says that their key is."""

from collections.abc import Iterable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import BaseRoute

from harvest.catalogue import Catalogue
from harvest.errors import UpstreamError
from harvest.keys import HEADERS, check_key
from index.errors import UsageError
from serve.auth.authority import Authority
from serve.auth.caller import Caller, person_of
from serve.auth.identity import BadTokenError, Identity, entitlements
from serve.auth.recent import Recent
from serve.auth.tokens import LIFETIMES, PREFIX
from serve.web.links import site_url
from serve.web.site import Site
lazy from serve.auth.key_pages import key_page_routes
lazy from serve.auth.oauth import Provider, oauth_routes

RETEST_SECONDS = 300
RETEST_IN_OUTAGE_SECONDS = 60


class KeyAuthority(Authority):
    def __init__(self, site: Site) -> None:
        super().__init__(site)
        settings, keyed = self.app.settings, self._keyed()
        if unfit := [name for name in settings.sign_in_catalogues if name not in keyed]:
            raise UsageError(
                f"sign_in_catalogues names {', '.join(unfit)}, but the catalogues with personal "
                f"keys are: {', '.join(keyed) or 'none'}."
            )
        # Anyone can get a key to a public repository that happens to be mirrored here.
        self.own = settings.sign_in_catalogues or (list(keyed) if len(keyed) == 1 else [])
        if settings.require_sign_in and not self.own:
            raise UsageError("Set sign_in_catalogues to say whose keys open this closed server.")
        self._tested: Recent[Identity] = Recent()
        self._last_verdict: Recent[Identity | None] = Recent()

    def issuer(self) -> str:
        return site_url(self.app)

    def routes(self) -> list[BaseRoute]:
        provider = Provider(self)
        return [*oauth_routes(provider), *key_page_routes(provider)]

    def catalogues(self) -> dict[str, Catalogue]:
        """Those whose keys sign in."""
        settings, keyed = self.app.settings, self._keyed()
        if settings.sign_in_catalogues or settings.require_sign_in:
            return {name: keyed[name] for name in self.own if name in keyed}
        return keyed

    def scopes_of(self, identity: Identity) -> frozenset[str]:
        if not self.stands(identity):
            return frozenset()
        return entitlements(identity, self.app.settings, self.own)

    def stands(self, identity: Identity) -> bool:
        catalogue = self.catalogues().get(identity.catalogue)
        return catalogue is not None and catalogue.url == identity.catalogue_url

    def identify(self, catalogue: str, key: str) -> Identity | None:
        """Ask the catalogue now. None if it refuses the key."""
        if key.startswith(PREFIX):
            return None
        with self.app.client(catalogue) as client:
            if (holder := check_key(client, key)) is None:
                return None
            roles = tuple(f"role:{catalogue}/{role}" for role in holder.roles)
            url = client.catalogue.url
        return Identity(person_of(key), roles, catalogue, url, holder.staff, key)

    async def bearer(self, token: str, request: Request) -> Caller:
        # A token of ours that has expired must not travel to a catalogue as if it were a key.
        if token.startswith(PREFIX):
            grant = await run_in_threadpool(self.tokens.find, "access", token)
            if grant is None or not self.stands(grant.identity):
                raise BadTokenError("The token is unknown or has expired. Sign in again.")
            return self._caller(grant.identity, grant.scopes)
        catalogue, key = self._addressed(token)
        if (identity := self._tested.get(catalogue.name, catalogue.url, key)) is None:
            self.count_attempt(request)
            identity = await self.waiting(self._retested, catalogue, key)
        return self._caller(identity, self.scopes_of(identity))

    def _retested(self, catalogue: Catalogue, key: str) -> Identity:
        """In an outage a good key lasts as long as an access token, so that its holder can still
        read, and their proposals are kept as unsent.
        """
        subject = catalogue.name, catalogue.url, key
        last = self._last_verdict.get(*subject)
        try:
            identity = self.identify(catalogue.name, key)
        except UpstreamError:
            if last is None:
                raise
            self._tested.keep(last, RETEST_IN_OUTAGE_SECONDS, *subject)
            return last
        # Wrong guesses are not kept, or they could crowd out the good keys.
        if identity or last:
            self._last_verdict.keep(identity, LIFETIMES["access"], *subject)
        if identity is None:
            raise BadTokenError("The catalogue refused that key.")
        self._tested.keep(identity, RETEST_SECONDS, *subject)
        return identity

    def _addressed(self, token: str) -> tuple[Catalogue, str]:
        """Trying a key on each catalogue in turn would hand it to those it does not belong to."""
        catalogues = self.catalogues()
        name, colon, key = token.partition(":")
        if colon and name in catalogues:
            return catalogues[name], key
        if len(catalogues) == 1 and not colon:
            return next(iter(catalogues.values())), token
        raise BadTokenError("Send a key as CATALOGUE:KEY, naming a catalogue whose keys sign in.")

    def _caller(self, identity: Identity, granted: Iterable[str]) -> Caller:
        scopes = self.scopes_of(identity).intersection(granted)
        return Caller(identity.person, scopes, partial(_own_key, identity))

    def _keyed(self) -> dict[str, Catalogue]:
        return {
            name: catalogue
            for name, catalogue in self.app.catalogues().items()
            if catalogue.kind in HEADERS and catalogue.trial_until is None
        }


def _own_key(identity: Identity, catalogue: Catalogue) -> str:
    if (catalogue.name, catalogue.url) != (identity.catalogue, identity.catalogue_url):
        raise UsageError(
            f"You signed in with a key to {identity.catalogue}, which is never sent to "
            f"{catalogue.name}. Sign in again with a key to that catalogue."
        )
    return identity.key
