"""Short ways to propose. Pass `sheaf.mcp`, or `sheaf.mcp.error` to get the refusal."""

NEW_SCOPE = "Deed by which Ann Dube sold the mill at Riverton."


def rescope(call, id, text=NEW_SCOPE, **more):
    return call("propose_description_change", id=id, field="scope_and_content", text=text, **more)


def name(call, id, *names):
    proposals = [n if isinstance(n, dict) else {"kind": "person", "value": n} for n in names]
    return call("propose_access_points_and_dates", id=id, proposals=proposals)


def relate(call, town, relation="is the spouse of", **changes):
    ids = {"subject_existing_id": town.ann, "object_existing_id": town.sam}
    one = {"subject": "Ann Dube", "relation": relation, "object": "Sam Dube", **ids, **changes}
    return call("propose_relationships", id=town.id, relationships=[one])


def all_five(call, town):
    return [
        name(call, town.id, "Moyo, Ben"),
        relate(call, town, "is the child of", date="born 1870"),
        rescope(call, town.id),
        call("propose_transcription", id=town.id, text="Know all men by these presents"),
        call("propose_translation", id=town.id, field="title", language="af", text="Meulakte"),
    ]


def statuses(result, key="items"):
    return [each["status"] for each in result[key]]


def mine(sheaf, **arguments):
    return statuses(sheaf.mcp("list_my_proposals", **arguments), "proposals")


def is_post(request):
    return request.method == "POST"
