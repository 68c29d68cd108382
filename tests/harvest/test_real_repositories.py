"""Recorded responses of real repositories, and a real InvenioRDM's OAI-PMH, end to end."""

import json
import re

import httpx

from tests.upstreams.oai import XML, FakeOai
from tests.upstreams.server import Response

UNREAD = {"arXiv", "cmdi", "ddi", "didl", "dif", "oai_doaj"}


def test_every_recorded_page_harvests_with_its_count_or_is_refused_by_name(sheaf, shared):
    folder = shared / "samples" / "oai"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    pages = {
        name: facts
        for name, facts in expected.items()
        if facts["verb"] in ("ListRecords", "GetRecord") and not facts["error"]
    }
    wrong = {}
    for number, (name, facts) in enumerate(pages.items()):
        body = re.sub(
            rb"(</?(?:\w+:)?)GetRecord>", rb"\1ListRecords>", (folder / name).read_bytes()
        )
        with FakeOai() as oai:
            oai.fail(lambda r: "resumptionToken" in r.query, oai.envelope("<ListRecords/>"))
            oai.fail(oai.on_page(1), Response(body, headers=XML))
            sheaf.add(oai.url, "--files", "none", name=f"c{number}")
            [report] = sheaf.json("harvest", f"c{number}", code=None)["catalogues"]
        items = {i for i in sheaf.held() if i.startswith(f"c{number}:") and "~" not in i}
        if facts["metadata_format"] in UNREAD:
            if items or "does not read" not in report["error"]:
                wrong[name] = report["error"]
        elif report["error"] or len(items) != facts["live_records"]:
            wrong[name] = (len(items), facts["live_records"], report["error"])
        elif items and facts["first_title"]:
            found = sheaf.mcp(
                "search_records", query=facts["first_title"][:200], catalogue=f"c{number}"
            )
            if not found["total"]:
                wrong[name] = "its first title is not found"
    assert len(pages) > 50
    assert not wrong


def test_a_real_inveniordm_is_mirrored_over_oai_pmh_as_a_visitor_sees_it(sheaf, real_invenio):
    sheaf.add(real_invenio["oai"], "--format", "oai_dc", "--files", "none")
    sheaf("harvest")
    assistant = sheaf.assistant(stdio=True)

    for seeded in real_invenio["records"].values():
        visible = httpx.get(f"{real_invenio['api']}/records/{seeded['id']}").status_code == 200
        assert any(held.endswith(seeded["id"]) for held in sheaf.held()) == visible
    [hit] = assistant("search_records", query="metapublic")["hits"]
    assert hit["url"] == f"{real_invenio['url']}/records/{real_invenio['records']['public']['id']}"
