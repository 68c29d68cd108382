"""The review-queue API that the AHG Extensions, Heratio and OpenRiC Workspace share.

`Queue.post` is the only request in all of proposing that is not a read.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from harvest.client import Params
from harvest.errors import BadReplyError
from harvest.keys import key_header
from harvest.proposals.items import (
    EVIDENCE_CHARACTERS,
    AccessPoint,
    Item,
    Relationship,
    Transcription,
    Translation,
    field_of,
)
from harvest.proposals.proposer import Proposer
from harvest.proposals.queues.answers import (
    TYPES,
    Listed,
    NoQueueError,
    Receipt,
    entity_receipts,
    likeness_of,
    read_answer,
    read_listed,
    relationship_receipts,
    text_receipt,
)
from harvest.sources.json_api import Json, objects_at, text_at
from index.errors import NotFoundError, UsageError
from index.files.queries import get_file
from index.languages import language_name
from index.records import split_id
from index.store.entries import Entry

LISTED_A_PAGE = 200
MOST_LISTED = 3000
"""They list the newest thousand of each of three kinds."""


class Queue(ABC):
    api_path: str
    language_key: str
    field_names: dict[str, str] = {}
    """The catalogue's names for fields in its listing, where they differ from ours."""

    def __init__(self, proposer: Proposer) -> None:
        if not proposer.secret:
            raise UsageError(proposer.without_key)
        self.mirror, self.client = proposer.mirror, proposer.client
        self.site = self.client.catalogue.url.rstrip("/")
        self.root = self.site + self.api_path
        self._key = key_header(self.client.catalogue.kind, proposer.secret)

    @abstractmethod
    def record_path(self, upstream_id: str) -> str: ...

    @abstractmethod
    def review_url(self, item: Item) -> str:
        """Built from the catalogue's address, since the host in its answers can be wrong."""

    @abstractmethod
    def link(self, authority: Entry, prefix: str = "") -> Json:
        """The key and id by which the catalogue knows an authority."""

    @abstractmethod
    def file_link(self, upstream_id: str, url: str) -> Json | None:
        """Likewise for a record's file. None if the record has no such file now."""

    @abstractmethod
    def relation(self, item: Relationship) -> str | None:
        """Its name here, or None if there is nothing like it."""

    @abstractmethod
    def reads_as(self, item: Relationship) -> str:
        """How the listing words it."""

    def language(self, tag: str) -> str:
        return tag

    def takes(self, item: Item) -> bool:
        return not isinstance(item, Relationship) or self.relation(item) is not None

    def likeness(self, record_id: str, item: Item) -> tuple[str, ...]:
        """No ids come back, so a proposal is found in the listing by what it says."""
        value = self.reads_as(item) if isinstance(item, Relationship) else item.value
        return likeness_of(split_id(record_id)[1], item.kind, field_of(item), value)

    def mine(self, status: str = "") -> list[Listed]:
        """The key's owner's proposals, newest first."""
        found: dict[tuple[str, str], Listed] = {}
        for start in range(0, MOST_LISTED, LISTED_A_PAGE):
            query: Params = {"mine": 1, "status": status, "count": LISTED_A_PAGE, "start": start}
            page = self.read("/proposals", query)
            if page is None:
                raise NoQueueError
            if not isinstance(page.get("results"), list):
                raise BadReplyError("The catalogue did not list your proposals.")
            rows = objects_at(page, "results")
            # A proposal made meanwhile pushes a row on to the next page.
            for row in rows:
                found[text_at(row, "kind"), text_at(row, "id")] = read_listed(row, self.field_names)
            if len(rows) < LISTED_A_PAGE:
                break
        return list(found.values())

    def read(self, path: str, params: Params | None = None) -> Json | None:
        """None if there is no such thing."""
        reply = self.client.get(self.root + path, params, key=self._key)
        return None if reply.status == 404 else read_answer(reply)

    def wire(self, record_id: str, item: Item) -> Json:
        """An item as the catalogue takes it. This may have to look up ids."""
        grounds = {"evidence": item.evidence, "sources": list(item.sources)}
        if isinstance(item, AccessPoint):
            entity = {"type": TYPES[item.kind], "value": item.value, **grounds}
            if item.existing_id:
                entity |= self._link(item.existing_id) | {"link_reason": item.link_reason}
            return entity | ({"authority": item.details} if item.details else {})
        if isinstance(item, Relationship):
            return {
                "subject_name": item.subject,
                "relation": self.relation(item),
                "object_name": item.object,
                **self._link(item.subject_existing_id, "subject_"),
                **self._link(item.object_existing_id, "object_"),
                **item.model_dump(include={"date", "start_date", "end_date"}),
                **grounds,
            }
        if isinstance(item, Transcription):
            return {"text": item.text, **grounds, **self._file(record_id, item.file_id)}
        if isinstance(item, Translation):
            grounds[self.language_key] = self.language(item.language)
            # Older versions drop the language, and then only this tells the reviewer.
            language = language_name(item.language.partition("-")[0])
            told = f"{item.evidence}\n\nA translation into {language}."
            if len(told) <= EVIDENCE_CHARACTERS:
                grounds["evidence"] = told.strip()
        return {"field": item.field, "text": item.text, **grounds}

    def post(self, record_id: str, items: Sequence[Item], wired: list[Json]) -> list[Receipt]:
        """Send items of one sort, once. After an `UpstreamError` they may or may not be queued."""
        url = f"{self.root}{self.record_path(split_id(record_id)[1])}/proposals"
        body = {"source": "sheaf", _list_for(items[0]): wired}
        headers = {"Accept": "application/json"}
        reply = self.client.send("POST", url, headers=headers, key=self._key, json=body)
        answer = read_answer(reply)
        if not isinstance(answer.get("queued"), list):
            raise BadReplyError("The catalogue's answer does not say what it queued.")
        if isinstance(items[0], AccessPoint):
            return list(entity_receipts(wired, objects_at(answer, "queued")))
        if isinstance(items[0], Relationship):
            return list(relationship_receipts(wired, objects_at(answer, "relationships")))
        return [text_receipt(items[0], objects_at(answer, "fields_queued"))]

    def _link(self, authority_id: str | None, prefix: str = "") -> Json:
        return self.link(self.mirror.find(authority_id), prefix) if authority_id else {}

    def _file(self, record_id: str, file_id: str | None) -> Json:
        if file_id is None:
            return {}
        file = get_file(self.mirror.database, file_id)
        if file is None or (link := self.file_link(split_id(record_id)[1], file.url)) is None:
            raise NotFoundError(f"The catalogue has no public file {file_id!r} on {record_id} now.")
        return link


def _list_for(item: Item) -> str:
    if isinstance(item, AccessPoint):
        return "entities"
    return {"relationship": "relationships", "transcription": "transcripts"}.get(
        item.kind, "fields"
    )
