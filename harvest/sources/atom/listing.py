"""The ways to learn an AtoM site's slugs. Each only nominates: the visitor's page decides."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from lxml import etree

from harvest.errors import BadReplyError, ForbiddenUrlError
from harvest.source import Batch
from harvest.sources.atom.pages import Page, line, slug_in, slug_of
from harvest.sources.atom.site import ENGLISH, WINDOW, Site
from harvest.sources.fingerprints import fingerprint
from harvest.sources.oai.endpoint import Endpoint
from harvest.sources.oai.lists import Header, moment_of, pages, written
from harvest.xml import parse_xml

OVERLAP = timedelta(days=1)
ROWS_A_PAGE = 100
"""AtoM cuts this to its results-per-page setting, 10 by default."""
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
        for page in pages(endpoint, "ListRecords", arguments | ({"set": spec} if spec else {})):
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


def visitor_batches(site: Site) -> Iterator[Batch]:
    """Without OAI-PMH: the browse pages or, past their window, the tree and the sitemap."""
    everything = _Browse(site, top_level=False)
    yield from everything.batches()
    if everything.whole:
        return
    top = _Browse(site, top_level=True)
    for _ in top.batches():
        pass
    met, waiting = everything.met, list(top.met)
    yield _unmet(waiting, met)
    while waiting:
        children = site.tree(waiting.pop())
        waiting += [slug for slug, has_children in children if has_children]
        yield _unmet([slug for slug, _ in children], met)
    for slugs in _sitemap(site):
        yield _unmet(slugs, met)
    yield Batch(
        notes=["Listings that ran past AtoM's browse window, and may lack children of drafts"]
    )


def _unmet(slugs: Sequence[str], met: set[str]) -> Batch:
    batch = Batch(listed=[(slug, "") for slug in slugs if slug and slug not in met])
    met.update(slugs)
    return batch


class _Browse:
    def __init__(self, site: Site, *, top_level: bool) -> None:
        self.site = site
        self.top_level = top_level
        self.met: set[str] = set()
        self.whole = False

    def batches(self) -> Iterator[Batch]:
        """Read from one end, and from the other if the window closes first."""
        for direction in ("asc", "desc"):
            ahead = set(self.met)
            for rows, is_last in self._pages(direction):
                yield Batch(listed=[row for row in rows.items() if row[0] not in self.met])
                self.met.update(rows)
                if is_last or not ahead.isdisjoint(rows):
                    self.whole = True
                    return

    def _pages(self, direction: str) -> Iterator[tuple[dict[str, str], bool]]:
        query: dict[str, str | int] = {"topLod": int(self.top_level), "view": "table"}
        query |= {"sort": "lastUpdated", "sortDir": direction, "limit": ROWS_A_PAGE}
        first: dict[str, str] = {}
        for number in range(1, WINDOW + 1):
            url = f"{self.site.base}/informationobject/browse"
            status, page = self.site.get(url, query | {"page": number})
            if status != 200 or not {"informationobject", "browse"} <= page.classes:
                raise BadReplyError(
                    f"{self.site.base} offers visitors neither OAI-PMH nor its browse pages "
                    f"(it answered {status}). Ask its operator to enable arOaiPlugin."
                )
            rows = _rows(page)
            # Past the window, AtoM redirects to the first page.
            if first and rows.keys() == first.keys():
                return
            first = first or rows
            yield rows, not (rows and _links_to_page(page, number + 1))


def _rows(page: Page) -> dict[str, str]:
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
        for address in _locations(site, f"{root}/sitemap.xml"):
            yield [slug_in(page) for page in _locations(site, f"{root}/{slug_in(address)}")]


def _locations(site: Site, url: str) -> list[str]:
    reply = site.client.get(url)
    if reply.status != 200:
        return []
    return [(place.text or "").strip() for place in parse_xml(reply.body).root.iter("{*}loc")]
