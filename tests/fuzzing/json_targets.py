"""The readers of each platform's JSON, and whole sources with one of their replies replaced."""

import html
import json
import os
import re
from contextlib import suppress
from functools import cache
from unittest.mock import patch

import httpx
import msgspec

from harvest.catalogue import Catalogue, HarvestSettings
from harvest.client import Client
from harvest.errors import UpstreamError
from harvest.reply import Reply
from harvest.sources import source_class
from harvest.sources.atom.pages import Page
from harvest.sources.atom_ahg import records as ahg
from harvest.sources.dspace import records as dspace
from harvest.sources.invenio import records as invenio
from harvest.sources.openric import records as openric
from harvest.sources.openric.directory import Directory
from index.locators import locators
from index.records import Record
from tests.upstreams.contract import stage_class

SITE = "https://town.example"
KEY_VARIABLE = "FUZZED_SERVICE_KEY"

RIGHTS = {
    "rules": [
        {
            "statement": {"label": "In copyright", "iri": "http://rightsstatements.org/InC"},
            "licence": "CC BY 4.0",
            "grants": {"render": {"restriction": "allow"}},
        }
    ],
    "labels": [{"code": "tk_a", "label": "TK Attribution"}],
}
CLERK = {"@id": f"{SITE}/agent/ann", "@type": "rico:Person", "rico:name": "Ann Clerk"}
QUAY = {"@id": f"{SITE}/place/7", "@type": ["rico:Place"], "rico:name": {"@value": "Quay"}}
PERIOD = {"rico:beginningDate": "1890", "rico:endDate": "1898"}
FILE = {"use": "reference", "mime_type": "application/pdf", "path": "/a.pdf", "size_bytes": 9}
OPENRIC = {
    "agents": [CLERK],
    "places": [QUAY],
    "described": {
        "@id": f"{SITE}/record/plan",
        "rico:title": [{"@value": "Plan", "@language": "en"}, "Carte"],
        "rico:name": "Plan",
        "rico:latitude": 52.1,
        "rico:hasCreator": [CLERK, {"@id": f"{SITE}/actor/3", "rico:name": "Ann Clerk"}],
        "rico:hasOrHadSubject": [QUAY, {"skos:prefLabel": "Dredging"}],
        "rico:hasRecordSetType": {"rico:name": "File"},
        "rico:hasExtent": [{"rico:textualValue": "1 sheet"}],
        "rico:hasOrHadLanguage": [{"rico:languageCode": "en"}],
        "rico:hasDateRangeSet": [PERIOD | {"rico:hasDateType": {"@id": "type/accumulation"}}],
        "rico:isOrWasIncludedIn": {"@id": f"{SITE}/record/fonds"},
        "rico:includesOrIncluded": [{"@id": f"{SITE}/record/sheet"}],
        "rico:isOrWasRegulatedBy": [{"rico:name": "Open", "rico:isAssociatedWithRule": [QUAY]}],
        "rico:isOrWasAffectedBy": [{"rico:hasOrHadParticipant": [CLERK]}],
        "rico:thingIsSourceOfRelation": [
            {"rico:relationHasTarget": [CLERK], "rico:hasDateRangeSet": [PERIOD]}
        ],
    },
    "files": {
        "rights": RIGHTS,
        "instantiations": [{"title": "Scan", "files": [FILE], "text": [{"value": "Soundings"}]}],
    },
    "relations": {"outgoing": [{"target_type": "Place", "target_id": 8, "target_name": "Pier"}]},
    "entities": {"places": [{"id": 7, "name": "Quay"}]},
}
AHG = {
    "title": "Plan",
    "authorized_form_of_name": "Ann Clerk",
    "entity_type": "Person",
    "scope_and_content": "1. A *plan* of [the quay](http://a.example)",
    "extent_and_medium": "1 sheet",
    "parent_id": 4,
    "hierarchy": [{"id": 4, "slug": "fonds"}],
    "dates": [{"event_type": "Creation", "start_date": "1890-00-00", "end_date": "1898"}],
    "names": [{"slug": "ann", "name": "Ann Clerk", "relation_type": "Creation"}],
    "subjects": [{"name": "Dredging"}],
    "access_points": {"places": ["Quay"]},
    "notes": [{"type": "General note", "content": "Torn"}],
    "provenance": {"summary": "Gift", "entries": [{"owner": "Trust", "from": "1890"}]},
    "rights": RIGHTS,
    "digital_objects": [
        {"id": 5, "master_url": "/uploads/a.pdf", "reference_url": "/uploads/a.jpg", "byte_size": 9}
    ],
}


def storable(records):
    """What the store and the index will do with them."""
    for record in records:
        msgspec.json.decode(msgspec.json.encode(record), type=Record)
        assert -(2**63) <= record.position < 2**63
        locators(record.url)
        for file in record.files:
            assert file.url.lower().startswith(("http://", "https://"))
            assert 0 <= (file.size or 0) < 2**63


