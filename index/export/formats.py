"""The export formats by name. Light to import, so that help texts can list them."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

lazy from index.export import bibtex, citation, csl, dublin_core, json_lines, ris, table
lazy from index.export.placed import place
lazy from index.mirror import Mirror
lazy from index.store.entries import Entry

FormatName = Literal["citation", "bibtex", "ris", "csl-json", "dc", "jsonl", "csv"]


class Format(NamedTuple):
    label: str
    suffix: str
    media_type: str
    encoding: str = "utf-8"


FORMATS: dict[FormatName, Format] = {
    "citation": Format("Citation", ".txt", "text/plain"),
    "bibtex": Format("BibTeX", ".bib", "application/x-bibtex"),
    "ris": Format("RIS", ".ris", "application/x-research-info-systems"),
    "csl-json": Format("CSL-JSON", ".json", "application/vnd.citationstyles.csl+json"),
    "dc": Format("Dublin Core", ".xml", "application/xml"),
    "jsonl": Format("JSON Lines", ".jsonl", "application/jsonl"),
    # Excel takes a file for UTF-8 only if it starts with a byte order mark.
    "csv": Format("CSV", ".csv", "text/csv", "utf-8-sig"),
}


def export(mirror: Mirror, entries: Iterable[Entry], name: FormatName) -> Iterator[str]:
    """Write any number of entries as one document, a piece at a time."""
    writers = {
        "citation": citation.write,
        "bibtex": bibtex.write,
        "ris": ris.write,
        "csl-json": csl.write,
        "dc": dublin_core.write,
        "jsonl": json_lines.write,
        "csv": table.write,
    }
    return writers[name](place(mirror, entries))
