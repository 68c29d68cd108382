import httpx
import pytest

from harvest.proposals.table import counts_by_outcome
from tests.serve.proposing.calls import all_five, mine, name, relate, rescope, statuses
from tests.upstreams.review_queues import ANN_KEY, BEN_KEY, READER_KEY, AhgWithQueue


def test_all_five_kinds_reach_the_queue_and_their_outcomes_come_back_live(sheaf, town):
    before = sheaf.mirror.store.head(), sheaf.mirror.find(town.id)
    results = all_five(sheaf.mcp, town)
    assert [r["status"] for r in results] == ["queued"] * 5
    assert all(r["review_url"].startswith(town.server.url + "/") for r in results)
    assert [r["allowance_left"] for r in results] == [199, 198, 197, 196, 195]
    assert [queued.owner for queued in town.server.queue] == [ANN_KEY] * 5
    assert mine(sheaf) == ["pending"] * 5

    for number, queued in enumerate(town.server.queue):
        town.server.review(queued, accept=number != 2, note=f"Note {number}")
    listed = sheaf.mcp("list_my_proposals")["proposals"][::-1]
    assert [(p["id"], p["review_note"]) for p in listed] == [
        (result["items"][0]["proposal_id"], f"Note {n}") for n, result in enumerate(results)
    ]
    assert mine(sheaf, status="rejected") == ["rejected"]
    counted = {"pending": 0, "accepted": 4, "rejected": 1, "for_staff": 0, "unsent": 0}
    assert counts_by_outcome(sheaf.mirror.private) == counted

    assert [r["status"] for r in all_five(sheaf.mcp, town)] == ["duplicate"] * 5
    assert len(town.server.posts()) == 5
    assert (sheaf.mirror.store.head(), sheaf.mirror.find(town.id)) == before


def test_evidence_sources_links_and_new_authorities_arrive_in_the_platforms_terms(sheaf, town):
    grounds = {"evidence": "Signs page 2", "sources": ["https://notes.example/a"]}
    details = {"dates_of_existence": "1870-1940", "history": "Miller.", "places": "Riverton"}
    name(
        sheaf.mcp,
        town.id,
        {"kind": "person", "value": "Ann Dube", "existing_id": town.ann, "link_reason": "Dates"},
        {"kind": "organisation", "value": " Mill\u00a0 Company ", **details, **grounds},
        {"kind": "place", "value": "Riverton", "existing_id": town.riverton},
        {"kind": "date", "value": "1902"},
    )
    file_id = sheaf.mcp("list_files", id=town.id)["files"][0]["id"]
    sheaf.mcp("propose_transcription", id=town.id, text="One\r\nTwo", file_id=file_id, **grounds)
    sheaf.mcp("propose_translation", id=town.id, field="title", language="pt_br", text="Escritura")
    person, body, place, date, transcript, translation = (q.sent for q in town.server.queue)
    assert body == {"type": "ORG", "value": "Mill Company", "authority": details, **grounds}
    assert (person["link_reason"], place["type"], date["type"]) == ("Dates", "GPE", "DATE")
    assert (transcript["text"], transcript["sources"]) == ("One\nTwo", grounds["sources"])
    if hasattr(town.server, "actors"):
        assert (person["actor_id"], place["term_id"]) == (town.server.actors[0].id, 4)
        assert transcript["digital_object_id"] == town.deed.id + 50_000
        assert translation["culture"] == "pt_BR"
    else:
        assert town.server.entity(person["agent_id"]).name == "Dube, Ann"
        assert town.server.entity(place["place_id"]).name == "Riverton"
        assert (transcript["instantiation_id"], translation["language"]) == ("copy-0", "pt-BR")


def test_a_record_hidden_since_the_harvest_is_refused(sheaf, town):
    town.hide()
    assert all("no public record" in refusal for refusal in all_five(sheaf.mcp.error, town))
    assert not town.server.posts()
    assert mine(sheaf) == []


