"""A ring of parents that comes from the catalogue itself."""

from tests.limits.capped import capped_night, linux_only
from tests.upstreams.contract import staged

pytestmark = linux_only


def test_a_harvested_ring_of_parents_ends_where_it_closes(sheaf, monkeypatch):
    stage = sheaf.enter_context(staged("openric", monkeypatch))
    *ring, own_parent = (stage.group(f"Deed {number}") for number in range(4))
    sheaf.add(own_parent.page, *stage.add_options)
    for number, placed in enumerate(ring):
        placed.native.parent = ring[number - 1].native
    own_parent.native.parent = own_parent.native

    report = capped_night(seconds=20)["town"]

    assert (report["records"], report["complete"]) == (4, True)
    for placed, ancestors in (ring[0], 2), (own_parent, 0):
        record = sheaf.mcp("get_record", id=f"town:{placed.upstream_id}")
        assert len(record.get("ancestors", [])) == ancestors
