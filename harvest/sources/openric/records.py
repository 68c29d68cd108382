"""RiC-O documents as records, by an allow-list of terms."""

from collections.abc import Iterable, Iterator

from harvest.addresses import joined
from harvest.formats.links import file_link, is_web_address
from harvest.markup import plain_text
from harvest.sources.json_api import Json, dig, objects_at, text_at
from harvest.sources.openric.directory import Directory, authority_type
from harvest.sources.openric.jsonld import in_words, key_of, name_of, nodes, text, texts
from harvest.sources.rights_labels import forbids_copies, rights_texts
from index.records import AuthorityLink, FileLink, Record

_RECORD_DETAILS = {
    "history": "Archival history",
    "structure": "System of arrangement",
    "accruals": "Accruals",
    "hasAppraisalInformation": "Appraisal, destruction and scheduling",
    "conditionsOfAccess": "Conditions governing access",
    "generalDescription": "Note",
    "publicationInformation": "Publication note",
    "descriptiveNote": "Archivist's note",
}
_AUTHORITY_DETAILS = {
    "generalContext": "General context",
    "hasInternalStructure": "Internal structures/genealogy",
    "authorizingMandate": "Mandates/sources of authority",
    "hasOccupation": "Occupation",
    "location": "Location",
    "latitude": "Latitude",
    "longitude": "Longitude",
}
_LANGUAGE_TERMS = (
    "hasOrHadLanguage",
    "hasLanguage",
    "hasOrHadAllMembersWithLanguage",
    "hasOrHadSomeMembersWithLanguage",
)
_ROLES = {"has creator": "creator", "has or had subject": "subject", "has subject": "subject"}


def read_record(described: Json, directory: Directory, url: str = "") -> Record:
    title, *other_titles = texts(described, "title") or [""]
    links = list(_links(described, directory))
    topics = nodes(described, "hasOrHadSubject", "hasSubject")
    subjects = [name_of(stub) for stub in topics if authority_type(stub) != "place"]
    subjects += [link.name for link in links if link.role == "subject" and link.type != "place"]
    level = nodes(described, "hasRecordSetType")
    date, dates = _dates(described, "creation")
    extents = [
        ("Extent and medium", extent)
        for node in nodes(described, "hasExtent")
        for extent in texts(node, "textualValue", "hasExtentType", "extentType")
    ]
    return Record(
        key_of(described),
        title,
        url or _own_address(described),
        other_titles=other_titles,
        reference_code=text(described, "identifier"),
        level=name_of(level[0]) if level else in_words(text(described, "localType", "type")),
        date=date,
        creators=_distinct(map(name_of, nodes(described, "hasCreator"))),
        descriptions=texts(described, "scopeAndContent", "description"),
        subjects=_distinct(subjects),
        places=_distinct(link.name for link in links if link.type == "place"),
        languages=_distinct(map(name_of, nodes(described, *_LANGUAGE_TERMS))),
        rights=_distinct([*_rules(described), *texts(described, "conditionsOfUse")]),
        repository=next(map(name_of, nodes(described, "hasOrHadHolder", "heldBy")), ""),
        details=[*dates, *extents, *_details(described, _RECORD_DETAILS), *_custody(described)],
        parent=next(map(key_of, nodes(described, "isOrWasIncludedIn")), ""),
        authorities=links,
    )


def read_authority(described: Json, upstream_id: str, directory: Directory) -> Record:
    name, *other_names = texts(described, "name") or [""]
    other_names += texts(described, "alternativeForm") + texts(described, "otherName")
    date, dates = _dates(described, "existence")
    periods = {
        key_of(target): _span(period)
        for relation in nodes(described, "thingIsSourceOfRelation")
        for target in nodes(relation, "relationHasTarget")
        for period in nodes(relation, "hasDateRangeSet")
    }
    relations = []
    for link in _links(described, directory):
        period = periods.get(link.upstream_id.partition("/")[2])
        relations.append((link.role.capitalize(), link.name + (f" ({period})" if period else "")))
    return Record(
        upstream_id,
        name,
        _own_address(described),
        entity="place" if upstream_id.startswith("places/") else authority_type(described),
        other_titles=_distinct(other_names),
        reference_code=text(described, "identifier"),
        date=text(described, "date", "dateOfEstablishment") or date,
        descriptions=texts(described, "history", "generalDescription", "description"),
        details=[*dates, *_details(described, _AUTHORITY_DETAILS), *relations],
    )


def children_of(described: Json | None) -> list[str]:
    return [key_of(child) for child in nodes(described, "includesOrIncluded")]


def is_classified(described: Json) -> bool:
    """The reference service tests publication alone, and serves a classified record as such."""
    levels = {text(rule, "securityLevelCode") for rule in nodes(described, "isOrWasRegulatedBy")}
    return bool({level.lower() for level in levels} - {"", "public", "unclassified"})


