"""A layout as an OpenSearch index, and the one field that Tantivy's documents lack.

Tantivy finds a word's other forms by walking its terms, which OpenSearch offers no way to do. So
here each document lists its stems in `FORMS`. A term there begins with the number of its field.
"""

from functools import lru_cache
from typing import Any

from index.opensearch.server import Json
from index.search.layout import FACET_LABELS, KEY, STEMMER, Layout
from index.text.stemming import STEMMERS, beginnings, stem, stem_to_index, stemmer_of_script

VERSION = 1
"""Raise it when anything in this file changes, so that existing indexes are rebuilt."""

FORMS = "forms"
_LONGEST_WORD = 8000


def index_definition(layout: Layout) -> Json:
    """Shards and replicas are left to the cluster's index templates."""
    # The gap between a field's values is Tantivy's, so that phrases reach as far on both.
    text = {"type": "text", "analyzer": "folded", "position_increment_gap": 1}
    fields: Json = {
        **dict.fromkeys(layout.texts, text),
        **{name: {"type": "long", "doc_values": False} for name in layout.keys},
        **{name: {"type": "long"} for name in (KEY, *layout.numbers, *layout.facets)},
        **{n: {"type": "keyword", "index": False} for n in (*layout.sort_texts, FACET_LABELS)},
        FORMS: {"type": "text", "analyzer": "folded", "index_options": "docs", "norms": False},
    }
    analysis = {
        "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": _LONGEST_WORD}},
        "analyzer": {"folded": {"tokenizer": "spaces"}},
    }
    return {
        # Only the writer refreshes, so readers see whole batches.
        "settings": {"refresh_interval": -1, "analysis": analysis},
        "mappings": {"dynamic": "strict", "_source": {"enabled": False}, "properties": fields},
    }


def add_forms(document: dict[str, Any], layout: Layout) -> None:
    stemmer, listed = document.pop(STEMMER), []
    for place, (name, field) in enumerate(layout.texts.items()):
        if texts := document.get(name):
            words = set((texts if isinstance(texts, str) else " ".join(texts)).split())
            if field.stemmed:
                terms = {term for word in words for term in _indexed(word, stemmer)}
            else:
                terms = {f"={word}" for word in words}
            listed.append(f" {place}".join(["", *terms]))
    document[FORMS] = "".join(listed)


@lru_cache(maxsize=200_000)
def _indexed(word: str, stemmer: str) -> tuple[str, ...]:
    """A word that its stem does not lead back to is also listed as it is."""
    stemmer = stemmer_of_script(word) or stemmer
    found = stem_to_index(word, stemmer)
    stems = (f"{stemmer}:{found}",) if found else ()
    return stems if found and beginnings(word, stemmer) else (*stems, f"={word}")


@lru_cache(maxsize=5000)
def _stems(word: str) -> tuple[str, ...]:
    stemmers = [by_script] if (by_script := stemmer_of_script(word)) else STEMMERS
    return tuple(f"{s}:{stem(word, s)}" for s in stemmers if beginnings(word, s))


def stem_terms(word: str, field: str, layout: Layout) -> list[str]:
    """The terms of `FORMS` for a word's forms in one field, in documents of any language."""
    place = list(layout.texts).index(field)
    return [f"{place}{term}" for term in _stems(word)] if layout.texts[field].stemmed else []


def all_terms(word: str, field: str, layout: Layout) -> list[str]:
    """The terms of `FORMS` that between them find all that the word finds in one field."""
    return [f"{list(layout.texts).index(field)}={word}", *stem_terms(word, field, layout)]
