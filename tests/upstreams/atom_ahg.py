"""A fake AtoM with the AHG Extensions, and a fake Heratio, with keys, quotas and API v2."""

from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import unquote

from tests.upstreams import atom_pages
from tests.upstreams.atom import Actor, AtomStage, Description, FakeAtom
from tests.upstreams.server import Response

SERVICE_KEY = "service-key-5d1c"
KEYS = {
    SERVICE_KEY: "visitor",
    "cleared-key-77a0": "cleared",
    "contributor-key-90be": "contributor",
    "editor-key-1f3a": "editor",
}
STAFF = {"contributor", "editor"}


def key_of(role):
    return next(key for key, its_role in KEYS.items() if its_role == role)


@dataclass(eq=False)
class FakeAhg(FakeAtom):
    """A description's `extra` may hold `restriction`, `rights`, `provenance` and `text`."""

    keys: dict = field(default_factory=lambda: dict(KEYS))
    quota: float = float("inf")
    retry_after: int = 1800
    spent: Counter = field(default_factory=Counter)
    checks_visibility: bool = True
    """Older versions gave any key every record."""
    hides_everything: bool = False
    """What the API does when it cannot evaluate its rules."""
    public_masters: bool = False
    gives_rights: bool = True
    """Older versions show Labels on the page alone."""

    def is_listed(self, record):
        return not (record.draft or record.extra.get("restriction"))

    def gives_master(self, _file):
        return self.public_masters

    def reads(self, role, record):
        """Blind to AtoM's own access rules."""
        if self.hides_everything:
            return False
        if not self.checks_visibility or role in STAFF:
            return True
        return not record.draft if role == "cleared" else self.is_listed(record)

    def success(self, data, status=200, **beside):
        return Response({"success": True, "data": data, **beside}, status)

    def failure(self, status, message, **headers):
        return Response({"success": False, "error": "Error", "message": message}, status, headers)

    def answer_api(self, request, path):
        if not path.startswith("/v2/"):
            return super().answer_api(request, path)
        key = request.headers.get("X-API-Key")
        if key not in self.keys:
            return self.failure(401, "Invalid API key")
        if self.spent[key] >= self.quota:
            return self.failure(429, "Rate limit exceeded", **{"Retry-After": self.retry_after})
        self.spent[key] += 1
        return self.route(request, self.keys[key], *path.split("/")[2:])

    def route(self, request, role, kind, slug=None, action=None):
        thing = self.find(slug)
        if kind == "proposals":
            allowed = {"editor"} if request.query.get("mine") == "0" else STAFF
            listed = {"total": 0, "count": 1, "start": 0, "results": []}
            return self.success(listed) if role in allowed else self.failure(403, "Staff only")
        if kind == "descriptions" and slug is None:
            return self.list_descriptions(role, request.query)
        if kind == "authorities" and isinstance(thing, Actor):
            return self.success({"slug": slug, "authorized_form_of_name": thing.name})
        if kind == "descriptions" and isinstance(thing, Description) and self.reads(role, thing):
            if action == "text":
                return self.success(self.text(thing, request.query))
            if action is None:
                return self.success(self.describe(role, thing))
        return self.failure(404, "Not found")

    def row(self, record):
        parent_id = record.parent and record.parent.id
        named = {"id": record.id, "slug": record.slug, "title": record.title}
        return named | {"level_of_description": record.level, "parent_id": parent_id}

    def list_descriptions(self, role, query):
        """Newest first. It ignores `parent`, and cuts `limit` to the site's page size."""
        readable = [record for record in self.records if self.reads(role, record)]
        rows = [self.row(record) for record in sorted(readable, key=lambda r: -r.id)]
        skip, limit = int(query.get("skip", 0)), min(int(query["limit"]), self.results_a_page)
        page = {"total": len(rows), "limit": limit, "skip": skip}
        return self.success(page | {"results": rows[skip : skip + limit]})

    def describe(self, role, record):
        """Every field and every note, whatever the site hides from visitors."""
        rights = record.extra.get("rights", {"rules": [], "labels": []})
        notes = {"General note": record.note, "Archivist's note": record.archivist_note}
        return self.row(record) | {
            "identifier": record.identifier,
            "scope_and_content": record.scope or None,
            "extent_and_medium": record.extent or None,
            "archival_history": record.history or None,
            "acquisition": record.acquisition or None,
            "reproduction_conditions": record.rights or None,
            "dates": [{"event_type": kind, "date_display": date} for date, kind in record.dates],
            "names": [
                {"id": a.id, "slug": a.slug, "name": a.name, "relation_type": "Creation"}
                for a in record.creators
            ],
            "subjects": [{"id": 3, "name": name} for name in record.subjects],
            "places": [{"id": 4, "name": name} for name in record.places],
            "notes": [{"type": kind, "content": text} for kind, text in notes.items() if text],
            "properties": {"internal": record.archivist_note} if record.archivist_note else [],
            "custom_fields": [],
            "hierarchy": [self.row(a) for a in record.ancestors() if self.reads(role, a)],
            "digital_objects": [self.digital_object(record)] if record.file else [],
            "provenance": record.extra.get("provenance"),
            **({"rights": rights} if self.gives_rights else {}),
        }

    def digital_object(self, record):
        file = record.file
        master = {"name": file.name, "byte_size": len(file.content), "master_url": file.master}
        return {
            "id": record.id + 50_000,
            "mime_type": "application/pdf",
            "reference_url": file.reference,
        } | (master if self.public_masters else dict.fromkeys(master))

    def text(self, record, query):
        whole = record.extra.get("text", "")
        start, size = int(query["start"]), min(int(query["chars"]), 50_000)
        piece = {"source": "ocr", "digital_object_id": record.id + 50_000, "length": len(whole)}
        piece |= {"text": whole[start : start + size], "more": start + size < len(whole)}
        return {"slug": record.slug, "texts": [piece] if whole else []}


