"""The query that finds records like a given one."""

from index.query.tree import AnyOf, Has, Node, Not, Word, all_of
from index.search.records import RecordIndex
from index.search.relaxing import STOP_WORDS
from index.store.entries import Entry
from index.text.folding import words

_WORDS_WEIGHED = 30
_WORDS_USED = 8
_COMMON = 3000
"""A word that more records hold says little, and is slow to rank by."""


def resembling(entry: Entry, index: RecordIndex) -> Node:
    """Match others that share its rarer words. Its own parts are listed as children instead."""
    record = entry.record
    text = " ".join([record.title, *record.subjects[:10], *record.places[:5], *record.creators[:3]])
    telling = [w for w in dict.fromkeys(words(text)) if w not in STOP_WORDS and _is_whole_word(w)]
    candidates = telling[:_WORDS_WEIGHED]
    counted = sorted(zip(index.frequencies(candidates), candidates, strict=True))
    shared = [Word(word) for count, word in counted if 1 < count <= _COMMON][:_WORDS_USED]
    itself = (entry.number,)
    return all_of([AnyOf(tuple(shared)), Not(Has("number", itself)), Not(Has("below", itself))])


def _is_whole_word(word: str) -> bool:
    return not word.isdigit() and (len(word) > 2 or not word.isascii())
