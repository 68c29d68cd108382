"""Listings only nominate. Every stored field comes from the page that a visitor gets."""

from collections.abc import Iterator

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BlockedError
from harvest.source import Batch, Check, Found, Source
from harvest.sources.atom.detection import find_site
from harvest.sources.atom.listing import batches_without_oai, oai_batches, oai_name
from harvest.sources.atom.records import is_signed_in, read_authority, read_description
from harvest.sources.atom.site import Site
from harvest.sources.oai.endpoint import UNKNOWN_SET
from harvest.sources.siblings import Siblings
from index.errors import UsageError
from index.records import Item, Record

WITHOUT_OAI = (
    "Its OAI-PMH is off or closed to visitors, so each harvest reads every record again. "
    "Its operator can enable arOaiPlugin."
)
SETS_NEED_OAI = "Sets need AtoM's OAI-PMH, which this site does not offer. Leave the set out."


class AtomSource(Source):
    recheck_days: float | None = 7
    """A changed access rule or a renamed term can show on the page alone."""
    hides_fields = True

    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        self.site = Site(client, catalogue.url)
        self.siblings = Siblings(self.site.children)
        self.has_oai = False

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        if (found := find_site(wanted.url, client)) is None:
            return None
        site, name = found
        listed_as = oai_name(site)
        if listed_as is not None:
            for spec in wanted.sets:
                if UNKNOWN_SET in next(oai_batches(site, [spec])).notes:
                    raise UsageError(
                        f"This AtoM has no set {spec!r}. Give the OAI identifier of a top-level "
                        f"record, as listed at {site.base}/;oai?verb=ListSets"
                    )
            return Found(site.base, name or listed_as, "AtoM, with OAI-PMH")
        if wanted.sets:
            raise UsageError(SETS_NEED_OAI)
        return Found(site.base, name, "AtoM", notes=[WITHOUT_OAI])

    def begin(self) -> None:
        self.has_oai = oai_name(self.site) is not None
        if not self.has_oai:
            if self.catalogue.sets:
                raise BlockedError(SETS_NEED_OAI)
            # The browse pages ignore access rules and have no dates of change.
            self.recheck_days = 0
            self.siblings.finds_children = True

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        if self.has_oai:
            return self._noted(oai_batches(self.site, self.catalogue.sets, since))
        return iter(()) if since else self.listing()

    def listing(self) -> Iterator[Batch]:
        if self.has_oai:
            return self._noted(oai_batches(self.site, self.catalogue.sets))
        return self._noted(batches_without_oai(self.site, self.catalogue.key_env))

    def check(self, upstream_id: str, held: Record | None) -> Check:
        page, url = self.site.visit(upstream_id), self.site.address(upstream_id)
        if page is None:
            return Check.hidden()
        if page.is_authority:
            return Check.public(Item(read_authority(page, upstream_id, url)))
        if page.is_other_object:
            return Check.hidden()
        if not (page.is_description and page.fields):
            return Check.unknown("The catalogue answered with a page that shows no record")
        record = read_description(page, upstream_id, url)
        if is_signed_in(page, record.title):
            raise BlockedError(
                f"{self.site.base} shows Sheaf the pages of a signed-in user. "
                "Ask its operator to check its proxy's cache and automatic sign-in."
            )
        return self.siblings.place(record, held)

    def _noted(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self.site.expect_public(slug for slug, _ in batch.listed)
            yield batch
