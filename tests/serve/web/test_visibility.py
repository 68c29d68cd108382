import time

import pytest
from sqlalchemy import update

from index.store.tables import catalogues
from tests.render.pdfs import text_pdf
from tests.serve.web.serving import harvest, publish_file, start_site

LISTS = ["/", "/search", "/search.json", "/search.csv", "/search.atom", "/search/pages?q=sank"]
TABLES = ["/data/mirror/records.json", "/data/mirror/pages", "/data/mirror/entries.csv"]


def addresses_of(record_id, file):
    return [
        f"/record/{record_id}",
        f"/export/ris/{record_id}",
        f"/unapi?format=ris&id={record_id}",
        f"/iiif/record/{record_id}/manifest.json",
        f"/iiif/text/{file}-1.json",
        f"/iiif/image/{file}-1/info.json",
        f"/iiif/image/{file}-1/full/200,/0/default.jpg",
        f"/view/{file}",
        f"/view/{file}/1",
        f"/files/{file}",
        f"/files/{file}/pages/1",
        f"/files/{file}/pages/1/thumbnail",
        f"/files/{file}/pages/1/tiles/0,0,100,100",
    ]


@pytest.mark.parametrize("how", ["hidden upstream", "too long unverified"])
def test_what_leaves_is_gone_from_every_address_of_a_running_server(sheaf, oai, how):
    oai.fill(2)
    log = publish_file(oai, "Perseverance", text_pdf(["The Perseverance sank."]))
    file = harvest(sheaf, oai)["log.pdf"]
    site = start_site(sheaf)
    tags = {}
    for address in addresses_of(log.id, file):
        answer = site.get(address, follow_redirects=True)
        assert answer.status_code == 200, address
        tags[address] = {"If-None-Match": answer.headers.get("etag", "")}
    for address in LISTS + TABLES:
        assert "Perseverance" in site.get(address).text, address

    if how == "hidden upstream":
        oai.hide(log)
        sheaf("harvest")
    else:
        with sheaf.mirror.database.writing() as connection:
            connection.execute(update(catalogues).values(verified_at=time.time() - 31 * 86400))

    never = addresses_of("town:never", "file_never")
    for address, missing in zip(addresses_of(log.id, file), never, strict=True):
        answer = site.get(address, headers=tags[address])
        as_missing = answer.text.replace(log.id, "town:never").replace(file, "file_never")
        assert (answer.status_code, as_missing) == (404, site.get(missing).text), address
    for address in LISTS + TABLES:
        answer = site.get(address)
        assert answer.status_code == 200, address
        assert "Perseverance" not in answer.text, address


def test_a_file_closed_upstream_is_no_longer_served_though_its_record_is(sheaf, oai):
    log = publish_file(oai, "Log", text_pdf(["The Perseverance sank."]))
    file = harvest(sheaf, oai)["log.pdf"]
    site = start_site(sheaf)
    assert site.get(f"/files/{file}/pages/1/thumbnail").status_code == 200
    oai.pages["/log.pdf"].status = 403
    sheaf("harvest", "--full")
    answers = [site.get(a, follow_redirects=True) for a in addresses_of(log.id, file)]
    assert [answer.status_code for answer in answers] == [200] * 3 + [404] * 10
