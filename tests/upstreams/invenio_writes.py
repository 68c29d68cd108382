"""A fake InvenioRDM that also takes deposits, on local or S3 storage."""

import json
from copy import deepcopy
from hashlib import md5
from itertools import count
from urllib.parse import quote, unquote
from uuid import UUID

from tests.upstreams.invenio import FakeInvenio, error
from tests.upstreams.server import FakeServer, Response

USERS = {"ana-key": "1", "ben-key": "2", "admin-key": "3"}
TERMS = {
    "resourcetypes": ["dataset", "image"],
    "removalreasons": ["out-of-scope", "retracted"],
    "communitytypes": ["topic"],
}


def hits(found, request):
    size, page = int(request.query.get("size", 25)), int(request.query.get("page", 1))
    return Response({"hits": {"hits": found[(page - 1) * size :][:size], "total": len(found)}})


class Storage(FakeServer):
    """A bucket on another origin, or any site that has files."""

    def __init__(self):
        super().__init__()
        self.objects = {}

    def answer(self, request):
        if request.method == "PUT":
            self.objects[request.path] = request.body
            return Response()
        return Response(self.objects[request.path]) if request.path in self.objects else error(404)


class WritableInvenio(FakeInvenio):
    def __init__(self):
        super().__init__()
        self.drafts, self.files, self.reviews, self.events = {}, {}, {}, []
        self.bucket = None
        """A `Storage`, for presigned uploads and downloads."""
        self.fetchable = {}
        """What it finds at a URL. It connects to nothing."""
        self.late_checksums = False
        """As with a queue of background tasks: a file sent in parts has no MD5 yet."""
        self._numbers = count(1)

    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def stored(self, draft):
        return {key: file["data"] for key, file in self.files[draft.removeprefix("town:")].items()}

    def answer(self, request):
        if "Authorization" not in request.headers:
            return super().answer(request)
        user = USERS.get(request.headers["Authorization"].removeprefix("Bearer "))
        path = [unquote(part) for part in request.path.strip("/").split("/")][1:]
        if user is None:
            return error(401 if path == ["me"] else 403)
        is_json = request.headers.get("Content-Type") == "application/json"
        body = json.loads(request.body) if is_json else request.body
        match request.method, path:
            case "GET", ["me"]:
                roles = [{"name": "admin"}] if user == "3" else []
                return Response({"id": int(user), "email": f"{user}@town.example", "roles": roles})
            case "GET", ["user", "records"]:
                return hits([self.draft_json(name) for name in self.drafts], request)
            case "GET", ["vocabularies", name]:
                return hits([{"id": term} for term in TERMS[name]], request)
            case "POST", ["records"]:
                name = f"d{next(self._numbers):04}-abcde"
                self.open(name, user, is_published=False)
                return self.save(name, body)
            case "POST", ["records", name, "draft"]:
                if name not in self.drafts:
                    self.open(name, user, is_published=True)
                    self.drafts[name] |= deepcopy(self.content_of(self.records[name], request))
                return Response(self.draft_json(name), 201)
            case method, ["records", name, "draft", *rest] if name in self.drafts:
                guard = request.headers.get("If-Match")
                if guard not in (None, str(self.drafts[name]["revision_id"])):
                    return error(412)
                return self.on_draft(method, name, rest, body)
            case "GET", ["records", name, "versions", "latest"] if name in self.records:
                return Response(status=301, headers={"Location": f"/api/records/{name}"})
            case "GET", ["records", name] if name in self.records:
                record = self.records[name]
                if record.state == "deleted" and "include_deleted" not in request.query:
                    return error(410)
                status = {"deletion_status": {"is_deleted": record.state == "deleted"}}
                return Response(self.record_json(record, request) | status | {"revision_id": 1})
            case _, ["records", name, "delete" | "restore" as action]:
                self.records[name].state = "deleted" if action == "delete" else "public"
                return Response(self.record_json(self.records[name], request))
            case method, ["requests", name, *rest] if name in self.reviews:
                return self.on_request(method, self.reviews[name], rest, request, body)
            case "GET", ["communities", *_]:
                return super().answer(request)
        return error(404)

    def content_of(self, record, request):
        whole = self.record_json(record, request)
        return {key: whole[key] for key in ("metadata", "access", "parent")}

    def open(self, name, user, is_published):
        self.files[name] = {}
        self.drafts[name] = {
            "id": name,
            "is_draft": True,
            "is_published": is_published,
            "status": "draft",
            "revision_id": 1,
            "updated": self.tick().isoformat(),
            "versions": {"index": 1},
            "parent": {"id": f"f{name}", "access": {"owned_by": {"user": user}}},
            "files": {"enabled": False},
        }

    def draft_json(self, name):
        draft = self.drafts[name]
        entries = {key: file["entry"] for key, file in self.files[name].items()}
        return draft | {"files": draft["files"] | {"entries": entries}}

    def save(self, name, body):
        metadata, errors = body["metadata"], []
        kind = metadata.get("resource_type", {}).get("id", "dataset")
        if kind not in TERMS["resourcetypes"]:
            return Response({"status": 400, "message": f"Invalid value {kind}."}, 400)
        if len(metadata.get("title", "")) < 3:
            metadata.pop("title", None)
            errors.append({"field": "metadata.title", "messages": ["Shorter than minimum length."]})
        self.drafts[name] |= body | {"revision_id": self.drafts[name]["revision_id"] + 1}
        return Response(self.draft_json(name) | {"errors": errors})

    def on_draft(self, method, name, path, body):
        draft, files = self.drafts[name], self.files[name]
        match method, path:
            case "GET", []:
                return Response(self.draft_json(name))
            case "PUT", []:
                return self.save(name, body)
            case "DELETE", []:
                del self.drafts[name]
                return Response(status=204)
            case "POST", ["actions", "publish"]:
                return Response(self.release(name), 202)
            case "PUT", ["review"]:
                draft["parent"]["review"] = body | {"id": str(UUID(int=next(self._numbers)))}
                return Response(draft["parent"]["review"])
            case "POST", ["actions", "submit-review"]:
                review = draft["parent"]["review"]
                actions = dict.fromkeys(("accept", "decline", "cancel"), self.origin)
                review |= {"status": "submitted", "topic": {"record": name}}
                self.reviews[review["id"]] = review | {"links": {"actions": actions}}
                if not body.get("require_review"):
                    self.release(name)
                return Response(review, 202)
            case "GET", ["files"]:
                return Response({"entries": [file["entry"] for file in files.values()]})
            case "POST", ["files"] if draft["files"]["enabled"]:
                return Response({"entries": [self.declare(name, body[0])]}, 201)
            case "DELETE", ["files", key] if key in files:
                del files[key]
                return Response(status=204)
            case _, ["files", key, *rest] if key in files:
                return self.on_file(method, files[key], rest, body)
        return error(404)

    def declare(self, name, wanted):
        transfer, key = wanted.get("transfer", {"type": "L"}), wanted["key"]
        entry = wanted | {"status": "pending", "created": self.tick().isoformat()}
        place = f"/{next(self._numbers)}"
        own = f"{self.origin}/api/records/{name}/draft/files/{quote(key, safe='')}/content"
        url = f"{self.bucket.origin}{place}/{{}}?sig=s" if self.bucket else own + "/{}"
        parts = [{"part": n, "url": url.format(n)} for n in range(1, transfer.get("parts", 0) + 1)]
        entry |= {"transfer": transfer, "links": {"parts": parts}}
        self.files[name][key] = {"entry": entry, "data": b"", "parts": {}, "place": place}
        return entry

    def on_file(self, method, file, path, body):
        entry = file["entry"]
        match method, path:
            case "PUT", ["content"]:
                file["data"] = body
            case "PUT", ["content", number]:
                file["parts"][int(number)] = body
            case "POST", ["commit"]:
                self.commit(file)
            case "GET", ["content"] if self.bucket:
                self.bucket.objects[file["place"]] = file["data"]
                url = f"{self.bucket.origin}{file['place']}?sig=s"
                return Response(url, 302, {"Location": url})
            case "GET", ["content"]:
                return Response(file["data"])
            case "GET", [] if url := entry["transfer"].get("url"):
                if url in self.fetchable:
                    file["data"] = self.fetchable[url]
                    self.commit(file)
                else:
                    entry |= {"status": "failed", "transfer": {"type": "F", "error": "Not found"}}
        return Response(entry)

    def commit(self, file):
        entry, transfer = file["entry"], file["entry"]["transfer"]
        numbers = range(1, transfer.get("parts", 0) + 1)
        if self.bucket:
            file["parts"] = {n: self.bucket.objects[f"{file['place']}/{n}"] for n in numbers}
        parts = [file["parts"].get(n, bytes(transfer["part_size"])) for n in numbers]
        if parts:
            file["data"] = b"".join(parts)[: entry["size"]]
        checksum = f"md5:{md5(file['data']).hexdigest()}"
        if parts and self.late_checksums:
            etag = md5(b"".join(md5(part).digest() for part in parts)).hexdigest()
            checksum = self.bucket and f"multipart:{etag}-{len(parts)}-{transfer['part_size']}"
        entry |= {"status": "completed", "checksum": checksum, "transfer": {"type": "L"}}
        entry["size"] = len(file["data"])

    def release(self, name):
        files, draft = self.stored(name), self.drafts.pop(name)
        if name not in self.records:
            record = self.records.pop(self.publish("", files=files).id)
            record.id, record.family = name, f"f{name}"
            self.records[name] = record
        record = self.records[name]
        record.metadata, record.state = draft["metadata"], draft["access"]["record"]
        record.files_state = draft["access"]["files"]
        return draft | {"is_draft": False, "is_published": True, "status": "published"}

    def on_request(self, method, review, path, request, body):
        match method, path:
            case "GET", ["timeline"]:
                return hits(self.events, request)
            case "POST", ["comments"]:
                self.events.append(body)
                return Response(body, 201)
            case "POST", ["actions", "accept"]:
                self.release(review["topic"]["record"])
                review |= {"status": "accepted", "links": {}}
        return Response(review)
