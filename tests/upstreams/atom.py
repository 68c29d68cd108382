"""A fake stock AtoM. Its listings, breadcrumbs and files leak wherever the real one's do."""

import gzip
import json
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, unquote
from xml.sax.saxutils import escape

from tests.upstreams import atom_pages
from tests.upstreams.contract import Placed, Stage
from tests.upstreams.oai import XML, dublin_core
from tests.upstreams.server import FakeServer, Response

JPEG = {"Content-Type": "image/jpeg"}


def small_jpeg():
    from tests.render.pdfs import jpeg, sheet

    return jpeg(sheet(size=(60, 80)))


@dataclass(eq=False)
class Actor:
    id: int
    slug: str
    name: str
    kind: str = "Person"
    dates: str = ""
    history: str = ""
    other_names: tuple = ()
    denied: bool = False


@dataclass
class File:
    folder: str
    content: bytes
    name: str = "scan.pdf"
    external: str = ""
    warning: str = ""
    """Shown in its place under a PREMIS restriction."""
    has_reference: bool = True

    @property
    def master(self):
        return f"{self.folder}/{self.name}"

    @property
    def reference(self):
        if not self.has_reference:
            return None
        return f"{self.folder}/{self.name.rpartition('.')[0]}_141.jpg"


@dataclass(eq=False)
class Description:
    id: int
    slug: str
    title: str
    updated: str
    parent: Description | None = None
    standard: str = "isad"
    level: str = "Item"
    identifier: str = ""
    scope: str = ""
    extent: str = ""
    history: str = ""
    acquisition: str = ""
    rights: str = ""
    note: str = ""
    archivist_note: str = ""
    dates: tuple = ()
    """Pairs such as ("1902", "Creation")."""
    languages: tuple = ()
    subjects: tuple = ()
    places: tuple = ()
    creators: tuple = ()
    names: tuple = ()
    related: tuple = ()
    rendered: dict = field(default_factory=dict)
    """The HTML that a field's Markdown becomes."""
    file: File | None = None
    draft: bool = False
    denied: bool = False
    """Published, but closed to visitors by an access rule."""
    extra: dict = field(default_factory=dict)
    """What the AHG Extensions add."""

    def ancestors(self):
        return [*self.parent.ancestors(), self.parent] if self.parent else []


