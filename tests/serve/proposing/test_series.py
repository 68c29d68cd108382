import pytest

from index.records import Record
from index.store.writer import writing
from tests.serve.proposing.calls import name


@pytest.fixture
def stored(sheaf, oai):
    sheaf.add(oai.url)
    return sheaf.store


def walk(sheaf, id, cursor=None, **arguments):
    while True:
        batch = sheaf.mcp("work_through_series", id=id, cursor=cursor, **arguments)
        yield batch
        if not (cursor := batch["next_cursor"]):
            return


def ids(*batches):
    return [record["id"].removeprefix("town:") for b in batches for record in b["records"]]


def tree():
    below = {"f": ["b", "a", "c"], "b": ["b2", "b1"], "b2": ["b2x"], "c": ["c1"]}
    children = [
        Record(child, child, parent=parent, position=position)
        for parent, them in below.items()
        for position, child in enumerate(them)
    ]
    return [Record("f", "Fonds"), Record("other", "Other"), *sorted(children, key=str)]


@pytest.mark.parametrize("limit", [1, 3, 7])
def test_everything_below_comes_once_in_archival_order(sheaf, stored, limit):
    stored(*tree())
    batches = list(walk(sheaf, "town:f", limit=limit))
    assert ids(*batches) == ["b", "b2", "b2x", "b1", "a", "c", "c1"]
    assert [r["depth"] for b in batches for r in b["records"]] == [1, 2, 3, 2, 1, 1, 2]
    assert {(batch["total"], bool(batch["records"])) for batch in batches} == {(7, True)}


def test_records_that_leave_between_batches_make_it_skip_nothing(sheaf, stored):
    stored(*tree())
    first = next(walk(sheaf, "town:f", limit=3))
    with writing(sheaf.mirror.database, "town") as writer:
        writer.remove(["town:b2", "town:b2x"])
    assert ids(*walk(sheaf, "town:f", first["next_cursor"])) == ["b1", "a", "c", "c1"]


def test_a_loop_in_the_catalogue_ends(sheaf, stored):
    stored(Record("a", "A", parent="b"), Record("b", "B", parent="a"))
    [batch] = walk(sheaf, "town:a")
    assert batch["total"] == len(batch["records"]) <= 1


def test_long_descriptions_make_smaller_batches_and_lose_no_record(sheaf, stored):
    long = {"descriptions": ["word " * 5000], "parent": "f"}
    stored(Record("f", "Fonds"), *(Record(str(n), "Item", position=n, **long) for n in range(60)))
    batches = list(walk(sheaf, "town:f", limit=50))
    assert ids(*batches) == [str(number) for number in range(60)]
    assert max(len(str(batch)) for batch in batches) < 23_000
    assert "cursor" in sheaf.mcp.error("work_through_series", id="town:f", cursor="12")


def test_each_record_comes_with_my_proposals_as_they_now_stand(sheaf, ahg):
    for title in ("Schedule", "Plan"):
        ahg.server.publish(title, parent=ahg.deed)
    sheaf("harvest")
    name(sheaf.mcp, "town:plan", "Ben", "Zoe")
    ahg.server.review(ahg.server.queue[0], accept=False)
    [batch] = walk(sheaf, ahg.id)
    schedule, plan = batch["records"]
    assert schedule["my_proposals"] == []
    so_far = {proposal["value"]: proposal["status"] for proposal in plan["my_proposals"]}
    assert so_far == {"Ben": "rejected", "Zoe": "pending"}
    assert batch["batch_by_status"] == {"rejected": 1, "pending": 1}
    assert batch["allowance_left"] == 198

    ahg.server.stop()
    [offline] = walk(sheaf, ahg.id)
    assert (offline["records"], "not live" in offline["notes"][0]) == (batch["records"], True)
