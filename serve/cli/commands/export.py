import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from index.errors import UsageError
from index.export.destination import written_aside
from index.export.formats import FORMATS, FormatName, export
from index.mirror import Mirror
from index.query.tree import EVERYTHING
from index.reading.export import all_records
from index.reading.search import Sort, matching_entries
from index.store.entries import Entry
from serve.app import App
from serve.cli.output import complain, count, say
from serve.cli.search_options import (
    CatalogueOption,
    FilterOption,
    FromYearOption,
    ToYearOption,
    WithinOption,
    read_filters,
)
from serve.cli.streaming import stream

_ADDRESS = re.compile(r"(?:https?://|doi:|hdl:|10\.\d{4,9}/)\S+", re.IGNORECASE)


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY|ID",
            help="A search, or records' ids, URLs or DOIs. With neither, every record.",
        ),
    ] = None,
    format: Annotated[
        FormatName | None,
        typer.Option(
            "--format",
            "-f",
            help="By default, what the file's suffix says; else citation for ids, or jsonl.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
    ] = None,
    catalogue: CatalogueOption = None,
    within: WithinOption = None,
    filters: FilterOption = None,
    from_year: FromYearOption = None,
    to_year: ToYearOption = None,
    sort: Annotated[Sort, typer.Option(help="The order, as in `sheaf search`.")] = "relevance",
) -> None:
    """Write records as citations or data: some by id, all that a search finds, or everything.

    Example: sheaf export harbour dues --to-year 1900 --output dues.ris
    """
    mirror = App().mirror
    # Bytes that are not in the terminal's encoding arrive as lone surrogates.
    typed = [word.encode(errors="replace").decode().strip() for word in words or ()]
    query = " ".join(typed).strip()
    limits = (within, read_filters(filters) or None, from_year, to_year)
    narrowed = sort != "relevance" or any(limit is not None for limit in limits)
    by_id = bool(typed) and _are_ids(mirror, typed)
    entries: Iterable[Entry]
    if by_id and (narrowed or catalogue):
        raise UsageError("Filters and --sort go with a search, not with ids. Leave them out.")
    if by_id:
        entries = {entry.id: entry for entry in map(mirror.find, typed)}.values()
    elif query or narrowed:
        entries = matching_entries(mirror, query, catalogue, *limits, sort)
        if mirror.index.find(EVERYTHING, limit=0).behind:
            complain("New records are still being indexed, so some may be missing.", "Note")
    else:
        entries = all_records(mirror, catalogue)

    counted = _Counted(entries)
    if output is None or str(output) == "-":
        stream(export(mirror, counted, format or ("citation" if by_id else "jsonl")))
    else:
        name = format or _format_of(output)
        with (
            written_aside(output, mirror.home) as aside,
            aside.open("w", encoding=FORMATS[name].encoding, newline="") as file,
        ):
            file.writelines(export(mirror, counted, name))
        say(f"Wrote {count(counted.total, 'record')} to {output} as {FORMATS[name].label}.")
    if not counted.total:
        complain("No record matches. Try the same words and filters in `sheaf search`.", "Note")


def _are_ids(mirror: Mirror, words: list[str]) -> bool:
    prefixes = tuple(f"{name}:" for name in mirror.catalogues())
    return all(word.startswith(prefixes) or _ADDRESS.fullmatch(word) for word in words)


def _format_of(path: Path) -> FormatName:
    for name, format in FORMATS.items():
        if path.suffix.lower() == format.suffix:
            return name
    raise UsageError(f"Cannot tell the format of {path}. Add --format: {', '.join(FORMATS)}.")


class _Counted:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = entries
        self.total = 0

    def __iter__(self) -> Iterator[Entry]:
        for entry in self.entries:
            self.total += 1
            yield entry
