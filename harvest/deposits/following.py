"""Making the mirror follow a change at once, by asking for the record again as a visitor."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from harvest.deposits.account import ACCEPT, Account
from harvest.deposits.overtaken import Overtaken
from harvest.deposits.repositories import Repositories
from harvest.errors import UnavailableError
from harvest.job import Job
from harvest.source import Visibility
from harvest.sources.invenio.records import communities_of
from harvest.sources.json_api import Json, objects_at, text_at
from index.errors import SheafError
lazy from harvest.recheck import recheck

log = logging.getLogger(__name__)


@dataclass
class Followed:
    note: str = ""


@contextmanager
def followed(
    repositories: Repositories, account: Account, record: Json, *others: str
) -> Iterator[Followed]:
    """Wrap a change to a record. Whichever version stops or starts being the latest changes too."""
    upstream_id, outcome = text_at(record, "id"), Followed()
    before = _latest(account, upstream_id)

    def follow() -> str:
        # A community comes first, so that the record finds its place in the tree.
        related = [*communities_of(record)[:1], *others, before, _latest(account, upstream_id)]
        return follow_now(repositories, account, upstream_id, *related)

    try:
        yield outcome
    except UnavailableError:
        # The change may have been made though its answer was lost.
        follow()
        raise
    outcome.note = follow()


def follow_now(repositories: Repositories, account: Account, upstream_id: str, *others: str) -> str:
    """Recheck these ids, and say what became of the first. It never fails the change itself."""
    related = [each for each in dict.fromkeys(others) if each and each != upstream_id]
    try:
        for each in (*related, upstream_id):
            Overtaken(account.mirror.private, account.name).announce(each)
        with repositories.client(account.name) as visitor:
            job = Job(account.mirror, visitor.catalogue, repositories.harvesting, visitor)
            seen = recheck(job, [*related, upstream_id])[upstream_id]
        held = account.mirror.store.get(account.id_of(upstream_id))
    except Exception as error:
        # Not even a full disk may make a publication read as if it had failed.
        log.warning("The mirror could not follow a change: %s", error)
        seen, held = Visibility.UNKNOWN, None
    if seen is Visibility.UNKNOWN:
        return "The mirror could not check it just now, and follows at the next harvest."
    if held:
        return "The mirror shows it now."
    return "It is not in the mirror, which holds only what is public and within its `sets`."


def _latest(account: Account, upstream_id: str) -> str:
    """Asked by a version's id, since discarding a new version's draft disables the parent's."""
    with suppress(SheafError):
        # This route answers from the database, so it is right just after a change.
        url = account.url("records", upstream_id, "versions", "latest")
        reply = account.client.send("GET", url, headers=ACCEPT, key=account.key)
        if named := re.search(r"/records/([\w-]+)$", reply.headers.get("location", "")):
            return named[1]
        # It knows no drafts, but the index does.
        return next(iter(newest_versions(account, upstream_id, 1)), "")
    return ""


def newest_versions(account: Account, upstream_id: str, count: int) -> list[str]:
    found = account.get("records", upstream_id, "versions", sort="version", size=count)
    return [text_at(hit, "id") for hit in objects_at(found, "hits", "hits")]
