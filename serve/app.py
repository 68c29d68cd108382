"""What a command, a tool or a page works with: one home, its settings and its mirror."""

import logging
from functools import cached_property
from pathlib import Path

from harvest.catalogue import Catalogue
from index.errors import UsageError
from serve.cluster_settings import revealed
from serve.settings import FILE_NAME, default_home, load_settings
lazy from harvest.client import Client
lazy from index.mirror import Mirror

log = logging.getLogger(__name__)

LIVE_ATTEMPTS = 2
"""Someone is waiting for a live request, so it gives up sooner than a harvest."""


class App:
    def __init__(self, home: Path | None = None, *, over_http: bool = False) -> None:
        self.home = home or default_home()
        self.over_http = over_http
        """True in `sheaf serve`, whose callers are not the operator."""
        self._read_at = self._file_version()
        self.settings = load_settings(self.home)
        self._catalogues = self.settings.catalogues

    @cached_property
    def mirror(self) -> Mirror:
        return Mirror(
            self.home,
            max_age_days=self.settings.max_age if self.over_http else None,
            database_url=revealed(self.settings.database_url),
            search_url=revealed(self.settings.search_url),
        )

    def catalogues(self) -> dict[str, Catalogue]:
        """The catalogues in `sheaf.toml` now, so that a running server needs no restart."""
        if (version := self._file_version()) != self._read_at:
            try:
                self._catalogues = load_settings(self.home).catalogues
            except UsageError as error:
                log.warning("Keeping the catalogues as they were. %s", error)
            self._read_at = version
        return self._catalogues

    def catalogue(self, name: str) -> Catalogue:
        known = self.catalogues()
        if name not in known:
            raise UsageError(f"No catalogue {name!r}. There are: {', '.join(known) or 'none'}.")
        return known[name]

    def client(self, name: str) -> Client:
        """A guarded client for a live request to one catalogue. Close it after use."""
        impatient = self.settings.model_copy(update={"max_wait": min(self.settings.max_wait, 20)})
        return Client(self.catalogue(name), impatient, attempts=LIVE_ATTEMPTS)

    def _file_version(self) -> tuple[int, int] | None:
        try:
            status = (self.home / FILE_NAME).stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_size