@dataclass(eq=False)
class FakeAtom(FakeServer):
    prefix: str = ""
    """Such as `/atom/index.php`."""
    oai: str = "open"
    """Or `off`, or `key`."""
    oai_page: int = 100
    results_a_page: int = 10
    window: int = 10_000
    challenge: bool = False
    signed_in: bool = False
    sitemap: bool = False
    hidden_elements: set = field(default_factory=set)
    records: list = field(default_factory=list)
    """In archival order."""
    actors: list = field(default_factory=list)
    name: str = "Town Archives"
    now: datetime = datetime(2026, 6, 1, tzinfo=UTC)
    last_id: int = 900

    authority_classes = "sfIsaarPlugin index"

    def __post_init__(self):
        super().__init__()
        self.url = self.origin + self.prefix
        self.stated_origin = self.origin

    def stamp(self, days_ago=0):
        self.now += timedelta(seconds=1)
        return f"{self.now - timedelta(days=days_ago):%Y-%m-%dT%H:%M:%SZ}"

    def _identity(self, title, slug):
        self.last_id += 1
        slug = slug or re.sub(r"\W+", "-", title.lower()).strip("-")
        taken = any(each.slug == slug for each in (*self.records, *self.actors))
        return self.last_id, f"{slug}-{self.last_id}" if taken else slug

    def publish(self, title, *, slug=None, pdf=None, **fields):
        record = Description(*self._identity(title, slug), title, self.stamp(days_ago=10), **fields)
        if pdf:
            record.file = File(f"/uploads/r/town/3/f/a/3fa{record.id}", pdf)
        self.records.append(record)
        return record

    def fill(self, count, **fields):
        return [self.publish(f"Ledger {n}", **fields) for n in range(count)]

    def actor(self, name, **fields):
        self.actors.append(Actor(*self._identity(name, None), name, **fields))
        return self.actors[-1]

    def edit(self, record, **fields):
        vars(record).update(fields, updated=self.stamp())

    def is_listed(self, record):
        return not record.draft

    def is_public(self, record):
        return record in self.records and self.is_listed(record) and not record.denied

    def path_of(self, slug):
        return f"{self.prefix}/{quote(slug)}"

    def page_of(self, thing):
        return self.origin + self.path_of(thing.slug)

    def classes_of(self, record):
        return f"{atom_pages.MODULES[record.standard]} index"

    def gives_master(self, file):
        return file.name.endswith(".pdf") or bool(file.external)

    def opened(self, record):
        return [request for request in self.requests if request.path == self.path_of(record.slug)]

    def find(self, slug):
        return next((each for each in (*self.records, *self.actors) if each.slug == slug), None)

    def page(self, classes, status=200):
        return Response(atom_pages.layout(self, classes), status)

    def answer(self, request):
        path = unquote(request.path)
        if path.startswith(f"{self.prefix}/api"):
            return self.answer_api(request, path.removeprefix(f"{self.prefix}/api"))
        if self.challenge:
            return Response(atom_pages.CHALLENGE)
        if path.startswith("/uploads/"):
            return self.download(path)
        if path.startswith("/sitemap") and self.sitemap:
            return self.answer_sitemap(path)
        if not f"{path}/".startswith(f"{self.prefix}/"):
            return Response("<html><h1>404 Not Found</h1></html>", 404)
        slug, _, action = path.removeprefix(self.prefix).strip("/").partition("/")
        if not slug:
            return self.page("staticpage home")
        if slug == ";oai" and self.oai != "off":
            return self.answer_oai(request.query) if self.oai == "open" else Response(b"", 403)
        if (slug, action) == ("informationobject", "browse"):
            return self.browse(request.query)
        return self.answer_slug(request, self.find(slug), action)

    def answer_api(self, _request, path):
        if path in ("", "/informationobjects"):
            return Response({"id": "not-authorized", "message": "Not authorized"}, 401)
        return Response({"id": "not-found", "message": "Endpoint not found"}, 404)

    def answer_slug(self, request, thing, action):
        is_tree = action == "informationobject/fullWidthTreeView"
        if thing is None or (action and not is_tree):
            return self.page("admin error404", 404)
        if thing.denied or (isinstance(thing, Description) and not self.is_listed(thing)):
            return self.page("admin secure", 403)
        if isinstance(thing, Actor):
            return Response(atom_pages.authority(self, thing))
        if is_tree:
            return self.tree(thing, request.query)
        signed_in = self.signed_in or "Cookie" in request.headers
        return Response(atom_pages.description(self, thing, signed_in=signed_in))

    def download(self, path):
        """No check looks at the record: a draft's files stay where they were."""
        for file in (record.file for record in self.records if record.file):
            if path == file.master and self.gives_master(file):
                return Response(file.content, headers={"Content-Type": "application/pdf"})
            if path == file.reference and not file.warning:
                return Response(small_jpeg(), headers=JPEG)
        return self.page("admin error404", 404)

    def listed(self):
        """By date of change, and blind to access rules."""
        return sorted(filter(self.is_listed, self.records), key=lambda r: (r.updated, r.id))

    def tree(self, parent, query):
        published = list(filter(self.is_listed, self.records))
        parents = {record.parent for record in published}
        nodes = [
            {"id": str(r.id), "text": r.title, "a_attr": {"href": self.path_of(r.slug)}}
            | ({"children": True} if r in parents else {})
            for r in published
            if r.parent is parent
        ]
        skip, limit = int(query.get("skip", 0)), int(query["nodeLimit"])
        return Response({"nodes": nodes[skip : skip + limit], "total": len(nodes)})

    def browse(self, query):
        records = [r for r in self.listed() if query.get("topLod") == "0" or not r.parent]
        records = records[:: -1 if query.get("sortDir") == "desc" else 1]
        number, size = int(query.get("page", 1)), self.results_a_page
        if number * size > self.window:
            kept = "&".join(f"{key}={value}" for key, value in query.items() if key != "page")
            return Response(
                b"", 302, {"Location": f"{self.prefix}/informationobject/browse?{kept}"}
            )
        following = number + 1 if number * size < len(records) else None
        shown = records[(number - 1) * size : number * size]
        return Response(atom_pages.browse(self, shown, following))

    def answer_sitemap(self, path):
        index = path == "/sitemap.xml"
        slugs = ["sitemap.0.xml.gz"] if index else [each.slug for each in self.listed()]
        places = "".join(f"<url><loc>http://wrong.invalid/{slug}</loc></url>" for slug in slugs)
        xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</urlset>'
        return Response(xml if index else gzip.compress(xml.encode()), headers=XML)

    def answer_oai(self, query):
        if token := query.get("resumptionToken"):
            query = {"verb": query["verb"], **json.loads(b64decode(token))}
        if query.get("verb") == "Identify":
            content = f"<Identify><repositoryName>{self.name}</repositoryName></Identify>"
        elif query.get("verb") == "ListRecords" and "sf_culture" not in query:
            content = self.list_records(query)
        else:
            content = '<error code="badArgument">Not here</error>'
        return Response(
            '<?xml version="1.0"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.now:%Y-%m-%dT%H:%M:%SZ}</responseDate>{content}</OAI-PMH>",
            headers=XML,
        )

    def set_of(self, record):
        return f"oai:town.example:_{[*record.ancestors(), record][0].id}"

    def list_records(self, query):
        if query.get("set") not in (None, *map(self.set_of, self.records)):
            return '<error code="badArgument">The requested OAI set is not known</error>'
        chosen = [
            record
            for record in self.listed()
            if record.updated >= query.get("from", "")
            and query.get("set") in (None, self.set_of(record))
        ]
        start = query.get("cursor", 0)
        end = start + self.oai_page
        if not chosen[start:end]:
            return '<error code="noRecordsMatch">Empty</error>'
        state = {key: value for key, value in query.items() if key != "verb"} | {"cursor": end}
        token = b64encode(json.dumps(state).encode()).decode()
        ending = f"<resumptionToken>{token}</resumptionToken>" if end < len(chosen) else ""
        # Access rules apply after paging, so a page can be empty and still lead on.
        shown = "".join(self.oai_record(r) for r in chosen[start:end] if not r.denied)
        return f"<ListRecords>{shown}{ending}</ListRecords>"

    def oai_record(self, record):
        fields = {
            "title": record.title,
            "creator": [actor.name for actor in record.creators],
            "description": record.scope,
            "identifier": [f"http://wrong.invalid/{record.slug}", record.identifier],
        }
        about = ""
        if file := record.file:
            # As in AtoM, the address is not escaped.
            entry = f'<entry><link href="{file.external or file.master}" rel="self"/></entry>'
            about = f'<about><feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed></about>'
        return (
            f"<record><header><identifier>oai:town.example:_{record.id}</identifier>"
            f"<datestamp>{record.updated}</datestamp><setSpec>{escape(self.set_of(record))}"
            f"</setSpec></header><metadata>{dublin_core(fields)}</metadata>{about}</record>"
        )


