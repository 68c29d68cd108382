"""InvenioRDM's JSON for a record or a community, as a `Record`."""

from collections.abc import Collection, Iterator
from datetime import datetime
from urllib.parse import quote

from harvest.formats.draft import Draft
from harvest.formats.links import file_link
from harvest.markup import plain_text
from harvest.sources.json_api import Json, dig, objects_at, text_at
from index.records import AuthorityLink, AuthorityType, FileLink, Record

_NAME_SCHEMES = ("orcid", "ror", "gnd", "isni")
_CUSTOM_FIELDS = {
    ("journal:journal", "title"): "Part of",
    ("journal:journal", "volume"): "Volume",
    ("journal:journal", "issue"): "Issue",
    ("journal:journal", "pages"): "Pages",
    ("journal:journal", "issn"): "ISSN",
    ("imprint:imprint", "title"): "Part of",
    ("imprint:imprint", "pages"): "Pages",
    ("imprint:imprint", "place"): "Place of publication",
    ("imprint:imprint", "isbn"): "ISBN",
    ("meeting:meeting", "title"): "Conference",
    ("thesis:thesis", "university"): "Degree awarded by",
    ("thesis:university",): "Degree awarded by",
    ("code:codeRepository",): "Source code",
}


def is_public(record: Json) -> bool:
    return (
        dig(record, "access", "record") == "public"
        and record.get("is_published") is not False
        and not record.get("is_draft")
        and not dig(record, "deletion_status", "is_deleted")
    )


def is_public_community(community: Json) -> bool:
    deleted = dig(community, "deletion_status", "is_deleted")
    return dig(community, "access", "visibility") == "public" and not deleted


def communities_of(record: Json) -> list[str]:
    """Ids only, the default first. The names beside them may be of communities since closed."""
    communities = dig(record, "parent", "communities")
    ids = dig(communities, "ids")
    named = [dig(communities, "default"), *(ids if isinstance(ids, list) else ())]
    return [each for each in named if isinstance(each, str) and each]


def read_community(community: Json, site: str) -> Record:
    draft = Draft()
    draft.add("titles", text_at(community, "metadata", "title"))
    draft.add("level", "Community")
    draft.add("descriptions", text_at(community, "metadata", "description"))
    draft.add("descriptions", text_at(community, "metadata", "page"))
    draft.add("Curation policy", text_at(community, "metadata", "curation_policy"))
    draft.add("Website", text_at(community, "metadata", "website"))
    record = draft.finish(text_at(community, "id"), site)
    record.url = f"{site}/communities/{quote(text_at(community, 'slug') or record.upstream_id)}"
    record.parent = text_at(community, "parent", "id")
    return record


def read_record(hit: Json, site: str, scope: Collection[str] | None = None) -> Record:
    """`scope` holds the ids of the harvested communities, if not all are."""
    upstream_id, metadata = text_at(hit, "id"), hit.get("metadata")
    draft = Draft()
    _describe(metadata, draft)
    for path, label in _CUSTOM_FIELDS.items():
        draft.add(label, text_at(hit, "custom_fields", *path))
    if doi := text_at(hit, "pids", "doi", "identifier"):
        draft.values.setdefault("identifiers", []).insert(0, f"https://doi.org/{doi}")
    _describe_version(hit, site, draft)
    _describe_access(hit, draft)
    draft.files = list(_files(hit, f"{site}/api/records/{quote(upstream_id, safe='')}"))
    record = draft.finish(upstream_id, site)
    record.url = f"{site}/records/{quote(upstream_id, safe='')}"
    record.parent = next((c for c in communities_of(hit) if scope is None or c in scope), "")
    record.position = _seconds(text_at(hit, "created")) if record.parent else 0
    record.authorities = list(_authorities(metadata))
    return record


def _label(term: object) -> str:
    """A vocabulary term in English, or else in the first language that it has."""
    titles = dig(term, "title")
    if isinstance(titles, dict):
        titles = titles.get("en") or next(iter(titles.values()), "")
    return text_at(titles) or text_at(term, "id")


