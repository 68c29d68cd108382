"""The parsers that Sheaf wrote, each as a function of bytes, with inputs to start from.

A target may raise `SheafError`. Anything else is a fault, and so is a failed assertion.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
from lxml import etree

from harvest.catalogue import Catalogue, HarvestSettings
from harvest.client import Client
from harvest.formats import read_payload
from harvest.markup import plain_text
from harvest.reply import Reply
from harvest.sources.atom import records as atom
from harvest.sources.atom.pages import Page
from harvest.sources.dspace_legacy import records as legacy
from harvest.sources.dspace_legacy.pages import VisitorPage
from harvest.sources.oai.repository import base_address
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
from serve.adding import wanted_catalogue
from serve.proposing.walk import path_at
from serve.settings import FILE_NAME, load_settings
from serve.settings_file import save_catalogue
from tests.fuzzing import json_targets
from tests.fuzzing.json_targets import SITE, documents, storable
from tests.upstreams.atom import FakeAtom

DEMO = Path(__file__).parents[2] / "data"
SETTINGS = """contact="me@town.example"  # us
toolsets=["read"]
timeout=30.5
public_url="https://town.example"
[catalogues.town]
url="https://town.example:8443/oai"
file_hosts="files.town.example:80"
sets=['a']
"""


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[Path], list[bytes]]
    """Given the folder of recorded samples, which need not exist."""


def text(data):
    return data.decode(errors="replace")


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


def addresses(data):
    wanted = wanted_catalogue(text(data))
    Catalogue.model_validate(wanted.model_dump())
    with Client(wanted, HarvestSettings()) as client:
        client.allows(base_address(wanted.url))


def settings(data):
    with TemporaryDirectory() as folder:
        home = Path(folder)
        (home / FILE_NAME).write_bytes(data)
        before = load_settings(home, {}).catalogues
        for catalogue in before.values():
            with Client(catalogue, HarvestSettings()) as client:
                client.allows("https://elsewhere.example/a.pdf", files=True)
        added = Catalogue(name="added", url=SITE)
        save_catalogue(home, added)
        assert load_settings(home, {}).catalogues == before | {"added": added}


def atom_pages(data):
    page = Page(text(data), f"{SITE}/plan")
    storable(read(page, "plan", page.url) for read in (atom.read_description, atom.read_authority))
    atom.is_signed_in(page, page.heading)


def dspace_pages(data):
    page = VisitorPage(Reply(200, httpx.URL(f"{SITE}/handle/1/2"), httpx.Headers(), data))
    page.item_visibility("1/2"), page.group_visibility("1/2", "Maps")
    page.site, page.parent("1/2"), page.collections()
    storable([legacy.read_item(page, "1/2", SITE, legacy.Listed([("dc.title", "Plan")]))])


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
    "json_records": Target(json_targets.dspace_and_invenio_records, json_targets.recorded_records),
    "openric_records": Target(json_targets.openric_records, documents(json_targets.OPENRIC)),
    "ahg_records": Target(json_targets.ahg_records, documents(json_targets.AHG)),
    **{
        f"{kind}_source": Target(*json_targets.source_of(kind))
        for kind in ("atom-ahg", "openric", "dspace", "invenio")
    },
    "addresses": Target(
        addresses,
        typed("(<https://Town.example:8443/;oai?verb=Identify&amp;a=b#c>).", "[a](//[::1]:80/a b)"),
    ),
    "settings": Target(settings, typed(SETTINGS)),
}
