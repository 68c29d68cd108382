"""The fake AHG, Heratio and Workspace, with review queues that skip and list as theirs do."""

import json
import threading
from dataclasses import dataclass, field
from urllib.parse import unquote

from tests.upstreams.atom import Actor
from tests.upstreams.atom_ahg import KEYS, FakeAhg, FakeHeratio
from tests.upstreams.openric import API, FakeWorkspace
from tests.upstreams.server import Response

ANN_KEY, BEN_KEY, READER_KEY = "editor-key-1f3a", "contributor-key-90be", "cleared-key-77a0"
LIMITS = {"entities": 50, "fields": 10, "transcripts": 5, "relationships": 20}
EMPTY = "entities (a list of {type, value}), fields or relationships is required"


class BadRequestError(Exception):
    pass


@dataclass
class Queued:
    id: int
    owner: str
    record: str
    kind: str
    value: str
    sent: dict
    """The item as it arrived."""
    shown: dict = field(default_factory=dict)
    status: str = "pending"
    note: str | None = None


class ReviewQueue:
    """What the three have in common. Subclasses say how ids, relations and fields are named."""

    pending, accepted, note_key, record_key = "pending", "approved", "review_notes", "slug"
    ignored_lists = ()

    def __post_init__(self):
        super().__post_init__()
        self.queue = []
        self.has_tables = True
        self.may_list = True
        self._turn = threading.Lock()

    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    def review(self, queued, *, accept, note=None):
        queued.status, queued.note = self.accepted if accept else "rejected", note

    def enqueue(self, owner, record, kind, value, sent, **shown):
        number = len(self.queue) + 1
        self.queue.append(Queued(number, owner, record, kind, value, sent, shown, self.pending))

    def holds(self, record, kind, value, statuses):
        same = str if kind == "field" else str.lower
        return any(
            (q.record, q.kind, same(q.value)) == (record, kind, same(value))
            and q.status in statuses
            for q in self.queue
        )

    def take(self, owner, record, body):
        """Gives the answer and its status. One bad item refuses them all."""
        lists = {name: [] if name in self.ignored_lists else body.get(name, []) for name in LIMITS}
        if not any(lists.values()):
            raise BadRequestError(EMPTY)
        if any(len(lists[name]) > most for name, most in LIMITS.items()):
            raise BadRequestError("Too many items")
        self.validate(record, lists)
        answer = {"queued": [], "fields_queued": [], "relationships": []}
        with self._turn:
            before, live = len(self.queue), (self.pending, self.accepted)
            for entity in lists["entities"]:
                if not self.holds(record, "entity", entity["value"], live):
                    self.enqueue(
                        owner, record, "entity", entity["value"], entity, type=entity["type"]
                    )
                    answer["queued"].append({"type": entity["type"], "value": entity["value"]})
            for text in lists["fields"] + lists["transcripts"]:
                if not self.holds(record, "field", text["text"], [self.pending]):
                    echo = self.echo(text)
                    self.enqueue(owner, record, "field", text["text"], text, **echo)
                    answer["fields_queued"].append(echo)
            for sent in lists["relationships"]:
                subject, phrase, other = self.reading(sent)
                ends = {"subject": subject, "object": other}
                if error := self.unknown_side(record, sent):
                    answer["relationships"].append(ends | {"queued": False, "error": error})
                elif not self.holds(record, "relationship", phrase, live):
                    self.enqueue(owner, record, "relationship", phrase, sent)
                    answer["relationships"].append(ends | {"queued": True})
            return answer, 201 if len(self.queue) > before else 200

    def listing(self, owner, query):
        rows = [
            {"kind": q.kind, "id": q.id, self.record_key: q.record, "status": q.status, **q.shown}
            | {"value": q.value[:300] if q.kind == "field" else q.value, self.note_key: q.note}
            | {"title": "A title that only staff may see", "proposed_at": "2026-06-01 10:00:00"}
            for q in reversed(self.queue)
            if q.owner == owner and query.get("status", "") in ("", q.status)
        ]
        start, count = int(query.get("start", 0)), min(int(query.get("count", 50)), 200)
        return {"total": len(rows), "results": rows[start : start + count]}


