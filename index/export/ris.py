"""RIS, with the archive in DB and the reference code in AN, where Zotero keeps them."""

from collections.abc import Iterable, Iterator

from index.export.placed import Placed
from index.export.reference import Reference, reference_to
from index.export.text import one_line


def write(records: Iterable[Placed]) -> Iterator[str]:
    for placed in records:
        # A line break inside a value could start a tag of its own.
        tags = _tags(reference_to(placed))
        lines = [f"{tag}  - {line}\r\n" for tag, text in tags if text and (line := one_line(text))]
        yield "".join(lines) + "ER  - \r\n\r\n"


def _tags(reference: Reference) -> Iterator[tuple[str, str]]:
    record = reference.record
    yield "TY", reference.kind.ris
    yield "ID", reference.id
    yield "TI", reference.title
    yield from (("AU", name.inverted()) for name in reference.authors)
    if reference.years and (start := reference.years.start) and start > 0:
        yield "PY", f"{start:04}"
    if reference.day:
        yield "DA", "/".join([*(f"{part:02}" for part in reference.day), "", ""][:4])
    container, volume, issue, pages = reference.publication
    first_page, _, last_page = pages.replace("–", "-").partition("-")
    yield "T2", container or (reference.collection if reference.archive else "")
    yield from (("VL", volume), ("IS", issue), ("SP", first_page), ("EP", last_page))
    yield "PB", "; ".join(record.publishers)
    yield "DB", reference.archive
    yield "AN", reference.location
    yield "DP", reference.catalogue_title
    yield "AB", " ".join(record.descriptions)
    yield from (("KW", subject) for subject in record.subjects)
    yield "LA", "; ".join(reference.languages)
    yield "SN", reference.isbn
    yield "DO", reference.doi
    yield "UR", reference.url
    yield "Y2", f"{reference.accessed:%Y/%m/%d}/"
    yield from (("N1", note) for note in reference.notes)
