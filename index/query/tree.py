"""The query tree. Every text in it is folded already, and `field` is None for "anywhere"."""

from collections.abc import Iterable, Iterator

from msgspec import Struct


class Word(Struct, frozen=True):
    """A word in any of its forms. The form that was typed ranks higher."""

    text: str
    field: str | None = None


class Phrase(Struct, frozen=True):
    """One or more words exactly as typed, in order, with at most `slop` others among them."""

    words: tuple[str, ...]
    field: str | None = None
    slop: int = 0


class Prefix(Struct, frozen=True):
    """A word that begins with `text`. In its `ending`, `?` is one letter and `*` is any number."""

    text: str
    field: str | None = None
    ending: str = "*"

    @property
    def ending_pattern(self) -> str:
        """As a regular expression. Folded letters need no escaping."""
        return self.ending.replace("?", ".").replace("*", ".*")


class Fuzzy(Struct, frozen=True):
    """A word within `distance` letters added, dropped, changed or swapped."""

    text: str
    field: str | None = None
    distance: int = 1


class AllOf(Struct, frozen=True):
    """With no parts, it matches everything."""

    parts: tuple[Node, ...]


class AnyOf(Struct, frozen=True):
    """With no parts, it matches nothing."""

    parts: tuple[Node, ...]
    at_least: int = 1


class Not(Struct, frozen=True):
    part: Node


class Has(Struct, frozen=True):
    """A field holds one of these whole values. It adds `score` to a match, and nothing else."""

    field: str
    values: tuple[str | int, ...]
    score: float = 0.0


class Between(Struct, frozen=True):
    """A number lies within these bounds, which count as inside. None leaves a side open."""

    field: str
    low: int | None = None
    high: int | None = None


Text = Word | Phrase | Prefix | Fuzzy
Node = Text | AllOf | AnyOf | Not | Has | Between

EVERYTHING = AllOf(())
NOTHING = AnyOf(())


def all_of(parts: Iterable[Node]) -> Node:
    flat = tuple(dict.fromkeys(inner for part in parts for inner in required_parts(part)))
    return flat[0] if len(flat) == 1 else AllOf(flat)


def any_of(parts: Iterable[Node]) -> Node:
    distinct = tuple(dict.fromkeys(part for part in parts if part != NOTHING))
    return distinct[0] if len(distinct) == 1 else AnyOf(distinct)


def dated(first: int | None, last: int | None) -> Node:
    """Match what is dated within these years, or in a range that overlaps them."""
    bounds = [Between("year_to", low=first)] if first is not None else []
    return all_of(bounds + ([Between("year_from", high=last)] if last is not None else []))


def required_parts(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, AllOf) else (node,)


def sought_texts(node: Node) -> Iterator[Text]:
    """The words and phrases that a match may hold, leaving out those under a NOT."""
    if isinstance(node, AllOf | AnyOf):
        for part in node.parts:
            yield from sought_texts(part)
    elif isinstance(node, Text):
        yield node
