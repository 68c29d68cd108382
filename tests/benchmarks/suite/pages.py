"""The pages and endpoints of `sheaf serve`, for one visitor on a kept-alive connection."""

from urllib.parse import quote

from starlette.routing import compile_path

from index.export.formats import FORMATS
from serve.web.saved_queries import SAVED_QUERIES
from serve.web.views.search_data import DOWNLOADS
from tests.benchmarks.suite.cases import BadAnswerError, Case
from tests.benchmarks.suite.inputs import SEARCHES
from tests.benchmarks.suite.tools import narrowed, words_of_a_page
from tests.serve.auth.clients import rpc, tool

ROUNDS = 40
REDIRECTING = {
    *("GET /view/{file}", "GET /iiif/image/{image}", "GET /staff/", "POST /staff/catalogues"),
    *("POST /sign-in", "GET /sign-in/done", "POST /sign-out", "GET /authorize"),
}


def route(subject, ask, variant="", rounds=ROUNDS):
    """`ask` may make other requests first, but its last must be to the subject."""
    method, path = subject.split()

    def run(rig):
        ask(rig)
        asked, redirected = rig.last_response.request, rig.last_response.is_redirect
        # Being sent to sign in is quick, but is not the page.
        assert redirected == (subject in REDIRECTING), rig.last_response
        assert asked.method == method, asked
        assert compile_path(path)[0].match(asked.url.path), asked

    return Case(subject, variant, run, rounds)


def page(path, values=lambda rig: {}, variant="", rounds=ROUNDS):
    """`values` fills the path's blanks, and the rest of them are the query."""
    _, template, blanks = compile_path(path)

    def ask(rig):
        given = values(rig)
        target = template.format_map({name: quote(str(given.pop(name)), "/,") for name in blanks})
        return rig.site().get(target, params=given)

    return route(f"GET {path}", ask, variant, rounds)


def data(path, values=lambda rig: {}, variant="", rounds=10):
    return page("/data/{path:path}", lambda rig: values(rig) | {"path": path}, variant, rounds)


def as_form(arguments):
    """The page counts every facet unless it is told otherwise, and so do most visitors."""
    form = {"q": arguments.get("query", "")} | arguments.get("filters", {})
    form |= {
        name: arguments[name] for name in ("sort", "from_year", "to_year") if name in arguments
    }
    return form | {"page": int(arguments.get("cursor", 0)) // 20 + 1}


def search(variant, arguments):
    return page("/search", lambda rig: as_form(arguments(rig.draw)), variant)


def words(rig):
    return {"q": rig.draw.query()}


def one_year(rig):
    """A download holds every match, so its search is a narrow one."""
    return words(rig) | dict.fromkeys(("from_year", "to_year"), rig.draw.number(1900, 2020))


def unseen(rig):
    return dict(zip(("file", "page"), rig.unseen_page(), strict=True))


def image(rig):
    return {"image": "{}-{}".format(*rig.page())}


def region(rig):
    where = f"{rig.draw.number(0, 300)},{rig.draw.number(0, 300)},1024,1024"
    return image(rig) | {"region": where, "size": "512,512", "rotation": 0, "name": "default.jpg"}


def tile(rig):
    return unseen(rig) | {"box": "0,0,1024,1024"}


def search_over_http(rig, site, **options):
    call = tool("search_records", query=rig.draw.query(), facets=rig.draw.facets())
    if "structuredContent" not in (answer := rpc(site, call, **options).text):
        raise BadAnswerError(answer)


def record(rig):
    return {"id": rig.draw.id()}


CASES = [
    *(page(path) for path in ("/", "/about", "/robots.txt", "/healthz", "/metrics")),
    page("/static/{path:path}", lambda _: {"path": "site.css"}),
    *(search(name, way) for name, way in SEARCHES.items() if not name.startswith("words, ")),
    search("words, sorted", SEARCHES["words, sorted"]),
    page("/search", lambda rig: as_form(narrowed(rig, rig.draw.query)), "words and a filter"),
    page("/search", lambda rig: as_form(narrowed(rig, str)), "no words, a filter"),
    page("/search", lambda rig: words(rig) | {"more": "subject"}, "more of a facet"),
    page("/search/pages", lambda rig: {"q": words_of_a_page(rig)}),
    page("/search/authorities", lambda rig: {"q": rig.draw.one(rig.archive.actors).name}),
    page("/search.json", words),
    page("/search.atom", words),
    *(page(f"/search{FORMATS[name].suffix}", one_year) for name in DOWNLOADS),
    page("/record/{id:path}", record),
    page("/record/{id:path}", lambda rig: {"id": rig.record_with_file()}, "with a file"),
    page("/record/{id:path}", lambda rig: {"id": rig.draw.one(rig.parents)}, "a series"),
    page("/record/{id:path}", lambda rig: {"id": rig.draw.one(rig.people)}, "a person"),
    page("/export/{format}/{id:path}", lambda r: record(r) | {"format": r.draw.one([*FORMATS])}),
    page("/unapi", lambda rig: record(rig) | {"format": "ris"}),
    page("/view/{file}", lambda rig: {"file": rig.file(), "q": words_of_a_page(rig)}),
    page("/view/{file}/{page}", lambda rig: unseen(rig) | {"q": words_of_a_page(rig)}),
    page("/files/{file}", lambda rig: {"file": rig.file()}),
    page("/files/{file}/pages/{page}", unseen, rounds=20),
    page("/files/{file}/pages/{page}/thumbnail", unseen, rounds=20),
    page("/files/{file}/pages/{page}/tiles/{box}", tile, rounds=20),
    page("/iiif/record/{id:path}/manifest.json", lambda rig: {"id": rig.record_with_file()}),
    page("/iiif/text/{image}.json", image),
    page("/iiif/image/{image}", image),
    page("/iiif/image/{image}/info.json", image),
    page("/iiif/image/{image}/{region}/{size}/{rotation}/{name}", region, rounds=20),
    route("POST /mcp", lambda rig: search_over_http(rig, rig.site()), "search_records"),
    data("", variant="the front page"),
    data("mirror", variant="the database"),
    *(
        data(f"mirror/{name}", variant=name)
        for name in ("records", "authorities", "files", "pages")
    ),
    data("mirror/records", lambda rig: {"id": rig.draw.id()}, "one record"),
    data("mirror/records", lambda _: {"catalogue": "atom"}, "a small catalogue's records"),
    data("mirror/records.csv", variant="records as CSV"),
    *(
        data(f"mirror/{name}", lambda rig: {"catalogue": "", "string": rig.draw.query()}, name, 3)
        for name in SAVED_QUERIES
    ),
]
