"""Which engine holds a mirror's indexes. Only the chosen one is imported."""

from index.search.engine import Engine
lazy from index.mirror import Mirror
lazy from index.opensearch.engine import OpenSearchEngine
lazy from index.search.embedded import TantivyEngine


def engine_for(mirror: Mirror, index_name: str) -> Engine:
    if mirror.search_url:
        return OpenSearchEngine(mirror.search_url, index_name, mirror.database)
    return TantivyEngine(mirror.home / "search" / index_name)
