"""A search as its URL states it."""

from typing import Any

from starlette.requests import Request

from index.errors import UsageError
from index.search.documents import FACETS
from serve.web.parameters import Parameters

FACET_HEADINGS: dict[str, str] = {
    "catalogue": "Catalogue",
    "has_files": "Digital copy",
    "collection": "Collection",
    "level": "Level",
    "type": "Type",
    "creator": "Creator",
    "subject": "Subject",
    "language": "Language",
    "rights": "Rights",
}
SORTS = {
    "relevance": "Best match",
    "oldest": "Oldest",
    "newest": "Newest",
    "title": "Title",
    "added": "Recently added",
}
# Programs may use the names that `search_records` has.
ALIASES = {"query": "q", "from": "from_year", "to": "to_year"}
NAMES = ("q", *FACETS, "within", "from_year", "to_year", "sort", "page", "facets", "more")
PROGRAM_NAMES = ("limit", "cursor")


class SearchForm(Parameters):
    @classmethod
    def read(cls, request: Request, *, strict: bool) -> SearchForm:
        """A misspelt filter would give a program wrong data, but links gain stray parameters."""
        given = [(ALIASES.get(n, n), value) for n, value in cls.of(request, "/search").pairs]
        names = (*NAMES, *PROGRAM_NAMES) if strict else NAMES
        if strict and (unknown := [name for name, _ in given if name not in names]):
            raise UsageError(
                f"A search has no parameter {unknown[0][:40]!r}. It takes: {', '.join(names)}."
            )
        return cls("/search", (pair for pair in given if pair[0] in names))

    def year(self, name: str) -> int | None:
        return self.number(name, -99_999, 99_999)

    def facets(self) -> list[Any]:
        """The facets to count: those named, or else all."""
        named = [name for text in self.all("facets") for name in text.split(",") if name]
        return list(dict.fromkeys(named or [*FACET_HEADINGS, "decade"]))

    def selection(self, *, ignoring: str = "") -> dict[str, Any]:
        """The arguments that choose the records."""
        chosen = {name: self.all(name) for name in FACETS if name != ignoring}
        return {
            "query": self.text("q"),
            "within": self.text("within") or None,
            "filters": {name: values for name, values in chosen.items() if values},
            "from_year": self.year("from_year"),
            "to_year": self.year("to_year"),
        }

    @property
    def sort(self) -> Any:
        return self.text("sort") or "relevance"
