"""The tools that propose, deposit and curate. Their times include a fake catalogue's answers."""

from functools import partial

from tests.benchmarks.suite import tools
from tests.harvest.deposits.desks import METADATA

tool = partial(tools.tool, rounds=10)


def proposed_text(rig, **more):
    return {"id": rig.record_with_file(), "text": rig.draw.prose(60), **more}


def proposed_name(rig, records):
    person = {"kind": "person", "value": rig.draw.unique(rig.draw.prose(2, 2).title())}
    return {"id": rig.draw.one(records), "proposals": [person]}


def proposed_relationship(rig):
    one, other = rig.draw.chance.sample(rig.archive.actors, 2)
    relationship = {"subject": one.name, "relation": "is the spouse of", "object": other.name}
    ids = {"subject_existing_id": one.slug, "object_existing_id": other.slug}
    relationship |= {name: f"archive:{slug}" for name, slug in ids.items()}
    return {"id": rig.draw.one(rig.items), "relationships": [relationship]}


def described(rig):
    return {"metadata": METADATA | {"title": rig.draw.prose(6, 6)}}


def after(name, arguments, **more):
    """The arguments of a call that has then been made, to go on from."""

    def made(rig):
        rig.tool(name, **(given := arguments(rig)), **more)
        return given

    return made


def adding(arguments, **more):
    return lambda rig: arguments(rig) | more


def draft(rig):
    return {"id": rig.tool("create_record", **described(rig))["id"]}


def submitted(rig):
    made = rig.tool("submit_to_community", **draft(rig), community="estuary")
    return {"request_id": made["request_id"]}


def confirming(name, arguments):
    return adding(after(name, arguments), confirm=True)


def done(name, arguments):
    return after(name, after(name, arguments), confirm=True)


def to_fetch(rig):
    rig.repository.fetchable[url := f"{rig.repository.origin}/elsewhere"] = TEXT.encode()
    return new_file(rig) | {"url": url}


TEXT = "Tide tables.\n" * 10_000
new_file = adding(draft, filename="tides.txt")
uploaded = after("upload_file", new_file, content_text=TEXT)
started = after("start_multipart_upload", new_file, size=len(TEXT))
sent = after("upload_part", started, part=1, content_text=TEXT)
published = done("publish_record", draft)

CASES = [
    tool("propose_access_points_and_dates", lambda rig: proposed_name(rig, rig.items)),
    tool("propose_relationships", proposed_relationship),
    tool("propose_description_change", partial(proposed_text, field="scope_and_content")),
    tool("propose_transcription", proposed_text),
    tool("propose_translation", partial(proposed_text, field="scope_and_content", language="af")),
    tool("list_my_proposals"),
    tool("work_through_series", lambda rig: {"id": rig.draw.one(rig.parents)}),
    tool("whoami"),
    tool("create_record", described),
    tool("my_records"),
    tool("get_draft", draft),
    tool("update_record", lambda rig: draft(rig) | described(rig)),
    tool("delete_draft", draft),
    tool("upload_file", adding(new_file, content_text=TEXT)),
    tool("upload_file_from_url", to_fetch, rounds=3),
    tool("read_draft_file", uploaded),
    tool("delete_file", uploaded),
    tool("start_multipart_upload", adding(new_file, size=len(TEXT))),
    tool("upload_part", adding(started, part=1, content_text=TEXT)),
    tool("complete_multipart_upload", sent),
    tool("abort_multipart_upload", started),
    tool("list_vocabulary_types"),
    tool("list_vocabulary", lambda _: {"vocab_type": "resourcetypes"}),
    tool("search_communities"),
    tool("get_community", lambda _: {"community": "estuary"}),
    tool("create_community", lambda rig: {"slug": rig.draw.unique("club"), "title": "A club"}),
    tool("submit_to_community", adding(draft, community="estuary")),
    tool("list_requests"),
    tool("comment_on_request", adding(submitted, comment="Thank you.")),
    tool("get_request", submitted),
    tool("request_action", confirming("request_action", adding(submitted, action="accept"))),
    tool("publish_record", confirming("publish_record", draft)),
    tool("export_deposit", adding(published, format="json")),
    tool("list_versions", published),
    tool("list_revisions", published),
    tool("new_version", published),
    tool("delete_record", confirming("delete_record", published)),
    tool("restore_record", confirming("restore_record", done("delete_record", published))),
]
