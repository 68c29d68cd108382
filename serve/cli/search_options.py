"""The options that narrow a search, for every command that takes them."""

from typing import Annotated

import typer

from index.errors import UsageError
from index.reading.selection import FilterValue

CatalogueOption = Annotated[str | None, typer.Option(help="Only this catalogue.")]
WithinOption = Annotated[
    str | None, typer.Option(metavar="ID", help="Only records below this one.")
]
FilterOption = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        metavar="FACET=VALUE",
        help="Only records with this value. Repeat a facet to allow any of several.",
    ),
]
FromYearOption = Annotated[int | None, typer.Option(help="Only records dated in or after it.")]
ToYearOption = Annotated[int | None, typer.Option(help="Only records dated in or before it.")]


def read_filters(options: list[str] | None) -> dict[str, FilterValue | list[FilterValue]]:
    filters: dict[str, list[FilterValue]] = {}
    for option in options or ():
        facet, _, value = option.partition("=")
        if not value.strip():
            raise UsageError("Write a filter as FACET=VALUE, such as --filter language=en.")
        filters.setdefault(facet.strip(), []).append(value)
    return dict(filters)
