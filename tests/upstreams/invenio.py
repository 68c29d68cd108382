"""A fake InvenioRDM's read API, with its result window and its silences. It can act as Zenodo."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import md5
from urllib.parse import unquote
from uuid import UUID

from tests.upstreams.contract import Placed, Stage
from tests.upstreams.server import FakeServer, Response

NATIVE = "application/vnd.inveniordm.v1+json"
SORTS = {"newest": "created", "oldest": "created", "updated-asc": "updated"}
RANGE = re.compile(r'(created|updated):\["([^" ]+)" TO \*\]')
COMMUNITIES = re.compile(r'parent\.communities\.ids:(\(.+\)|"[^"]+")')
VERIFIED = re.compile(r"(NOT )?(?:parent\.)?is_verified:true")


@dataclass(eq=False)
class Community:
    id: str
    slug: str
    title: str
    created: datetime
    state: str = "public"
    parent: Community | None = None
    verified: bool = True


@dataclass(eq=False)
class Deposit:
    id: str
    family: str
    metadata: dict
    created: datetime
    updated: datetime
    communities: list
    files: dict
    """Key to bytes."""
    state: str = "public"
    """Or `restricted`, `deleted` or `draft`."""
    files_state: str = "public"
    """Or `restricted` or `embargoed`."""
    hidden_files: tuple = ()
    version: int = 1
    latest: bool = True
    verified: bool = True
    """Whether a moderator has approved its owner. A visitor can search by this, but not read it."""
    extra: dict = field(default_factory=dict)


def error(status):
    return Response({"status": status, "message": "As the status says."}, status)


def milliseconds(moment):
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


class FakeInvenio(FakeServer):
    def __init__(self, *, zenodo=False, window=10_000):
        super().__init__()
        self.zenodo = zenodo
        self.window = window
        self.understands_queries = True
        self.records = {}
        self.communities = {}
        self._clock = datetime.now(UTC) - timedelta(days=30)

    def tick(self):
        self._clock += timedelta(seconds=1, microseconds=137)
        return self._clock

    def community(self, title, *, slug=None, parent=None):
        number = len(self.communities) + 1
        made = Community(str(UUID(int=number)), slug or f"c{number}", title, self.tick())
        made.parent = parent
        self.communities[made.id] = made
        return made

    def publish(self, title, *, communities=(), files=None, created=None, metadata=None, **state):
        number = len(self.records) + 1
        name = str(number) if self.zenodo else f"r{number:04x}-abcde"
        described = {
            "title": title,
            "publication_date": "2024-05",
            "resource_type": {"id": "dataset", "title": {"de": "Datensatz", "en": "Dataset"}},
            **(metadata or {}),
        }
        created = created or self.tick()
        record = Deposit(
            name, f"f{name}", described, created, created, list(communities), files or {}, **state
        )
        self.records[name] = record
        return record

    def new_version(self, record, title):
        newer = self.publish(title, version=record.version + 1)
        newer.family, record.latest = record.family, False
        self.touch(record)
        return newer

    def touch(self, record):
        record.updated = datetime.now(UTC)

    def public_ids(self):
        shown = [*self.records.values(), *self.communities.values()]
        return {f"town:{each.id}" for each in shown if each.state == "public"}

    def searches(self):
        return [request.query for request in self.requests if request.path == "/api/records"]

    def answer(self, request):
        match [unquote(part) for part in request.path.strip("/").split("/")]:
            case ["api", "records"]:
                versions = request.query.get("allversions") == "true"
                listed = [record for record in self.records.values() if versions or record.latest]
                return self.search(request, listed, self.record_json)
            case ["api", "communities"]:
                return self.search(request, self.communities.values(), self.community_json)
            case ["api", "records", name]:
                return self.one(request, self.records.get(name), self.record_json)
            case ["api", "communities", name]:
                named = (c for c in self.communities.values() if name in (c.id, c.slug))
                return self.one(request, next(named, None), self.community_json)
            case ["api", "records", name, "files", key, "content"]:
                return self.content(request, self.records.get(name), key)
            case [""] | ["records", _] | ["communities", *_] | ["search"]:
                title = "Zenodo" if self.zenodo else "Town Research Data"
                generator = '<meta name="generator" content="InvenioRDM 14.0"/>'
                return Response(f"<html><head>{generator}<title>{title}</title></head></html>")
        return Response("<html>Page not found</html>", 404)

    def refusal(self, found):
        status = {"restricted": 403, "deleted": 410, "draft": 404}.get(found and found.state)
        return error(status or 404) if status or not found else None

    def one(self, request, found, json_of):
        return self.refusal(found) or Response(json_of(found, request))

    def content(self, request, record, key):
        if refusal := self.refusal(record):
            return refusal
        if record.files_state != "public" or key not in record.files:
            return error(403 if record.files_state != "public" else 404)
        if "*/*" not in request.headers.get("Accept", "*/*"):
            return error(406)
        return Response(record.files[key], headers={"Content-Type": "application/octet-stream"})

    def search(self, request, candidates, json_of):
        query = request.query
        size, page = int(query.get("size", 25)), int(query.get("page", 1))
        sort, start = query.get("sort", "newest"), (page - 1) * size
        if sort not in SORTS or start >= self.window or size > (25 if self.zenodo else self.window):
            return error(400)
        found = [each for each in candidates if each.state == "public"]
        for clause in filter(None, query.get("q", "").split(" AND ")):
            found = self.matching(found, clause)
        found.sort(key=lambda each: milliseconds(getattr(each, SORTS[sort])))
        found = found[::-1] if sort == "newest" else found
        if self.zenodo:
            found.sort(key=lambda each: not each.verified)
        hits = [json_of(each, request) for each in found[start : min(start + size, self.window)]]
        body = {"hits": {"hits": hits, "total": len(found)}, "sortBy": sort}
        return Response(body, headers={"Retry-After": "59", "X-RateLimit-Remaining": "400"})

    def matching(self, found, clause):
        """Like the real one, it finds nothing for a query that it cannot parse."""
        if self.understands_queries and (bound := RANGE.fullmatch(clause)):
            start = milliseconds(datetime.fromisoformat(bound[2]))
            return [each for each in found if getattr(each, bound[1]) >= start]
        if self.understands_queries and (ids := COMMUNITIES.fullmatch(clause)):
            return [r for r in found if any(f'"{c.id}"' in ids[1] for c in r.communities)]
        if self.understands_queries and (part := VERIFIED.fullmatch(clause)):
            return [each for each in found if each.verified != bool(part[1])]
        return []

    def community_json(self, community, request):
        return {
            "id": community.id,
            "slug": community.slug,
            "created": community.created.isoformat(),
            "updated": community.created.isoformat(),
            "metadata": {"title": community.title},
            # The copy inside a record is refreshed late, so it can still say "public".
            "access": {"visibility": "public"},
            **(
                {"parent": self.community_json(community.parent, request)}
                if community.parent
                else {}
            ),
        }

    def record_json(self, record, request):
        if self.zenodo and request.headers.get("Accept") != NATIVE:
            return {"id": int(record.id), "recid": record.id, "metadata": {"access_right": "open"}}
        ids = [community.id for community in record.communities]
        entries = [self.community_json(community, request) for community in record.communities]
        is_open = record.files_state == "public"
        embargo = {"active": record.files_state == "embargoed", "until": "2099-01-01"}
        files = {
            key: {
                "key": key,
                "size": len(content),
                "checksum": f"md5:{md5(content).hexdigest()}",
                "mimetype": "application/pdf" if key.endswith(".pdf") else "text/plain",
                "access": {"hidden": key in record.hidden_files},
            }
            for key, content in record.files.items()
        }
        return {
            "id": record.id,
            "created": record.created.isoformat(),
            "updated": record.updated.isoformat(),
            "is_published": True,
            "versions": {"index": record.version, "is_latest": record.latest},
            "parent": {
                "id": record.family,
                "communities": {"ids": ids, "default": ids[0], "entries": entries} if ids else {},
            },
            "access": {
                "record": "public",
                "files": "public" if is_open else "restricted",
                "embargo": embargo,
                "status": "open" if is_open else record.files_state,
            },
            "metadata": record.metadata,
            "files": {"enabled": True, **({"entries": files} if is_open else {})},
            **record.extra,
        }


def person(name, orcid=None):
    identifiers = [{"scheme": "orcid", "identifier": orcid}] if orcid else []
    return {"person_or_org": {"type": "personal", "name": name, "identifiers": identifiers}}


class InvenioStage(Stage):
    def __init__(self, **options):
        super().__init__(FakeInvenio(**options))
        self._orcids = {}

    def group(self, title):
        made = self.server.community(title)
        return Placed(made.id, f"{self.server.origin}/communities/{made.slug}/records", made)

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None):
        orcid = self._orcids.setdefault(creator, f"0000-0000-0000-{len(self._orcids):04}")
        made = self.server.publish(
            title,
            communities=[parent.native] if parent else [],
            files={"paper.pdf": pdf} if pdf else {},
            metadata={"creators": [person(creator, orcid)] if creator else []},
        )
        if private:
            made.extra["internal_notes"] = [{"note": private}]
            made.files[f"{private}.pdf"], made.hidden_files = b"%PDF-", (f"{private}.pdf",)
        return Placed(made.id, f"{self.server.origin}/records/{made.id}", made)

    def retitle(self, placed, title):
        placed.native.metadata["title"] = title
        self.server.touch(placed.native)

    def hide(self, placed):
        placed.native.state = "restricted"

    def show(self, placed):
        placed.native.state = "public"

    def is_public(self, placed):
        return placed.native.state == "public"

    def close_file(self, placed):
        placed.native.files_state = "restricted"
        self.server.touch(placed.native)
