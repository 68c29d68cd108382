"""OpenRiC's JSON-LD, where any value may be one or many, plain or tagged with its language."""

import re
from urllib.parse import unquote

from harvest.markup import plain_text
from harvest.sources.json_api import Json, text_at

_PREFIXES = ("rico:", "openricx:", "openric:", "ric:", "rdfs:", "skos:")
"""Terms have moved between these from one version of the specification to the next."""


def values(node: object, *terms: str) -> list[object]:
    """Every value of the first of these terms that the node has."""
    if isinstance(node, dict):
        for term in terms:
            for prefix in _PREFIXES:
                if (found := node.get(prefix + term)) is not None:
                    return list(found) if isinstance(found, list) else [found]
    return []


def nodes(node: object, *terms: str) -> list[Json]:
    return [value for value in values(node, *terms) if isinstance(value, dict)]


def texts(node: object, *terms: str) -> list[str]:
    found = (plain_text(text_at(v) or text_at(v, "@value")) for v in values(node, *terms))
    return [each for each in dict.fromkeys(found) if each]


def text(node: object, *terms: str) -> str:
    return next(iter(texts(node, *terms)), "")


def name_of(node: object) -> str:
    return text(node, "name", "prefLabel", "label", "languageCode")


def key_of(node: object) -> str:
    """An `@id` is only an identifier, and may be on another host. Its last segment is the key."""
    return unquote(text_at(node, "@id").rstrip("/").rpartition("/")[2])


def classes_of(node: Json) -> list[str]:
    named = node.get("@type")
    return [local_name(text_at(each)) for each in (named if isinstance(named, list) else [named])]


def local_name(term: str) -> str:
    return re.split("[#:/]", term)[-1]


def in_words(term: str) -> str:
    """`rico:hasOrHadSpouse` gives "has or had spouse"."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", local_name(term)).lower()