def test_a_field_edited_since_the_harvest_is_shown_before_anything_is_sent(sheaf, town):
    town.rescope("Deed of gift, not of sale.")
    refusal = rescope(sheaf.mcp.error, town.id)
    assert refusal.endswith("Deed of gift, not of sale.")
    translating = {"id": town.id, "language": "af", "text": "Akte"}
    assert "gift" in sheaf.mcp.error(
        "propose_translation", field="scope_and_content", **translating
    )
    assert not town.server.posts()
    assert sheaf.mcp("propose_translation", field="title", **translating)["status"] == "queued"

    seen = refusal.split("seen_version='")[1].partition("'")[0]
    town.rescope("Deed of lease.")
    assert rescope(sheaf.mcp.error, town.id, seen_version=seen).endswith("Deed of lease.")
    town.rescope("Deed of gift, not of sale.")
    assert rescope(sheaf.mcp, town.id, "Deed of gift, not of sale.")["status"] == "duplicate"
    assert rescope(sheaf.mcp, town.id, seen_version=seen)["status"] == "queued"
    assert sheaf.mcp("get_record", id=town.id)["descriptions"] == ["Deed of sale of the mill."]


def test_changed_text_is_not_shown_through_a_service_key_that_has_become_staff(sheaf, ahg):
    ahg.rescope("Deed of gift.")
    ahg.server.keys = dict.fromkeys(ahg.server.keys, "editor")
    result = rescope(sheaf.mcp, ahg.id)
    assert result["status"] == "unsent"
    assert "member of staff" in result["message"]


def test_repeats_are_held_back_however_they_are_spelt_or_turned(sheaf, ahg):
    assert statuses(name(sheaf.mcp, ahg.id, "Zoë Moyo", "zoë  moyo")) == ["queued", "duplicate"]
    assert statuses(name(sheaf.mcp, ahg.id, "ZOE\u0308 MOYO", "Ben")) == ["duplicate", "queued"]
    turned = {"subject_existing_id": ahg.sam, "object_existing_id": ahg.ann}
    for first, again in (["is the spouse of"] * 2, ["is the parent of", "is the child of"]):
        assert relate(sheaf.mcp, ahg, first)["status"] == "queued"
        assert relate(sheaf.mcp, ahg, again, **turned)["status"] == "duplicate"
    assert relate(sheaf.mcp, ahg, "is the parent of", **turned)["status"] == "queued"
    assert len(ahg.server.queue) == 5


def test_what_was_rejected_is_held_back_with_the_reason_wherever_it_was_proposed(sheaf, town):
    record = town.id.removeprefix("town:")
    town.server.enqueue(ANN_KEY, record, "entity", "Moyo, Ben", {}, type="PERSON")
    rescope(sheaf.mcp, town.id)
    for queued in town.server.queue:
        town.server.review(queued, accept=False, note="Not in the deed")
    for result in (name(sheaf.mcp, town.id, "moyo, ben"), rescope(sheaf.mcp, town.id)):
        assert result["status"] == "duplicate"
        assert "rejected. The reviewer wrote: Not in the deed" in result["message"]
    assert len(town.server.posts()) == 1
    assert [bool(p["id"]) for p in sheaf.mcp("list_my_proposals")["proposals"]] == [True, False]


def test_long_texts_that_start_alike_keep_their_own_outcomes(sheaf, ahg):
    start = "The mill and its race. " * 20
    rescope(sheaf.mcp, ahg.id, start + "First ending.")
    ahg.server.review(ahg.server.queue[0], accept=False)
    assert rescope(sheaf.mcp, ahg.id, start + "Second ending.")["status"] == "queued"
    assert mine(sheaf) == ["pending", "rejected"]


def test_what_someone_else_has_in_the_queue_costs_nothing_and_is_not_kept(sheaf, ahg):
    ahg.server.enqueue(BEN_KEY, "mill-deed", "entity", "Moyo, Ben", {}, type="PERSON")
    result = name(sheaf.mcp, ahg.id, "Moyo, Ben", "Moyo, Zoe")
    assert (statuses(result), result["allowance_left"]) == (["duplicate", "queued"], 199)
    assert mine(sheaf) == ["pending"]


def test_each_relationship_gets_its_own_answer(sheaf, ahg):
    name(sheaf.mcp, ahg.id, "Ben", "Zoe")
    ahg.server.enqueue(BEN_KEY, "mill-deed", "relationship", "Ben controls Zoe", {})
    ann = {"subject": "Ann", "subject_existing_id": ahg.ann, "relation": "is the friend of"}
    sent = [
        {"subject": "Ben", "relation": "controls", "object": "Zoe"},
        ann | {"object": "Nobody"},
        ann | {"object": "Zoe"},
    ]
    result = sheaf.mcp("propose_relationships", id=ahg.id, relationships=sent)
    assert statuses(result) == ["duplicate", "refused", "queued"]
    assert "object_existing_id" in result["items"][1]["note"]


