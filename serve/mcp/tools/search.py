"""Tools that search records and authorities."""

from typing import Annotated

from pydantic import Field

from index.mirror import Mirror
from index.reading.common import Result
from index.reading.search import search_authorities, search_records
from serve.app import App
from serve.mcp.registry import Registry

_RESULTS = 20


class Link(Result):
    id: str
    title: str
    url: str
    text: str = Field(description="The passage that matched.")


class Links(Result):
    results: list[Link]
    note: str | None = Field(description="What to know about these results. Pass it on.")


def search(
    mirror: Mirror, query: Annotated[str, Field(description="The words to look for.")]
) -> Links:
    """Search the mirrored archives and libraries, then read a result with `fetch`.

    search_records is the same search with filters, facets, a total and further pages.
    """
    found = search_records(mirror, query, limit=_RESULTS)
    links = [Link(id=hit.id, title=hit.title, url=hit.url, text=hit.snippet) for hit in found.hits]
    return Links(results=links, note=found.note)


def register(registry: Registry, app: App) -> None:
    for operation in (search_records, search_authorities, search):
        registry.tool(operation, app.mirror)
