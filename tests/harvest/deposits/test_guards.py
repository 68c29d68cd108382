"""Where a key may go, and who may call what."""

from contextlib import suppress
from urllib.parse import unquote

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.deposits.account import segment
from index.errors import UsageError
from tests.harvest.deposits.desks import METADATA, confirmed
from tests.serve.auth.clients import assistant_at, rpc, tool
from tests.serve.web.serving import start_site
from tests.upstreams.invenio_writes import WritableInvenio
from tests.upstreams.server import Response

CURATE = {"request_action", "create_community", "delete_record", "restore_record"}


def tools_of(assistant):
    return {each.name: each for each in assistant.ask("list_tools").tools}


def tools_in(sheaf, monkeypatch, toolsets):
    monkeypatch.setenv("SHEAF_TOOLSETS", toolsets)
    return tools_of(sheaf.assistant())


def test_both_toolsets_are_off_by_default_and_honestly_annotated(sheaf, monkeypatch):
    default, deposit, curate = (tools_in(sheaf, monkeypatch, t) for t in ("", "deposit", "curate"))
    assert curate.keys() == CURATE
    assert not default.keys() & (deposit | curate).keys()
    assert all(each.output_schema for each in (deposit | curate).values())
    destructive = {n for n, each in (deposit | curate).items() if each.annotations.destructive_hint}
    assert {"publish_record", "delete_record", "request_action", "delete_draft"} <= destructive


def test_each_scope_is_refused_over_http_before_any_write(sheaf, invenio, monkeypatch):
    deposit = tools_in(sheaf, monkeypatch, "deposit")
    monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", "admin-key")
    site = start_site(sheaf, auth="catalogue-key", toolsets=["read", "deposit", "curate"])
    for name in [*deposit, *CURATE]:
        assert rpc(site, tool(name)).status_code == 401
    assert rpc(site, tool("whoami"), "stale-key").status_code == 401
    for name in CURATE:
        refusal = rpc(site, tool(name), "ana-key")
        assert refusal.status_code == 403
        assert "insufficient_scope" in refusal.headers["www-authenticate"]
    assert not invenio.writes()

    ana, admin = (assistant_at(sheaf, site, key) for key in ("ana-key", "admin-key"))
    assert ana("whoami")["user_id"] == "1"
    record = ana("create_record", metadata=METADATA)["id"]
    confirmed(ana, "publish_record", id=record)
    assert record in sheaf.held()
    confirmed(admin, "delete_record", id=record)
    assert record not in sheaf.held()


def test_no_local_file_is_read_over_http(sheaf, invenio, tmp_path):
    (tmp_path / "a.txt").write_text("secret")
    site = start_site(sheaf, auth="catalogue-key", upload_folder=str(tmp_path))
    ana = assistant_at(sheaf, site, "ana-key")
    draft = ana("create_record", metadata=METADATA)["id"]
    assert "no local files" in ana.error("upload_file", id=draft, filename="a", path="a.txt")


@pytest.mark.parametrize("status", [302, 307])
def test_a_key_follows_no_redirect(sheaf, invenio, elsewhere, ana, status):
    sheaf.configure(file_hosts=[elsewhere.origin])
    for target in (elsewhere.origin, invenio.origin):
        moved = Response(status=status, headers={"Location": f"{target}/api/communities"})
        invenio.fail(lambda r: r.path in ("/api/me", "/api/records"), moved, times=2)
        assert "redirects" in ana.error("whoami")
        assert "redirects" in ana.error("create_record", metadata=METADATA)
    arrived = [r for r in invenio.requests if r.path == "/api/communities"]
    assert arrived
    assert not any("Authorization" in request.headers for request in arrived)
    assert not elsewhere.requests


def test_ids_and_names_cannot_reach_another_route(invenio, ana):
    draft = ana.draft()
    invenio.requests.clear()
    for bad in ("..", "town:../../me", f"{draft}/actions/publish", "a%2Fb", "a?x=1", "town:", ""):
        assert "is not an id" in ana.error("delete_draft", id=bad)
    for bad in ("..", "../../actions/publish", "a/commit", "a\\b", "a\nb", " ", "x" * 256):
        assert "file's name" in ana.error("upload_file", id=draft, filename=bad, content_text="a")
    assert "cannot be" in ana.error("list_vocabulary", vocab_type="../me")
    assert not invenio.requests
    ana("upload_file", id=draft, filename="論 文?#%2F.txt", content_text="a")
    assert invenio.stored(draft) == {"論 文?#%2F.txt": b"a"}


@given(st.text(st.sampled_from("./\\%?#;2Fa é論\n")))
def test_any_name_is_one_path_segment_or_refused(name):
    with suppress(UsageError):
        url = httpx.URL(f"https://town.example/files/{segment(name)}/content")
        _, _, middle, last = url.raw_path.decode().split("/")
        assert (unquote(middle), last) == (name, "content")
        assert ".." not in name.split("/")


def test_an_id_chooses_its_repository_and_that_repositorys_key(
    sheaf, invenio, oai, ana, monkeypatch
):
    made = ana("create_record", metadata=METADATA)
    bare = made["id"].removeprefix("town:")
    assert ana("get_draft", id=bare)["id"] == ana("get_draft", id=made["url"])["id"] == made["id"]
    with WritableInvenio() as other:
        sheaf.add(other.origin, "--kind", "invenio", name="city")
        sheaf.add(oai.url, name="museum")
        monkeypatch.setenv("SHEAF_STAFF_KEY_CITY", "ben-key")
        assert "town, city" in ana.error("get_draft", id=bare)
        assert "not an InvenioRDM" in ana.error("whoami", catalogue="museum")
        assert "is not in town" in ana.error(
            "submit_to_community", id=made["id"], community="city:a"
        )
        assert ana("get_draft", id=made["id"])["id"] == made["id"]
        assert ana("whoami", catalogue="city")["user_id"] == "2"
        assert not any("ana-key" in str(request.headers) for request in other.requests)
