"""A fake of the REST API of DSpace 7 and later, as a visitor meets it."""

import re
from datetime import datetime
from math import ceil
from urllib.parse import parse_qs, urlsplit

from tests.upstreams.dspace_content import Content, ContentStage
from tests.upstreams.server import FakeServer, Response

PLURALS = {"item": "items", "collection": "collections", "community": "communities"}
SINCE = re.compile(r"lastModified:\[(\S+) TO \*\]")


def error(status):
    return Response({"status": status, "message": "An exception has occurred"}, status)


def page_of(relation, everything, json_of, size=20, number=0, limit=1000):
    chosen = everything[number * size :][: min(size, limit)]
    counts = {"totalElements": len(everything), "totalPages": ceil(len(everything) / size)}
    page = {"number": number, "size": size, **counts}
    return {"_embedded": {relation: list(map(json_of, chosen))}, "page": page}


class Embeds:
    """The `embed` and `embed.size` parameters, seen from one level of a nested object."""

    def __init__(self, paths, sizes):
        self.paths, self.sizes = paths, sizes

    def __contains__(self, relation):
        return any(path.split("/")[0] == relation for path in self.paths)

    def below(self, relation):
        start = f"{relation}/"
        return Embeds(
            [path.removeprefix(start) for path in self.paths if path.startswith(start)],
            {path.removeprefix(start): size for path, size in self.sizes.items()},
        )

    def page(self, relation, everything, json_of):
        size, below = int(self.sizes.get(relation, 20)), self.below(relation)
        return page_of(relation, everything, lambda each: json_of(each, below), size)