def _describe(metadata: object, draft: Draft) -> None:
    def each(name: str, *path: str) -> list[str]:
        return [text_at(entry, *path) for entry in objects_at(metadata, name)]

    draft.add("titles", text_at(metadata, "title"))
    draft.add_all("other_titles", each("additional_titles", "title"))
    draft.add("dates", text_at(metadata, "publication_date"))
    draft.add("types", _label(dig(metadata, "resource_type")))
    for field in ("creators", "contributors"):
        draft.add_all(field, [_name(entry) for entry in objects_at(metadata, field)])
    draft.add("descriptions", text_at(metadata, "description"))
    draft.add_all("descriptions", each("additional_descriptions", "description"))
    draft.add_all("subjects", each("subjects", "subject"))
    draft.add_all("languages", each("languages", "id"))
    draft.add("publishers", text_at(metadata, "publisher"))
    draft.add_all("identifiers", each("identifiers", "identifier"))
    for place in objects_at(metadata, "locations", "features"):
        draft.add("places", text_at(place, "place"))
    for licence in objects_at(metadata, "rights"):
        draft.add("rights", _label(licence))
        draft.add("rights", text_at(licence, "props", "url") or text_at(licence, "link"))
    draft.add("Copyright", text_at(metadata, "copyright"))
    for date in objects_at(metadata, "dates"):
        draft.add("Other date", _qualified(text_at(date, "date"), date.get("type")))
    for related in objects_at(metadata, "related_identifiers"):
        relation = related.get("relation_type")
        draft.add("Relation", _qualified(text_at(related, "identifier"), relation))
    for grant in objects_at(metadata, "funding"):
        award = text_at(grant, "award", "number") or _label(grant.get("award"))
        draft.add("Funding", ", ".join(filter(None, (text_at(grant, "funder", "name"), award))))
    draft.add_all("References", each("references", "reference"))


def _qualified(value: str, term: object) -> str:
    label = _label(term)
    return f"{label}: {value}" if label and value else value


def _describe_version(hit: Json, site: str, draft: Draft) -> None:
    number, latest = text_at(hit, "versions", "index"), dig(hit, "versions", "is_latest")
    draft.add("Version", text_at(hit, "metadata", "version"))
    if latest is False or number not in ("", "1"):
        draft.add("Version number", number + ("" if latest is False else " (latest)"))
        if family := text_at(hit, "parent", "id"):
            draft.add("All versions", f"{site}/records/{quote(family, safe='')}")
    # The DOI of all versions resolves to the latest.
    if doi := text_at(hit, "parent", "pids", "doi", "identifier"):
        draft.add("identifiers" if latest else "All versions", f"https://doi.org/{doi}")


def _describe_access(hit: Json, draft: Draft) -> None:
    embargo = dig(hit, "access", "embargo")
    if dig(embargo, "active"):
        until = text_at(embargo, "until")
        draft.add("Access", f"Files embargoed until {until}" if until else "Files embargoed")
        draft.add("Reason for embargo", text_at(embargo, "reason"))
        draft.add("rights", "Embargoed access")
    elif dig(hit, "access", "files") == "restricted":
        draft.add("Access", "Files restricted")
        draft.add("rights", "Restricted access")


def _files(hit: Json, address: str) -> Iterator[FileLink]:
    entries = dig(hit, "files", "entries")
    is_open = dig(hit, "access", "files") == "public" and not dig(
        hit, "access", "embargo", "active"
    )
    if not is_open or not isinstance(entries, dict):
        return
    preview = text_at(hit, "files", "default_preview")
    for key in sorted(entries, key=lambda key: (key != preview, key)):
        entry = entries[key]
        # The API serves a file marked hidden, but the record's page does not show it.
        if not dig(entry, "access", "hidden") and (
            file := file_link(
                f"{address}/files/{quote(key, safe='')}/content",
                name=key,
                media_type=text_at(entry, "mimetype"),
                size=text_at(entry, "size"),
                checksum=text_at(entry, "checksum"),
            )
        ):
            yield file


def _name(entry: Json) -> str:
    who = entry.get("person_or_org")
    parts = (text_at(who, "family_name"), text_at(who, "given_name"))
    return text_at(who, "name") or ", ".join(filter(None, parts))


def _authorities(metadata: object) -> Iterator[AuthorityLink]:
    """Only a name with an identifier is an authority, since namesakes share a bare one."""
    seen = set()
    for field, role in (("creators", "creator"), ("contributors", "contributor")):
        for entry in objects_at(metadata, field):
            for key, name, kind, part in _identified(entry, _label(entry.get("role")) or role):
                if (key, part) not in seen and (name := plain_text(name)):
                    seen.add((key, part))
                    yield AuthorityLink(key, name, kind, part, has_page=False)


def _identified(entry: Json, role: str) -> Iterator[tuple[str, str, AuthorityType, str]]:
    who = entry.get("person_or_org")
    ids = {text_at(i, "scheme"): text_at(i, "identifier") for i in objects_at(who, "identifiers")}
    if scheme := next((scheme for scheme in _NAME_SCHEMES if ids.get(scheme)), None):
        kind: AuthorityType = "person" if dig(who, "type") == "personal" else "organisation"
        yield f"{scheme}:{ids[scheme]}", _name(entry), kind, role
    for affiliation in objects_at(entry, "affiliations"):
        # The stock vocabulary of affiliations is keyed by ROR id.
        if key := text_at(affiliation, "id"):
            scheme = "ror" if len(key) == 9 and key.startswith("0") else "affiliation"
            yield f"{scheme}:{key}", text_at(affiliation, "name"), "organisation", "affiliation"


def _seconds(timestamp: str) -> int:
    try:
        return int(datetime.fromisoformat(timestamp).timestamp())
    except ValueError, OverflowError, OSError:
        return 0
