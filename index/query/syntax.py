"""Read a query's syntax with Whoosh. Whatever is not well-formed is searched as text."""

# Whoosh's plugins have no annotations, and not all of them descend from its `Plugin`.
# mypy: disable-error-code="no-untyped-call, list-item"

import re

from whoosh.qparser import plugins, syntax
from whoosh.qparser.default import QueryParser

from index.query.tree import (
    NOTHING,
    Fuzzy,
    Node,
    Not,
    Phrase,
    Prefix,
    all_of,
    any_of,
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

_WORD_END = r"(?=[\s)]|$)"


class _Fuzziness(plugins.FuzzyTermPlugin):
    expr = re.compile(rf"(?<=[^\s\d])~(?P<maxdist>[0-9])?(?P<prefix>){_WORD_END}")


class _Prefixes(plugins.PrefixPlugin):
    expr = rf'(?<![^\s(:])(?P<text>[^\s*()":]+)[*]+{_WORD_END}'


_PARSER = QueryParser(
    None,
    None,
    plugins=[
        plugins.PhrasePlugin(r'"(?P<text>[^"]*)"(~(?P<slop>[0-9]{1,9}))?'),
        plugins.GroupPlugin(),
        plugins.FieldsPlugin(rf"(?<![^\s(])(?P<text>(?ai:{'|'.join(FIELDS)})):(?=[^\s:])"),
        _Prefixes(),
        _Fuzziness(),
        plugins.OperatorsPlugin(AndNot=None, AndMaybe=None, Require=None),
    ],
)


def read_syntax(text: str) -> Node:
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
    field = FIELDS[node.fieldname.lower()] if node.fieldname else None
    folded = words(node.text)
    if not folded:
        return None
    if isinstance(node, plugins.PhrasePlugin.PhraseNode):
        slop = 0 if text[node.endchar - 1] == '"' else min(node.slop, MAX_SLOP)
        return Phrase(tuple(folded), field, slop)
    *head, last = folded
    before = [Phrase(tuple(head), field)] if head else []
    if isinstance(node, _Prefixes.PrefixNode) and not UNSPACED.match(last):
        return all_of([*before, Prefix(last, field)])
    if isinstance(node, _Fuzziness.FuzzyTermNode) and not UNSPACED.match(last):
        return all_of([*before, Fuzzy(last, field, min(node.maxdist, 2))])
    return read_words(node.text, field)