def add_files(record: Record, listed: Json, site: str) -> None:
    """Add Workspace's reference copies and transcripts, unless a Label or a rule closes them."""
    files: list[FileLink | None] = []
    transcripts = []
    for copy in objects_at(listed, "instantiations"):
        closed = forbids_copies(listed.get("rights"), copy.get("rights"))
        for found in objects_at(copy, "files"):
            kind, path = text_at(found, "mime_type"), text_at(found, "path")
            if text_at(found, "use") == "reference":
                link = file_link(
                    joined(site, path) if path else text_at(found, "url"),
                    name=text_at(copy, "title"),
                    media_type=kind,
                    size=text_at(found, "size_bytes"),
                    restricted=closed,
                    preview=kind.startswith("image/"),
                )
                files.append(link)
        if not closed:
            transcripts += [plain_text(text_at(each, "value")) for each in objects_at(copy, "text")]
    unsaid = [each for each in rights_texts(listed.get("rights")) if each not in record.rights]
    record.details = [*record.details, *(("Rights in its files", each) for each in unsaid)]
    record.files = [link for link in files if link]
    record.text = "\n\n".join(_distinct(transcripts))


def add_relations(record: Record, relations: Json | None, directory: Directory) -> None:
    """Add the places and agents that the reference service tells only at `/relations-for`."""
    links = list(record.authorities)
    linked = {(link.upstream_id, link.role) for link in links}
    for relation in objects_at(relations, "outgoing"):
        kind = text_at(relation, "target_type").lower()
        is_agent = any(word in kind for word in ("actor", "agent", "person", "family", "corporate"))
        if is_agent or "place" in kind:
            iri = f"{'actor' if is_agent else 'place'}/{text_at(relation, 'target_id')}"
            stub = {"@id": iri, "rico:name": text_at(relation, "target_name")}
            stub["@type"] = "Agent" if is_agent else "Place"
            link = directory.link(stub, _role(text_at(relation, "rico_predicate")))
            if link and (link.upstream_id, link.role) not in linked:
                linked.add((link.upstream_id, link.role))
                links.append(link)
    record.authorities = links
    record.places = _distinct(link.name for link in links if link.type == "place")


def as_relations(entities: Json | None) -> Json:
    """Put the places of `/entities` in the shape of `/relations-for`."""
    common = {"target_type": "Place", "rico_predicate": "isAssociatedWithPlace"}
    return {
        "outgoing": [
            {**common, "target_id": place.get("id"), "target_name": place.get("name")}
            for place in objects_at(entities, "places")
        ]
    }


def _distinct(found: Iterable[str]) -> list[str]:
    return [each for each in dict.fromkeys(found) if each]


def _own_address(described: Json) -> str:
    return address if is_web_address(address := text_at(described, "@id")) else ""


def _role(term: str) -> str:
    return _ROLES.get(words := in_words(term), words)


def _links(described: Json, directory: Directory) -> Iterator[AuthorityLink]:
    """Any relation to a public agent or place, under RiC-O's own name for it."""
    for term, value in described.items():
        for stub in value if isinstance(value, list) else [value]:
            if text_at(stub, "@id") and (link := directory.link(stub, _role(term))):
                yield link


def _details(described: Json, labels: dict[str, str]) -> Iterator[tuple[str, str]]:
    for term, label in labels.items():
        number = dig(described, f"rico:{term}")
        found = [str(number)] if isinstance(number, float) else texts(described, term)
        yield from ((label, each) for each in found)


def _span(period: Json) -> str:
    ends = (text(period, "beginningDate", "startDate"), text(period, "endDate"))
    written = text(period, "expressedDate", "normalizedDate", "normalizedDateValue")
    return written or "/".join(_distinct(ends))


def _dates(described: Json, main_type: str) -> tuple[str, list[tuple[str, str]]]:
    """The dates of the main type, or else the first, and the others as details."""
    main, others = [], []
    for found in nodes(described, "hasDateRangeSet"):
        for period in nodes(found, "hasDateRange") or [found]:
            kind = next(map(key_of, nodes(period, "hasDateType")), main_type)
            if kind == main_type:
                main.append(_span(period))
            elif span := _span(period):
                others.append((f"Date ({kind})", span))
    return "; ".join(_distinct(main)) or (others[0][1] if others else ""), others


def _rules(described: Json) -> Iterator[str]:
    for rule in nodes(described, "isOrWasRegulatedBy"):
        yield name_of(rule)
        for statement in nodes(rule, "isAssociatedWithRule"):
            yield from (name_of(statement), text_at(statement, "@id"))


def _custody(described: Json) -> Iterator[tuple[str, str]]:
    for step in nodes(described, "isOrWasAffectedBy"):
        ends = nodes(step, "hasBeginningDate") + nodes(step, "hasEndDate")
        span = "/".join(text(end, "normalizedDateValue") for end in ends)
        owners = map(name_of, nodes(step, "hasOrHadParticipant"))
        if said := "; ".join(_distinct([*owners, span, name_of(step)])):
            yield "Provenance", said
