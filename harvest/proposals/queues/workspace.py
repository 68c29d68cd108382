"""The review queue of OpenRiC Workspace. The reference service has none."""

from urllib.parse import quote, urljoin

from harvest.client import Client
from harvest.proposals.items import Item, Relationship
from harvest.proposals.queues.contract import Queue
from harvest.proposals.relations import Relation, forward
from harvest.sources.json_api import Json, objects_at, text_at
from harvest.sources.openric.api import PATH, Api
from index.store.entries import Entry

_RELATIONS: dict[Relation, str] = {
    "is the spouse of": "spouse",
    "is the sibling of": "sibling",
    "is the cousin of": "family",
    "is the parent of": "is the parent of",
    "is the child of": "is the child of",
    "is the grandparent of": "is an ancestor of",
    "is the grandchild of": "is a descendant of",
    "is the superior of": "has or had as a subordinate",
    "is the subordinate of": "is or was subordinate to",
    "controls": "controls or controlled",
    "is controlled by": "is or was controlled by",
    "is the predecessor of": "was succeeded by",
    "is the successor of": "succeeded",
    "is the business partner of": "work",
    "is the associate of": "agent-associated",
    "is the friend of": "knowing",
}
"""RiC has no owner or provider between two agents."""

_PHRASES = {
    "spouse": "is or was married to",
    "sibling": "is a sibling of",
    "family": "belongs to the same family as",
    "work": "works or worked with",
    "agent-associated": "is or was associated with",
    "knowing": "knew",
}


def is_workspace(client: Client) -> bool:
    api = Api(client, client.catalogue.url)
    return api.is_workspace(api.name())


class WorkspaceQueue(Queue):
    api_path = PATH
    language_key = "language"
    field_names = {
        "scope-and-content": "scope_and_content",
        "archival-history": "archival_history",
        "extent": "extent_and_medium",
        "conditions-governing-access": "access_conditions",
        "conditions-governing-reproduction": "reproduction_conditions",
    }

    def record_path(self, upstream_id: str) -> str:
        return f"/records/{quote(upstream_id, safe='')}"

    def review_url(self, item: Item) -> str:
        return f"{self.site}/proposals"

    def link(self, authority: Entry, prefix: str = "") -> Json:
        key = "place_id" if authority.record.entity == "place" else "agent_id"
        return {prefix + key: authority.id.rpartition("/")[2]}

    def file_link(self, upstream_id: str, url: str) -> Json | None:
        listed = Api(self.client, self.site).find("records", upstream_id, "/files")
        for copy in objects_at(listed, "instantiations"):
            for file in objects_at(copy, "files"):
                if url in (urljoin(self.site, text_at(file, "path")), text_at(file, "url")):
                    return {"instantiation_id": copy.get("id")}
        return None

    def relation(self, item: Relationship) -> str | None:
        return _RELATIONS.get(item.relation)

    def reads_as(self, item: Relationship) -> str:
        first, relation, second = forward(item.subject, item.relation, item.object)
        name = _RELATIONS.get(relation, relation)
        return f"{first} {_PHRASES.get(name, name)} {second}"
