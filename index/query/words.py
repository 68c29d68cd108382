"""Read text that has no syntax in it."""

import re

from index.query.tree import Node, Phrase, Prefix, Word, all_of, any_of
from index.text.folding import UNSPACED, fold_keeping_apostrophes, words

# Between characters of an unspaced script, these part phrases as a space would.
_CLAUSE_MARKS = re.compile("[、。，；：！？・《》〈〉「」『』（）【】]")
_INITIALS = r"(?:[^\W\d_]\.[ -]?){1,4}"
_SURNAME = r"[^\W\d_][\w'’-]+"
_NAME = re.compile(rf"({_INITIALS})({_SURNAME})|({_SURNAME}),? ({_INITIALS})")


def read_name(text: str) -> Node | None:
    """Read `J.M.W. Turner` or `Turner, J. M. W.` as a name whose forenames are spelt out."""
    if not (name := _NAME.fullmatch(text)):
        return None
    surname, initials = name[2] or name[3], tuple(words(name[1] or name[4]))
    # The surname would stand in for such an initial, and "S. Smith" would find every Smith.
    if any(word.startswith(initials) for word in words(surname)):
        return None
    return all_of([read_words(surname, "names"), *(Prefix(start, "names") for start in initials)])


def read_words(text: str, field: str | None = None) -> Node:
    return all_of(_plain(part, field) for part in _CLAUSE_MARKS.sub(" ", text).split())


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
