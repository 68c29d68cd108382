"""One home folder's mirror, as every reader and the harvest see it."""

import copy
import re
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from index.errors import NotFoundError, UsageError
from index.store.catalogues import CatalogueState, catalogue_states
from index.store.database import Database, Lock
from index.store.entries import Entry, Store
from index.store.opening import open_private, open_public
lazy from index.search.engines import engine_for
lazy from index.search.records import RecordIndex

DAY = 24 * 3600
MAX_ID_LENGTH = 2000
_OWN_PAGE = re.compile(r"https?://[^/]+/record/([^?#]+).*")
"""A record's page in the reading room, which is what its readers have to paste."""


class Mirror:
    """Safe to share between threads. Any number of processes may open the same home."""

    def __init__(
        self,
        home: Path,
        *,
        max_age_days: float | None = None,
        database_url: str | None = None,
        search_url: str | None = None,
    ) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        self.max_age_days = max_age_days
        self.database_url = database_url
        self.search_url = search_url
        self.shared = database_url is not None
        """Whether the store is in PostgreSQL, where other nodes use it too."""
        self.database = open_public(home, database_url)
        self.store = Store(self.database)
        self.on_read: Callable[[Entry], None] = lambda entry: None
        """Told of each entry that `find` returns. It must not keep the reader waiting."""

    @cached_property
    def private(self) -> Database:
        return open_private(self.home, self.database_url)

    @cached_property
    def index(self) -> RecordIndex:
        return RecordIndex(engine_for(self, "records"), self.store)

    def fenced(self, lock: Lock) -> Mirror:
        """This mirror, but refusing to write once the lock is lost."""
        if not self.shared:
            return self
        twin = copy.copy(self)
        twin.database, twin.private = self.database.fenced(lock), self.private.fenced(lock)
        twin.store = Store(twin.database)
        return twin

    def catalogues(self) -> dict[str, CatalogueState]:
        """Every catalogue, withheld or not."""
        return catalogue_states(self.database)

    def catalogue(self, name: str) -> CatalogueState:
        known = self.catalogues()
        if name not in known:
            raise UsageError(f"No catalogue {name!r}. There are: {', '.join(known) or 'none'}.")
        return known[name]

    def withheld(self) -> frozenset[str]:
        """Catalogues too long unverified to show. Only `sheaf serve` sets such an age."""
        if self.max_age_days is None:
            return frozenset()
        oldest = time.time() - self.max_age_days * DAY
        return frozenset(
            name
            for name, state in self.catalogues().items()
            if state.verified_at is not None and state.verified_at < oldest
        )

    def find(self, reference: str) -> Entry:
        """Look up a record or authority by its id, URL, handle or DOI."""
        reference = reference.strip()
        if reference and len(reference) <= MAX_ID_LENGTH:
            own_page = _OWN_PAGE.fullmatch(reference)
            entry = self.store.get(unquote(own_page[1])) if own_page else None
            entry = entry or self.store.get(reference)
            matches = [entry] if entry else self.store.by_number(self.index.locate(reference))
            withheld = self.withheld()
            # A finding aid's components can share its address, which then means the whole.
            for match in sorted(matches, key=lambda match: match.part_of is not None):
                if match.catalogue not in withheld:
                    self.on_read(match)
                    return match
        raise NotFoundError(
            f"No public record {reference[:200]!r} is in the mirror. Search for it to find its id."
        )

    def close(self) -> None:
        self.database.close()
        if "private" in self.__dict__:
            self.private.close()
