"""From a search's arguments to the query that answers it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from index.errors import UsageError
from index.languages import read_languages
from index.mirror import Mirror
from index.query.tree import (
    EVERYTHING,
    Between,
    Has,
    Node,
    Not,
    Word,
    all_of,
    any_of,
    required_parts,
)
from index.query.words import read_name, read_words
from index.records import AuthorityType, Record
from index.search.documents import FACETS, OPEN_YEAR, code_key, locator_key, title_key
from index.search.layout import KEY
from index.search.relaxing import Probe, Relaxed, relax
from index.text.folding import searchable, words

AUTHORITY_TYPES: tuple[str, ...] = get_args(AuthorityType)
MAX_FILTER_VALUES = 50

FilterValue = str | int | bool
FilterValues = Mapping[str, FilterValue | Sequence[FilterValue]]

_EXACT_SCORE = 10_000.0
_RECORDS_READ_FOR_SPELLINGS = 20
_VALID_VALUES_SHOWN = 20
_VALUES_WEIGHED = 100
_DECADE = re.compile("[12][0-9]{2}0s")
_ID = re.compile(r"[\w.-]+:\S+")
_FACETS_OF_OPEN_VALUES = set(FACETS) - {"catalogue", "decade", "has_files"}
_TRUTH = {"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}


class Selection(NamedTuple):
    """A query's words, and the limits that hold whatever becomes of them."""

    mirror: Mirror
    typed: str
    parsed: Node
    scope: Node
    """The records or authorities that may be shown at all."""
    narrowing: Sequence[Node] = ()

    def limited(self, query: Node) -> Node:
        return all_of([query, self.scope, *self.narrowing])

    def as_typed(self) -> Node:
        """An exact title, reference code, address or id matches even if it reads as syntax."""
        if self.parsed == EVERYTHING:
            return self.limited(EVERYTHING)
        folded = " ".join(words(self.typed))
        keys = [title_key(folded), code_key(self.typed), locator_key(self.typed)] if folded else []
        exact = Has("exact", tuple(filter(None, keys)), _EXACT_SCORE)
        ways = [_with_decades(self.parsed), exact]
        if _ID.fullmatch(typed := self.typed.strip()) and (entry := self.mirror.store.get(typed)):
            ways.append(Has(KEY, (entry.number,), _EXACT_SCORE))
        if name := read_name(typed):
            ways.append(name)
        return self.limited(any_of(ways))

    def relaxed(self) -> Relaxed | None:
        return relax(self.parsed, Probe(self._finds, self._words_of_best))

    def check_filters(self, *, matched: bool = False) -> None:
        """Refuse a value that no served record has. A withdrawn record's reads the same."""
        index = self.mirror.index
        for part in self.narrowing:
            if not isinstance(part, Has) or part.field not in _FACETS_OF_OPEN_VALUES:
                continue
            # A match proves a lone value right.
            for value in () if matched and len(part.values) == 1 else part.values:
                if index.find(all_of([Has(part.field, (value,)), self.scope]), limit=0).total:
                    continue
                if like := self._values_like(part.field, str(value)[:100]):
                    raise UsageError(
                        f"No record has the {part.field} {str(value)[:100]!r}. "
                        f"These values hold its words: {like}."
                    )
                found = index.find(self.scope, limit=0, facets={part.field: _VALID_VALUES_SHOWN})
                valid = "; ".join(label for label, _ in found.facets[part.field]) or "none"
                raise UsageError(
                    f"No record has the {part.field} {str(value)[:100]!r}. "
                    f"The commonest values are: {valid}."
                )

    def _values_like(self, facet: str, value: str) -> str:
        """A name is seldom typed as the catalogue writes it: `Anne Reid` for `Reid, Anne`."""
        if not (wanted := set(words(value))):
            return ""
        holders = all_of([read_words(value), self.scope])
        found = self.mirror.index.find(holders, limit=0, facets={facet: _VALUES_WEIGHED})
        like = [label for label, _ in found.facets[facet] if wanted <= set(words(label))]
        return "; ".join(like[:_VALID_VALUES_SHOWN])

    def _finds(self, query: Node) -> bool:
        return self.mirror.index.find(self.limited(query), limit=0).total > 0

    def _words_of_best(self, query: Node) -> Counter[str]:
        found = self.mirror.index.find(self.limited(query), limit=_RECORDS_READ_FOR_SPELLINGS)
        entries = self.mirror.store.by_number(found.numbers)
        ancestors = self.mirror.store.ancestors(entries)
        weights: Counter[str] = Counter()
        for rank, entry in enumerate(entries):
            above = [ancestor.record.title for ancestor in ancestors[entry.number]]
            text = " ".join([entry.record.title, *shown_texts(entry.record), *above])
            held = dict.fromkeys(searchable(text).split(), len(entries) - rank)
            weights.update(held)
        return weights


