"""The public agents and places, since a record often gives no more of one than its IRI."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import structs

from harvest.sources.fingerprints import fingerprint
from harvest.sources.json_api import Json, text_at
from harvest.sources.openric.jsonld import classes_of, key_of, name_of
from index.records import AuthorityLink, AuthorityType

_TYPES: dict[str, AuthorityType] = {
    "person": "person",
    "family": "family",
    "corporatebody": "organisation",
    "place": "place",
}


def authority_type(node: Json) -> AuthorityType:
    names = (name.replace(" ", "").lower() for name in classes_of(node))
    return next((_TYPES[name] for name in names if name in _TYPES), "agent")


def _tail(node: Json) -> tuple[str, ...]:
    return tuple(text_at(node, "@id").split("/")[-2:])


class Directory:
    def __init__(self, agents: Iterable[Json] | None, places: Iterable[Json] | None) -> None:
        """None stands for a list that the server lacks. Links of that kind then go by name."""
        self.lists_agents, self._lists_places = agents is not None, places is not None
        self.by_id: dict[str, AuthorityLink] = {}
        self._by_iri: dict[tuple[str, ...], AuthorityLink] = {}
        self._agents_named: dict[str, list[AuthorityLink]] = defaultdict(list)
        for stub in agents or ():
            link = self._add(stub, "agents", authority_type(stub))
            self._agents_named[link.name].append(link)
        for stub in places or ():
            self._add(stub, "places", "place")
        self.stamp = fingerprint(sorted((key, link.name) for key, link in self.by_id.items()))
        """Authorities name each other, so a change to any name has all of them read again."""

    def link(self, stub: Json, role: str) -> AuthorityLink | None:
        found = self._by_iri.get(_tail(stub))
        # The reference service lists agents by slug, and links to them by number.
        if found is None and _tail(stub)[0] == "actor":
            namesakes = self._agents_named.get(name_of(stub), [])
            found = namesakes[0] if len(namesakes) == 1 else None
        found = found or self._unlisted(stub)
        return structs.replace(found, role=role) if found and found.name else None

    def _unlisted(self, stub: Json) -> AuthorityLink | None:
        """The server takes references to hidden things out of its answers."""
        entity, key = authority_type(stub), key_of(stub)
        if entity == "place" and not self._lists_places:
            return AuthorityLink(f"places/{key}", name_of(stub), entity, has_page=False)
        is_agent = entity not in ("place", "agent") or "Agent" in classes_of(stub)
        if is_agent and not self.lists_agents:
            return AuthorityLink(f"agents/{key}", name_of(stub), entity, has_page=False)
        return None

    def _add(self, stub: Json, kind: str, entity: AuthorityType) -> AuthorityLink:
        link = AuthorityLink(f"{kind}/{key_of(stub)}", name_of(stub), entity)
        self.by_id[link.upstream_id] = self._by_iri[_tail(stub)] = link
        return link
