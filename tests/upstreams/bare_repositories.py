"""DSpace and InvenioRDM sites as bare as those in `bare`."""

from tests.upstreams.bare import NUMBERS, STAMP, TITLES, BareSite, oai

NAMES = TITLES | {"town": "Town"}
HANDLES = {slug: f"99/{number}" for slug, number in (NUMBERS | {"town": 1}).items()}
SLUGS = {handle: slug for slug, handle in HANDLES.items()}
ITEMS = ("deed", "atlas", "quagga")


def uuid_of(slug):
    return f"0190a0b0-0000-7000-8000-{HANDLES[slug][3:]:0>12}"


def listed(name, objects):
    return {"_embedded": {name: objects}, "page": {"totalPages": 1, "totalElements": len(objects)}}


class BareDSpace(BareSite):
    """It ignores embeds, refuses queries, and has only the top-down routes to its tree."""

    def describe(self, slug):
        kind = {"town": "community", "fonds": "collection"}.get(slug, "item")
        named = {"uuid": uuid_of(slug), "handle": HANDLES[slug], "name": NAMES[slug], "type": kind}
        return named | {"metadata": {"dc.title": [{"value": NAMES[slug]}]}}

    def route(self, path, query, _headers):
        public = [slug for slug in ITEMS if slug not in self.hidden]
        town, fonds = self.describe("town"), self.describe("fonds")
        hits = [{"_embedded": {"indexableObject": self.describe(slug)}} for slug in public]
        file = {"uuid": uuid_of("deed"), "name": "deed.pdf"}
        routes = {
            "": {"dspaceVersion": "DSpace 7.6"},
            "/discover/search/objects": {"_embedded": {"searchResult": listed("objects", hits)}},
            "/pid/find": (302, f"{self.url}/server/api/core/items/{query.get('id', '')[7:]}"),
            "/core/communities/search/top": listed("communities", [town]),
            f"/core/communities/{town['uuid']}/subcommunities": listed("subcommunities", []),
            f"/core/communities/{town['uuid']}/collections": listed("collections", [fonds]),
            "/core/collections": listed("collections", [fonds]),
            f"/core/bundles/{file['uuid']}/bitstreams": listed("bitstreams", [file]),
        }
        for slug in ITEMS:
            item = f"/core/items/{uuid_of(slug)}"
            answer = self.describe(slug) if slug in public else (401, {"status": 401})
            bundles = [{"uuid": file["uuid"], "name": "ORIGINAL"}] if slug == "deed" else []
            routes |= dict.fromkeys([item, f"/core/items/{NUMBERS[slug]}"], answer)
            routes[f"{item}/bundles"] = listed("bundles", bundles)
            routes[f"{item}/owningCollection"] = fonds
            routes[f"{item}/accessStatus"] = {
                "status": "open.access" if self.file_is_open else "restricted"
            }
        if "query" in query:
            return 400, {"status": 400}
        return routes.get(path.removeprefix("/server/api")) if "/server/api" in path else None


class BareJspui(BareSite):
    """It has no front page, no menu and no trail."""

    def respond(self, path, query, headers):
        if path != "/oai/request":
            return super().respond(path, query, headers)
        verb, sets = query["verb"], {"com_99_1": "Town", "col_99_900": "Fonds"}
        specs = "".join(f"<setSpec>{spec}</setSpec>" for spec in sets)
        headers = [
            f"<header><identifier>oai:d:{HANDLES[slug]}</identifier>"
            f"<datestamp>{STAMP}</datestamp>{specs}</header>"
            for slug in ITEMS
        ]
        records = "".join(f"<record>{header}</record>" for header in headers)
        contents = {
            "ListMetadataFormats": "<metadataFormat><metadataPrefix>dim</metadataPrefix>"
            "</metadataFormat>",
            "ListSets": "".join(
                f"<set><setSpec>{spec}</setSpec><setName>{name}</setName></set>"
                for spec, name in sets.items()
            ),
            "ListIdentifiers": "".join(headers),
            "Identify": "",
        }
        return oai(verb, contents.get(verb, records))

    def route(self, path, _query, _headers):
        if path == "/password-login":
            return '<form id="loginform"></form>'
        slug = SLUGS.get(path.removeprefix("/handle/"))
        if slug in self.hidden:
            return 302, f"{self.prefix}/password-login"
        head = '<meta name="Generator" content="DSpace 5.5">'
        if slug not in ITEMS:
            return slug and f"{head}<h2>{NAMES[slug]}</h2>"
        link = f'<a href="{self.prefix}/bitstream/{HANDLES[slug]}/1/deed.pdf">deed.pdf</a>'
        return (
            f'{head}<table class="itemDisplayTable"><tr><td headers="s1">dc.title</td>'
            f'<td headers="s2">{NAMES[slug]}</td></tr></table><table class="panel-body"><tr>'
            f'<td headers="t1">{link if slug == "deed" else ""}</td></tr></table>'
        )


class BareInvenio(BareSite):
    """Its communities come in no order and with no dates, or not at all."""

    def hit(self, slug):
        moment = f"2025-03-01T09:00:0{ITEMS.index(slug)}.120000+00:00"
        entries = {"deed.pdf": {"mimetype": "application/pdf"}} if slug == "deed" else {}
        return {
            "id": slug,
            "created": moment,
            "updated": moment,
            "access": {"record": "public", "files": "public"},
            "parent": {"communities": {"ids": [uuid_of("fonds")]}},
            "metadata": {"title": TITLES[slug]},
            "files": {"entries": entries},
        }

    def route(self, path, query, _headers):
        if path == "/api/communities" and "communities" not in self.lacks:
            named = {"id": uuid_of("fonds"), "slug": "fonds", "metadata": {"title": "Fonds"}}
            hits = [named | {"access": {"visibility": "public"}}]
        elif path == "/api/records":
            public = [slug for slug in ITEMS if slug not in self.hidden]
            hits = [] if "updated" in query.get("q", "") else list(map(self.hit, public))
        elif (slug := path.removeprefix("/api/records/")) in ITEMS:
            return (403, {"status": 403}) if slug in self.hidden else self.hit(slug)
        else:
            return None
        return {"hits": {"hits": hits, "total": len(hits)}}