class AtomStage(Stage):
    def __init__(self, server=None):
        super().__init__(server or FakeAtom())
        self.server.hidden_elements = {"history", "acquisition", "note", "archivist_note"}

    def placed(self, record):
        return Placed(record.slug, self.server.page_of(record), record)

    def group(self, title):
        return self.placed(self.server.publish(title, level="Fonds"))

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None):
        known = [actor for actor in self.server.actors if actor.name == creator]
        creators = known or ([self.server.actor(creator)] if creator else [])
        fields = dict.fromkeys(self.server.hidden_elements, private or "")
        above = parent and parent.native
        record = self.server.publish(title, parent=above, creators=creators, pdf=pdf, **fields)
        if record.file:
            record.file.has_reference = False
        return self.placed(record)

    def retitle(self, placed, title):
        self.server.edit(placed.native, title=title)

    def hide(self, placed):
        """As "update descendants" does it, which moves no date."""
        placed.native.draft = True
        self.follow_with_creators(placed)

    def show(self, placed):
        placed.native.draft = False
        self.follow_with_creators(placed)

    def follow_with_creators(self, placed):
        """An authority is public in its own right, so staff close it with its last record."""
        public = list(filter(self.server.is_public, self.server.records))
        for actor in placed.native.creators:
            actor.denied = not any(actor in record.creators for record in public)

    def is_public(self, placed):
        return self.server.is_public(placed.native)

    def close_file(self, placed):
        """AtoM grants every PDF to everyone, so staff can only delete it."""
        placed.native.file = None
