"""Which repository a call means, and the caller's account there."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote

from pydantic import Field

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.deposits.account import Account
from harvest.deposits.settings import DepositSettings
from harvest.keys import site_of
from harvest.settings import RunSettings
from index.errors import UsageError
from index.mirror import Mirror
from index.records import split_id

Repository = Annotated[
    str | None, Field(description="The InvenioRDM catalogue. Leave it out if there is only one.")
]
DepositId = Annotated[str, Field(description="A draft's or record's id, or its URL or DOI.")]
RequestId = Annotated[str, Field(description="A request's id, or its URL.")]
CommunityId = Annotated[str, Field(description="A community's id, slug or URL.")]
Query = Annotated[
    str, Field(max_length=2000, description="Words, or a query in InvenioRDM's own syntax.")
]

_PLAIN_ID = re.compile(r"\w[\w-]{0,199}")
_PAGE = re.compile(r"/(?:records?|uploads|requests|communities)/([^/]+)")


@dataclass(frozen=True)
class Repositories:
    catalogues: Callable[[], Mapping[str, Catalogue]]
    client: Callable[[str], Client]
    key: Callable[[str], tuple[str, str]]
    """The caller's secret for a catalogue, and a lasting name for the caller."""
    mirror: Callable[[], Mirror]
    limits: DepositSettings
    harvesting: RunSettings
    local: bool
    """The caller is the operator, at this machine."""

    @contextmanager
    def account(self, catalogue: str | None) -> Iterator[Account]:
        name = self._chosen(catalogue)
        secret, person = self.key(name)
        with self.client(name) as client:
            yield Account(client, secret, person, self.mirror())

    @contextmanager
    def holding(
        self, reference: str, catalogue: str | None = None
    ) -> Iterator[tuple[Account, str]]:
        """The account where a record, request or community is, and its id there."""
        name, upstream_id = self.locate(reference, catalogue)
        with self.account(name) as account:
            yield account, upstream_id

    def locate(self, reference: str, catalogue: str | None = None) -> tuple[str, str]:
        reference = reference.strip()
        name, upstream_id = self._split(reference)
        if not _PLAIN_ID.fullmatch(upstream_id):
            raise UsageError(
                f"{reference[:100]!r} is not an id. Ids look like catalogue:ab12c-3de45."
            )
        if name and catalogue and name != catalogue:
            raise UsageError(f"{reference[:100]!r} is not in {catalogue[:40]}.")
        return self._chosen(name or catalogue), upstream_id

    def _split(self, reference: str) -> tuple[str | None, str]:
        for name, catalogue in self._repositories().items():
            site = site_of(catalogue)
            if reference.startswith(f"{site}/"):
                path = re.split(r"[?#]", reference.removeprefix(site))[0]
                if ids := _PAGE.findall(path):
                    return name, unquote(ids[-1])
        if re.match(r"(?i)https?://|doi:10\.|10\.\d+/", reference):
            reference = self.mirror().find(reference).id
        return split_id(reference) if ":" in reference else (None, reference)

    def _repositories(self) -> dict[str, Catalogue]:
        # Anyone may add a trial catalogue, so none is trusted with a key.
        return {
            name: catalogue
            for name, catalogue in self.catalogues().items()
            if catalogue.kind == "invenio" and catalogue.trial_until is None
        }

    def _chosen(self, name: str | None) -> str:
        names = list(self._repositories())
        if not names:
            raise UsageError("No catalogue here is an InvenioRDM. Add one with `sheaf add URL`.")
        if name in names:
            return str(name)
        if not name and len(names) == 1:
            return names[0]
        lead = f"{name[:40]!r} is not an InvenioRDM catalogue" if name else "Name the catalogue"
        raise UsageError(f"{lead}. Use one of these, also before an id: {', '.join(names)}.")
