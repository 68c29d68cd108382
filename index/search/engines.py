"""Which engine holds a mirror's indexes. Only the chosen one is imported."""

from typing import TYPE_CHECKING

from index.search.engine import Engine

if TYPE_CHECKING:
    from index.mirror import Mirror


def engine_for(mirror: "Mirror", index_name: str) -> Engine:
    if mirror.search_url:
        from index.opensearch.engine import OpenSearchEngine

        return OpenSearchEngine(mirror.search_url, index_name, mirror.database)
    from index.search.embedded import TantivyEngine

    return TantivyEngine(mirror.home / "search" / index_name)
