"""One folding for catalogue text and for queries.

Folded text is words parted by spaces, so an engine needs only a whitespace tokenizer. Each
character folds on its own, which is what lets a match be traced back to the original text.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from itertools import accumulate, repeat

Span = tuple[int, int]

_APOSTROPHES = "'`´‘’‛′ʹʻʼʽʾʿ׳＇"

# Letters that Unicode does not decompose, and variants that people type for one another.
_LETTERS = {
    **dict(zip("łøđðħıŧŋĸƒəɛɔ", "loddhitnkfeeo", strict=True)),
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    **dict(zip("ѣѳѵіґ", "ефииг", strict=True)),
    **dict(zip("ٱىیةکہ", "اييهكه", strict=True)),
    "\N{ARABIC TATWEEL}": "",
    "\N{ZERO WIDTH SPACE}": " ",
    # Asomtavruli case-folds to Nuskhuri, which is read here as everyday Mkhedruli.
    **{chr(0x2D00 + n): chr(0x10D0 + n) for n in range(38)},
}

# Accents and vowel points that writers leave out. Indic vowel signs are letters, and stay.
_OPTIONAL_MARK = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u0610-\u06ed\u0711-\u074a\u08d3-\u08ff"
    "\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufb1e\ufe00-\ufe2f\U000e0100-\U000e01ef]"
)

# Scripts written without spaces (Thai, Lao, Myanmar, Khmer, CJK): each character is a word, and
# a run of them is searched as a phrase. Korean is among them since its particles join the word.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u30ff"
    "\u3100-\u312f\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
# Kana voicing marks, and Hangul vowels and finals, complete the character before them.
_COMPLETING = "[\u3099\u309a\u1160-\u11ff]"
_DETACHED = re.compile(f"(?: {_COMPLETING})+")


def _fold_decomposed(character: str) -> str:
    if character in _APOSTROPHES:
        return "'"
    if character in _LETTERS:
        return _LETTERS[character]
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Cf" or (category[0] == "M" and _OPTIONAL_MARK.match(character)):
        return ""
    if category[0] not in "LMN":
        return " "
    if re.match(_COMPLETING, character):
        return f"{character} "
    return f" {character} " if UNSPACED.match(character) else character


class _Characters(dict[int, str]):
    """Each code point's folding, worked out when it is first met."""

    def __init__(self) -> None:
        self.made_ascii: set[str] = set()

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in _APOSTROPHES:
            folded = "'"
        elif unicodedata.category(character) == "So":
            # Or "Kodak™" would become one word with "tm".
            folded = " "
        else:
            # Marks go before case folding, which would turn a Greek iota subscript into a letter.
            bare = "".join(
                part for part in unicodedata.normalize("NFKD", character) if _fold_decomposed(part)
            )
            folded = "".join(map(_fold_decomposed, unicodedata.normalize("NFKD", bare.casefold())))
        self[code] = folded
        if folded.isascii():
            self.made_ascii.add(character)
        return folded


_CHARACTERS = _Characters()
_ASCII_BYTES = bytes(range(128))
_FOLDED_BYTES = "".join(map(_CHARACTERS.__getitem__, range(128))).encode().ljust(256)
_FEW_CHARACTERS = 30


def _attach(match: re.Match[str]) -> str:
    return match[0].replace(" ", "").ljust(len(match[0]))


def _beyond_ascii(text: str) -> set[str]:
    return set(text.encode("utf-8", "replace").translate(None, _ASCII_BYTES).decode())


def fold_keeping_apostrophes(text: str) -> str:
    if not text.isascii():
        others = _beyond_ascii(text)
        if len(others) > _FEW_CHARACTERS or not others <= _CHARACTERS.made_ascii:
            return _DETACHED.sub(_attach, text.translate(_CHARACTERS))
        # Replacing a European text's few accented letters is ten times faster than translating.
        for character in others:
            text = text.replace(character, _CHARACTERS[ord(character)])
    return text.encode("utf-8", "replace").translate(_FOLDED_BYTES).decode()


def fold(text: str) -> str:
    """Drop case, accents and punctuation, leaving words parted by one or more spaces."""
    return fold_keeping_apostrophes(text).replace("'", " ")


def words(text: str) -> list[str]:
    return fold(text).split()


def searchable(text: str) -> str:
    """Fold text for an index: "Qur'an" is found as `qur an` and, added at the end, `quran`."""
    folded = fold_keeping_apostrophes(text)
    if "'" not in folded:
        return folded
    joined = [word.replace("'", "") for word in folded.split() if "'" in word.strip("'")]
    return " ".join([folded.replace("'", " "), *joined])


def trace_back(text: str, spans: list[Span]) -> list[Span]:
    """Turn spans of `fold(text)` into spans of the text, each with its last letter's marks."""
    if not spans or text.isascii():
        return spans
    lengths = {character: len(_CHARACTERS[ord(character)]) for character in _beyond_ascii(text)}
    if all(length == 1 for length in lengths.values()):
        return spans
    needed = text if 0 in lengths.values() else text[: max(end for _, end in spans) + 1]
    ends = list(accumulate(map(lengths.get, needed, repeat(1))))
    traced = []
    for start, end in spans:
        after = bisect_right(ends, ends[bisect_left(ends, end)])
        while after < len(text) and re.match(_COMPLETING, _CHARACTERS[ord(text[after])]):
            after += 1
        traced.append((bisect_right(ends, start), after))
    return traced