def _object(data):
    found = Reply(200, httpx.URL(SITE), httpx.Headers(), data).json()
    return found if isinstance(found, dict) else {}


def dspace_and_invenio_records(data):
    found = _object(data)
    dspace.is_public(found), invenio.is_public(found), invenio.is_public_community(found)
    storable([dspace.read_item(found, SITE, (), ""), dspace.read_group(found, SITE)])
    storable([invenio.read_record(found, SITE), invenio.read_community(found, SITE)])


def openric_records(data):
    found = _object(data)
    described, files, relations, entities = (
        part if isinstance(part := found.get(name), dict) else {}
        for name in ("described", "files", "relations", "entities")
    )
    agents, places = (
        [each for each in part if isinstance(each, dict)] if isinstance(part, list) else None
        for part in map(found.get, ("agents", "places"))
    )
    directory = Directory(agents, places)
    openric.is_classified(described), openric.children_of(described)
    record = openric.read_record(described, directory)
    openric.add_files(record, files, SITE)
    openric.add_relations(record, relations, directory)
    openric.add_relations(record, openric.as_relations(entities), directory)
    storable([record, openric.read_authority(described, "agents/ann", directory)])


def ahg_records(data):
    found, url = _object(data), f"{SITE}/plan"
    shown = ahg.Shown(Page(f"<body>{html.escape(data.decode(errors='replace'))}", url))
    described = ahg.read_description(found, shown, Record("plan", url=url), lambda _: True)
    storable([described.record, ahg.read_authority(found, shown, "ann", url)])


def recorded_records(samples):
    found = [{"id": "a", "handle": "1/2", "metadata": {"title": "Plan", "dc.title": [{}]}}]
    for path in sorted([*samples.glob("dspace/rest/*.json"), *samples.glob("invenio/*.json")]):
        with suppress(ValueError):
            json.loads(path.read_bytes(), object_hook=lambda node: found.append(node) or node)
    records = [json.dumps(node).encode() for node in found if {"id", "metadata"} <= node.keys()]
    return [record for record in records if len(record) < 30_000][:60]


def documents(*examples):
    return lambda _: [json.dumps(example).encode() for example in examples]


class _Replaying(Client):
    """Answers from a recording, but for one reply. What was never recorded is missing."""

    def __init__(self, catalogue, replies):
        super().__init__(catalogue, HarvestSettings(retry_wait=0), attempts=1)
        self._replies = replies

    def _transport(self, url):
        assert self.requests < 500, "it does not stop asking"
        status, body = self._replies.get(url.raw_path, (404, b"{}"))
        return httpx.MockTransport(lambda _: httpx.Response(status, content=iter([body])))


def _harvest(catalogue, client):
    source = source_class(catalogue.kind)(catalogue, client)
    source.begin()
    items, wanted = [], {}
    for batch in source.listing():
        items += batch.items
        wanted |= dict(batch.listed)
    items += [item for batch in source.gather(wanted) for item in batch.items]
    for upstream_id in [*wanted, *(item.record.upstream_id for item in items)][:8]:
        with suppress(UpstreamError):
            items += filter(None, [source.check(upstream_id, None).item])
    storable(item.record for item in items)
    return items


@cache
def _recording(kind):
    with stage_class(kind)() as stage:
        stage.publish("Plan", parent=stage.group("Trust"), creator="Ann Clerk", pdf=b"%PDF-")
        server, key = stage.server, next(iter(stage.environment.values()), "")
        catalogue = Catalogue(name="town", url=server.origin, kind=kind, rate=0)
        catalogue = catalogue.model_copy(update={"key_env": key and KEY_VARIABLE})
        with patch.dict(os.environ, {KEY_VARIABLE: key}), Client(catalogue, HarvestSettings()) as c:
            assert _harvest(catalogue, c)
        answers = {request.target.encode(): server.answer(request) for request in server.requests}
    return catalogue, {target: (a.status, _bytes(a.body)) for target, a in answers.items()}


def _bytes(body):
    text = json.dumps(body) if isinstance(body, dict | list) else body
    return text.encode() if isinstance(text, str) else text


def source_of(kind):
    """A target whose input is a JSON object: a request's address, and the reply to give it."""

    def run(data):
        catalogue, replies = _recording(kind)
        asked = _object(data)
        changed = {str(at).encode(): (200, json.dumps(body).encode()) for at, body in asked.items()}
        with patch.dict(os.environ, {KEY_VARIABLE: "key"}):
            _harvest(catalogue, _Replaying(catalogue, replies | changed))

    def seeds(_):
        return [
            json.dumps({target.decode(): json.loads(body)}).encode()
            for target, (status, body) in _recording(kind)[1].items()
            if status == 200 and re.match(rb"[{\[]", body)
        ]

    return run, seeds
