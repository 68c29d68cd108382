"""Records as CSV, one row each."""

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import itemgetter

from index.export.json_lines import fields_of
from index.export.placed import Placed
from index.export.spreadsheet import csv_lines

COLUMNS = (
    *("id", "title", "date", "year_from", "year_to", "creators", "contributors"),
    *("reference_code", "level", "part_of", "parent_id", "repository", "collections"),
    *("descriptions", "subjects", "places", "types", "languages", "language_codes", "publishers"),
    *("rights", "rights_labels", "other_titles", "identifiers", "details"),
    *("url", "catalogue", "verified_at"),
)
_cells_of = itemgetter(*COLUMNS)
_SEVERAL = (list, tuple)


def write(records: Iterable[Placed]) -> Iterator[str]:
    return csv_lines(chain([COLUMNS], map(_row, records)))


def _row(placed: Placed) -> list[object]:
    fields = fields_of(placed)
    fields["part_of"] = " > ".join(placed.part_of)
    fields["details"] = [f"{label}: {text}" for label, text in placed.entry.record.details]
    # Names and headings hold commas and semicolons of their own.
    return [" | ".join(cell) if type(cell) in _SEVERAL else cell for cell in _cells_of(fields)]