def _with_decades(query: Node) -> Node:
    """Let `1840s` find what is dated then, below what has the word."""
    parts = required_parts(query)
    decades: dict[Node, Node] = {
        part: any_of([part, Has("decade", (part.text,))])
        for part in parts
        if isinstance(part, Word) and not part.field and _DECADE.fullmatch(part.text)
    }
    return all_of(decades.get(part, part) for part in parts) if decades else query


def shown_texts(record: Record) -> Iterator[str]:
    """All that is searched of a record but its title, in the order to try for a snippet."""
    yield from record.descriptions
    if record.text:
        yield record.text
    for _, text in record.details:
        yield text
    yield from record.other_titles
    for values in (record.subjects, record.places, record.contributors, record.creators):
        if values:
            yield "; ".join(values)
    codes = [identifier for identifier in record.identifiers if "://" not in identifier]
    facts = (*record.publishers, record.repository, *record.collections, *record.types)
    yield "; ".join(filter(None, (*facts, record.date, record.reference_code, *codes)))


def served(mirror: Mirror, *, authorities: bool = False) -> Node:
    """Everything of one kind, less the catalogues that are withheld."""
    kind = Has("authority", AUTHORITY_TYPES)
    withheld = Has("catalogue", tuple(mirror.withheld()))
    return all_of([kind if authorities else Not(kind), Not(withheld)])


def narrowing(
    mirror: Mirror,
    catalogue: str | None = None,
    within: str | None = None,
    filters: FilterValues | None = None,
    from_year: int | None = None,
    to_year: int | None = None,
) -> list[Node]:
    parts: list[Node] = []
    if catalogue:
        parts.append(Has("catalogue", (mirror.catalogue(catalogue).name,)))
    if within:
        top = mirror.find(within)
        if top.record.entity != "record":
            raise UsageError(f"{top.id} is an authority. Its records come with get_authority.")
        parts.append(Has("below", (top.number,)))
    for facet, given in (filters or {}).items():
        values = [given] if isinstance(given, FilterValue) else given
        if len(values) > MAX_FILTER_VALUES:
            raise UsageError(f"A filter takes at most {MAX_FILTER_VALUES} values. Give fewer.")
        check_facet(facet)
        if facet == "catalogue":
            values = [mirror.catalogue(str(value)).name for value in values if value]
        if labels := tuple(_label(facet, text) for value in values if (text := str(value).strip())):
            parts.append(Has(facet, labels))
    if from_year is not None and to_year is not None and from_year > to_year:
        raise UsageError(f"The years run backwards, from {from_year} to {to_year}. Swap them.")
    # A record matches when its range of years overlaps the one asked for.
    if from_year is not None:
        parts.append(Between("year_to", low=_year(from_year)))
    if to_year is not None:
        parts.append(Between("year_from", high=_year(to_year)))
    return parts


def check_facet(name: str) -> None:
    if name not in FACETS:
        raise UsageError(f"There is no facet {name[:40]!r}. There are: {', '.join(FACETS)}.")


def _year(year: int) -> int:
    return max(-OPEN_YEAR, min(year, OPEN_YEAR))


def _label(facet: str, value: str) -> str:
    """Read a filter's value as the index spells it: `English` as `en`, `1910` as `1910s`."""
    if facet == "language":
        codes = read_languages([value])
        return codes[0] if len(codes) == 1 else value
    if facet == "decade" and not value.endswith(" BC"):
        if not (year := re.fullmatch("([0-9]{1,4})'?s?", value)):
            raise UsageError("Write a decade like 1910s.")
        return f"{int(year[1]) // 10 * 10}s"
    if facet == "has_files":
        if value.lower() not in _TRUTH:
            raise UsageError("The has_files filter is true or false.")
        return _TRUTH[value.lower()]
    return value