def test_workspace_needs_authorities_and_keeps_what_it_has_no_word_for(sheaf, workspace):
    assert "not an authority" in relate(sheaf.mcp.error, workspace, object_existing_id=None)
    assert relate(sheaf.mcp, workspace, "is the client of")["status"] == "for_staff"
    assert not workspace.server.queue
    assert mine(sheaf) == ["for_staff"]


def test_an_older_installation_is_told_apart(sheaf, ahg):
    ahg.server.knows_languages, ahg.server.ignored_lists = False, ["transcripts"]
    *_, transcription, translation = all_five(sheaf.mcp, ahg)
    assert (transcription["status"], transcription["review_url"]) == ("for_staff", None)
    assert "not as a translation" in translation["message"]
    assert ahg.server.queue[-1].sent["evidence"] == "A translation into Afrikaans."
    ahg.server.has_tables = False
    assert name(sheaf.mcp, ahg.id, "Zoe")["status"] == "for_staff"


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("", "Set SHEAF_STAFF_KEY_TOWN"),
        ("expired-key", "wrong or has expired"),
        (READER_KEY, "write scopes"),
        ("clé secrète", "characters that no key has"),
    ],
)
def test_an_unfit_key_is_explained_and_never_echoed(sheaf, workspace, use_key, key, said):
    use_key(key)
    refusal = rescope(sheaf.mcp.error, workspace.id)
    assert said in refusal
    assert not key or key not in refusal
    assert not workspace.server.queue
    assert sheaf.json("proposals")["total"] == 0


def test_outcomes_are_read_past_the_first_page(sheaf, ahg):
    name(sheaf.mcp, ahg.id, "Moyo, Ben")
    ahg.server.review(ahg.server.queue[0], accept=True)
    for number in range(250):
        ahg.server.enqueue(ANN_KEY, "mill-deed", "entity", f"Name {number}", {}, type="PERSON")
    seen, cursor = [], None
    while cursor is not False:
        page = sheaf.mcp.result("list_my_proposals", limit=100, cursor=cursor).structured_content
        assert len(str(page)) < 25_000
        seen, cursor = seen + page["proposals"], page["next_cursor"] or False
    assert page["by_status"] == {"accepted": 1, "pending": 250}
    assert len({proposal["value"] for proposal in seen}) == 251


def test_a_proposal_costs_the_catalogue_a_few_requests_whatever_its_size(sheaf, harvested):
    server = AhgWithQueue()
    server.fill(12)
    town = harvested(server)
    rescope(sheaf.mcp, town.id)
    assert len(server.requests) <= 5


def test_with_read_and_propose_on_only_reads_and_the_queue_call_leave(sheaf, town, monkeypatch):
    left, handle = [], httpx.HTTPTransport.handle_request

    def watched(transport, request):
        left.append(request)
        return handle(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", watched)
    file_id = sheaf.mcp("list_files", id=town.id)["files"][0]["id"]
    samples = {"id": town.id, "file_id": file_id, "query": "mill", "name": "Dube", "page": 1}
    samples |= {"pages": [1], "format": "bibtex", "since": "2020-01-01"}
    tools = sheaf.mcp.ask("list_tools").tools
    writers = [tool for tool in tools if not tool.annotations.read_only_hint]
    assert sorted(tool.name.partition("_")[0] for tool in writers) == ["propose"] * 5
    for tool in (tool for tool in tools if tool not in writers):
        wanted = {name: samples.get(name, "1") for name in tool.input_schema.get("required", ())}
        sheaf.mcp.result(tool.name, **wanted)
    assert {request.method for request in left} <= {"GET", "HEAD"}

    all_five(sheaf.mcp, town)
    slug = town.id.removeprefix("town:")
    queue_calls = {
        f"/api/v2/descriptions/{slug}/proposals",
        f"/api/ric/v1/records/{slug}/proposals",
    }
    others = [request for request in left if request.method not in ("GET", "HEAD")]
    assert [(r.method, r.url.path in queue_calls) for r in others] == [("POST", True)] * 5
    # Nothing went round the watched transport, or anywhere else, or with a cookie.
    assert len(left) == len(town.server.requests)
    assert not any("Cookie" in request.headers for request in town.server.requests)
