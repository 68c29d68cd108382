"""The fields of an index, and what each counts for in the ranking."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import tantivy
from xxhash import xxh3_64_hexdigest

KEY = "number"
"""The integer that documents are found, replaced and deleted by. Several may share one."""
STEMMER = "stemmer"
"""From `index.text.stemming.stemmer_for`: it decides which forms of a word a document matches."""
VOCABULARY = "vocabulary"
FACET_LABELS = "facet_labels"
OPENING = "_opening"
"""After a sort text's name: its first bytes as a number, which Tantivy sorts far faster."""

FACET_KEY_DIGITS = 13
"""In hexadecimal. Aggregations take bounds as floats, which hold 53 bits exactly."""
_MAX_LABEL = 300
_SORT_ONLY = "sort_only"


class TextField(NamedTuple):
    """Holds `index.text.folding.searchable` text."""

    weight: float
    by_length: bool = True
    """Whether a word counts for more when repeated, or in a shorter text (BM25)."""
    stemmed: bool = True
    """Whether a word matches its other forms here, or only as written."""


@dataclass(frozen=True)
class Layout:
    texts: Mapping[str, TextField]
    supporting: str | None = None
    """A text field that may supply some of a query's words, but never all of them."""
    headline: str | None = None
    """A text field in which the query's words rank higher when they stand in its order."""
    keys: Sequence[str] = ()
    """Integer fields for `Has`."""
    numbers: Sequence[str] = ()
    """Integer fields for `Between`, for sorting and for reading back."""
    sort_texts: Sequence[str] = ()
    facets: Sequence[str] = ()
    """Fields of labels for `Has` and for counting. Fill them with `add_facet`."""
    slowest_facet: str | None = None
    """One with so many values that it takes as long to count as all the others."""
    part: str | None = None
    """Where documents share a `KEY`: the one of `numbers` that tells them apart."""

    def schema(self) -> tantivy.Schema:
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field(KEY, indexed=True, fast=True)
        builder.add_text_field(STEMMER, tokenizer_name="raw", index_option="basic")
        builder.add_text_field(VOCABULARY, tokenizer_name="whitespace", index_option="basic")
        builder.add_text_field(FACET_LABELS, tokenizer_name="raw", index_option="basic")
        for name in self.texts:
            builder.add_text_field(name, tokenizer_name="whitespace")
        for name in dict.fromkeys([*self.keys, *self.numbers, *self.facets]):
            fast = name in self.numbers or name in self.facets
            builder.add_integer_field(name, indexed=name in self.keys, fast=fast)
        for name in self.sort_texts:
            builder.add_text_field(name, fast=True, tokenizer_name=_SORT_ONLY, index_option="basic")
            builder.add_integer_field(name + OPENING, fast=True)
        return builder.build()


def register_tokenizers(index: tantivy.Index) -> None:
    """Tantivy indexes every text field, so the texts that are only sorted by yield no terms."""
    whole = tantivy.Tokenizer.raw
    nothing = tantivy.TextAnalyzerBuilder(whole()).filter(tantivy.Filter.remove_long(0))
    index.register_tokenizer(_SORT_ONLY, nothing.build())
    index.register_fast_field_tokenizer(_SORT_ONLY, tantivy.TextAnalyzerBuilder(whole()).build())


def facet_term(facet: str, label: str) -> tuple[int, str]:
    """Give the number that a label is counted under, and the term that leads back to the label.

    Tantivy counts numbers several times faster than strings. Labels that differ only in case or
    in a cataloguer's closing punctuation share a number.
    """
    label = label[:_MAX_LABEL]
    plain = unicodedata.normalize("NFC", label.casefold()).rstrip(" .,;:،")
    digest = xxh3_64_hexdigest(f"{facet}:{plain}".encode("utf-8", "replace"))[:FACET_KEY_DIGITS]
    return int(digest, 16), digest + label


def add_facet(document: dict[str, Any], facet: str, labels: Sequence[str]) -> None:
    if terms := [facet_term(facet, label) for label in labels if label]:
        keys, spelt = zip(*terms, strict=True)
        document[facet] = counted_once(keys)
        document[FACET_LABELS] = document.get(FACET_LABELS, ()) + spelt


def counted_once(keys: Sequence[int]) -> int | list[int]:
    """A lone value goes without a list, which Tantivy takes markedly faster."""
    return keys[0] if len(keys) == 1 else list(set(keys))
