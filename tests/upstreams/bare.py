"""Sites with only the routes and markup that each platform must have, and a plain 404 for the rest.

They share nothing with the fuller fakes, so that a source cannot lean on what those offer.
Each holds the fonds or collection "Fonds", with "Mill deed" and "Atlas" in it, and hides "Quagga".
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.render.pdfs import text_pdf

KEY = "bare-key"
MISSING = 404, "Not found"
STAMP = "2026-01-02T03:04:05Z"


class BareSite:
    def __init__(self, prefix="", lacks=()):
        self.prefix, self.lacks = prefix, set(lacks)
        self.hidden = {"quagga"}
        self.file_is_open = True
        self.asked = []
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.site = self
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.origin + prefix
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def respond(self, path, query, headers):
        self.asked.append((path, headers))
        if path.endswith(("deed.pdf", "/content")):
            return text_pdf(["Okapi clause"]) if self.file_is_open else MISSING
        if not f"{path}/".startswith(f"{self.prefix}/"):
            return MISSING
        return self.route(path.removeprefix(self.prefix), query, headers) or MISSING


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        target = urlsplit(self.path)
        query = dict(parse_qsl(target.query))
        answer = self.server.site.respond(unquote(target.path), query, self.headers)
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        self.send_response(status)
        if status == 302:
            self.send_header("Location", body)
        kind = {str: "text/html", bytes: "application/pdf"}.get(type(body), "application/json")
        body = json.dumps(body) if isinstance(body, dict | list) else body
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


def oai(verb, content):
    return (
        f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><responseDate>{STAMP}'
        f"</responseDate><{verb}>{content}</{verb}></OAI-PMH>"
    )


TITLES = {"fonds": "Fonds", "deed": "Mill deed", "atlas": "Atlas", "quagga": "Quagga"}
NUMBERS = {slug: number for number, slug in enumerate(TITLES, 900)}
DEED_PARTS = """<div class="digital-object-reference"><a href="/uploads/r/x/deed.pdf"></a></div>
<div class="field"><h3>Scope and content</h3><div>Sale of the mill.</div></div>
<div class="creator"><a href="/dube-ann">Dube, Ann</a></div>
<div class="subjectAccessPoints"><ul><li><a href="/a">Trade</a> » <a href="/b">Mills</a></li></ul>
</div><div class="placeAccessPoints"><ul><li><a href="/riverton">Riverton</a></li></ul></div>"""


class BareAtom(BareSite):
    """It has no front page and no browse pages, and can lack `oai`, `rest`, `sitemap`, `tree`."""

    def public(self):
        return [slug for slug in TITLES if slug not in self.hidden]

    def route(self, path, query, headers):
        slug, _, action = path[1:].partition("/")
        if slug == ";oai" and "oai" not in self.lacks:
            return self.answer_oai(query["verb"])
        if slug == "api":
            return self.answer_api(action, query, headers)
        if slug.startswith("sitemap") and "sitemap" not in self.lacks:
            named = ["sitemap.0.xml"] if slug == "sitemap.xml" else ["", *TITLES]
            return f"<set>{''.join(f'<loc>{self.url}/{each}</loc>' for each in named)}</set>"
        if slug in self.hidden:
            return 403, "" if "theme" in self.lacks else '<body class="admin secure"></body>'
        if action == "informationobject/fullWidthTreeView" and "tree" not in self.lacks:
            below = self.public()[1:] if slug == "fonds" else []
            return {"nodes": [{"a_attr": {"href": f"/{s}"}} for s in below], "total": len(below)}
        return None if action else self.page(slug)

    def page(self, slug):
        if slug == "dube-ann":
            name = '<div class="field"><h3>Authorized form of name</h3><div>Dube, Ann</div></div>'
            past = '<div class="field"><h3>History</h3><div>A miller.</div></div>'
            return f'<body class="sfIsaarPlugin index"><div id="content">{name}{past}</div>'
        if slug not in TITLES:
            return None
        crumb = '<ol class="breadcrumb"><li><a href="/fonds">Fonds</a></li></ol>'
        return (
            f'<body class="sfIsadPlugin index"><div id="main-column"><h1>Item - {TITLES[slug]}</h1>'
            f'{crumb if slug != "fonds" else ""}<div id="content"><div class="field"><h3>Title</h3>'
            f"<div>{TITLES[slug]}</div></div>{DEED_PARTS if slug == 'deed' else ''}</div></div>"
        )

    def answer_oai(self, verb):
        records = (
            f"<record><header><identifier>oai:a:_{NUMBERS[slug]}</identifier><datestamp>{STAMP}"
            '</datestamp></header><metadata><dc xmlns="http://purl.org/dc/elements/1.1/">'
            f"<identifier>http://a.invalid/{slug}</identifier></dc></metadata></record>"
            for slug in self.public()
        )
        return oai(verb, "".join(records) if verb == "ListRecords" else "")

    def answer_api(self, action, query, headers):
        if action != "informationobjects" or "rest" in self.lacks:
            return 404, {"id": "not-found", "message": "Endpoint not found"}
        if headers.get("REST-API-Key") != KEY:
            return 401, {"id": "not-authorized", "message": "Not authorized"}
        rows = [{"slug": slug, "physical_characteristics": "Quagga"} for slug in TITLES]
        return {"total": len(rows), "results": rows[int(query.get("skip", 0)) :][:2]}


class BareAhg(BareAtom):
    """With `theme` lacking, its pages are not AtoM's, and a viewer stands in for file links."""

    def page(self, slug):
        if "theme" not in self.lacks or slug not in (*TITLES, "dube-ann"):
            return super().page(slug)
        said = {"deed": "Sale of the mill. Dube, Ann; Mills; Riverton", "dube-ann": "A miller."}
        return f"<html><h1>{TITLES.get(slug, 'Dube, Ann')}</h1><p>{said.get(slug, '')}</p></html>"

    def answer_api(self, action, query, headers):
        if headers.get("X-API-Key") != KEY:
            return 401, {"success": False, "error": "Unauthorized"}
        _, kind, slug, tail = [*action.split("/"), "", ""][:4]
        if kind == "authorities":
            data = {"authorized_form_of_name": "Dube, Ann", "entity_type": "person"}
            data |= {"history": "A miller.", "functions": "Quagga"}
        elif kind != "descriptions" or (tail and "text" in self.lacks):
            return None
        elif not slug:
            rows = list(map(self.row, self.public()))
            data = {"total": len(rows), "results": rows[int(query.get("skip", 0)) :][:2]}
        elif slug not in self.public():
            return 404, {"success": False, "error": "Not Found"}
        elif tail:
            texts = [{"digital_object_id": 910, "text": "Tapir transcript"}]
            data = {"texts": texts if self.file_is_open else []}
        else:
            data = self.row(slug) | {"hierarchy": [self.row("fonds")]}
            data |= self.deed() if slug == "deed" else {}
        return {"success": True, "data": data}

    def row(self, slug):
        parent = None if slug == "fonds" else 900
        return {"id": NUMBERS[slug], "slug": slug, "title": TITLES[slug], "parent_id": parent}

    def deed(self):
        master = "/uploads/r/x/deed.pdf" if self.file_is_open else None
        return {
            "scope_and_content": "Sale of the mill.",
            "acquisition": "Quagga",
            "names": [{"slug": "dube-ann", "name": "Dube, Ann", "relation_type": "Creation"}],
            "subjects": [{"name": "Mills"}],
            "places": [{"name": "Riverton"}],
            "digital_objects": [{"id": 910, "mime_type": "application/pdf", "master_url": master}],
        }


