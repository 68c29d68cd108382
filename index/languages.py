"""Read the languages that a catalogue names as ISO 639 codes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

# The tables take a tenth of a second to load, which most commands never need.
lazy from iso639 import Lang, iter_langs
lazy from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

_LONGEST_CACHED = 200
_LONGEST_NAME = 40

_NO_ONE_LANGUAGE = re.compile(
    r"|und|mul|zxx|mis|n/a|none|null|others?|unknown|undetermined|various|not applicable"
    r"|multiple(?: languages)?|multilingual|no linguistic content|uncoded languages"
    r"|latn|cyrl|grek|hebr|hans|hant|jpan|geor|armn|deva|[\w ]+ (?:script|alphabet)"
)
_SEPARATOR = re.compile(r"[;,|/&+]|\band\b")
_ADDRESS = re.compile(r"https?://[^\s;,]*[/=#]([a-z]{2,3})(?:\.html|/)?(?![^\s;,])", re.IGNORECASE)
_TAG = re.compile(r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))+(?:\.utf-?8)?")
_QUALIFIER = re.compile(r" ?\([^()]*\)$")
_PROSE = re.compile(r"\b(?:in|some|mostly|mainly|chiefly|primarily|also)\b", re.IGNORECASE)
_NAME_IN_PROSE = re.compile(r"(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)?")

# Each search reads its hits' languages, and these spare most searches the loading of the tables.
_COMMON = {
    "ar": ("Arabic", "ara"),
    "de": ("German", "deu", "ger"),
    "en": ("English", "eng"),
    "es": ("Spanish", "spa"),
    "fr": ("French", "fra", "fre"),
    "it": ("Italian", "ita"),
    "ja": ("Japanese", "jpn"),
    "nl": ("Dutch", "nld", "dut"),
    "pl": ("Polish", "pol"),
    "pt": ("Portuguese", "por"),
    "ru": ("Russian", "rus"),
    "zh": ("Chinese", "zho", "chi"),
}
_COMMON_CODES = {
    spelling.lower(): code for code, others in _COMMON.items() for spelling in (code, *others)
}

# Names that catalogues use and ISO's English lists lack.
_OTHER_NAMES = {
    "greek": "el",
    "farsi": "fa",
    "deutsch": "de",
    "englisch": "en",
    "français": "fr",
    "anglais": "en",
    "español": "es",
    "inglés": "en",
    "português": "pt",
    "italiano": "it",
    "nederlands": "nl",
    "polski": "pl",
    "svenska": "sv",
    "suomi": "fi",
    "русский": "ru",
    "ქართული": "ka",
    "العربية": "ar",
    "中文": "zh",
    "日本語": "ja",
}


def read_languages(values: Sequence[str]) -> tuple[str, ...]:
    """Give each language once: its ISO 639-1 code, else its three-letter code, else as written."""
    if len(values) == 1 and len(values[0]) <= _LONGEST_CACHED:
        return _read_cached(values[0])
    found = (_read_cached(v) if len(v) <= _LONGEST_CACHED else _read(v) for v in values)
    return tuple(dict.fromkeys(code for codes in found for code in codes))


@lru_cache(maxsize=1024)
def language_name(code: str) -> str:
    """Give the English name of a code from `read_languages`. Anything else comes back as it is."""
    if code in _COMMON:
        return _COMMON[code][0]
    language = _by_code(code)
    if language is None:
        return code
    return "Greek" if code == "el" else _QUALIFIER.sub("", language.name)


@lru_cache(maxsize=1024)
def three_letter_code(code: str) -> str | None:
    """Give the ISO 639-3 code (639-5 for a family) for a code from `read_languages`, or None."""
    language = _by_code(code)
    return (language.pt3 or language.pt5 or language.pt2t) if language else None


def _read(value: str) -> tuple[str, ...]:
    value = " ".join(_ADDRESS.sub(r"\1", value[:2000]).split())
    # Some names hold a comma: "Greek, Modern (1453-)".
    if ";" not in value and (code := _code(value.rstrip("."))):
        return (code,)
    parts = [value] if "://" in value or value.lower() == "n/a" else _SEPARATOR.split(value)
    return tuple(dict.fromkeys(code for part in parts for code in _read_part(part.strip(" ."))))


_read_cached = lru_cache(maxsize=4096)(_read)


def _read_part(part: str) -> Iterator[str]:
    if _NO_ONE_LANGUAGE.fullmatch(part.lower()):
        return
    words = part.split()
    if code := _code(part):
        yield code
    elif all(listed := [_common_code(word) for word in words]):
        yield from filter(None, listed)
    elif named := _named_in_prose(part):
        yield from named
    elif len(part) <= _LONGEST_NAME or "://" in part:
        yield part


def _named_in_prose(text: str) -> list[str]:
    """Find the languages in a phrase such as "Sound recordings in Pennsylvania German"."""
    if not _PROSE.search(text):
        return []
    names = _NAME_IN_PROSE.findall(text)
    return [code for name in names if len(name) > 3 and (code := _code(name))]


def _common_code(word: str) -> str | None:
    """Most short words are some language's code, so a list trusts only well-known languages."""
    code = _code(word) if len(word) <= 3 else None
    return code if code and len(code) == 2 else None


def _code(text: str) -> str | None:
    if text == "Ga":  # The language of Accra, where "ga" is Irish.
        return "gaa"
    text = text.lower()
    if len(text) > 2 * _LONGEST_NAME or _NO_ONE_LANGUAGE.fullmatch(text):
        return None
    if tag := _TAG.fullmatch(text):
        text = tag[1]
    if text in _COMMON_CODES:
        return _COMMON_CODES[text]
    if language := _by_code(text):
        return _shortest_code(language)
    if text in _OTHER_NAMES:
        return _OTHER_NAMES[text]
    if len(text) <= 3:
        return None
    # "English (United States)", but not "English (Old)", which is another language.
    country = re.sub(r" \((?:united \w+|u\.?[sk]\.?|brasil|brazil|canada)\)$", "", text)
    return _codes_by_name().get(country)


def _by_code(code: str) -> Lang | None:
    if len(code) not in {2, 3} or not code.islower():
        return None
    try:
        return Lang(code)
    except DeprecatedLanguageValue as retired:
        return _by_code(retired.change_to)
    except InvalidLanguageValue:
        return None


def _shortest_code(language: Lang) -> str:
    return language.pt1 or language.pt3 or language.pt5 or language.pt2t


@cache
def _codes_by_name() -> dict[str, str]:
    codes: dict[str, str] = {}
    # Where languages share a name, the best known comes last and so keeps it.
    for language in sorted(iter_langs(), key=lambda language: bool(language.pt1)):
        names = [language.name, *language.other_names()]
        if language.pt1:
            names.append(_QUALIFIER.sub("", language.name))
        codes.update(dict.fromkeys(map(str.lower, names), _shortest_code(language)))
    return codes
