"""A citation to paste into a footnote: the item, then its place in the archive, then its link."""

from collections.abc import Iterable, Iterator

from index.export.placed import Placed
from index.export.reference import Reference, reference_to
from index.export.text import one_line

MOST_AUTHORS = 10


def write(records: Iterable[Placed]) -> Iterator[str]:
    for placed in records:
        yield _citation(reference_to(placed)) + "\n"


def _citation(reference: Reference) -> str:
    names = [name.inverted() for name in reference.authors]
    if len(names) > MOST_AUTHORS:
        names[MOST_AUTHORS:] = ["et al"]
    written = one_line(reference.record.date)
    when = written.partition("T")[0] if reference.day else written.strip(" ,;")
    container, volume, issue, pages = reference.publication
    numbering = _joined(" ", container, volume, f"({issue})" if issue else "")
    sentences = [
        "; ".join(names),
        reference.title,
        when or "n.d.",
        _joined(": ", numbering, pages),
        one_line("; ".join(reference.record.publishers)),
        holding(reference),
    ]
    text = " ".join(_ended(sentence) for sentence in sentences if sentence)
    link = f"https://doi.org/{reference.doi}" if reference.doi else reference.url
    return f"{text} {link} (accessed {reference.accessed})." if link else text


def holding(reference: Reference) -> str:
    """Say where the original is, from the narrowest level to the institution."""
    if not reference.archive:
        return _joined(", ", reference.collection, reference.catalogue_title)
    levels = reference.part_of[::-1] or [reference.collection]
    return _joined(", ", reference.location, *levels, reference.archive)


def _joined(joint: str, *parts: str) -> str:
    return joint.join(filter(None, parts))


def _ended(sentence: str) -> str:
    return sentence if sentence.endswith((".", "?", "!", "。")) else f"{sentence}."
