"""A fake DSpace 5 or 6: an OAI-PMH index that lags and leaks, and JSPUI or XMLUI pages.

The refusals, the sign-in pages and the tombstone are invented after DSpace's templates.
"""

import gzip
from datetime import UTC, datetime
from html import escape
from urllib.parse import quote, unquote

from tests.upstreams.dspace_content import Content, ContentStage
from tests.upstreams.oai import DC, FakeOai, Published, dublin_core
from tests.upstreams.server import Request, Response

NAMESPACES = {
    "xoai": "http://www.lyncode.com/xoai",
    "dim": "http://www.dspace.org/xmlns/dspace/dim",
}


def set_of(group):
    return f"{group.kind[:3]}_{group.handle.replace('/', '_')}"


def redirect(place):
    return Response(status=302, headers={"Location": place})


class FakeLegacyDSpace(FakeOai):
    hidden_fields = ("dc.description.provenance", "person.email", "dc.subject.local")
    """Its pages leave these out. The last is this site's own choice."""

    def __init__(self, *, ui="jspui", version="5.5", prefix="xoai", path=""):
        super().__init__(page_size=100, formats={"oai_dc": DC, prefix: NAMESPACES.get(prefix, DC)})
        self.ui, self.version, self.prefix, self.path = ui, version, prefix, path
        self.site = self.origin + path
        self.content = Content()
        self.sign_in = "form"
        """Or `chooser`, or the address of another site."""
        self.full_view = True
        self.marks_closed_files = True
        self.sitemap = None

    def generate_sitemap(self):
        """Run `dspace generate-sitemaps`, which reads the database and checks no rights."""
        things = self.content.things.values()
        self.sitemap = [
            each.handle for each in things if each.state not in ("deleted", "withdrawn")
        ]

    def answer_sitemap(self, query):
        paths = [f"handle/{each}" for each in self.sitemap] if query else ["sitemap?map=0"]
        places = "".join(f"<url><loc>http://localhost:8080/{path}</loc></url>" for path in paths)
        return Response(gzip.compress(f"<urlset>{places}</urlset>".encode()))

    def reindex(self, *things, clean=False):
        """Run `dspace oai import`. Before 6.3 it announces withdrawals and nothing else."""
        if clean:
            self.records.clear()
        for thing in things or self.content.things.values():
            identifier = f"oai:town.example:{thing.handle}"
            if thing.kind != "item":
                self.set_names[set_of(thing)] = thing.title
            elif thing.state == "public":
                self._index(identifier, thing, "public")
            elif thing.state == "withdrawn" or (self.version >= "6.3" and thing.state != "deleted"):
                self._index(identifier, thing, "deleted")
            elif thing.state == "closed":
                self.records.pop(identifier, None)

    def _index(self, identifier, item, state):
        stamp, sets = f"{item.modified:%Y-%m-%dT%H:%M:%SZ}", tuple(map(set_of, item.groups))
        payload = getattr(self, self.prefix)(item)
        self.records[identifier] = Published(identifier, stamp, {}, sets, payload, state)

    def oai_dc(self, item):
        fields = {}
        for name, value, *_ in item.fields:
            fields.setdefault(name.split(".")[1], []).append(value)
        return dublin_core(fields)

    def dim(self, item):
        fields = ""
        for name, value, *key in item.fields:
            parts = dict(zip(("mdschema", "element", "qualifier"), name.split("."), strict=False))
            parts |= {"authority": key[0], "confidence": "600"} if key else {}
            attributes = " ".join(f'{part}="{text}"' for part, text in parts.items())
            fields += f"<field {attributes}>{escape(value)}</field>"
        return f'<dim xmlns="{NAMESPACES["dim"]}">{fields}</dim>'

    def xoai(self, item):
        def nested(names, inner="", **values):
            fields = "".join(
                f'<field name="{k}">{escape(str(v))}</field>' for k, v in values.items()
            )
            opened = "".join(f'<element name="{name}">' for name in names)
            return opened + fields + inner + "</element>" * len(names)

        parts = []
        for name, value, *key in item.fields:
            keyed = {"authority": key[0], "confidence": 600} if key else {}
            parts.append(nested([*name.split("."), "en_US"], value=value, **keyed))
        for file in item.files:
            url = (
                f"http://localhost:8080/bitstream/{item.handle}/{file.sequence}/{quote(file.name)}"
            )
            bitstream = nested(
                ["bitstreams", "bitstream"],
                name=file.name,
                format=file.media_type,
                size=len(file.content),
                url=url,
                checksum=file.md5,
                checksumAlgorithm="MD5",
            )
            parts.append(nested(["bundles", "bundle"], bitstream, name=file.bundle))
        return f'<metadata xmlns="{NAMESPACES["xoai"]}">{"".join(parts)}</metadata>'

    def page_requests(self):
        return [request.path for request in self.requests if "/handle/" in request.path]

    def downloads(self):
        return [request.path for request in self.requests if "/bitstream/" in request.path]

    def answer(self, request):
        if request.path == "/oai/request":
            self.now = datetime.now(UTC)
            target = request.target.replace("/oai/request", "/oai")
            return super().answer(Request(request.method, target, request.headers, b""))
        if not request.path.startswith(self.path):
            return Response("<html>Tomcat: not found</html>", 404)
        match unquote(request.path.removeprefix(self.path)).strip("/").split("/"):
            case [""] | ["browse"] | ["community-list"]:
                return self.layout("Town Library")
            case ["sitemap"] if self.sitemap:
                return self.answer_sitemap(request.query)
            case ["password-login" | "login"] | ["handle", _, _, "restricted-resource"]:
                return self.layout("Log In", '<form id="loginform">captcha</form>')
            case ["handle", prefix, number]:
                return self.handle(self.content.things.get(f"{prefix}/{number}"), request.query)
            case ["bitstream", "handle", prefix, number, _]:
                return self.bitstream(f"{prefix}/{number}", request.query["sequence"], request)
            case ["bitstream", prefix, number, sequence, _]:
                return self.bitstream(f"{prefix}/{number}", sequence, request)
        return self.layout("Not found", status=404)

    def layout(self, title, body="", *, trail=(), status=200, head=""):
        crumbs = "".join(f"<li>{self.link(group)}</li>" for group in reversed(trail))
        crumbs_class = 'class="breadcrumb"' if self.ui == "jspui" else 'id="ds-trail"'
        return Response(
            f'<html><head><meta name="Generator" content="DSpace {self.version}"/>{head}'
            f"<title>{escape(title)}</title></head><body>"
            f'<ul><li><a href="{self.path}/community-list">Browse</a></li></ul>'
            f"<p>Some collections open only on the library's internal network.</p>"
            f"<ol {crumbs_class}>{crumbs}</ol><h1>{escape(title)}</h1>{body}</body></html>",
            status,
        )

    def link(self, group):
        return f'<a href="{self.path}/handle/{group.handle}">{escape(group.title)}</a>'

    def refusal(self, thing):
        if thing is None or thing.state == "deleted":
            return self.layout("Invalid Identifier", status=404)
        if thing.state in ("public", "private"):
            return None
        if self.ui == "xmlui":
            notice = '<div id="aspect_artifactbrowser_RestrictedItem_div_restricted"></div>'
            return self.layout("Restricted", notice, status=404)
        # Early JSPUI checks nobody's right to read a community's or a collection's page.
        if thing.kind != "item" and self.version in ("5.5", "6.0"):
            return None
        if thing.state == "withdrawn":
            home = f'<p align="center"><a href="{self.path}/">მთავარი</a></p>'
            return self.layout("ჩანაწერი ამოღებულია", home)
        return self.log_in()

    def log_in(self):
        if self.sign_in == "chooser":
            ways = (
                f'<li><a href="{self.path}/{way}-login">Go</a></li>' for way in ("ldap", "password")
            )
            return self.layout("Log In", f"<ul>{''.join(ways)}</ul>")
        return redirect(f"{self.path}/password-login" if self.sign_in == "form" else self.sign_in)

    def handle(self, thing, query):
        if refusal := self.refusal(thing):
            return refusal
        if thing.kind != "item":
            return self.layout(thing.title, trail=thing.ancestors)
        fields = [(n, escape(v)) for n, v, *_ in thing.fields if n not in self.hidden_fields]
        if not (self.full_view and query.get("mode" if self.ui == "jspui" else "show") == "full"):
            fields = [("სათაური:&nbsp;", value) for _, value in fields]
        files = [file for file in thing.files if file.bundle == "ORIGINAL"]
        collections = "".join(self.link(g) for g in (thing.parent, *thing.mapped) if g)
        body = getattr(self, self.ui)(thing, fields, files, collections)
        return self.layout(thing.title, body, trail=thing.ancestors)

    def marked(self, file):
        return self.marks_closed_files and not file.open

    def jspui(self, item, fields, files, collections):
        rows = "".join(
            f'<tr><td class="metadataFieldLabel">{name}</td>'
            f'<td class="metadataFieldValue">{value}</td></tr>'
            for name, value in [*fields, ("Appears in Collections:", collections)]
        )
        listed = ""
        for file in files:
            href = f"{self.path}/bitstream/{item.handle}/{file.sequence}/{quote(file.name)}"
            ask = f'<a href="{self.path}/request-item?handle={item.handle}">Ask</a>'
            ask = ask if self.marked(file) else ""
            listed += (
                f'<tr><td headers="t1"><a href="{href}">{escape(file.name)}</a></td>'
                f'<td headers="t3">1,2 kB</td><td><a href="{href}"><img src="/retrieve/1"></a>'
                f'<a href="{href}">View</a>{ask}</td></tr>'
            )
        return (
            f'<table class="panel-body table itemDisplayTable">{rows}</table>'
            f'<table class="table panel-body">{listed}</table>'
        )

    def xmlui(self, item, fields, files, collections):
        rows = "".join(f'<tr><td class="label-cell">{n}</td><td>{v}</td></tr>' for n, v in fields)
        start = f"{self.path}/bitstream/handle/{item.handle}"
        listed = "".join(
            f'<div class="file-link"><a href="{start}/{quote(file.name)}?sequence={file.sequence}'
            f'&amp;isAllowed={"n" if self.marked(file) else "y"}">View</a></div>'
            for file in files
        )
        return (
            f'<table class="detailtable">{rows}</table><div class="file-list">{listed}</div>'
            f'<div class="license-info"><a href="{start}/license.txt?sequence=99">Licence</a></div>'
            f'<ul class="ds-referenceSet-list">{collections}</ul>'
        )

    def bitstream(self, handle, sequence, request):
        item = self.content.things.get(handle)
        if item is None or item.state in ("deleted", "withdrawn"):
            return self.refusal(item)
        # As in the real servlet, this is decided before permission is.
        if self.ui == "jspui" and "If-Modified-Since" in request.headers:
            return Response(status=304)
        file = item.files[int(sequence) - 1]
        if file.open:
            return Response(file.content, headers={"Content-Type": file.media_type})
        request_a_copy = redirect(f"{self.path}/handle/{handle}/restricted-resource?bitstreamId=1")
        return self.log_in() if self.ui == "jspui" else request_a_copy


class LegacyDSpaceStage(ContentStage):
    """The worst case: the index is not told of what is hidden, and pages do not mark files."""

    def __init__(self):
        super().__init__(FakeLegacyDSpace())
        self.server.marks_closed_files = False

    def hide(self, placed):
        placed.native.state = "closed" if placed.native.kind == "item" else "deleted"

    def changed(self, thing):
        self.server.reindex(thing)
