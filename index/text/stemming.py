"""Stems of folded words, mostly by Snowball.

Latin-script words follow their record's language; every other script has one stemmer. On Tantivy,
nothing is stemmed while indexing: a search looks through its words for those that share a stem.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

lazy from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from index.text.folding import fold

UNSTEMMED = "none"

_UNINFLECTED = {"the", "and", "for", "with", "from", "der", "die", "das", "des", "und", "von"}
"""These are so common in titles that looking for their forms would slow many searches."""

_LATIN = {
    "en": "english", "de": "german", "fr": "french", "es": "spanish", "it": "italian",
    "pt": "portuguese", "nl": "dutch", "sv": "swedish", "da": "danish", "no": "norwegian",
    "fi": "finnish", "hu": "hungarian", "ro": "romanian", "tr": "turkish",
}  # fmt: skip
_SNOWBALL = {**_LATIN, "el": "greek", "ru": "russian", "ta": "tamil"}
_SCRIPTS = (
    ("\u0370", "\u03ff", "el"),
    ("\u0400", "\u052f", "ru"),
    ("\u0600", "\u06ff", "ar"),
    ("\u0b80", "\u0bff", "ta"),
    ("\u10d0", "\u10ff", "ka"),
)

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
}

# Articles, with the particles that Arabic writes before them as part of the next word.
_ARABIC_ARTICLES = ("ال", "وال", "بال", "كال", "فال", "لل", "ولل")

# Snowball has no Georgian, and its Arabic stems a word with an article unlike one without.
_WITHOUT_AFFIXES = {
    "ka": re.compile(
        "(.{3,}?)(?:ებ)?(?:ისთვის|ისგან|იდან|ამდე|[აეი]?(?:სთან|ში|ზე|ს|მა?)|ისა|ით|ად|[აეი])?"
    ),
    "ar": re.compile(f"(?:{'|'.join(_ARABIC_ARTICLES)})?(.{{3,}}?)(?:ها|ان|ات|ون|ين|يه|ه|ي)?"),
}

_SHORTEST_STEM = 3
LONGEST_ENDING = 8
STEMMERS = tuple(_LATIN)
"""Those that a record can have, besides `UNSTEMMED`."""


def stemmer_for(languages: Sequence[str]) -> str:
    """Choose the stemmer for a record's Latin-script words. With no language, it is English."""
    for language in languages:
        if language in _STEMMER_OF_LANGUAGE:
            return _STEMMER_OF_LANGUAGE[language]
    return UNSTEMMED if languages else "en"


def stemmer_of_script(folded_word: str) -> str | None:
    """Give None for a Latin-script word, whose stemmer is its record's."""
    initial = folded_word[0]
    if "a" <= initial < "\u0370":
        return None
    return next((code for low, high, code in _SCRIPTS if low <= initial <= high), UNSTEMMED)


@cache
def _algorithm(stemmer: str) -> Callable[[str], list[str]]:
    """Give a function from words parted by spaces to their stems."""
    if stemmer == UNSTEMMED:
        return str.split
    if pattern := _WITHOUT_AFFIXES.get(stemmer):
        return lambda text: [
            match[1] if (match := pattern.fullmatch(word)) else word for word in text.split()
        ]

    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    analyzer = builder.filter(Filter.stemmer(_SNOWBALL[stemmer])).build()
    marked = _MARKED_ENDINGS.get(stemmer, {})

    def stems(text: str) -> list[str]:
        text += " "
        for bare, ending in marked.items():
            text = text.replace(f"{bare} ", f"{ending} ")
        return [stem if stem.isascii() else fold(stem) for stem in analyzer.analyze(text)]

    return stems


@lru_cache(maxsize=20_000)
def stem(folded_word: str, stemmer: str) -> str:
    """`stemmer` is the record's. A word whose stem would be too short to trust is left whole."""
    [found] = _algorithm(stemmer_of_script(folded_word) or stemmer)(folded_word)
    return found if len(found) >= _SHORTEST_STEM else folded_word


def root(folded_word: str, stemmer: str) -> str:
    """The letters that all of a word's forms hold. A stem's last may vary: city, cities."""
    found = stem(folded_word, stemmer)
    varies = found[-1] in "eil" or (stemmer_of_script(folded_word) or stemmer) in {"tr", "el"}
    return found[:-1] if varies and len(found) > _SHORTEST_STEM else found


def beginnings(folded_word: str, stemmer: str) -> tuple[str, ...]:
    """What a word's other forms may begin with. Nothing, if it can have no others."""
    stemmer = stemmer_of_script(folded_word) or stemmer
    if stemmer == UNSTEMMED or len(folded_word) < _SHORTEST_STEM or folded_word in _UNINFLECTED:
        return ()
    return _beginnings(folded_word, stemmer)


def _beginnings(folded_word: str, stemmer: str) -> tuple[str, ...]:
    letters = root(folded_word, stemmer)
    if stemmer != "ar":
        return (letters,)
    return (letters, *(article + letters for article in _ARABIC_ARTICLES))


def stem_to_index(folded_word: str, stemmer: str) -> str | None:
    """For an engine that stems while indexing: the stem of the words that this one is a form of."""
    stemmer = stemmer_of_script(folded_word) or stemmer
    if stemmer == UNSTEMMED:
        return None
    prefixes = _beginnings(folded_word, stemmer)
    longest = max(map(len, prefixes)) + LONGEST_ENDING
    alike = len(folded_word) <= longest and folded_word.startswith(prefixes)
    return stem(folded_word, stemmer) if alike else None


def forms_among(candidates: Sequence[str], folded_word: str, stemmer: str) -> list[str]:
    """The candidates that share a word's stem."""
    wanted = stem(folded_word, stemmer)
    stems = _algorithm(stemmer_of_script(folded_word) or stemmer)(" ".join(candidates))
    return [form for form, found in zip(candidates, stems, strict=True) if found == wanted]
