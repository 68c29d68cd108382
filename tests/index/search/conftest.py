import pytest

from index.reading.search import search_records
from index.store.writer import writing


@pytest.fixture
def find(sheaf):
    """Search, and give the upstream ids that match the query as typed, best first."""

    def find(query="", **arguments):
        results = search_records(sheaf.mirror, query, **{"limit": 100, **arguments})
        return [] if results.relaxed else [hit.id.partition(":")[2] for hit in results.hits]

    return find


@pytest.fixture
def remove(sheaf):
    def remove(*upstream_ids):
        with writing(sheaf.mirror.database, "town") as writer:
            writer.remove([f"town:{upstream_id}" for upstream_id in upstream_ids])

    return remove