class AhgReviewQueue(ReviewQueue):
    knows_languages = True
    place_terms = ({"id": 4, "name": "Riverton"}, {"id": 5, "name": "Riverton North"})

    def route(self, request, role, kind, slug=None, action=None):
        key, thing = request.headers["X-API-Key"], self.find(slug)
        staff = role in ("editor", "contributor")
        if kind == "proposals" and staff:
            if not self.has_tables:
                return self.failure(500, "Base table or view not found")
            listed = self.listing(key, request.query)
            return self.success(listed) if self.may_list else self.failure(403, "Read scope")
        if kind == "taxonomies":
            wanted = request.query["search"].lower()
            return self.success(
                {"terms": [t for t in self.place_terms if wanted in t["name"].lower()]}
            )
        if kind == "authorities" and isinstance(thing, Actor):
            return self.success({"id": thing.id, "slug": slug})
        if (request.method, kind, action) != ("POST", "descriptions", "proposals"):
            return super().route(request, role, kind, slug, action)
        if not staff:
            return self.failure(403, "Write scope required")
        if thing is None:
            return self.failure(404, "Description not found")
        if not self.has_tables:
            return self.failure(501, "Proposals need the AI plugin")
        try:
            answer, status = self.take(key, slug, json.loads(request.body))
        except BadRequestError as error:
            return self.failure(400, str(error))
        return self.success(answer | {"review_url": "http://wrong.invalid/ai/ner/review"}, status)

    def validate(self, slug, lists):
        record, actors = self.find(slug), {None, *(actor.id for actor in self.actors)}
        for item in lists["entities"] + lists["relationships"]:
            if {item.get(f"{side}actor_id") for side in ("", "subject_", "object_")} - actors:
                raise BadRequestError("actor_id is not an authority record")
        for item in lists["transcripts"]:
            if not record.file or item.get("digital_object_id") not in (None, record.id + 50_000):
                raise BadRequestError("Transcript 0: this record has no file to transcribe")
        if any("-" in item.get("culture", "") for item in lists["fields"]):
            raise BadRequestError("culture must be a language code")

    def echo(self, text):
        culture = {"culture": text["culture"]} if "culture" in text and self.knows_languages else {}
        return {"field": text.get("field", "transcript"), **culture}

    def reading(self, sent):
        subject, other = sent["subject_name"], sent["object_name"]
        dated = f" ({sent['date']})" if sent.get("date") else ""
        return subject, f"{subject} {sent['relation']} {other}{dated}", other

    def unknown_side(self, record, sent):
        for side in ("subject", "object"):
            name = sent[f"{side}_name"]
            proposed = self.holds(record, "entity", name, (self.pending, self.accepted))
            if not (proposed or sent.get(f"{side}_actor_id")):
                return f'"{name}" is no authority record ({side}_actor_id): propose it too'
        return None


@dataclass(eq=False)
class AhgWithQueue(AhgReviewQueue, FakeAhg):
    pass


@dataclass(eq=False)
class HeratioWithQueue(AhgReviewQueue, FakeHeratio):
    pass


@dataclass(eq=False)
class WorkspaceWithQueue(ReviewQueue, FakeWorkspace):
    pending, accepted, note_key, record_key = "proposed", "accepted", "review_note", "record"

    def answer(self, request):
        path = unquote(request.path)
        if not path.endswith("/proposals"):
            return super().answer(request)
        if (key := request.headers.get("X-API-Key")) not in KEYS:
            return self.problem(401)
        if request.method == "GET":
            return (
                Response(self.listing(key, request.query)) if self.may_list else self.problem(403)
            )
        record = path.removeprefix(f"{API}/records/").removesuffix("/proposals")
        if key not in (ANN_KEY, BEN_KEY):
            return self.problem(403)
        if self.entity(record) is None:
            return self.problem(404)
        try:
            return Response(*self.take(key, record, json.loads(request.body)))
        except BadRequestError as error:
            return Response({"title": "Bad Request", "detail": str(error)}, 400)

    def entity(self, key):
        return next((each for each in self.entities if self.key(each) == key), None)

    def files(self, record):
        listed = super().files(record)
        for number, copy in enumerate(listed["instantiations"]):
            copy["id"] = f"copy-{number}"
        return listed

    def validate(self, record, lists):
        for item in lists["entities"] + lists["relationships"]:
            ids = [value for name, value in item.items() if name.endswith("_id")]
            if not all(map(self.entity, ids)):
                raise BadRequestError("agent_id is not an authority record of this archive")
        if any(item["relation"] not in PHRASES for item in lists["relationships"]):
            raise BadRequestError("relation must be a relation type between agents")
        if lists["transcripts"] and not self.entity(record).copies:
            raise BadRequestError("Transcript 0: this record has no instantiation to transcribe")

    def echo(self, text):
        name = text.get("field", "transcript").replace("_and_medium", "").replace("_", "-")
        return {"field": name} | ({"language": text["language"]} if "language" in text else {})

    def reading(self, sent):
        phrase, turned = PHRASES[sent["relation"]]
        agents = [(self.entity(sent.get(f"{s}_agent_id")), s) for s in ("subject", "object")]
        names = [agent.name if agent else sent[f"{side}_name"] for agent, side in agents]
        subject, other = reversed(names) if turned else names
        return subject, f"{subject} {phrase} {other}", other

    def unknown_side(self, _record, sent):
        missing = [side for side in ("subject", "object") if f"{side}_agent_id" not in sent]
        return missing and f"It is not an authority record of this archive ({missing[0]}_agent_id)"


PHRASES = {
    "spouse": ("is or was married to", False),
    "is the parent of": ("is the parent of", False),
    "is the child of": ("is the parent of", True),
    "succeeded": ("was succeeded by", True),
}
"""Some of Workspace's relations: how each reads, and whether its ends change places."""
