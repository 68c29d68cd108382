"""Read a query's syntax with Whoosh. Whatever is not well-formed is searched as text."""

# Whoosh's plugins have no annotations, and not all of them descend from its `Plugin`.
# mypy: disable-error-code="no-untyped-call, list-item"

import re

from whoosh.qparser import plugins, syntax
from whoosh.qparser.default import QueryParser

from index.dates import read_years
from index.query.tree import (
    NOTHING,
    Fuzzy,
    Node,
    Not,
    Phrase,
    Prefix,
    all_of,
    any_of,
    dated,
)
from index.query.words import read_words
from index.text.folding import UNSPACED, words

MAX_SLOP = 100

FIELDS = {
    "title": "title",
    "creator": "names",
    "author": "names",
    "name": "names",
    "subject": "subjects",
    "place": "subjects",
    "description": "description",
    "reference": "reference",
    "collection": "collections",
}
"""What may be typed before a colon, and the field that it stands for."""

_DATE_FIELDS = ("date", "year")
_NAMED = f"(?ai:{'|'.join(FIELDS)}):(?=[^\\s:])|(?ai:{'|'.join(_DATE_FIELDS)}):(?=[0-9]{{3}})"
_FIELD_THEN_SPACE = re.compile(rf"(?<![^\s(])({'|'.join([*FIELDS, *_DATE_FIELDS])}): +")

_WORD_END = r"(?=[\s)]|$)"
_INNER_WILDCARD = re.compile(r"([^\W_]+)(\?{1,2}|\*)([^\W_]+)(\*?)")
# More letters could pass Tantivy's limit on a pattern's states.
_LONGEST_START = 40
_LONGEST_ENDING = 12

# "Umweltschutz und -politik" shortens a compound, and excludes nothing.
_JOINERS = (
    "[,&/-]",
    *(rf"\b{word}" for word in ["and", "or", "und", "oder", "en", "of", "og", "och", "ja"]),
)
_AFTER_NO_JOINER = "".join(rf"(?<!{joiner}\s)" for joiner in _JOINERS)
_MINUS = rf'(?:^(?=\S+\s)|(?<=\s){_AFTER_NO_JOINER})-(?=[^\W\d_]|["(])'


class _Fuzziness(plugins.FuzzyTermPlugin):
    expr = re.compile(rf"(?<=[^\s\d])~(?P<maxdist>[0-9])?(?P<prefix>){_WORD_END}")


class _Prefixes(plugins.PrefixPlugin):
    expr = rf'(?<![^\s(:-])(?P<text>[^\s*()":]+)[*]+{_WORD_END}'


_PARSER = QueryParser(
    None,
    None,
    plugins=[
        plugins.PhrasePlugin(r'"(?P<text>[^"]*)"(~(?P<slop>[0-9]{1,9}))?'),
        plugins.GroupPlugin(),
        plugins.OperatorsPlugin(
            Not=rf"(?<![^\s()])NOT(?=\s)|{_MINUS}", AndNot=None, AndMaybe=None, Require=None
        ),
        plugins.FieldsPlugin(rf"(?:(?<![^\s(])|(?<=-)(?<!\S-))(?={_NAMED})(?P<text>\w+):"),
        _Prefixes(),
        _Fuzziness(),
    ],
)


def read_syntax(text: str) -> Node:
    # A pasted title may hold "place: ", but it does not start with a small letter.
    if _FIELD_THEN_SPACE.match(text):
        text = _FIELD_THEN_SPACE.sub(r"\1:", text)
    return _convert(_PARSER.process(text), text) or NOTHING


def _convert(node: syntax.SyntaxNode, text: str) -> Node | None:
    """Give None for a part with no words in it, such as a dash."""
    if isinstance(node, syntax.GroupNode):
        parts = [part for child in node if (part := _convert(child, text))]
        if not parts:
            return None
        if isinstance(node, syntax.NotGroup):
            return Not(parts[0])
        return any_of(parts) if isinstance(node, syntax.OrGroup) else all_of(parts)
    if not isinstance(node, syntax.TextNode):
        return None
    named = (node.fieldname or "").lower()
    if named in _DATE_FIELDS and (years := read_years(node.text)):
        return dated(*years)
    field = FIELDS.get(named)
    folded = words(node.text)
    if not folded:
        return None
    if isinstance(node, plugins.PhrasePlugin.PhraseNode):
        slop = 0 if text[node.endchar - 1] == '"' else min(node.slop, MAX_SLOP)
        return Phrase(tuple(folded), field, slop)
    starred = "*" if isinstance(node, _Prefixes.PrefixNode) else ""
    if wildcard := _with_inner_wildcard(node.text + starred, field):
        return wildcard
    *head, last = folded
    before = [Phrase(tuple(head), field)] if head else []
    if starred and not UNSPACED.match(last):
        return all_of([*before, Prefix(last, field)])
    if isinstance(node, _Fuzziness.FuzzyTermNode) and not UNSPACED.match(last):
        return all_of([*before, Fuzzy(last, field, min(node.maxdist, 2))])
    return read_words(node.text, field)


def _with_inner_wildcard(text: str, field: str | None) -> Prefix | None:
    """Read `wom?n` and `colo*r`."""
    found = _INNER_WILDCARD.fullmatch(text)
    if not found or UNSPACED.search(text):
        return None
    start, end = ("".join(words(found[group])) for group in (1, 3))
    fits = 0 < len(start) <= _LONGEST_START and len(end) <= _LONGEST_ENDING
    return Prefix(start, field, found[2] + end + found[4]) if fits else None
