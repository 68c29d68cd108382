"""The review queues of AtoM with the AHG Extensions, and of Heratio."""

from urllib.parse import quote, urljoin

from harvest.proposals.items import AccessPoint, Item, Relationship, folded
from harvest.proposals.queues.contract import Queue
from harvest.sources.json_api import Json, objects_at, text_at
from index.errors import NotFoundError
from index.records import split_id
from index.store.entries import Entry

PLACES_TAXONOMY = 42


class AhgQueue(Queue):
    api_path = "/api/v2"
    language_key = "culture"

    def record_path(self, upstream_id: str) -> str:
        return f"/descriptions/{quote(upstream_id, safe='')}"

    def review_url(self, item: Item) -> str:
        if isinstance(item, AccessPoint):
            return f"{self.site}/ai/ner/review"
        screen = "relationship" if isinstance(item, Relationship) else "suggest"
        return f"{self.site}/ai/{screen}/review"

    def link(self, authority: Entry, prefix: str = "") -> Json:
        """The mirror knows authorities by slug or name, and the queue by number."""
        name = authority.record.title
        if authority.record.entity == "place":
            found = self.read(f"/taxonomies/{PLACES_TAXONOMY}/terms", {"search": name})
            terms = objects_at(found, "terms")
            key, alike = "term_id", [t for t in terms if folded(text_at(t, "name")) == folded(name)]
        else:
            actor = self.read(f"/authorities/{quote(split_id(authority.id)[1], safe='')}")
            key, alike = "actor_id", [actor] if actor else []
        if len(alike) != 1 or not (number := text_at(alike[0], "id")).isdecimal():
            raise NotFoundError(
                f"The catalogue has no single authority for {authority.id!r} now. "
                "Propose the name without that id."
            )
        return {prefix + key: int(number)}

    def file_link(self, upstream_id: str, url: str) -> Json | None:
        described = self.read(self.record_path(upstream_id), {"full": "true"})
        for file in objects_at(described, "digital_objects"):
            paths = (text_at(file, "master_url"), text_at(file, "reference_url"))
            if url in (urljoin(f"{self.site}/", path) for path in paths if path):
                return {"digital_object_id": file.get("id")}
        return None

    def relation(self, item: Relationship) -> str:
        return item.relation

    def reads_as(self, item: Relationship) -> str:
        return f"{item.value} ({item.date})" if item.date else item.value

    def language(self, tag: str) -> str:
        return tag.replace("-", "_")
