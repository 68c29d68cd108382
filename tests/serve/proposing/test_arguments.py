import re
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harvest.proposals.items import Relationship, Translation, fingerprint, read_item
from harvest.proposals.relations import Relation
from tests.serve.proposing.calls import mine, name, relate, rescope


def test_what_a_queue_would_cut_drop_or_refuse_is_refused_before_any_request(sheaf, ahg):
    error, id = sheaf.mcp.error, ahg.id
    person = {"kind": "person", "value": "Ben"}
    refusals = {
        "it is blank": rescope(error, id, " \n"),
        "20,000 characters": rescope(error, id, "x" * 20_001),
        "4000 characters": rescope(error, id, evidence="x" * 4001),
        "http(s) address": rescope(error, id, sources=["javascript:alert(1)"]),
        "at most 10": rescope(error, id, sources=["https://a.example"] * 11),
        "is an authority": rescope(error, ahg.ann),
        "No public record": rescope(error, "town:nothing"),
        "1,024": error("propose_description_change", id=id, field="title", text="x" * 1025),
        "archival_history": error("propose_description_change", id=id, field="scope", text="x"),
        "65,000 bytes": error("propose_transcription", id=id, text="日" * 22_000),
        "no public file": error("propose_transcription", id=id, text="x", file_id="file_1"),
        "pt-BR": error("propose_translation", id=id, field="title", language="Elvish", text="x"),
        "at most 50": name(error, id, *map(str, range(51))),
        "at least 1": name(error, id),
        "Extra inputs": name(error, id, person | {"source": "https://a.example"}),
        "search_authorities": name(error, id, person | {"existing_id": "77"}),
        "type place, not person": name(error, id, person | {"existing_id": ahg.riverton}),
        "only a person or": name(error, id, {"kind": "place", "value": "X", "history": "Old"}),
        "range 1..28": relate(error, ahg, start_date="1898-02-30"),
        "is before": relate(error, ahg, start_date="1898-02-03", end_date="1897-01-01"),
        "are the same": relate(error, ahg, object_existing_id=f" {ahg.ann}"),
    }
    assert {said: refusal for said, refusal in refusals.items() if said not in refusal} == {}
    assert not ahg.server.requests
    assert mine(sheaf) == []


def test_the_longest_transcription_comes_back_whole_in_bounded_pieces(sheaf, atom):
    text = "A line of the deed.\n" * 3249 + "End."
    id = sheaf.mcp("propose_transcription", id=atom.id, text=text)["items"][0]["proposal_id"]
    pages = [sheaf.mcp("list_my_proposals", proposal_id=id)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(sheaf.mcp("list_my_proposals", proposal_id=id, cursor=cursor))
    assert max(len(str(page)) for page in pages) < 20_000
    assert read_item("".join(page["whole"] for page in pages)).text == text


@pytest.mark.parametrize(
    ("typed", "tag"),
    [(" AF ", "af"), ("Afrikaans", "af"), ("fre", "fr"), ("zh_hant", "zh-Hant"), ("nso", "nso")],
)
def test_a_language_is_read_as_people_type_it(typed, tag):
    assert Translation(field="title", text="x", language=typed).language == tag


@given(st.text(min_size=1, max_size=40), st.sampled_from(get_args(Relation)))
def test_a_kept_item_reads_back_as_the_same_proposal(text, relation):
    related = Relationship(subject=f"A{text}", relation=relation, object="B", evidence=text)
    for item in (related, Translation(field="title", language="af", text=f"{text}.")):
        again = read_item(item.model_dump_json())
        assert (again, fingerprint(again)) == (item, fingerprint(item))


def test_prompts_name_only_tools_that_exist(sheaf):
    tools = sheaf.mcp.ask("list_tools").tools
    known = {tool.name for tool in tools} | {"next_cursor", "proposal_id"}
    prompts = sheaf.mcp.ask("list_prompts").prompts
    named = set()
    for prompt in prompts:
        arguments = {argument.name: "town:deed" for argument in prompt.arguments}
        text = sheaf.mcp.ask("get_prompt", prompt.name, arguments).messages[0].content.text
        named |= set(re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", text))
    assert {name for name in known if name.startswith("propose_")} <= named <= known
