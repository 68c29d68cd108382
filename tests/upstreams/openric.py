"""Fakes of OpenRiC Workspace and of the OpenRiC reference service."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from tests.upstreams.contract import Placed, Stage
from tests.upstreams.oai import XML
from tests.upstreams.server import FakeServer, Response

API = "/api/ric/v1"
IRI = "https://id.invalid"
"""Identifiers are on another host, which must never be asked."""


@dataclass(eq=False)
class Entity:
    number: int
    kind: str
    """`records`, `agents` or `places`."""
    name: str
    updated: str
    type: str
    parent: Entity | None = None
    values: dict = field(default_factory=dict)
    """Published JSON-LD values, by term."""
    relations: list = field(default_factory=list)
    """Pairs such as ("rico:hasCreator", agent)."""
    copies: list = field(default_factory=list)
    """Instantiations, with `content`, and perhaps `text` and `rights`."""
    rights: dict = field(default_factory=dict)
    state: str = "public"
    """Or `draft`, or `deleted`."""


@dataclass(eq=False)
class FakeWorkspace(FakeServer):
    entities: list = field(default_factory=list)
    """Records are in archival order."""
    has_oai: bool = True
    now: datetime = datetime(2026, 6, 1, tzinfo=UTC)

    name = "OpenRiC Workspace: Town Archives"
    list_prefix = "openric"

    def __post_init__(self):
        super().__init__()
        self.url = self.origin

    def stamp(self, days_ago=0):
        self.now += timedelta(seconds=1)
        return f"{self.now - timedelta(days=days_ago):%Y-%m-%dT%H:%M:%SZ}"

    def create(self, kind, name, type, **fields):
        entity = Entity(len(self.entities) + 1, kind, name, self.stamp(10), type, **fields)
        self.entities.append(entity)
        return entity

    def publish(self, title, type="Record", **fields):
        return self.create("records", title, type, **fields)

    def agent(self, name, type="Person", **fields):
        return self.create("agents", name, type, **fields)

    def place(self, name, **fields):
        return self.create("places", name, "Place", **fields)

    def key(self, entity):
        return str(UUID(int=0x0190A0B0 << 96 | entity.number))

    def iri(self, entity):
        return f"{IRI}/id/{entity.kind[:-1]}/{self.key(entity)}"

    def page_of(self, record):
        return f"{self.origin}/record/{self.key(record)}"

    def public(self, kind):
        return [each for each in self.entities if each.kind == kind and each.state == "public"]

    def children(self, record):
        return [each for each in self.public("records") if each.parent is record]

    def stub(self, entity):
        term = "rico:title" if entity.kind == "records" else "rico:name"
        return {"@id": self.iri(entity), "@type": f"rico:{entity.type}", term: entity.name}

    def describe(self, entity):
        described = self.stub(entity) | entity.values
        for term, other in entity.relations:
            if other.state == "public":
                # But for creators, the other end is only an IRI.
                link = self.stub(other) if term == "rico:hasCreator" else {"@id": self.iri(other)}
                described.setdefault(term, []).append(link)
        if entity.parent and entity.parent.state == "public":
            term = "rico:isOrWasIncludedIn" if entity.kind == "records" else "rico:isOrWasPartOf"
            described[term] = self.stub(entity.parent)
        if children := self.children(entity):
            described["rico:includesOrIncluded"] = [self.stub(child) for child in children]
        return described

    def problem(self, status):
        return Response({"title": "Problem", "detail": "As the status says"}, status)

    def answer(self, request):
        if request.path.startswith("/files/"):
            return self.download(*map(int, request.path.split("/")[2:]))
        if not request.path.startswith(API):
            known = request.path == "/" or request.path.startswith("/record/")
            return Response("<html><body>Town Archives</body></html>", 200 if known else 404)
        if "X-API-Key" in request.headers:
            return self.problem(401)
        return self.route(request, *request.path.removeprefix(API).strip("/").split("/"))

    def route(self, request, kind, key=None, action=None):
        if not kind:
            return Response({"name": self.name, "version": "0.60.0"})
        if kind == "oai" and self.has_oai:
            return self.answer_oai(request.query)
        if kind in ("records", "agents", "places") and key is None:
            return self.list_stubs(kind, request.query)
        entity = next((e for e in self.entities if e.kind == kind and self.key(e) == key), None)
        if entity is None or not self.describes(entity):
            return self.problem(410 if entity and entity.state == "deleted" else 404)
        return Response(self.files(entity) if action == "files" else self.describe(entity))

    def describes(self, entity):
        return entity.state == "public"

    def list_stubs(self, kind, query):
        page, limit = int(query.get("page", 1)), int(query.get("limit", 50))
        if limit > 200:
            return self.problem(400)
        chosen = self.public(kind)
        items = [self.stub(entity) for entity in chosen[(page - 1) * limit : page * limit]]
        listed = {"total": len(chosen), "page": page, "next": f"{IRI}/next", "items": items}
        return Response({f"{self.list_prefix}:{name}": value for name, value in listed.items()})

    def files(self, record):
        def instantiation(index, copy):
            path = f"/files/{record.number}/{index}"
            file = {"mime_type": "application/pdf", "path": path, "url": IRI + path}
            thumbnail = {"use": "thumbnail", "mime_type": "image/jpeg", "path": "/thumb"}
            return {
                "title": "Scan",
                "rights": copy.get("rights", {}),
                "files": [file | {"use": "reference"}, thumbnail],
                "text": [{"language": "en", "value": copy["text"]}] if "text" in copy else [],
            }

        copies = [instantiation(*numbered) for numbered in enumerate(record.copies)]
        return {"record": self.key(record), "rights": record.rights, "instantiations": copies}

    def download(self, number, index):
        """Labels and rules are advice to the reader: the file is served all the same."""
        record = next(entity for entity in self.entities if entity.number == number)
        if record.state != "public" or index >= len(record.copies):
            return self.problem(404)
        content = record.copies[index]["content"]
        return Response(content, headers={"Content-Type": "application/pdf"})

    def oai_records(self):
        graphs = ((r, {"@graph": [self.describe(r)]}) for r in self.public("records"))
        return [(self.key(record), record, graph) for record, graph in graphs]

    def answer_oai(self, query):
        chosen = sorted(self.oai_records(), key=lambda each: each[1].updated)
        start = int(query.get("resumptionToken", 0))
        records = "".join(
            f"<record><header><identifier>oai:town.example:{key}</identifier>"
            f"<datestamp>{record.updated}</datestamp></header><metadata>"
            '<r:Record xmlns:r="https://www.ica.org/standards/RiC/ontology#"><r:jsonld><![CDATA['
            + json.dumps(described).replace("]]>", "]]]]><![CDATA[>")
            + "]]></r:jsonld></r:Record></metadata></record>"
            for key, record, described in chosen[start : start + 100]
        )
        token = start + 100 if start + 100 < len(chosen) else ""
        content = f"<ListRecords>{records}<resumptionToken>{token}</resumptionToken></ListRecords>"
        return Response(
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            + (content if chosen else '<error code="noRecordsMatch">Empty</error>')
            + "</OAI-PMH>",
            headers=XML,
        )


@dataclass(eq=False)
class FakeReferenceService(FakeWorkspace):
    """It lists by slug and relates by number, has no files, and its OAI-PMH holds drafts."""

    name = "OpenRiC Reference API"
    list_prefix = "ric"

    def key(self, entity):
        return str(entity.number) if entity.kind == "places" else f"slug-{entity.number}"

    def iri(self, entity):
        folder = {"records": "informationobject", "agents": "actor", "places": "place"}
        return f"{IRI}/{folder[entity.kind]}/{self.key(entity)}"

    def describes(self, entity):
        return entity.state == "public" or entity.kind == "agents"

    def describe(self, entity):
        full_type = f"https://www.ica.org/standards/RiC/ontology#{entity.type}"
        creators = [
            {"@id": f"{IRI}/actor/{agent.number}", "@type": "rico:Agent", "rico:name": agent.name}
            for term, agent in entity.relations
            if term == "rico:hasCreator"
        ]
        described = self.stub(entity) | {"@type": full_type, "rico:type": entity.type}
        return described | entity.values | ({"rico:hasCreator": creators} if creators else {})

    def oai_records(self):
        records = [e for e in self.entities if e.kind == "records" and e.state != "deleted"]
        return [(record.number, record, self.describe(record)) for record in records]

    def route(self, request, kind, key=None, action=None):
        if action == "files":
            return self.problem(404)
        if kind not in ("hierarchy", "relations-for"):
            return super().route(request, kind, key, action)
        entity = next(entity for entity in self.entities if entity.number == int(key))
        if kind == "hierarchy":
            children = [{"id": child.number} for child in self.children(entity)]
            parent = entity.parent and {"id": entity.parent.number}
            return Response({"entity_id": entity.number, "parent": parent, "children": children})
        outgoing = [
            {"target_id": other.number, "target_name": other.name, "target_type": other.type}
            | {"rico_predicate": term}
            for term, other in entity.relations
        ]
        return Response({"entity_id": entity.number, "outgoing": outgoing, "incoming": []})


class OpenRicStage(Stage):
    def __init__(self):
        super().__init__(FakeWorkspace())

    def placed(self, record):
        return Placed(self.server.key(record), self.server.page_of(record), record)

    def group(self, title):
        level = {"rico:hasRecordSetType": {"rdfs:label": "Fonds"}}
        return self.placed(self.server.publish(title, "RecordSet", values=level))

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None):
        """Workspace gives out no unpublished value, so `private` has nowhere to leak."""
        record = self.server.publish(title, parent=parent and parent.native)
        if creator:
            known = [agent for agent in self.server.public("agents") if agent.name == creator]
            record.relations = [("rico:hasCreator", (known or [self.server.agent(creator)])[0])]
        record.copies = [{"content": pdf}] if pdf else []
        return self.placed(record)

    def retitle(self, placed, title):
        vars(placed.native).update(name=title, updated=self.server.stamp())

    def hide(self, placed):
        self.set_state(placed.native, "draft")

    def show(self, placed):
        self.set_state(placed.native, "public")

    def set_state(self, record, state):
        """An agent is public in its own right, so staff withdraw it with its last record."""
        record.state = state
        for relation in record.relations:
            named = any(relation in other.relations for other in self.server.public("records"))
            relation[1].state = "public" if named else "draft"

    def is_public(self, placed):
        return placed.native.state == "public"

    def close_file(self, placed):
        """A change of availability, which leaves the record's datestamp alone."""
        placed.native.copies = []
