"""Find the other forms of a word among the words that an index holds.

Doing this at search time spares a harvest from indexing every text a second time, as stems.
English and German words are looked for in the text fields themselves. Documents in the other
Latin-script languages also list their words in `VOCABULARY`, so that one Turkish record does not
have every English word tried as a Turkish one.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import tantivy

from index.search.layout import STEMMER, VOCABULARY, Layout
from index.text.stemming import LONGEST_ENDING, beginnings, forms_among, stemmer_of_script

UNLISTED = ("en", "de")

Starts = dict[str, tuple[str, ...]]
"""For each stemmer, what the forms of a word may begin with."""


class Languages(NamedTuple):
    """The documents in which a form counts: those with these stemmers, or all but those."""

    stemmers: tuple[str, ...]
    excluded: bool


class Forms(NamedTuple):
    groups: dict[Languages, dict[str, list[str]]]
    """The forms that each field holds."""
    commonest: int
    """How many documents hold the commonest form."""


def list_vocabulary(document: dict[str, Any], layout: Layout) -> None:
    """Fill `VOCABULARY` in a document whose stemmer is not one of `UNLISTED`."""
    words: set[str] = set()
    for name, field in layout.texts.items():
        if field.stemmed and (texts := document.get(name)):
            for text in [texts] if isinstance(texts, str) else texts:
                words.update(text.split())
    document[VOCABULARY] = f":{document[STEMMER]} ".join([*words, ""])


class Vocabulary:
    def __init__(self, searcher: tantivy.Searcher, layout: Layout) -> None:
        self._searcher = searcher
        self._stemmed = [name for name, field in layout.texts.items() if field.stemmed]
        commonest_first = [stemmer for stemmer, _ in searcher.terms_with_prefix(STEMMER, "")]
        self._main = commonest_first[:1]
        self._unlisted = [stemmer for stemmer in commonest_first if stemmer in UNLISTED]
        self._listed = [stemmer for stemmer in commonest_first if stemmer not in UNLISTED]

    def other_forms(self, word: str) -> Forms:
        by_script = stemmer_of_script(word)
        starts = {s: beginnings(word, s) for s in ([by_script] if by_script else self._unlisted)}
        prefixes = _shortest(starts)
        counts = {field: self._scan(field, prefixes) for field in self._stemmed}
        candidates: dict[str, Iterable[str]] = dict.fromkeys(starts, set().union(*counts.values()))
        holders: dict[str, list[str]] = defaultdict(list)
        if not by_script:
            starts |= {stemmer: beginnings(word, stemmer) for stemmer in self._listed}
            candidates |= self._listed_words(starts, holders)
        stemmers_of: dict[str, list[str]] = defaultdict(list)
        for stemmer, words in candidates.items():
            for form in _forms(word, stemmer, starts[stemmer], words):
                stemmers_of[form].append(stemmer)

        groups: dict[Languages, dict[str, list[str]]] = defaultdict(dict)
        commonest = 0
        for form, stemmers in sorted(stemmers_of.items()):
            others = [] if by_script else [*self._unlisted, *holders[form]]
            languages = self._languages(stemmers, [s for s in others if s not in stemmers])
            for field, held in counts.items():
                count = held.get(form) or (holders[form] and self._searcher.doc_freq(field, form))
                if count:
                    groups[languages].setdefault(field, []).append(form)
                    commonest = max(commonest, count)
        return Forms(groups, commonest)

    def _listed_words(self, starts: Starts, holders: dict[str, list[str]]) -> dict[str, list[str]]:
        """Give each stemmer's words, and note in `holders` each word's stemmers."""
        words: dict[str, list[str]] = defaultdict(list)
        for term in self._scan(VOCABULARY, _shortest(starts)):
            word, _, stemmer = term.partition(":")
            if stemmer in starts:
                words[stemmer].append(word)
                holders[word].append(stemmer)
        return words

    def _languages(self, right: list[str], wrong: list[str]) -> Languages:
        """Name whichever side has fewer documents to check against."""
        if not wrong or self._main[0] in right:
            return Languages(tuple(sorted(wrong)), excluded=True)
        return Languages(tuple(sorted(right)), excluded=False)

    def _scan(self, field: str, prefixes: list[str]) -> dict[str, int]:
        terms: dict[str, int] = {}
        for prefix in prefixes:
            terms.update(self._searcher.terms_with_prefix(field, prefix))
        return terms


def _shortest(starts: Starts) -> list[str]:
    """The beginnings that between them cover all the others."""
    covering: list[str] = []
    for prefix in sorted(set().union(*starts.values())):
        if not (covering and prefix.startswith(covering[-1])):
            covering.append(prefix)
    return covering


def _forms(word: str, stemmer: str, prefixes: tuple[str, ...], words: Iterable[str]) -> list[str]:
    longest = max(map(len, prefixes), default=0) + LONGEST_ENDING
    alike = [w for w in words if len(w) <= longest and w.startswith(prefixes) and w != word]
    return forms_among(alike, word, stemmer) if alike else []
