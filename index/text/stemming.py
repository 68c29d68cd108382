"""Stems of folded words, by Snowball.

A stem carries its stemmer's code (`en:harbour`), so a query's German stem meets only German
records. Latin-script words follow the record's language; other scripts have one stemmer each.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from index.text.folding import fold

UNSTEMMED = "xx"

_LATIN = {
    "en": "english", "de": "german", "fr": "french", "es": "spanish", "it": "italian",
    "pt": "portuguese", "nl": "dutch", "sv": "swedish", "da": "danish", "no": "norwegian",
    "fi": "finnish", "hu": "hungarian", "ro": "romanian", "tr": "turkish",
}  # fmt: skip
_SNOWBALL = {**_LATIN, "el": "greek", "ru": "russian", "ar": "arabic", "ta": "tamil"}
_SCRIPTS = (
    ("\u0370", "\u03ff", "el"),
    ("\u0400", "\u052f", "ru"),
    ("\u0600", "\u06ff", "ar"),
    ("\u0b80", "\u0bff", "ta"),
    ("\u10d0", "\u10ff", "ka"),
)
LATIN_STEMMERS = (*_LATIN, UNSTEMMED)

# In records of these languages, Latin-script words are mostly the cataloguer's English.
_CATALOGUED_IN_ENGLISH = "ar bg el fa he hi hy ja ka ko ru ta th uk ur yi zh mul und zxx".split()  # noqa: SIM905
_STEMMER_OF_LANGUAGE = {
    **{code: code for code in _LATIN},
    "nb": "no",
    "nn": "no",
    **dict.fromkeys(_CATALOGUED_IN_ENGLISH, "en"),
}

# Snowball knows these endings only with the marks that folding took off.
_MARKED_ENDINGS = {
    "es": {"cion": "ción"},
    "pt": {"cao": "ção", "coes": "ções"},
    "fr": {"ee": "e", "ees": "es", "ite": "ité", "ites": "ités"},
    "it": {"ita": "ità"},
    "ru": {"ыи": "ый", "ии": "ий", "ои": "ой", "еи": "ей"},
    "ar": {"ه": "ة"},
}

# Snowball has no Georgian: take off the plural, a case ending and a postposition.
_GEORGIAN_ENDING = re.compile(
    "(?<=...)(?:ებ)?(?:ისთვის|ისგან|იდან|ამდე|[აეი]?(?:სთან|ში|ზე|ს|მა?)|ისა|ით|ად|[აეი])$"
)

_REMEMBERED_WORDS = 150_000


def stemmer_for(languages: Sequence[str]) -> str:
    """Choose the stemmer for a record's Latin-script words. With no language, it is English."""
    for language in languages:
        if language in _STEMMER_OF_LANGUAGE:
            return _STEMMER_OF_LANGUAGE[language]
    return UNSTEMMED if languages else "en"


@cache
def _algorithm(stemmer: str) -> Callable[[str], str]:
    if stemmer == UNSTEMMED:
        return str
    if stemmer == "ka":
        return lambda word: _GEORGIAN_ENDING.sub("", word, count=1)

    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(_SNOWBALL[stemmer]))
    analyzer = builder.build()
    marked = _MARKED_ENDINGS.get(stemmer, {})
    endings = tuple(marked)

    def stem(word: str) -> str:
        if word.endswith(endings):
            ending = next(filter(word.endswith, endings))
            word = word.removesuffix(ending) + marked[ending]
        found = analyzer.analyze(word)[0]
        return found if found.isascii() else fold(found)

    return stem


def _stemmer_of_word(word: str, latin: str) -> str:
    initial = word[0]
    if "a" <= initial < "\u0370":
        return latin
    return next((code for low, high, code in _SCRIPTS if low <= initial <= high), UNSTEMMED)


class _Stems(dict[str, str]):
    """Words repeat so much that remembering their stems is several times faster than stemming."""

    def __init__(self, latin: str) -> None:
        self._latin = latin

    def __missing__(self, word: str) -> str:
        if len(self) % 1024 == 0 and sum(map(len, _STEMS.values())) > _REMEMBERED_WORDS:
            for stems in _STEMS.values():
                stems.clear()
        stemmer = _stemmer_of_word(word, self._latin)
        stem = self[word] = f"{stemmer}:{_algorithm(stemmer)(word)}"
        return stem


_STEMS = {stemmer: _Stems(stemmer) for stemmer in LATIN_STEMMERS}


def stem_all(folded_words: Iterable[str], stemmer: str) -> Iterable[str]:
    """The stems to index for the words of one record. `stemmer` comes from `stemmer_for`."""
    return map(_STEMS[stemmer].__getitem__, folded_words)


def stem(folded_word: str, stemmer: str) -> str:
    return _STEMS[stemmer][folded_word]


def possible_stems(folded_word: str, stemmers: Iterable[str] = LATIN_STEMMERS) -> set[str]:
    """The stems to look for, since a query does not say which language it is in."""
    return {_STEMS[stemmer][folded_word] for stemmer in stemmers}


def shared_beginning(stem: str) -> str:
    """What the forms of a stem begin with. Stemmers may change its last letter: city, citi."""
    letters = stem.partition(":")[2]
    return letters[:-1] if len(letters) > 3 else letters
