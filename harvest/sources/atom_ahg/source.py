"""The API proposes, under a key that is proved on every run. The visitor's page confirms."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from harvest.catalogue import Catalogue
from harvest.client import Client
from harvest.errors import BadReplyError, BlockedError, BrokenPageError, UpstreamError
from harvest.reply import Reply
from harvest.source import Batch, Check, Found, Source
from harvest.sources.atom import records as stock
from harvest.sources.atom.detection import ROUTES, site_name
from harvest.sources.atom.listing import oai_batches, oai_name
from harvest.sources.atom.pages import Page
from harvest.sources.atom.site import Site
from harvest.sources.atom.source import WITHOUT_OAI
from harvest.sources.atom_ahg.api import Api, Rows
from harvest.sources.atom_ahg.records import Shown, read_authority, read_description
from harvest.sources.fingerprints import fingerprint
from harvest.sources.json_api import Json, object_in, text_at
from harvest.sources.service_keys import KEY_ADVICE, KeyRefusedError
from harvest.sources.siblings import Siblings
from harvest.sources.site_roots import probe, site_roots
from index.errors import UsageError
from index.records import Item, Record

SAMPLE = 40
OVERSEES = "reads records that a visitor cannot open"
NO_SETS = "This platform is harvested whole. Leave the set out."
_ROUTES = ROUTES | {"oai", "museum", "dam"}
_HERATIO_ORDERS: list[dict[str, str]] = [{}, {"sort": "title"}, {"sort": "identifier"}]
_NO_RECORD = "The catalogue answered with a page that shows no record"


class AhgSource(Source):
    recheck_days: float | None = 7
    """Redactions and embargoes on files show in no listing."""
    hides_fields = True

    def __init__(self, catalogue: Catalogue, client: Client) -> None:
        self.catalogue = catalogue
        # The API answers in the site's own language, so the pages that confirm it must too.
        self.site = Site(client, catalogue.url, english=False)
        self.api = Api(client, catalogue.url, catalogue.key_env)
        self.siblings = Siblings(self._children)
        self.is_heratio = self.has_oai = False
        self._ids: dict[str, str] = {}

    @classmethod
    def detect(cls, wanted: Catalogue, client: Client) -> Found | None:
        roots = site_roots(wanted.url, _ROUTES)
        # A server that rewrites no addresses has every route below its front controller.
        for root in dict.fromkeys([*roots, roots[0].removesuffix("/index.php") + "/index.php"]):
            if probe(client, f"{root}/api/v2/descriptions", _is_envelope, {"limit": 1}):
                if wanted.sets:
                    raise UsageError(NO_SETS)
                return cls(wanted.model_copy(update={"url": root}), client)._found()
        return None

    def begin(self) -> None:
        if self.catalogue.sets:
            raise BlockedError(NO_SETS)
        if self.api.is_staff():
            raise self._refusal("belongs to a member of staff")
        self.is_heratio = any("updated_at" in row for row in next(self.api.rows()).rows)
        self.has_oai = not self.is_heratio and oai_name(self.site) is not None
        if not (self.is_heratio or self.has_oai):
            self.recheck_days = 0

    def read(self, since: str | None, resume: str | None) -> Iterator[Batch]:
        """`/sync/changes` never reports a withdrawal and loses changes, so this lists it all."""
        return self.listing()

    def listing(self) -> Iterator[Batch]:
        if overseen := self._overseen():
            # What the sample found hidden leaves, although the harvest goes no further.
            yield Batch(hidden=overseen)
            raise self._refusal(OVERSEES)
        # OAI-PMH has the dates that the API's rows lack, and costs no quota.
        batches = oai_batches(self.site) if self.has_oai else ()
        dated = dict(entry for batch in batches for entry in batch.listed)
        awaiting_parent: list[Json] = []
        ids: set[str] = set()
        total = None

        def entry(row: Json) -> tuple[str, str]:
            # A child of a hidden parent has no way to it, and must be reread when it appears.
            linked = not self.is_heratio or text_at(row, "parent_id") in ids
            return text_at(row, "slug"), fingerprint(row, dated.get(text_at(row, "slug")), linked)

        for page in self._all_rows():
            shrank = total is not None and page.total < total
            total = page.total
            ids.update(text_at(row, "id") for row in page.rows)
            if self.is_heratio:
                awaiting_parent += page.rows
            yield Batch(
                listed=[] if self.is_heratio else [entry(row) for row in page.rows],
                expected=total,
                gap="records were withdrawn while they were listed" if shrank else None,
            )
        yield Batch(listed=[entry(row) for row in awaiting_parent], short=len(ids) < (total or 0))

    def check(self, upstream_id: str, held: Record | None) -> Check:
        url = self.site.address(upstream_id)
        # The page comes first, since it costs no quota.
        try:
            page = self.site.visit(upstream_id)
        except BadReplyError:
            if (held and held.entity != "record") or self.api.description(upstream_id):
                raise
            return Check.hidden()
        if page is None:
            return Check.hidden()
        is_held_authority = held is not None and held.entity != "record"
        if page.is_authority and page.fields:
            if held is None and self.api.authority(upstream_id) is None:
                return Check.hidden()
            return Check.public(Item(stock.read_authority(page, upstream_id, url)))
        if page.is_authority or is_held_authority:
            return self._check_authority(upstream_id, page)
        if (data := self.api.description(upstream_id)) is None:
            # Slugs are shared, and a theme need not mark an authority's page as one.
            unmarked = held is None and not page.is_description
            return self._check_authority(upstream_id, page) if unmarked else Check.hidden()
        shown = Shown(page)
        if not _shows(page, shown, text_at(data, "title")):
            return _not_shown(page)
        from_page = stock.read_description(page, upstream_id, url)
        described = read_description(data, shown, from_page, self.site.opens_file)
        record = described.record
        if described.readable_files:
            record.text = self.api.text(upstream_id, described.readable_files)
        self._ids |= {upstream_id: text_at(data, "id"), record.parent: text_at(data, "parent_id")}
        return self.siblings.place(record, held)

    def confirms_copies(self, held: Record) -> bool:
        """By the page and the files themselves, which cost no quota."""
        page = self.site.visit(held.upstream_id)
        if page is None or (shown := Shown(page)).warns or shown.names_closing_label:
            return False
        urls = [file.url for file in held.files]
        return not held.text or (bool(urls) and all(map(self.site.opens_file, urls)))

    def _all_rows(self) -> Iterator[Rows]:
        """Heratio's orders have no tie-breaker, so pages can overlap. Another order helps."""
        met: set[str] = set()
        for order in _HERATIO_ORDERS if self.is_heratio else [{}]:
            for page in self.api.rows(**order):
                fresh = [row for row in page.rows if text_at(row, "slug") not in met]
                met.update(text_at(row, "slug") for row in fresh)
                yield Rows(fresh, page.total)
            if len(met) >= page.total:
                return

    def _check_authority(self, upstream_id: str, page: Page) -> Check:
        if (data := self.api.authority(upstream_id)) is None:
            return Check.hidden()
        shown, name = Shown(page), text_at(data, "authorized_form_of_name")
        if not (shown.text(name) and _shows(page, shown, name)):
            return _not_shown(page)
        url = self.site.address(upstream_id)
        return Check.public(Item(read_authority(data, shown, upstream_id, url)))

    def _children(self, parent: str) -> list[str]:
        if not self.is_heratio:
            return self.site.children(parent)
        parent_id, slugs = self._ids[parent], []
        # It once had no archival order to give, and identifiers come nearest.
        order = {"sort": "identifier", "sort_direction": "asc"} if self.api.is_old_heratio else {}
        for page in self.api.rows(parent=parent_id, **order):
            # Some versions ignore the filter, and would list the whole catalogue.
            if any(text_at(row, "parent_id") != parent_id for row in page.rows):
                return []
            slugs += [text_at(row, "slug") for row in page.rows]
        return slugs

    def _overseen(self) -> list[str]:
        """Of the newest records that the key reads, where drafts are, those closed to visitors."""
        newest = list(islice(chain.from_iterable(page.rows for page in self.api.rows()), SAMPLE))
        self.site.expect_public(text_at(row, "slug") for row in reversed(newest))
        return [text_at(row, "slug") for row in newest if self._is_closed(row)]

    def _is_closed(self, row: Json) -> bool:
        # A page that fails says nothing of the key, and admits no record.
        with suppress(BadReplyError, BrokenPageError):
            page = self.site.visit(text_at(row, "slug"))
            title = text_at(row, "title")
            return page is None or (page.is_themed and not _shows(page, Shown(page), title))
        return False

    def _refusal(self, why: str) -> KeyRefusedError:
        return KeyRefusedError(
            f"The key in {self.catalogue.key_env} {why}, so Sheaf will not harvest with it. "
            f"Use {KEY_ADVICE}. If it is one, update the catalogue's API, or use the kind `atom`."
        )

    def _found(self) -> Found:
        name, needs, notes = "", "", []
        with suppress(UpstreamError):
            name = site_name(self.site.get(f"{self.site.base}/")[1])
        platform = "AtoM with the AHG Extensions, or Heratio"
        try:
            self.begin()
            platform = "Heratio" if self.is_heratio else "AtoM with the AHG Extensions"
            if self._overseen():
                raise self._refusal(OVERSEES)
        except BlockedError as error:
            needs = str(error).removeprefix("This catalogue needs ")
        if self.recheck_days == 0:
            notes.append(WITHOUT_OAI)
        if not self.catalogue.key_env:
            notes.append("If it is AtoM, --kind atom needs no key, but gets no provenance or text.")
        return Found(self.site.base, name, platform, needs=needs, notes=notes)


def _shows(page: Page, shown: Shown, title: str) -> bool:
    """Museum, library and gallery records have modules of their own, so the title must tell."""
    if page.is_description:
        return True
    is_view = page.classes & {"index", "view", "show"} and not page.is_other_object
    # AtoM's own notices can name the record that they withhold, and are told by their class.
    is_headed = not page.is_themed and title and " ".join(title.split()) in page.heading
    return bool(is_headed or (is_view and shown.text(title)))


def _not_shown(page: Page) -> Check:
    return Check.hidden() if page.is_themed else Check.unknown(_NO_RECORD)


def _is_envelope(reply: Reply) -> bool:
    """The API knows itself even as it asks for a key. Stock AtoM's answers 404."""
    return reply.status in (200, 401, 403) and isinstance(object_in(reply).get("success"), bool)
