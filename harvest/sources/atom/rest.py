"""Stock AtoM's REST API. It gives any key drafts and hidden fields, so only slugs are taken."""

from collections.abc import Iterator

from harvest.errors import BadReplyError
from harvest.reply import Reply
from harvest.sources.atom.site import WINDOW, Site
from harvest.sources.fingerprints import fingerprint
from harvest.sources.json_api import Json, document, object_in, objects_at, text_at
from harvest.sources.service_keys import KeyRefusedError, service_key

PATH = "/api/informationobjects"
ROWS_A_PAGE = 100
"""AtoM cuts this to its results-per-page setting, 10 by default."""

Rows = dict[str, str]
"""Stamps by slug."""


def asks_for_key(reply: Reply) -> bool:
    return reply.status == 401 and object_in(reply).get("id") == "not-authorized"


def rest_pages(
    site: Site, key_env: str, *, top_level: bool, oldest_first: bool
) -> Iterator[tuple[Rows, bool]]:
    """Each page up to the search window, and whether it ends the list."""

    def read(reply: Reply) -> Json | None:
        if reply.status in (401, 403):
            raise KeyRefusedError(
                f"The catalogue refused the key in {key_env}. It must be a REST API key."
            )
        # A site can set a smaller window.
        return None if reply.status == 400 and skip else document(reply)

    query: dict[str, str | int] = {"sort": "lastUpdated"}
    query |= {"topLod": 1} if top_level else {}
    query |= {"reverse": 1} if oldest_first else {}
    key, skip = {"REST-API-Key": service_key(key_env)}, 0
    while skip < WINDOW:
        paging = {"skip": skip, "limit": min(ROWS_A_PAGE, WINDOW - skip)}
        answer = site.client.get(site.base + PATH, {**query, **paging}, key=key, read=read)
        if answer is None:
            return
        if type(total := answer.get("total")) is not int:
            raise BadReplyError(f"{site.base}{PATH} did not answer with a list of descriptions.")
        results = objects_at(answer, "results")
        skip += len(results)
        rows = {slug: fingerprint(row) for row in results if (slug := text_at(row, "slug"))}
        is_last = not results or skip >= total
        yield rows, is_last
        if is_last:
            return
