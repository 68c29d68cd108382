import pytest

from index.errors import SheafError, UsageError
from serve.app import App
from serve.auth.caller import person_of
from serve.mcp.server import SheafServer
from tests.serve.auth.clients import assistant_at, bearer, message, origin, rpc, tool
from tests.serve.auth.keyed import ALL_TOOLSETS, EDITOR, READER, key_site
from tests.serve.web.serving import start_site

POLICY = message("resources/read", uri="policy://retention")


def everything_scoped(sheaf):
    """A call to each tool, resource and prompt outside `read`, with the scope that it needs."""
    app = App(sheaf.home)
    app.settings = app.settings.model_copy(update={"toolsets": ALL_TOOLSETS[1:]})
    server = SheafServer(app)
    prompts = {prompt.name for prompt in server._prompt_manager.list_prompts()}
    for name, scope in server.registry.scopes.items():
        if "://" in name:
            yield message("resources/read", uri=name.replace("{", "").replace("}", "")), scope
        else:
            yield message("prompts/get" if name in prompts else "tools/call", name=name), scope


def test_with_sign_in_off_http_only_reads_and_has_no_staff_or_sign_in_pages(sheaf, monkeypatch):
    monkeypatch.setenv("SHEAF_STAFF_KEY_TOWN", EDITOR)
    site = start_site(sheaf, toolsets=ALL_TOOLSETS)
    assistant = assistant_at(sheaf, site, EDITOR)
    offered = assistant.ask("list_tools").tools
    assert offered
    assert not {tool.name for tool in offered} & {
        call["params"].get("name") for call, _ in everything_scoped(sheaf)
    }
    assert "Unknown tool" in assistant.error("archival_candidates")
    assert "Unknown resource" in rpc(site, POLICY).text
    for path in ("/staff/usage", "/staff/catalogues", "/sign-in", "/account", "/mcp-auth"):
        assert site.get(path).status_code == 404


def test_everything_outside_read_asks_for_its_own_scope(sheaf, town):
    site = key_site(sheaf, ALL_TOOLSETS)
    scoped = list(everything_scoped(sheaf))
    assert POLICY in [call for call, _ in scoped]
    for call, scope in scoped:
        refused = rpc(site, call)
        assert refused.status_code == 401, call
        assert f'scope="read {scope}"' in refused.headers["www-authenticate"]
        if scope in ("curate", "retention"):
            refused = rpc(site, call, READER)
            assert (refused.status_code, refused.json()["error"]) == (403, "insufficient_scope")
            assert 'error="insufficient_scope"' in refused.headers["www-authenticate"]
    assert assistant_at(sheaf, site)("search_records", query="")["total"] == 0


def test_resource_templates_and_prompts_are_gated_too(sheaf, town, probes):
    site = key_site(sheaf)
    for call, text in [
        (message("resources/read", uri="note://7"), "Note 7"),
        (message("prompts/get", name="advice"), "Read the series."),
    ]:
        assert rpc(site, call).status_code == 401
        assert text in rpc(site, call, EDITOR).text


@pytest.mark.parametrize(
    "uri", ["note://a%00b", "note://..", pytest.param("note://" + "9" * 200_000, id="long"), "", 7]
)
def test_an_odd_resource_address_neither_crashes_the_gate_nor_slips_past(sheaf, town, probes, uri):
    answer = rpc(key_site(sheaf), message("resources/read", uri=uri))
    assert answer.status_code < 500
    assert "Note " not in answer.text


def test_only_the_operator_grants_retention(sheaf, town, monkeypatch, tmp_path):
    sheaf("retention", "demo", tmp_path / "records.db", "--rows", 50)
    monkeypatch.setenv("SHEAF_RECORDS_DATABASE_URL", str(tmp_path / "records.db"))
    site = key_site(sheaf, ["retention"], grant_retention=[person_of(READER)])
    assert rpc(site, tool("department_summary"), EDITOR).status_code == 403
    assert assistant_at(sheaf, site, READER)("department_summary")["departments"]
    assert "years" in rpc(site, POLICY, READER).text


def test_a_batch_is_refused_for_any_one_of_its_calls(sheaf, town):
    site = key_site(sheaf, ["retention"])
    batch = [message("ping"), 7, {"method": []}, tool("archival_candidates")]
    assert rpc(site, batch).status_code == 401
    assert rpc(site, batch, EDITOR).status_code == 403


def test_a_tool_refuses_by_itself_if_the_gate_misreads_the_call(sheaf, town, probes, monkeypatch):
    monkeypatch.setattr("serve.auth.gate._calls", lambda body: [])
    assert "needs the scope propose" in assistant_at(sheaf, key_site(sheaf)).error("shown_key")


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer", "Basic YTpi", "Bearer a b", ""])
def test_a_bad_token_is_never_taken_for_anonymous(sheaf, town, header):
    refused = rpc(key_site(sheaf), message("ping"), Authorization=header)
    assert refused.status_code == 401
    assert 'error="invalid_token"' in refused.headers["www-authenticate"]


def test_malformed_and_oversized_bodies_get_the_usual_refusals(sheaf, town):
    site = key_site(sheaf, max_request_mb=0.5)
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    for body in (b"", b"\xff", b"[" * 100_000, b'{"method": "tools/call", "params": {"name": []}}'):
        assert site.post("/mcp", content=body, headers=headers).status_code == 400
    assert site.post("/mcp", content=iter([b" " * 600_000]), headers=headers).status_code == 413


def test_mcp_auth_asks_from_the_first_request_and_says_where_to_sign_in(sheaf, town, probes):
    site = key_site(sheaf)
    for path in ("/mcp", "/mcp-auth"):
        described = site.get(f"/.well-known/oauth-protected-resource{path}").json()
        assert described["resource"] == origin(site) + path
        assert described["authorization_servers"] == [origin(site)]
        assert described["scopes_supported"] == ["read", "propose"]
    refused = rpc(site, message("ping"), path="/mcp-auth")
    assert refused.status_code == site.get("/mcp-auth").status_code == 401
    metadata = f'resource_metadata="{origin(site)}/.well-known/oauth-protected-resource/mcp-auth"'
    assert metadata in refused.headers["www-authenticate"]
    assert rpc(site, message("ping")).status_code == 200
    assert assistant_at(sheaf, site, EDITOR, path="/mcp-auth")("shown_key")["secret"] == EDITOR


def test_a_browser_cookie_calls_no_tool(sheaf, town, probes):
    site = key_site(sheaf)
    site.post("/sign-in", data={"key": EDITOR})
    assert site.get("/staff/usage").status_code == 200
    assert rpc(site, tool("shown_key")).status_code == 401
    assert site.get("/staff/usage", headers=bearer("wrong")).status_code == 401


def test_the_server_refuses_to_start_with_a_tool_that_has_no_scope(sheaf, monkeypatch):
    def stray() -> str:
        return "open to all"

    monkeypatch.setattr("serve.mcp.tools.propose.register", lambda r, _: r.server.add_tool(stray))
    with pytest.raises(SheafError, match="stray has no scope entry"):
        key_site(sheaf)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"public_url": "http://archive.example.org"}, "unencrypted"),
        ({"auth": "off", "require_sign_in": True}, "needs SHEAF_AUTH"),
        ({"require_sign_in": True}, "Set sign_in_catalogues"),
        ({"sign_in_catalogues": ["missing"]}, "names missing"),
        ({"auth": "oidc"}, "Set oidc_issuer"),
    ],
)
def test_an_unsafe_or_incomplete_setup_does_not_start(sheaf, settings, advice):
    with pytest.raises(UsageError, match=advice):
        key_site(sheaf, **settings)
