"""From typed text to the query tree, within stated limits."""

import re

from index.errors import UsageError
from index.query.tree import EVERYTHING, NOTHING, Node
from index.query.words import read_words
from index.text.folding import words
lazy from index.query.syntax import read_syntax

MAX_LENGTH = 1000
MAX_NESTING = 20
MAX_EXPANDED_WORDS = 20
"""Each `word*` and `word~` walks the index's whole vocabulary."""

_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»＂", '"'))
_PLAIN_WORDS = re.compile(r"(?!.*\b(?:AND|OR|NOT)\b)[\w ]+")
"""Most queries hold no syntax, and need not wait for the parser to load or run."""


def parse(typed: str) -> Node:
    """Give the tree for a query. Only a query past the stated limits is refused."""
    if len(typed) > MAX_LENGTH:
        raise UsageError(f"The query is over {MAX_LENGTH:,} characters long. Use fewer words.")
    text = typed.translate(_QUOTES).strip()
    if text in {"", "*"}:
        return EVERYTHING
    if _PLAIN_WORDS.fullmatch(text):
        return read_words(text) if words(text) else NOTHING
    if _nesting(text) > MAX_NESTING:
        raise UsageError(f"The query nests brackets over {MAX_NESTING} deep. Use fewer.")
    if len(re.findall(r"\w(?:[*~]|\?+\w)", text)) > MAX_EXPANDED_WORDS:
        raise UsageError(f"The query has over {MAX_EXPANDED_WORDS} words with * or ~. Use fewer.")
    return read_syntax(text)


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
