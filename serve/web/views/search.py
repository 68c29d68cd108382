"""The search page: hits, facets to add and remove, and a histogram of dates."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from index.errors import NotFoundError, UsageError
from index.files.queries import any_documents, get_file
from index.languages import language_name
from index.mirror import Mirror
from index.reading.files import cover_files, describe_file
from index.reading.pages import search_pages
from index.reading.search import find_records, search_authorities
from index.reading.search_results import FacetValue
from serve.web import wording
from serve.web.histogram import histogram
from serve.web.parameters import Paging, Parameters
from serve.web.search_form import FACET_HEADINGS, SORTS, SearchForm
from serve.web.site import Site

PAGE_SIZE = 20
FEW_VALUES = 6
MANY_VALUES = 100


class Choice(NamedTuple):
    label: str
    url: str
    """Where choosing it, or undoing that choice, leads."""
    records: int = 0
    chosen: bool = True


class FacetGroup(NamedTuple):
    name: str
    heading: str
    choices: list[Choice]
    has_more: bool


def search(site: Site, request: Request) -> Response:
    form = SearchForm.read(request, strict=False)
    mirror = site.mirror
    titles = site.catalogue_titles()
    shared = {"form": form, "query": form.text("q"), "chips": list(_chips(mirror, form, titles))}
    try:
        results, entries = find_records(
            mirror,
            **form.selection(),
            sort=form.sort,
            facets=[name for name in form.facets() if not _counted_apart(form, name)],
            facet_size=FEW_VALUES + 1,
            limit=PAGE_SIZE,
            cursor=str((form.page - 1) * PAGE_SIZE),
        )
        facets = results.facets | _facets_apart(mirror, form)
    except (UsageError, NotFoundError) as error:
        status = 400 if isinstance(error, UsageError) else 404
        return site.page("search_refused.html", status, **shared, message=str(error))
    has_documents = any_documents(mirror.database)
    covers = cover_files(mirror, [entry.number for entry in entries]) if has_documents else {}
    return site.page(
        "search.html",
        **shared,
        results=results,
        paging=Paging(form, PAGE_SIZE, results.total),
        covers={entry.id: covers.get(entry.number) for entry in entries},
        catalogue_titles=titles,
        page_total=_page_total(mirror, form) if has_documents else 0,
        groups=list(_groups(form, facets, titles)),
        histogram=histogram(facets.get("decade", ()), form.year("from_year"), form.year("to_year")),
        sorts=SORTS,
    )


def pages(site: Site, request: Request) -> Response:
    form = Parameters.of(request, "/search/pages")
    query, within = form.text("q"), form.text("within") or None
    paging = Paging(form, PAGE_SIZE, 0)
    arguments = {"query": query, "within": within}
    results = _page_of(search_pages, site.mirror, paging, arguments) if query else None
    files = [get_file(site.mirror.database, hit.file_id) for hit in results.hits] if results else []
    return site.page(
        "search_pages.html",
        # A page of thumbnails must start no downloads.
        cached={file.id for file in files if file and describe_file(site.mirror, file).cached},
        form=form,
        query=query,
        chips=list(_chips(site.mirror, form, {})),
        results=results,
        paging=paging._replace(total=results.total if results else 0),
    )


def authorities(site: Site, request: Request) -> Response:
    form = Parameters.of(request, "/search/authorities")
    paging = Paging(form, PAGE_SIZE, 0)
    results = _page_of(search_authorities, site.mirror, paging, {"query": form.text("q")})
    return site.page(
        "search_authorities.html",
        form=form,
        query=form.text("q"),
        chips=[],
        results=results,
        paging=paging._replace(total=results.total),
    )


def _page_of(operation: Any, mirror: Mirror, paging: Paging, arguments: Mapping[str, Any]) -> Any:
    """An operation stops at what fits into an assistant's answer, so a page may take two."""
    cursor = str((paging.page - 1) * paging.size)
    results = latest = operation(mirror, **arguments, limit=paging.size, cursor=cursor)
    while latest.next_cursor and (missing := paging.size - len(results.hits)):
        latest = operation(mirror, **arguments, limit=missing, cursor=latest.next_cursor)
        results.hits += latest.hits
    return results


def _page_total(mirror: Mirror, form: SearchForm) -> int:
    query, within = form.text("q"), form.text("within") or None
    return search_pages(mirror, query, within, limit=1).total if query else 0


def _counted_apart(form: SearchForm, name: str) -> bool:
    return name == form.text("more") or bool(form.all(name))


def _facets_apart(mirror: Mirror, form: SearchForm) -> dict[str, list[FacetValue]]:
    """A second value of a facet widens a search, so its counts leave out its own filter."""
    facets: dict[str, list[FacetValue]] = {}
    for name in form.facets():
        if _counted_apart(form, name):
            size = MANY_VALUES if name == form.text("more") else FEW_VALUES + 1
            selection = form.selection(ignoring=name)
            found, _ = find_records(mirror, **selection, facets=[name], facet_size=size, limit=1)
            facets |= found.facets
    return facets


def _label(name: str, value: str, titles: Mapping[str, str]) -> str:
    if name == "has_files":
        return "Without files" if value.lower() in ("false", "no", "0") else "With files"
    if name == "language":
        return language_name(value)
    return titles.get(value, value) if name == "catalogue" else value


def _groups(
    form: SearchForm, facets: Mapping[str, list[FacetValue]], titles: Mapping[str, str]
) -> Iterator[FacetGroup]:
    for name, heading in FACET_HEADINGS.items():
        values, chosen = facets.get(name, []), form.all(name)
        shown = values if name == form.text("more") else values[:FEW_VALUES]
        choices = [
            Choice(
                _label(name, v.value, titles),
                form.dropping(name, v.value) if v.value in chosen else form.adding(name, v.value),
                v.count,
                v.value in chosen,
            )
            for v in shown
        ]
        no_choice = name in ("catalogue", "has_files") and len(values) < 2 and not chosen
        if choices and not no_choice:
            yield FacetGroup(name, heading, choices, len(values) > len(shown))


def _chips(mirror: Mirror, form: Parameters, titles: Mapping[str, str]) -> Iterator[Choice]:
    """Each limit in force, with the address that lifts it."""
    headings = {**FACET_HEADINGS, "decade": "Decade", "from_year": "From", "to_year": "To"}
    for name, value in form.pairs:
        if name == "within":
            try:
                label = f"Within: {wording.title(mirror.find(value).record.title)}"
            except NotFoundError:
                label = "Within a record that is not here"
        elif name in headings:
            label = f"{headings[name]}: {_label(name, value, titles)}"
        else:
            continue
        yield Choice(label, form.dropping(name, value))