class BareWorkspace(BareSite):
    """It has no list of places, and can lack `root`, `agents`, `files` and `rico_ld`."""

    name = "OpenRiC Workspace"

    def key(self, slug):
        return f"0190a0b0-0000-7000-8000-000000000{NUMBERS[slug]}"

    def stub(self, slug):
        return {"@id": f"https://r.invalid/record/{self.key(slug)}", "rico:title": TITLES[slug]}

    def describe(self, slug):
        if slug == "fonds":
            below = [self.stub(s) for s in ("deed", "atlas") if s not in self.hidden]
            return self.stub(slug) | {"rico:includesOrIncluded": below}
        place = {"@id": "https://r.invalid/place/4", "@type": "rico:Place", "rico:name": "Riverton"}
        links = {"rico:hasCreator": self.agent(), "rico:hasOrHadSubject": [place]}
        above = {"rico:isOrWasIncludedIn": self.stub("fonds")}
        return self.stub(slug) | above | (links if slug == "deed" else {})

    def agent(self):
        return {
            "@id": "https://r.invalid/agent/7",
            "@type": "rico:Person",
            "rico:name": "Dube, Ann",
        }

    def route(self, path, query, _headers):
        if not path.startswith("/api/ric/v1/"):
            return None
        kind, key, tail = [*path.split("/")[4:], "", ""][:3]
        public = [slug for slug in TITLES if slug not in self.hidden]
        if (kind or "root") in self.lacks or tail in self.lacks:
            return None
        if not kind:
            return {"name": self.name}
        if kind == "oai":
            return self.answer_oai(public)
        if kind in ("records", "agents") and not key:
            items = list(map(self.stub, public)) if kind == "records" else [self.agent()]
            return {"openric:total": len(items), "openric:items": items}
        if kind == "agents":
            return self.agent() | {"rico:history": "A miller."}
        slug = next((s for s in public if key in (self.key(s), str(NUMBERS[s]))), None)
        if kind != "records":
            return self.other(kind, slug, query)
        if slug is None:
            return 404, {"title": "Not Found"}
        return self.other(tail, slug, query) if tail else self.describe(slug)

    def other(self, route, slug, _query):
        file = {"use": "reference", "mime_type": "application/pdf", "path": "/deed.pdf"}
        copy = {"files": [file], "text": [{"value": "Tapir transcript"}]}
        copies = [copy] if slug == "deed" and self.file_is_open else []
        rights = {"rules": [{"statement": "In Copyright"}], "labels": []}
        return {"rights": rights, "instantiations": copies} if route == "files" else None

    def answer_oai(self, public):
        if "rico_ld" in self.lacks:
            return oai("error", "").replace("<error>", '<error code="cannotDisseminateFormat">')
        records = (
            f"<record><header><identifier>oai:r:{self.key(slug)}</identifier><datestamp>{STAMP}"
            f"</datestamp></header><metadata><Record><jsonld>{json.dumps(self.describe(slug))}"
            "</jsonld></Record></metadata></record>"
            for slug in public
        )
        return oai("ListRecords", "".join(records))


class BareReference(BareWorkspace):
    """Its records name no parent or place, and only its autocompletion gives their numbers."""

    name = "OpenRiC Reference API"

    def key(self, slug):
        return slug

    def describe(self, slug):
        return self.stub(slug) | ({"rico:hasCreator": self.agent()} if slug == "deed" else {})

    def other(self, route, slug, query):
        if route == "autocomplete":
            return [{"id": NUMBERS[s], "label": t} for s, t in TITLES.items() if t == query["q"]]
        if route == "entities":
            return {"places": [{"id": 4, "name": "Riverton"}] if slug == "deed" else []}
        if route != "hierarchy":
            return None
        if slug != "fonds":
            return {"parent": {"id": 900, "slug": "fonds"}, "children": []}
        return {"parent": None, "children": [{"slug": "deed"}, {"slug": "atlas"}]}
