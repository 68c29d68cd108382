"""The parsers that Sheaf wrote, each as a function of bytes, with inputs to start from.

A target may raise `SheafError`. Anything else is a fault, and so is a failed assertion.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import msgspec
from lxml import etree

from harvest.formats import read_payload
from harvest.markup import plain_text
from harvest.reply import Reply
from harvest.sources.atom import records as atom
from harvest.sources.atom.pages import Page
from harvest.sources.dspace import records as dspace
from harvest.sources.dspace_legacy import records as legacy
from harvest.sources.dspace_legacy.pages import VisitorPage
from harvest.sources.invenio import records as invenio
from harvest.xml import parse_xml
from index.dates import read_years
from index.errors import SheafError
from index.languages import language_name, read_languages, three_letter_code
from index.locators import locators
from index.query.parsing import parse
from index.reading import catalogues
from index.reading.common import offset_of, timestamp
from index.reading.full_text import Place
from index.records import split_id
from index.rights import read_rights
from serve.proposing.walk import path_at
from tests.upstreams.atom import FakeAtom

SITE = "https://town.example"
DEMO = Path(__file__).parents[2] / "data"


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[Path], list[bytes]]
    """Given the folder of recorded samples, which need not exist."""


def text(data):
    return data.decode(errors="replace")


def storable(records):
    """What the store and the index will do with them."""
    for record in records:
        msgspec.json.encode(record)
        assert -(2**63) <= record.position < 2**63
        locators(record.url)
        for file in record.files:
            assert file.url.lower().startswith(("http://", "https://"))


def xml(data):
    parse_xml(data)


def formats(data):
    payload = parse_xml(data).root
    records = read_payload(payload, "oai:town.example:1", f"{SITE}/oai")
    storable(records)
    assert len({record.upstream_id for record in records}) == len(records)
    legacy.listed_in(payload, SITE)


def markup(data):
    plain = plain_text(text(data))
    assert plain == plain.strip()
    plain.encode()


def dates(data):
    if years := read_years(text(data)):
        known = [year for year in years[:2] if year is not None]
        assert known == sorted(known) and all(abs(year) < 2**31 for year in known)


def languages(data):
    for code in read_languages(text(data).split("|")):
        assert language_name(code)
        three_letter_code(code)


def rights(data):
    assert all(read_rights(text(data).split("|")))


def queries(data):
    hash(parse(text(data)))


def ids(data):
    assert all(locators(text(data)))
    split_id(text(data))


def cursors(data):
    def since(typed):
        timestamp(catalogues._moment(typed))

    for read in (offset_of, Place.of, path_at, catalogues._place, since):
        with suppress(SheafError):
            numbers = re.findall(r"(?<![.\d])\d+", str(read(text(data))))
            assert all(int(number) < 2**63 for number in numbers)


def atom_pages(data):
    page = Page(text(data), f"{SITE}/plan")
    storable(read(page, "plan", page.url) for read in (atom.read_description, atom.read_authority))
    atom.is_signed_in(page, page.heading)


def dspace_pages(data):
    page = VisitorPage(Reply(200, httpx.URL(f"{SITE}/handle/1/2"), httpx.Headers(), data))
    page.item_visibility("1/2"), page.group_visibility("1/2", "Maps")
    page.site, page.parent("1/2"), page.collections()
    storable([legacy.read_item(page, "1/2", SITE, legacy.Listed([("dc.title", "Plan")]))])


def json_records(data):
    found = Reply(200, httpx.URL(SITE), httpx.Headers(), data).json()
    if isinstance(found, dict):
        dspace.is_public(found), invenio.is_public(found)
        storable([dspace.read_item(found, SITE, (), ""), invenio.read_record(found, SITE)])


def _documents(samples):
    paths = [*DEMO.glob("*.xml"), *samples.rglob("*.xml")]
    return [path.read_bytes() for path in sorted(paths)]


def _payloads(samples):
    found = []
    for document in _documents(samples):
        with suppress(SheafError):
            root = parse_xml(document).root
            payloads = root.findall(".//{*}record/{*}metadata/*")[:2] or [root]
            found += map(etree.tostring, payloads)
    return [payload for payload in found if len(payload) < 30_000]


def _atom_pages(_):
    with FakeAtom() as site, httpx.Client(trust_env=False, verify=False) as visitor:
        clerk, fonds = site.actor("Ann Clerk"), site.publish("Harbour Trust", level="Fonds")
        plan = site.publish("Plan", parent=fonds, creators=[clerk], pdf=b"%PDF-")
        pages = [visitor.get(site.page_of(each)).text for each in (clerk, fonds, plan)]
        return [page.replace(site.origin, SITE).encode() for page in pages]


def _dspace_pages(samples):
    pages = [path.read_bytes() for path in sorted(samples.glob("dspace/html/*"))]
    small = (
        b'<html><meta name="generator" content="DSpace 6.3"><ol class="breadcrumb">'
        b'<a href="/handle/1/1">Maps</a></ol><a href="/community-list">All</a>'
        b'<table class="itemDisplayTable"><tr><td>dc.title</td><td>Plan<br>of 1898</td></tr>'
        b'<tr><td><a href="/bitstream/1/2/1/plan.pdf?sequence=1">plan.pdf</a></td></tr></table>'
    )
    return [
        small,
        *(re.sub(rb"(/bitstream/(?:handle/)?)[\d.]+/\d+", rb"\g<1>1/2", p) for p in pages),
    ]


def _json_records(samples):
    found = [{"id": "a", "handle": "1/2", "metadata": {"title": "Plan", "dc.title": [{}]}}]
    for path in sorted([*samples.glob("dspace/rest/*.json"), *samples.glob("invenio/*.json")]):
        with suppress(ValueError):
            json.loads(path.read_bytes(), object_hook=lambda node: found.append(node) or node)
    records = [json.dumps(node).encode() for node in found if {"id", "metadata"} <= node.keys()]
    return [record for record in records if len(record) < 30_000][:60]


def typed(*examples):
    return lambda _: [example.encode() for example in examples]


TARGETS = {
    "xml": Target(xml, lambda samples: [d for d in _documents(samples) if len(d) < 20_000]),
    "formats": Target(formats, _payloads),
    "markup": Target(
        markup,
        typed(
            "<p class='a'>One &amp; <i>two</i></p><!-- c --><br/>&#233; a<b and c>d",
            "&lt;p&gt;x&amp;#x1F;&lt;/p&gt;<script>y</script><jats:p a=b c>z</jats:p>",
        ),
    ),
    "dates": Target(
        dates,
        typed(
            *("1898-03-11T10:00:00Z", "[ca. 1890?]-1905", "late 19th century", "12/3/98", "189-"),
            *("500-450 BC", "1890s", "before 1900", "1985/..", "昭和12年", "MDCCCXCVIII", "1898/9"),
            *("XIXe siècle", "١٣٠٠ هـ", "19uu", "-0044-03-15", "start=1900; end=1910", "18980311"),
        ),
    ),
    "languages": Target(
        languages,
        typed("en_US|ger; fre", "English and Welsh (part)", "http://lexvo.org/id/iso639-3/eng"),
    ),
    "rights": Target(
        rights,
        typed(
            "https://creativecommons.org/licenses/by-nc-sa/4.0/deed.de|CC BY-NC 3.0",
            "info:eu-repo/semantics/openAccess|http://rightsstatements.org/vocab/InC/1.0/",
            "Creative Commons Attribution-NoDerivatives 4.0. © All rights reserved",
        ),
    ),
    "queries": Target(
        queries,
        typed(
            'title:(harbour OR "dredger log"~2) NOT -map* year:[1890 TO 1900] plan~1^2',
            "creator:“Clerk, A.” AND year:>=1890 date:1890..1900 東京 a?b +c 'd e'",
        ),
    ),
    "ids": Target(
        ids,
        typed(
            *("https://www.a.example:443/handle/123456789/5;jsessionid=A?utm_x=1&b=%41#c", "urn:x"),
            *("doi:10.1234/a.b", "hdl:1.2/3", "town:oai:a.example:1~c2", "<[::1]:80/a>"),
        ),
    ),
    "cursors": Target(
        cursors,
        typed("20", "1.2.300", "0-12.3-40", "1798761600.25/7", "7d", "2026-03-01T10:00+01:00"),
    ),
    "atom_pages": Target(atom_pages, _atom_pages),
    "dspace_pages": Target(dspace_pages, _dspace_pages),
    "json_records": Target(json_records, _json_records),
}
