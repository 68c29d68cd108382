"""Find a query's words in text as the catalogue wrote it, and cut the best passage."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from whoosh.support.levenshtein import damerau_levenshtein

from index.query.tree import Fuzzy, Node, Phrase, Prefix, Text, Word, sought_texts
from index.text.folding import Span, fold_keeping_apostrophes, trace_back
from index.text.stemming import root, stem

SNIPPET_LENGTH = 240
_LEAD_IN = 50
_MATCHES_WEIGHED = 30
"""For each word of the query, in one text."""

_WORD = re.compile("[^ ']+")
_ELIDED_WORD = re.compile("[^ ']+(?:'+[^ ']+)+")


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    """The start and end of each match in `text`, counted in code points."""


_Match = tuple[int, int, int]
"""A span of folded text, and which part of the query it matches."""


def is_near(word: str, other: str, distance: int) -> bool:
    if abs(len(word) - len(other)) > distance or len(set(word) - set(other)) > distance:
        return False
    slips: int = damerau_levenshtein(word, other, distance)  # type: ignore[no-untyped-call]
    return slips <= distance


class Highlighter:
    """`stemmer` arguments come from `stemmer_for`, given the languages of the text's record."""

    def __init__(self, query: Node) -> None:
        self._sought = list(dict.fromkeys(_unordered(sought_texts(query))))
        self._needles: dict[str, list[str]] = {}
        self.seeks_words = bool(self._sought)

    def highlights(self, text: str, stemmer: str = "en") -> list[Span]:
        matches = self._matches(text, stemmer)
        return trace_back(text, _merged(matches)) if matches else []

    def snippet(
        self, texts: Iterable[str], stemmer: str = "en", length: int = SNIPPET_LENGTH
    ) -> Snippet:
        """The passage with most of the query's words, or else the start of the first text."""
        spans: list[Span] = []
        most, best, focus = -1, "", (0, 0)
        for text in filter(None, texts):
            matches = self._matches(text, stemmer)
            variety, first = _densest(matches, length - _LEAD_IN) if matches else (0, focus)
            if variety > most:
                most, best, spans, focus = variety, text, _merged(matches), first
            if variety == len(self._sought):
                break
        if not spans:
            return _cut(best, [], 0, length)
        # Tracing spans back costs more the further into the text they lie.
        nearby = [span for span in spans if span[0] < focus[0] + 3 * length]
        focus, *spans = trace_back(best, [focus, *nearby])
        return _cut(best, spans, focus[0], length)

    def _matches(self, text: str, stemmer: str) -> list[_Match]:
        """Where the query's parts lie in the folded text, in order."""
        if not self._sought:
            return []
        if stemmer not in self._needles:
            self._needles[stemmer] = [_needle(sought, stemmer) for sought in self._sought]
        folded = fold_keeping_apostrophes(text)
        joined = folded.replace("'", "")
        found: list[_Match] = []
        for part, needle in enumerate(self._needles[stemmer]):
            if needle in joined:
                spans = _occurrences(self._sought[part], needle, folded, stemmer)
                for start, end in islice(spans, _MATCHES_WEIGHED):
                    found.append((start, end, part))
        found.sort()
        return found


def _needle(sought: Text, stemmer: str) -> str:
    """Letters that every match holds."""
    match sought:
        case Word(text):
            return root(text, stemmer)
        case Prefix(text):
            return text
        case Phrase(words):
            return words[0]
        case Fuzzy():
            return ""


def _unordered(texts: Iterable[Text]) -> Iterator[Text]:
    for text in texts:
        if isinstance(text, Phrase) and text.slop:
            yield from (Phrase((word,)) for word in text.words)
        else:
            yield text


def _occurrences(sought: Text, needle: str, folded: str, stemmer: str) -> Iterator[Span]:
    spaced = folded.replace("'", " ")
    if isinstance(sought, Word):
        text = sought.text
        for start, end in _around(needle, spaced):
            if (word := spaced[start:end]) == text or stem(word, stemmer) == stem(text, stemmer):
                yield start, end
        for elided in _elided_words(folded) if "'" in folded else ():
            if stem(elided[0].replace("'", ""), stemmer) == stem(text, stemmer):
                yield elided.span()
    elif isinstance(sought, Prefix):
        pattern = re.compile(re.escape(sought.text) + sought.ending_pattern)
        yield from (span for span in _around(needle, spaced) if pattern.fullmatch(spaced, *span))
    elif isinstance(sought, Fuzzy):
        every = _WORD.finditer(folded)
        yield from (w.span() for w in every if is_near(w[0], sought.text, sought.distance))
    else:
        for start, _ in _around(needle, spaced):
            run = list(islice(_WORD.finditer(folded, start), len(sought.words)))
            if tuple(word[0] for word in run) == sought.words:
                yield start, run[-1].end()


def _around(needle: str, folded: str) -> Iterator[Span]:
    """Each stretch between spaces that holds the needle. Far faster than reading every word."""
    position = folded.find(needle) if needle else -1
    while position >= 0:
        end = folded.find(" ", position)
        end = len(folded) if end < 0 else end
        yield folded.rfind(" ", 0, position) + 1, end
        position = folded.find(needle, end)


def _elided_words(folded: str) -> Iterator[re.Match[str]]:
    for start, end in _around("'", folded):
        first = _WORD.search(folded, start, end)
        if first and (word := _ELIDED_WORD.match(folded, first.start(), end)):
            yield word


def _densest(matches: list[_Match], width: int) -> tuple[int, Span]:
    """Give how many different parts of the query the best window holds, and its first match."""
    best = (0, (0, 0))
    present = len({part for _, _, part in matches})
    if present == 1:
        return 1, matches[0][:2]
    for first, (start, end, _) in enumerate(matches):
        window = matches[first : bisect_right(matches, (start + width,))]
        variety = len({part for _, _, part in window})
        if variety > best[0]:
            best = (variety, (start, end))
        if variety == present:
            break
    return best


def _merged(matches: list[_Match]) -> list[Span]:
    spans: list[Span] = []
    for start, end, _ in matches:
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _cut(text: str, spans: list[Span], focus: int, length: int) -> Snippet:
    start = max(0, min(focus - _LEAD_IN, len(text) - length))
    end = min(len(text), start + length)
    if start and (space := text.find(" ", start, focus)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - 30, end)) > focus:
        end = space
    opening, closing = "…" if start else "", "…" if end < len(text) else ""
    shift = len(opening) - start
    passage = text[start:end].replace("\n", " ").replace("\r", " ").replace("\t", " ")
    return Snippet(
        opening + passage + closing,
        [(max(a, start) + shift, min(b, end) + shift) for a, b in spans if a < end and b > start],
    )