@dataclass(eq=False)
class FakeHeratio(FakeAhg):
    """A separate application, with no `/;oai` and no tree, and with OpenRiC's routes as well."""

    oai: str = "off"
    bare_lists: bool = False
    """Older versions paged by number, and named a record's parts differently."""

    authority_classes = "view actor"

    def classes_of(self, record):
        return f"view {record.extra.get('sector', 'informationobject')}"

    def reads(self, _role, record):
        return self.is_listed(record)

    def answer(self, request):
        path = unquote(request.path)
        if path == "/api/ric/v1/records":
            return Response({"@type": "rico:RecordList", "ric:total": 0, "ric:items": []})
        if path.endswith("/fullWidthTreeView"):
            return self.page("error", 404)
        if path.startswith(("/museum/", "/actor/")):
            return super().answer_slug(request, self.find(path.rpartition("/")[2]), "")
        return super().answer(request)

    def answer_slug(self, request, thing, action):
        folder = "actor" if isinstance(thing, Actor) else thing and thing.extra.get("sector")
        if folder:
            return Response(b"", 302, {"Location": f"/{folder}/{thing.slug}"})
        if thing and not self.is_listed(thing):
            return self.page("error", 404)
        if thing is None:
            return super().answer_slug(request, thing, action)
        page = atom_pages.description(self, thing)
        for hidden in (a for a in thing.ancestors() if not self.is_listed(a)):
            page = page.replace(atom_pages.link(self, hidden.slug, hidden.title), "")
        return Response(page)

    def row(self, record):
        return super().row(record) | {"identifier": record.identifier, "updated_at": record.updated}

    def list_descriptions(self, role, query):
        rows = [self.row(record) for record in self.records if self.reads(role, record)]
        if parent := query.get("parent"):
            rows = [row for row in rows if row["parent_id"] == int(parent)]
        if query.get("sort") in ("identifier", "title"):
            rows.sort(key=lambda row: row[query["sort"]])
        elif self.bare_lists or not parent:
            # The database may order rows of the same second differently for each page.
            rows = rows[::-1] if int(query.get("skip", 0)) or "page" in query else rows
            rows.sort(key=lambda row: row["updated_at"], reverse=True)
        limit, meta = min(int(query["limit"]), 100), {"total": len(rows)}
        if self.bare_lists:
            skip = (int(query.get("page", 1)) - 1) * limit
            return self.success(rows[skip : skip + limit], meta=meta)
        skip = int(query.get("skip", 0))
        return self.success(meta | {"results": rows[skip : skip + limit]}, meta=meta)

    def describe(self, role, record):
        data = super().describe(role, record)
        if self.bare_lists:
            data["creators"], data["events"] = data.pop("names"), data.pop("dates")
            data["access_points"] = {
                kind: [term["name"] for term in data.pop(kind)] for kind in ("subjects", "places")
            }
        return data


class AhgStage(AtomStage):
    def __init__(self):
        super().__init__(FakeAhg(public_masters=True))
        self.add_options = ["--key-env", "TOWN_KEY"]
        self.environment = {"TOWN_KEY": SERVICE_KEY}

    def hide(self, placed):
        """An embargo that starts by date, with no edit."""
        placed.native.extra["restriction"] = "embargo"
        self.follow_with_creators(placed)

    def show(self, placed):
        del placed.native.extra["restriction"]
        self.follow_with_creators(placed)
