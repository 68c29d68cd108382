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
    def __init__(self, agents: Iterable[Json], places: Iterable[Json]) -> None:
        self.by_id: dict[str, AuthorityLink] = {}
        self._by_iri: dict[tuple[str, ...], AuthorityLink] = {}
        self._agents_named: dict[str, list[AuthorityLink]] = defaultdict(list)
        for stub in agents:
            link = self._add(stub, "agents", authority_type(stub))
            self._agents_named[link.name].append(link)
        for stub in places:
            self._add(stub, "places", "place")
        self.stamp = fingerprint(sorted((key, link.name) for key, link in self.by_id.items()))
        """Authorities name each other, so a change to any name has all of them read again."""

    def link(self, stub: Json, role: str) -> AuthorityLink | None:
        found = self._by_iri.get(_tail(stub))
        # The reference service lists agents by slug, and links to them by number.
        if found is None and _tail(stub)[0] == "actor":
            namesakes = self._agents_named.get(name_of(stub), [])
            found = namesakes[0] if len(namesakes) == 1 else None
        return structs.replace(found, role=role) if found and found.name else None

    def _add(self, stub: Json, kind: str, entity: AuthorityType) -> AuthorityLink:
        link = AuthorityLink(f"{kind}/{key_of(stub)}", name_of(stub), entity)
        self.by_id[link.upstream_id] = self._by_iri[_tail(stub)] = link
        return link
