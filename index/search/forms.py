"""Find the other forms of a word among the words that an index holds.

Doing this at search time halves the text that a harvest has to index.
"""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import tantivy

from index.search.layout import STEMMER, Layout
from index.text.stemming import beginnings, forms_among, stemmer_of_script

_LONGEST_ENDING = 8


class Forms(NamedTuple):
    """Words that are forms of the one sought in the same languages."""

    stemmers: tuple[str, ...]
    """They count only in documents with one of these stemmers. Empty means in all."""
    forms: dict[str, list[str]]
    """The forms that each field holds."""
    commonest: int
    """How many documents hold the commonest of them."""


class Vocabulary:
    def __init__(self, searcher: tantivy.Searcher, layout: Layout) -> None:
        self._searcher = searcher
        self.fields = list(layout.texts)
        self._stemmed = [name for name, field in layout.texts.items() if field.stemmed]
        self._stemmers = [stemmer for stemmer, _ in searcher.terms_with_prefix(STEMMER, "")]
        self.other_forms = lru_cache(maxsize=5000)(self._other_forms)

    def _other_forms(self, word: str) -> list[Forms]:
        by_script = stemmer_of_script(word)
        stemmers = [by_script] if by_script else self._stemmers
        starts = {stemmer: tuple(beginnings(word, stemmer)) for stemmer in stemmers}
        held = self._words_beginning({start for each in starts.values() for start in each})
        known = set().union(*held.values()) - {word}
        languages: dict[str, list[str]] = defaultdict(list)
        for stemmer, prefixes in starts.items():
            longest = max(map(len, prefixes), default=0) + _LONGEST_ENDING
            alike = [form for form in known if form.startswith(prefixes) and len(form) <= longest]
            for form in forms_among(alike, word, stemmer):
                languages[form].append(stemmer)
        groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for form, its_stemmers in sorted(languages.items()):
            groups[() if its_stemmers == stemmers else tuple(its_stemmers)].append(form)
        return [
            Forms(
                shared,
                {
                    field: found
                    for field, counts in held.items()
                    if (found := [form for form in forms if form in counts])
                },
                max(counts.get(form, 0) for counts in held.values() for form in forms),
            )
            for shared, forms in groups.items()
        ]

    def _words_beginning(self, prefixes: set[str]) -> dict[str, dict[str, int]]:
        """For each field, how many documents hold each such word."""
        widest = [p for p in prefixes if not p.startswith(tuple(prefixes - {p}))]
        return {
            field: dict(
                pair
                for prefix in widest
                for pair in self._searcher.terms_with_prefix(field, prefix)
            )
            for field in self._stemmed
        }