class FakeDSpace(FakeServer):
    hidden_fields = ("dc.description.provenance", "person.email")

    def __init__(self, *, version="7.6.5", path="", server_path="/server"):
        super().__init__()
        self.version = version
        self.content = Content()
        self.site = self.origin + path
        self.api = f"{self.site}{server_path}/api"
        self.max_results = 100
        self.sorts = ["dc.date.accessioned,ASC"]
        self.embeds_in_search = True
        self.unindexed = set()

    def searches(self):
        return [request.query for request in self.requests if request.path.endswith("/objects")]

    def downloads(self):
        return [request.path for request in self.requests if request.path.endswith("/content")]

    def answer(self, request):
        address = self.origin + request.path
        if address == f"{self.site}/assets/config.json":
            base = self.api.removesuffix("/api")
            return Response({"rest": {"baseUrl": base, "nameSpace": urlsplit(base).path}})
        if not address.startswith(self.api):
            return Response("<html><body><ds-app></ds-app></body></html>")
        query, many = request.query, parse_qs(urlsplit(request.target).query)
        sizes = dict(size.split("=") for size in many.get("embed.size", ()))
        embeds = Embeds(many.get("embed", []), sizes)
        paging = int(query.get("size", 20)), int(query.get("page", 0))

        def listed(relation, everything, json_of):
            return Response(page_of(relation, everything, lambda e: json_of(e, embeds), *paging))

        match address.removeprefix(self.api).strip("/").split("/"):
            case [""]:
                names = {"dspaceName": "Town University", "dspaceUI": self.site}
                return Response({**names, "dspaceVersion": f"DSpace {self.version}"})
            case ["discover", "search", "objects"]:
                return self.search(query, embeds, *paging)
            case ["pid", "find"]:
                return self.redirect(self.content.things.get(query["id"].removeprefix("hdl:")))
            case ["dso", "find"]:
                return self.redirect(self.by_uuid(query["uuid"]))
            case ["core", "items"]:
                return error(401)
            case ["core", "communities" | "collections" as kinds]:
                things = self.content.of_kind(
                    "community" if kinds == "communities" else "collection"
                )
                return listed(kinds, [t for t in things if t.state == "public"], self.thing_json)
            case ["core", "items" | "communities" | "collections", uuid]:
                thing = self.by_uuid(uuid)
                return self.refusal(thing) or Response(self.thing_json(thing, embeds))
            case ["core", "items", uuid, "bundles"]:
                thing = self.by_uuid(uuid)
                return self.refusal(thing) or listed("bundles", bundles(thing), self.bundle_json)
            case ["core", "bundles", uuid, "bitstreams"]:
                item, first = self.content.bitstreams[uuid]
                files = [file for file in item.files if file.bundle == first.bundle]
                return self.refusal(item) or listed("bitstreams", files, self.bitstream_json)
            case ["core", "bitstreams", uuid, "content"]:
                item, file = self.content.bitstreams[uuid]
                # A file has policies of its own, so it outlives the closing of its item.
                if item.state == "deleted" or not file.open:
                    return error(401 if not file.open else 404)
                return Response(file.content, headers={"Content-Type": file.media_type})
        return error(404)

    def by_uuid(self, uuid):
        return next((thing for thing in self.content.things.values() if thing.uuid == uuid), None)

    def refusal(self, thing):
        if thing is None or thing.state in ("deleted", "closed"):
            return error(401 if thing and thing.state == "closed" else 404)
        return None

    def redirect(self, thing):
        if thing is None or thing.state == "deleted":
            return Response(status=404)
        if thing.state == "closed":
            # It builds the address from a copy of the object, which a visitor is not given.
            return error(500)
        place = f"{self.api}/core/{PLURALS[thing.kind]}/{thing.uuid}"
        return Response(status=302, headers={"Location": place})

    def search(self, query, embeds, size, number):
        if "sort" in query and query["sort"] not in self.sorts:
            return error(422)
        items = self.content.of_kind("item")
        found = [item for item in items if item.state == "public" and item not in self.unindexed]
        if scope := query.get("scope"):
            found = [item for item in found if scope in {group.uuid for group in item.groups}]
        if since := SINCE.fullmatch(query.get("query", "")):
            found = [item for item in found if item.modified >= datetime.fromisoformat(since[1])]
        elif "query" in query:
            found = [item for item in found if item.uuid in query["query"]]
        embeds = embeds if self.embeds_in_search else Embeds(["owningCollection"], {})

        def hit(item):
            return {"_embedded": {"indexableObject": self.thing_json(item, embeds)}}

        result = page_of("objects", found, hit, size, number, self.max_results)
        return Response({"_embedded": {"searchResult": result}})

    def thing_json(self, thing, embeds):
        metadata, inside = {}, {}
        for name, value, *key in thing.fields if thing.state != "withdrawn" else ():
            if name not in self.hidden_fields:
                keyed = {"authority": key[0], "confidence": 600} if key else {"confidence": -1}
                metadata.setdefault(name, []).append({"value": value, "authority": None, **keyed})
        relation = "owningCollection" if thing.kind == "item" else "parentCommunity"
        if relation in embeds and not self.refusal(thing.parent):
            inside[relation] = self.thing_json(thing.parent, embeds.below(relation))
        shown = {
            "uuid": thing.uuid,
            "handle": thing.handle,
            "name": thing.title,
            "type": thing.kind,
        }
        shown |= {"metadata": metadata, "_embedded": inside}
        if thing.kind != "item":
            return shown
        if "bundles" in embeds:
            inside["bundles"] = embeds.page("bundles", bundles(thing), self.bundle_json)
        if "mappedCollections" in embeds:
            mapped = [other for other in thing.mapped if other.state == "public"]
            inside["mappedCollections"] = embeds.page("mappedCollections", mapped, self.thing_json)
        if "accessStatus" in embeds and thing.files:
            inside["accessStatus"] = status(thing.primary or thing.files[0])
        return shown | {
            "inArchive": thing.state != "withdrawn",
            "withdrawn": thing.state == "withdrawn",
            "discoverable": thing.state != "private",
            "lastModified": thing.modified.isoformat(timespec="milliseconds"),
        }

    def bundle_json(self, files, embeds):
        inside, (item, _) = {}, self.content.bitstreams[files[0].uuid]
        if "bitstreams" in embeds:
            inside["bitstreams"] = embeds.page("bitstreams", files, self.bitstream_json)
        if "primaryBitstream" in embeds:
            inside["primaryBitstream"] = {"uuid": item.primary.uuid} if item.primary else None
        return {"uuid": files[0].uuid, "name": files[0].bundle, "_embedded": inside}

    def bitstream_json(self, file, embeds):
        inside = {"format": {"mimetype": file.media_type}} if "format" in embeds else {}
        if "accessStatus" in embeds and int(self.version.split(".")[0]) >= 9:
            inside["accessStatus"] = status(file)
        return {
            "uuid": file.uuid,
            "name": file.name,
            "sizeBytes": len(file.content),
            "checkSum": {"checkSumAlgorithm": "MD5", "value": file.md5},
            "_embedded": inside,
        }


def bundles(item):
    names = dict.fromkeys(file.bundle for file in item.files)
    return [[file for file in item.files if file.bundle == name] for name in names]


def status(file):
    return {"status": "open.access" if file.open else "restricted"}


class DSpaceStage(ContentStage):
    def __init__(self):
        super().__init__(FakeDSpace())
