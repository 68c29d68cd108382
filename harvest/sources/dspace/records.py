"""DSpace's JSON for an item, a collection or a community, as a `Record`."""

from collections.abc import Iterable, Iterator

from harvest.formats.dspace import dspace_record
from harvest.formats.dublin_core import field_for
from harvest.formats.links import file_link
from harvest.markup import plain_text
from harvest.sources.dspace.api import FILE_EMBEDS, Api
from harvest.sources.dspace.handles import handle_page, order_of_deposit
from harvest.sources.json_api import UUID, Json, dig, objects_at, text_at
from index.records import AuthorityLink, AuthorityType, FileLink, Record

_ENTITIES: dict[str, AuthorityType] = {"Person": "person", "OrgUnit": "organisation"}
_ROLES = {"creators": "creator", "contributors": "contributor"}
_CLOSED = frozenset({"restricted", "embargo"})
_CONFIDENT = 500
"""Below this, DSpace itself doubts that an authority key belongs to the name."""
# The rest of a collection's metadata is for its managers, or is its sidebar.
_GROUP_FIELDS = frozenset(
    {"dc.title", "dc.description", "dc.description.abstract", "dc.rights", "dc.identifier.uri"}
)


def is_public(item: Json) -> bool:
    """Withdrawn and private items answer 200 too."""
    listed = item.get("discoverable") is not False and item.get("inArchive") is not False
    return listed and not item.get("withdrawn")


def authority_type(item: Json) -> AuthorityType | None:
    named = next((text_at(v, "value") for v in _values(item, "dspace.entity.type")), "")
    return _ENTITIES.get(text_at(item, "entityType") or named)


def id_of(found: Json) -> str:
    """Items name a person or an organisation by UUID alone, so that is its id here."""
    uuid = text_at(found, "uuid")
    return uuid if authority_type(found) else text_at(found, "handle") or uuid


def kind_and_uuid(held: Record) -> tuple[str, str] | None:
    """What DSpace calls a held record, from the address that is kept last among its identifiers."""
    uuid = held.identifiers[-1].rpartition("/")[2] if held.identifiers else ""
    kind = held.level.lower() if held.level in ("Community", "Collection") else "item"
    return (kind, uuid) if UUID.fullmatch(uuid) else None


def read_group(group: Json, site: str) -> Record:
    fields = [(name, value) for name, value in _fields(group) if name in _GROUP_FIELDS]
    record = dspace_record(fields, id_of(group), site)
    kind = text_at(group, "type")
    path = "communities" if kind == "community" else "collections"
    record.title = record.title or plain_text(text_at(group, "name"))
    record.level = kind.title()
    record.parent = id_of(dig(group, "_embedded", "parentCommunity") or {})
    _address(record, group, site, path)
    return record


def read_item(item: Json, site: str, files: Iterable[FileLink], parent: str) -> Record:
    entity = authority_type(item)
    record = dspace_record(_fields(item), id_of(item), site, files=() if entity else files)
    _address(record, item, site, "items")
    if entity:
        record.entity = entity
    else:
        record.parent, record.position = parent, order_of_deposit(record.upstream_id)
        record.authorities = _authorities(item)
    return record


def files_of(item: Json, api: Api) -> Iterator[FileLink]:
    """The ORIGINAL bundle alone: extracted text and thumbnails outlive the closing of a file."""
    nested = [("embed", f"bitstreams/{name}") for name in FILE_EMBEDS]
    bundles = api.embedded(item, "bundles", [*nested, ("embed", "primaryBitstream")])
    originals = [bundle for bundle in bundles if bundle.get("name") == "ORIGINAL"]
    embeds = [("embed", name) for name in FILE_EMBEDS]
    bitstreams = [b for bundle in originals for b in api.embedded(bundle, "bitstreams", embeds)]
    chosen = [text_at(bundle, "_embedded", "primaryBitstream", "uuid") for bundle in originals]
    primary = next(filter(None, [*chosen, *(text_at(b, "uuid") for b in bitstreams)]), "")
    for bitstream in bitstreams:
        uuid, checksum = text_at(bitstream, "uuid"), bitstream.get("checkSum")
        # Before DSpace 9 only the item has a status, and it speaks of the primary file alone.
        status = text_at(bitstream, "_embedded", "accessStatus", "status")
        if not status and uuid == primary:
            status = text_at(api.related(item, "accessStatus"), "status")
        if UUID.fullmatch(uuid) and (
            file := file_link(
                f"{api.url}/core/bitstreams/{uuid}/content",
                name=text_at(bitstream, "name") or uuid,
                media_type=text_at(bitstream, "_embedded", "format", "mimetype"),
                size=text_at(bitstream, "sizeBytes"),
                checksum=f"{text_at(checksum, 'checkSumAlgorithm')}:{text_at(checksum, 'value')}",
                restricted=status in _CLOSED,
            )
        ):
            yield file


def keyed_authority(field: str, name: str, key: str, confidence: str) -> AuthorityLink | None:
    """A name that the site has tied to an entry in an authority file."""
    doubted = confidence.isdecimal() and 0 < int(confidence[:9]) < _CONFIDENT
    role, name = _role(field), plain_text(name)
    if not (key and role and name) or doubted or key.startswith(("virtual::", "will be ")):
        return None
    return AuthorityLink(f"authority:{key}", name, "agent", role, has_page=False)


def _role(field: str) -> str:
    schema, _, element = field.partition(".")
    return _ROLES.get(field_for(element), "") if schema in ("dc", "dcterms") else ""


def _authorities(item: Json) -> list[AuthorityLink]:
    """A name copied from a related item shares its key with the relation that holds the UUID."""
    values = [(name, value) for name in _names(item) for value in _values(item, name)]
    related = {
        text_at(value, "authority"): text_at(value, "value")
        for name, value in values
        if name.startswith("relation.is") and not name.endswith(".latestForDiscovery")
    }
    links = []
    for field, value in values:
        key, name = text_at(value, "authority"), text_at(value, "value")
        if key and _role(field) and UUID.fullmatch(related.get(key, "")):
            links.append(AuthorityLink(related[key], plain_text(name), "agent", _role(field)))
        elif link := keyed_authority(field, name, key, text_at(value, "confidence")):
            links.append(link)
    return links


def _names(found: Json) -> list[str]:
    metadata = found.get("metadata")
    return list(metadata) if isinstance(metadata, dict) else []


def _values(found: Json, name: str) -> list[Json]:
    return objects_at(found, "metadata", name)


def _fields(found: Json) -> list[tuple[str, str]]:
    return [(name, text_at(v, "value")) for name in _names(found) for v in _values(found, name)]


def _address(record: Record, found: Json, site: str, path: str) -> None:
    """Cite the handle's page, and keep the address that a browser shows so that it finds it too."""
    shown, handle = f"{site}/{path}/{text_at(found, 'uuid')}", text_at(found, "handle")
    record.url = handle_page(site, handle) if handle else shown
    record.identifiers = [*(each for each in record.identifiers if each != shown), shown]
