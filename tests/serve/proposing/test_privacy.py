import json

import pytest

from index.errors import UsageError
from serve.app import App
from serve.auth.caller import Caller, current_caller
from serve.proposing.listing import list_my_proposals
from serve.proposing.tools import propose_description_change
from tests.serve.auth.clients import assistant_at
from tests.serve.proposing.calls import all_five, mine, name, relate, rescope
from tests.serve.web.serving import start_site
from tests.upstreams.review_queues import ANN_KEY, BEN_KEY


def everything_shown(sheaf, id):
    """Every way to read a kept proposal."""
    asked = [sheaf.mcp.result("list_my_proposals", **only) for only in ({}, {"proposal_id": id})]
    commands = (["list"], ["--json"], ["export"], ["export", "-f", "jsonl"], ["show", id])
    ran = [sheaf("proposals", *command, code=None) for command in commands]
    return " ".join([*(a.content[0].text for a in asked), *(r.stdout + r.stderr for r in ran)])


@pytest.mark.parametrize("how", ["harvest", "withdraw"])
def test_a_proposal_is_no_way_to_read_a_withdrawn_record(sheaf, ahg, how):
    id = all_five(sheaf.mcp, ahg)[2]["items"][0]["proposal_id"]
    ahg.server.enqueue(ANN_KEY, "mill-deed", "entity", "Elsewhere", {}, type="PERSON")
    traces = ("mill", "Dube", "Moyo", "Know all men", "Meulakte", "Elsewhere")
    assert all(trace in everything_shown(sheaf, id) for trace in traces)
    assert "only staff may see" not in everything_shown(sheaf, id)

    ahg.server.publish("Ledger")
    if how == "harvest":
        ahg.hide()
        sheaf("harvest")
    else:
        sheaf("withdraw", ahg.id)
    shown = everything_shown(sheaf, id).lower()
    assert not [trace for trace in traces if trace.lower() in shown]
    assert "no longer public in town: 5" in shown

    ahg.deed.draft = False
    sheaf("withdraw", "--undo", ahg.id, code=None)
    sheaf("harvest")
    assert len(mine(sheaf)) == 6


def test_a_proposal_leaves_with_the_authority_or_the_file_that_it_quotes(sheaf, workspace):
    relate(sheaf.mcp, workspace)
    sheaf.mcp("propose_transcription", id=workspace.id, text="Know all men")
    id = name(sheaf.mcp, workspace.id, "Moyo, Ben")["items"][0]["proposal_id"]
    workspace.server.entity(workspace.sam.rpartition("/")[2]).state = "draft"
    workspace.deed.copies = []
    sheaf("harvest", "--full")
    shown = everything_shown(sheaf, id)
    assert ("Moyo" in shown, "Sam" in shown, "Know all" in shown) == (True, False, False)


def test_one_person_learns_nothing_of_anothers_proposal_but_that_it_was_made(sheaf, ahg, use_key):
    id = rescope(sheaf.mcp, ahg.id, evidence="Ann's reasons")["items"][0]["proposal_id"]
    ahg.server.review(ahg.server.queue[0], accept=False, note="For Ann only")
    assert mine(sheaf) == ["rejected"]
    use_key(BEN_KEY)
    assert mine(sheaf) == []
    assert "no such proposal" in sheaf.mcp.error("list_my_proposals", proposal_id=id)
    repeat = rescope(sheaf.mcp, ahg.id)
    assert repeat["status"] == "duplicate"
    assert not [
        word for word in (id, "Ann's", "Ann only", "rejected") if word in json.dumps(repeat)
    ]


def test_over_http_the_operators_key_and_proposals_are_not_the_callers(sheaf, atom, use_key):
    rescope(sheaf.mcp, atom.id)
    use_key(ANN_KEY)
    app = App(sheaf.home, over_http=True)
    with pytest.raises(UsageError, match="Sign in"):
        list_my_proposals(app)
    with pytest.raises(UsageError, match="Sign in"):
        propose_description_change(app, atom.id, "title", "Deed")
    token = current_caller.set(Caller("ben"))
    try:
        assert propose_description_change(app, atom.id, "title", "Deed").status == "for_staff"
        assert [proposal.value for proposal in list_my_proposals(app).proposals] == ["Deed"]
    finally:
        current_caller.reset(token)
    assert mine(sheaf) == ["for_staff"]


def test_signed_in_people_propose_under_their_own_keys(sheaf, ahg):
    site = start_site(sheaf, auth="catalogue-key")
    ann, ben = (assistant_at(sheaf, site, key) for key in (ANN_KEY, BEN_KEY))
    assert name(ben, ahg.id, "Moyo, Zoe")["status"] == rescope(ann, ahg.id)["status"] == "queued"
    assert [queued.owner for queued in ahg.server.queue] == [BEN_KEY, ANN_KEY]
    assert [p["value"] for p in ben("list_my_proposals")["proposals"]] == ["Moyo, Zoe"]
    # The same key over stdio is the same person, with the same allowance.
    assert name(sheaf.mcp, ahg.id, "Moyo, Ben")["allowance_left"] == 198


def test_neither_the_key_nor_a_proposal_reaches_the_public_files(sheaf, ahg):
    name(sheaf.mcp, ahg.id, "Quillfeather")
    assert b"Quillfeather" not in sheaf.public_bytes()
    with sheaf.mirror.private.reading() as connection:
        kept = str(connection.exec_driver_sql("SELECT * FROM proposals").all())
    assert ("Quillfeather" in kept, ANN_KEY in kept) == (True, False)
