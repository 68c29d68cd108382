"""Against a real InvenioRDM. Others add records to it, so only this test's own are counted."""

import time
from uuid import uuid4

import httpx
import pytest

from harvest.sources.invenio import search
from tests.render.pdfs import text_pdf
from tests.upstreams.contract import night


class Staff:
    def __init__(self, server):
        self.api = server["api"]
        self.token = server["tokens"]["admin"]

    def __call__(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        if "content" in body:
            headers["Content-Type"] = "application/octet-stream"
        answer = httpx.request(method, self.api + path, headers=headers, timeout=120, **body)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def community(self):
        slug = f"weirs-{uuid4().hex[:12]}"
        described = {"slug": slug, "metadata": {"title": "Weir Survey"}}
        return self("POST", "/communities", json={**described, "access": {"visibility": "public"}})

    def publish(self, word, community):
        author = {"type": "personal", "family_name": "Carberry", "given_name": "Josiah"}
        author["identifiers"] = [{"scheme": "orcid", "identifier": "0000-0002-1825-0097"}]
        metadata = {
            "title": f"Weir title{word}",
            "publication_date": "2024",
            "resource_type": {"id": "dataset"},
            "creators": [{"person_or_org": author}],
        }
        name = self("POST", "/records", json={"metadata": metadata, "files": {"enabled": True}})[
            "id"
        ]
        draft, pdf = f"/records/{name}/draft", text_pdf([f"The gauge at the weir reads pdf{word}."])
        self("POST", f"{draft}/files", json=[{"key": "堰 1.pdf"}])
        self("PUT", f"{draft}/files/堰 1.pdf/content", content=pdf)
        self("POST", f"{draft}/files/堰 1.pdf/commit")
        review = {"type": "community-submission", "receiver": {"community": community["id"]}}
        self("PUT", f"{draft}/review", json=review)
        request = self("POST", f"{draft}/actions/submit-review", json={"require_review": True})
        self("POST", f"/requests/{request['id']}/actions/accept", json={})
        return name

    def restrict(self, name, **access):
        draft = self("POST", f"/records/{name}/draft")
        changed = {"metadata": draft["metadata"], "access": {"record": "public", **access}}
        self("PUT", f"/records/{name}/draft", json=changed)
        self("POST", f"/records/{name}/draft/actions/publish")

    def wait_for_index(self, community, open_files):
        """Until a visitor's search gives just these records, with their files open or not."""
        query = {"q": f'parent.communities.ids:"{community["id"]}"'}
        for _ in range(120):
            hits = httpx.get(f"{self.api}/records", params=query, timeout=120).json()["hits"][
                "hits"
            ]
            if {hit["id"]: hit["access"]["files"] == "public" for hit in hits} == open_files:
                return
            time.sleep(1)
        pytest.fail("InvenioRDM's index did not catch up")


def test_seeded_states_are_mirrored_as_a_visitor_sees_them(sheaf, real_invenio, monkeypatch):
    # Small pages make the real search move its bound several times.
    monkeypatch.setattr(search, "PAGE_SIZE", 6)
    seeded = real_invenio["records"]
    page = f"{real_invenio['url']}/records/{seeded['public']['id']}"
    assert "InvenioRDM" in sheaf.add(page).stdout
    night(sheaf)
    held, on_disk = sheaf.held(), sheaf.public_bytes()
    for name, record in seeded.items():
        assert (f"town:{record['id']}" in held) == record["visible"], name
        assert (record["metadata_word"].encode() in on_disk) == record["visible"], name
        if word := record["pdf_word"]:
            assert (word.encode() in on_disk) == record["file_visible"], name
    member = sheaf.mcp("get_record", id=f"town:{seeded['in_community']['id']}")
    assert [each["id"] for each in member["ancestors"]] == [
        f"town:{real_invenio['community']['id']}"
    ]


def test_restricting_and_deleting_between_runs(sheaf, real_invenio):
    staff = Staff(real_invenio)
    community = staff.community()
    words = ("restricted", "deleted", "closed")
    restricted, deleted, closed = names = [staff.publish(word, community) for word in words]
    staff.wait_for_index(community, dict.fromkeys(names, True))
    sheaf.add(real_invenio["url"], "--set", community["slug"])
    assert night(sheaf)["files"] == 3
    assert sheaf.held() == {f"town:{name}" for name in [*names, community["id"]]}
    assert sheaf.mcp("get_authority", id="town:orcid:0000-0002-1825-0097")["total"] == 3
    assert sheaf.mcp("search_pages", query="gauge")["total"] == 3

    staff.restrict(restricted, record="restricted", files="restricted")
    staff.restrict(closed, files="restricted")
    staff("DELETE", f"/records/{deleted}/delete", json={"removal_reason": {"id": "retracted"}})
    staff.wait_for_index(community, {closed: False})
    night(sheaf)

    assert sheaf.held() == {f"town:{closed}", f"town:{community['id']}"}
    on_disk = sheaf.public_bytes().decode("latin-1")
    left = [part + word for part in ("title", "pdf") for word in words if part + word in on_disk]
    assert left == ["titleclosed"]
