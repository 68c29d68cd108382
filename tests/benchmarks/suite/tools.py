"""The tools that answer from the mirror and from the records database, over stdio."""

from index.export.formats import FORMATS
from index.search.documents import FACETS
from tests.benchmarks.suite.cases import Case
from tests.benchmarks.suite.inputs import SEARCHES

ROUNDS = 40
DEPARTMENTS = ("Finance", "HR", "IT", "Marketing", "Operations", "Sales")
FACETED = ("words, three facets", "words, every facet")


def tool(name, arguments=lambda rig: {}, variant="", rounds=ROUNDS, **options):
    """`arguments` may make calls of its own first, which are not timed."""
    return Case(name, variant, lambda rig: rig.tool(name, **arguments(rig)), rounds, **options)


def search(variant, arguments):
    patient = variant in FACETED
    rounds = 300 if patient else ROUNDS
    return tool("search_records", lambda rig: arguments(rig.draw), variant, rounds, patient=patient)


def narrowed(rig, query):
    """Choose one of the values that a search offered, as a person does."""
    for _ in range(100):
        words = query()
        found = rig.tool("search_records", query=words, facets=list(FACETS))["facets"]
        if offered := [(name, each["value"]) for name in found for each in found[name]]:
            break
    name, value = rig.draw.one(offered)
    return {"query": words, "filters": {name: [value]}, "facets": rig.draw.facets()}


def next_page(name, arguments):
    def continued(rig):
        first = arguments(rig)
        return first | {"cursor": rig.tool(name, **first)["next_cursor"]}

    return tool(name, continued, "the next page")


def words_of_a_page(rig):
    return rig.draw.fresh("page query", lambda: rig.draw.prose(*[rig.draw.number(1, 2)] * 2))


def unseen_pages(rig):
    file, page = rig.unseen_page()
    return {"file_id": file, "pages": [page]}


def seen_pages(rig):
    rig.tool("render_pdf_pages", **(arguments := unseen_pages(rig)))
    return arguments


def unseen_tile(rig):
    file, page = rig.unseen_page()
    return {"file_id": file, "page": page, "tile": 1}


def any_record(rig):
    return {"id": rig.draw.id()}


def with_file(rig):
    return {"id": rig.record_with_file()}


def any_file(rig):
    return {"file_id": rig.file()}


def since(rig):
    return {"since": f"{rig.draw.number(1, 900)}d"}


def department(rig):
    return {"department": rig.draw.one(DEPARTMENTS)}


CASES = [
    tool("list_catalogues"),
    *(search(variant, arguments) for variant, arguments in SEARCHES.items()),
    tool("search_records", lambda rig: narrowed(rig, rig.draw.query), "words and a filter"),
    tool("search_records", lambda rig: narrowed(rig, str), "no words, a filter"),
    tool("search_records", lambda rig: {"within": rig.draw.one(rig.parents)}, "within a series"),
    next_page("search_records", lambda rig: {"query": rig.draw.query()}),
    tool("search", lambda rig: {"query": rig.draw.query()}),
    tool("search_authorities", lambda rig: {"query": rig.draw.one(rig.archive.actors).name}),
    tool("search_pages", lambda rig: {"query": words_of_a_page(rig)}),
    tool("search_pages", lambda rig: {"query": words_of_a_page(rig), **rig.draw.years()}, "years"),
    tool("get_record", any_record),
    tool("get_record", lambda rig: {"id": rig.draw.url()}, "by URL"),
    tool("get_record", lambda rig: {"id": rig.draw.one(rig.items)}, "in a hierarchy"),
    tool("get_children", lambda rig: {"id": rig.draw.one(rig.parents)}),
    tool("get_authority", lambda rig: {"id": rig.draw.one(rig.people)}),
    tool("list_changes", since),
    tool("list_changes", lambda rig: since(rig) | {"catalogue": "atom"}, "a small catalogue"),
    next_page("list_changes", since),
    tool("export_record", lambda rig: any_record(rig) | {"format": rig.draw.one(list(FORMATS))}),
    tool("fetch", any_record),
    tool("fetch", with_file, "with a file"),
    tool("get_record_text", with_file),
    tool("list_files", with_file),
    tool("download_file", any_file),
    tool("inspect_pdf", any_file),
    tool("render_pdf_pages", unseen_pages),
    tool("render_pdf_pages", seen_pages, "again", rounds=20),
    tool("render_pdf_page_tiles", unseen_tile, rounds=20),
    tool("get_render_manifest", any_file),
    tool("get_record_image", with_file),
    tool("get_iiif_manifest", with_file),
    tool("search_retention_records", department),
    tool("get_retention_record", lambda rig: {"record_id": rig.draw.number(1, 2500)}),
    tool("archival_candidates", department),
    tool("department_summary"),
    tool("retention_forecast", lambda rig: {"months": rig.draw.number(1, 36)}),
    tool("audit_history"),
]
