"""Read typed text with Whoosh's parser. Whatever is not well-formed syntax is searched as text."""

# Whoosh's plugins have no annotations, and not all of them descend from its `Plugin`.
# mypy: disable-error-code="no-untyped-call, list-item"

import re

from whoosh.qparser import plugins, syntax
from whoosh.qparser.default import QueryParser

from index.errors import UsageError
from index.query.tree import (
    EVERYTHING,
    NOTHING,
    Fuzzy,
    Node,
    Not,
    Phrase,
    Prefix,
    Word,
    all_of,
    any_of,
)
from index.text.folding import UNSPACED, fold_keeping_apostrophes, words

MAX_LENGTH = 1000
MAX_NESTING = 20
MAX_EXPANDED_WORDS = 20
"""Each `word*` and `word~` walks the index's whole vocabulary."""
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

_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»＂", '"'))
_PLAIN_WORDS = re.compile(r"(?!.*\b(?:AND|OR|NOT)\b)[\w ]+")
"""Most queries hold no syntax, and need no parser."""
_WORD_END = r"(?=[\s)]|$)"
# Between characters of an unspaced script, these part phrases as a space would.
_CLAUSE_MARKS = re.compile("[、。，；：！？・《》〈〉「」『』（）【】]")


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


def parse(typed: str) -> Node:
    """Give the tree for a query. Only a query past the stated limits is refused."""
    if len(typed) > MAX_LENGTH:
        raise UsageError(f"The query is over {MAX_LENGTH:,} characters long. Use fewer words.")
    text = typed.translate(_QUOTES).strip()
    if text in {"", "*"}:
        return EVERYTHING
    if _PLAIN_WORDS.fullmatch(text):
        return all_of(_plain(word, None) for word in text.split()) if words(text) else NOTHING
    if _nesting(text) > MAX_NESTING:
        raise UsageError(f"The query nests brackets over {MAX_NESTING} deep. Use fewer.")
    if len(re.findall(r"\w[*~]", text)) > MAX_EXPANDED_WORDS:
        raise UsageError(f"The query has over {MAX_EXPANDED_WORDS} words with * or ~. Use fewer.")
    return _convert(_PARSER.process(text), text) or NOTHING


def _nesting(text: str) -> int:
    """How deep the brackets that close go. One left open is only text."""
    heights = [0]
    for bracket in re.findall("[()]", text):
        if bracket == "(":
            heights.append(0)
        elif len(heights) > 1:
            closed = heights.pop() + 1
            heights[-1] = max(heights[-1], closed)
    return max(heights)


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
    return all_of(_plain(clause, field) for clause in _CLAUSE_MARKS.split(node.text))


def _plain(text: str, field: str | None) -> Node:
    """Read text that has no spaces but may hold several words: `12/4-b`, `sea-wall`, `l'eau`."""
    folded = fold_keeping_apostrophes(text)
    parts = folded.replace("'", " ").split()
    if len(parts) > 1 and (UNSPACED.search(folded) or re.search("[0-9]", folded)):
        return Phrase(tuple(parts), field)
    return all_of(_word(word, field) for word in folded.split() if word.strip("'"))


def _word(folded: str, field: str | None) -> Node:
    parts = tuple(folded.replace("'", " ").split())
    joined = Word("".join(parts), field)
    return joined if len(parts) == 1 else any_of([Phrase(parts, field), joined])
