"""The ways to learn an AtoM site's slugs. Each only nominates: the visitor's page decides."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import chain

from lxml import etree

from harvest.errors import BadReplyError, ForbiddenUrlError
from harvest.source import Batch
from harvest.sources.atom.pages import Page, line, slug_in, slug_of
from harvest.sources.atom.rest import ROWS_A_PAGE, Rows, rest_pages
from harvest.sources.atom.site import ENGLISH, WINDOW, Site
from harvest.sources.fingerprints import fingerprint
from harvest.sources.oai.endpoint import UNKNOWN_SET, Endpoint, OaiError
from harvest.sources.oai.lists import Header, moment_of, pages, written
from harvest.xml import parse_xml

OVERLAP = timedelta(days=1)
PAST_WINDOW = "Listings that ran past AtoM's browse window, and may lack children of drafts"
FROM_SITEMAP = "Listings taken from the sitemap, which may lack records that are newer than it"
_IDENTIFIER = "{http://purl.org/dc/elements/1.1/}identifier"


def oai_name(site: Site) -> str | None:
    """The site's name, if visitors may use its OAI-PMH. It is optional, and can want a key."""
    status, page = site.get(f"{site.base}/;oai", {"verb": "Identify"})
    if status != 200 or "<OAI-PMH" not in page.html[:4096]:
        return None
    name = page.tree.css_first("repositoryname")
    return line(name) if name else ""


def oai_batches(site: Site, sets: Sequence[str] = (), since: str | None = None) -> Iterator[Batch]:
    """Walk `ListRecords`, since `ListIdentifiers` has no slugs and ignores access rules."""
    endpoint = Endpoint(site.client, f"{site.base}/;oai", ENGLISH)
    arguments = {"metadataPrefix": "oai_dc"}
    if since and (start := moment_of(since)):
        arguments["from"] = written(start - OVERLAP)
    mark = None
    for spec in sets or [""]:
        met: set[str] = set()
        listed = pages(endpoint, "ListRecords", arguments | ({"set": spec} if spec else {}))
        try:
            first = next(listed)
        except OaiError as error:
            if not spec or not error.names_unknown_set:
                raise
            # Not `noRecordsMatch`, as other servers say. Its records are then asked for singly.
            yield Batch(notes=[UNKNOWN_SET])
            continue
        for page in chain([first], listed):
            mark = mark or page.date or None
            batch = Batch(mark=mark)
            for header in page.headers:
                if header.identifier in met:
                    # Pages are offsets into a list by date, so this moved the rest up by one.
                    batch.gap = "records were edited while they were listed"
                met.add(header.identifier)
                if entry := _entry(header):
                    batch.listed.append(entry)
                else:
                    batch.notes.append("Records that OAI-PMH listed without their address")
            yield batch


def _entry(header: Header) -> tuple[str, str] | None:
    address = "" if header.payload is None else header.payload.findtext(_IDENTIFIER) or ""
    if header.payload is None or "/" not in address:
        return None
    # A renamed creator or a closed file changes what is listed, but not the datestamp.
    record = list(header.payload.iterancestors())[1]
    listed = etree.tostring(record, encoding="unicode", with_tail=False)
    return slug_in(address.strip()), fingerprint(listed)


def batches_without_oai(site: Site, key_env: str) -> Iterator[Batch]:
    """A browse list, or else, and past its window, the tree and the sitemap."""
    browse = partial(rest_pages, site, key_env) if key_env else partial(_browse_pages, site)
    everything = _Browse(browse, top_level=False)
    yield from everything.batches()
    if everything.whole:
        return
    met, had_list = everything.met, bool(everything.met)
    top = _Browse(browse, top_level=True)
    waiting = [slug for batch in top.batches() for slug, _ in batch.listed] if had_list else []
    mapped = [slug for slugs in _sitemap(site) for slug in slugs if slug]
    if not (had_list or mapped):
        raise BadReplyError(
            f"{site.base} offers visitors no OAI-PMH, browse pages or sitemap. Ask its operator "
            "to enable arOaiPlugin, or for a REST API key to name with --key-env or `key_env`."
        )
    yield _unmet([*waiting, *mapped], met)
    walked = set(waiting)
    while waiting:
        children = site.tree(waiting.pop())
        waiting += [slug for slug, is_parent in children if is_parent and slug not in walked]
        walked.update(slug for slug, _ in children)
        yield _unmet([slug for slug, _ in children], met)
    yield Batch(notes=[PAST_WINDOW if had_list else FROM_SITEMAP])


def _unmet(slugs: Sequence[str], met: set[str]) -> Batch:
    batch = Batch(listed=[(slug, "") for slug in slugs if slug and slug not in met])
    met.update(slugs)
    return batch


class _Browse:
    def __init__(self, pages: Callable[..., Iterator[tuple[Rows, bool]]], *, top_level: bool):
        self._pages = partial(pages, top_level=top_level)
        self.met: set[str] = set()
        self.whole = False

    def batches(self) -> Iterator[Batch]:
        """Read from one end, and from the other if the window closes first."""
        for oldest_first in (True, False):
            ahead = set(self.met)
            for rows, is_last in self._pages(oldest_first=oldest_first):
                yield Batch(listed=[row for row in rows.items() if row[0] not in self.met])
                self.met.update(rows)
                if is_last or not ahead.isdisjoint(rows):
                    self.whole = True
                    return
            if not self.met:
                return


def _browse_pages(
    site: Site, *, top_level: bool, oldest_first: bool
) -> Iterator[tuple[Rows, bool]]:
    """Nothing if the site has no such pages."""
    query: dict[str, str | int] = {"topLod": int(top_level), "view": "table", "limit": ROWS_A_PAGE}
    query |= {"sort": "lastUpdated", "sortDir": "asc" if oldest_first else "desc"}
    first: Rows = {}
    for number in range(1, WINDOW + 1):
        status, page = site.get(f"{site.base}/informationobject/browse", query | {"page": number})
        if status != 200 or not {"informationobject", "browse"} <= page.classes:
            if first:
                raise BadReplyError(f"{site.base} answered {status} partway through its list.")
            return
        rows = _rows(page)
        # Past the window, AtoM redirects to the first page.
        if first and rows.keys() == first.keys():
            return
        first = first or rows
        yield rows, not (rows and _links_to_page(page, number + 1))


def _rows(page: Page) -> Rows:
    rows = {}
    for result in page.tree.css("article.search-result"):
        # The later links are to ancestors.
        if link := result.css_first("a[href]"):
            rows[slug_of(link)] = fingerprint(line(result))
    return rows


def _links_to_page(page: Page, number: int) -> bool:
    wanted = re.compile(rf"[?&]page={number}(&|$)")
    return any(wanted.search(a.attributes["href"] or "") for a in page.tree.css("a[href]"))


def _sitemap(site: Site) -> Iterator[list[str]]:
    """A hint only: it is as old as the task that wrote it, and names every kind of page."""
    root = site.base.removesuffix("/index.php")
    with suppress(BadReplyError, ForbiddenUrlError):
        names = _names_in(site, f"{root}/sitemap.xml")
        parts = [name for name in names if name.endswith((".xml", ".gz"))]
        yield [] if parts else names
        for part in parts:
            yield _names_in(site, f"{root}/{part}")


def _names_in(site: Site, url: str) -> list[str]:
    reply = site.client.get(url)
    if reply.status != 200:
        return []
    places = parse_xml(reply.body).root.iter("{*}loc")
    addresses = ((place.text or "").strip() for place in places)
    return [slug_in(address) for address in addresses if not address.endswith("/")]
