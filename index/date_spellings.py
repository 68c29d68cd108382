"""The many ways in which catalogues spell a date. Call them through `index.dates`."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

LATEST_YEAR = 2100

Span = tuple[int | None, int | None]


class _Mention(NamedTuple):
    """One year, decade or century, and where the text has it."""

    first: int
    last: int
    begins: int
    ends: int


_ADDRESS = re.compile(r"\b(?:info:|https?://)\S*")
_TIME = r"[t ]\d\d:\d\d[\d:.]{0,13}(?:z|[+-]\d\d:?\d\d)?"
_TIMESTAMP = re.compile(rf"(\d{{4}}-\d\d-\d\d){_TIME}")
_ISO_BEFORE_COMMON_ERA = re.compile(r"(?<![^/])-(0\d{3})(?:-\d\d){0,2}\b")
_DASHES = str.maketrans("‐‑−‒—―〜’", "---––––'")

# What happened to the work after it was made.
_LATER_EVENT = re.compile(
    r"\b(?:(?:re[-–]?)?(?:printed|print|cast|published|issued|constructed|worked|painted|made"
    r"|produced|fabricated|assembled|created|mastered)|exhibited|engraved|enlarged|editioned"
    r"|replica|reconstruction|this version|restored|digiti[sz]ed|scanned|copied|transferred)\b"
)
_CORRECTION = re.compile(r"\bi\. ?e\b")

_PART = r"(?:(?P<part>early|mid|late|(?:first|second|1st|2nd)\shalf)(?:\sof)?(?:\sthe)?[ -]?)?"
_PERCENT_OF_PERIOD = {
    None: (0, 99),
    "early": (0, 33),
    "mid": (34, 66),
    "late": (67, 99),
    "first half": (0, 49),
    "1st half": (0, 49),
    "second half": (50, 99),
    "2nd half": (50, 99),
}
_YEAR = re.compile(
    rf"""{_PART}(?<!\d)(?:
      (?P<compact>[12]\d{{3}})(?:0\d|1[0-2])[0-3]\d(?!\d)
    | (?P<round>[12]\d\d0)(?:'?s\b|er\b|-tal|-lu[kv]|年代)
      (?:[-–/](?P<until>\d0)'?s\b)?
    | (?P<year>[012]\d{{3}})(?!\d)
      (?:
          -(?:\d\d?|mm|xx|uu|\?\?)-(?:\d\d?|dd|xx|uu|\?\?)(?!\d)
        | -\?\?
        # A short end, unless it is the day or month that opens a second date.
        | \??(?P<joint>[ ]?[-–/][ ]?|[ ]or[ ])(?:c\.[ ]?|[?\[])?
          (?P<short>\d\d?)(?!\d)(?P<decade>'?s\b)?
          (?![./-]\d|\w{{0,2}}\.?[ ](?:de[ ])?[^\W\d]{{3,12}}\.?,?[ ](?:de[ ])?\d{{4}})
      )?
    | (?<![-–/.])(?P<stem>[12]\d\d(?=[-–?ux_*])|(?:1\d|20)(?=[-–?ux_]{{2}}|-\??(?:\]|$)))
      [-–?ux_*]{{1,2}}(?!\w)
    )""",
    re.VERBOSE,
)
_LOOSE = re.compile(r"(?:\[|\bc\.?|\bca\.?|circa) ?$")

_CENTURY_WORD = re.compile(
    r"centur|\bcent\b|\d(?:st|nd|rd|th) c\b|\bc\d\d(?:th)?\b|jahrh|\bjh|si[eè]cle|siglo|s[eé]c[ou]l"
    r"|\bs[eé]c\.|\bs\. ?[xvi]|eeuw|wiek|\bвек|\bвв?\.|世[纪紀]"
)
_ORDINAL = re.compile(
    rf"{_PART}(?<![\d])(?:(?P<number>[12]?\d)(?!\d)(?! half|st half|nd half)"
    r"|\b(?P<roman>x{1,2}(?:ix|iv|v?i{0,3})|ix|iv|vi{0,3}|i{1,3})(?:e|er|[eè]me)?\b)"
)
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_SPELT_ORDINALS = {
    word: f"{number}th"
    for number, word in enumerate(
        "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth "  # noqa: SIM905
        "eighteenth nineteenth twentieth twenty-first".split(),
        start=10,
    )
}
_SPELT_ORDINAL = re.compile("|".join(_SPELT_ORDINALS))

_BEFORE_COMMON_ERA = re.compile(r"(?<![a-z])(?:b\.? ?c\b|bce\b|v\. ?chr|av\. ?j)")
_COMMON_ERA = re.compile(r"(?<![a-z])(?:a\.? ?d\b|c\.?e\b|n\. ?chr)")
_NUMBER = re.compile(r"(?<!\d)\d{1,6}(?!\d)")
_EARLY_YEARS = re.compile(r"\[?(?:ca?\.? ?|circa )?\d{3}(?: ?[-–/] ?\d{3,4})?\]?\.?")

_HIJRI = re.compile(r"\d[ \[?-]{0,3}(?:a\.? ?h\b|h\b|hijr|ه)|\ba\.?h\.? ?\d")
_GLOSS = re.compile(r"[^-–=\[]*[=\[].*")
# Each era's year zero, for the calendars that name their era before the number.
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_ERAS |= {"民國": 1911, "民国": 1911, "พ.ศ.": -543}
_ERA_YEAR = re.compile(rf"({'|'.join(map(re.escape, _ERAS))}) ?(\d{{1,4}}|元)(?!\d)")

_MONTH = r"(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_ABOUT = rf"(?:[ \[?-]|c\.|ca\.|circa|the)*(?:\d\d? )?(?:{_MONTH} )?(?:\d\d?,? )?$"
_OPEN_START = re.compile(
    rf"(?:(?<!not )\b(?:before|pre|prior to|until|up to|ante|vor|bis|avant|antes de)|not after)"
    rf"{_ABOUT}|^[ \[]*(?:[?u]+ ?[-–/]|[-–]|\.\./?|/)[ \[]*$"
)
_OPEN_FROM = re.compile(
    rf"(?:(?<!not )\b(?:after|post|since|nach|seit|ab|apr[eè]s|depuis|desde)|not before){_ABOUT}"
)
_OPEN_END = re.compile(
    r"(?:(?<!-)[-–/]|\.\.)[ \]?)>.]*$|(?:[-–/]|\bto) ?\[?(?:9999|uuuu|present|date|now|ongoing)"
    r"|onward|(?:or|and) (?:later|after)"
)


def read_span(text: str) -> Span | None:
    """Give the first and last year, with None for an open end."""
    text = _tidy(text)
    if _TIMESTAMP.search(text):
        # A time of day marks a deposit, so any other date beside it is the work's own.
        return read_span(_TIMESTAMP.sub(" ", text)) or _read_tidy(_TIMESTAMP.sub(r"\1 ", text))
    return _read_tidy(text)


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_DASHES)
        text = re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
        text = _ERA_YEAR.sub(_gregorian_of_era, text)
    text = _ISO_BEFORE_COMMON_ERA.sub(r"\1 bc", text)
    return " ".join(_ADDRESS.sub(" ", text.lower()).split())


def _gregorian_of_era(match: re.Match[str]) -> str:
    return f" {_ERAS[match[1]] + int(match[2].replace('元', '1'))}"


def _read_tidy(text: str) -> Span | None:
    mentions = _mentions(text)
    if not mentions:
        return None
    if event := _LATER_EVENT.search(text, mentions[0].ends):
        text = text[: event.start()]
        mentions = [mention for mention in mentions if mention.begins < event.start()]
    mentions = _gregorian(text, mentions)
    if correction := _CORRECTION.search(text):
        mentions = _corrected(mentions, correction.start())

    start = min(mention.first for mention in mentions)
    end = max(mention.last for mention in mentions)
    lead = text[max(0, mentions[0].begins - 40) : mentions[0].begins]
    tail = text[mentions[-1].ends : mentions[-1].ends + 40]
    if _OPEN_START.search(lead) or tail.startswith(" or earlier"):
        return None, end
    # "After 1945, before 1950" is closed at both ends.
    if _OPEN_END.search(tail) or (len(mentions) == 1 and _OPEN_FROM.search(lead)):
        return start, None
    return start, end


def _mentions(text: str) -> list[_Mention]:
    if _CENTURY_WORD.search(text):
        spelt = _SPELT_ORDINAL.sub(lambda word: _SPELT_ORDINALS[word[0]].ljust(len(word[0])), text)
        years = list(_years(text))
        # Beside a year, a bare number is more likely a day than a century.
        centuries = _centuries(spelt, ordinals_only=bool(years))
        return sorted([*years, *centuries], key=lambda mention: mention.begins)
    if _BEFORE_COMMON_ERA.search(text) or _EARLY_YEARS.fullmatch(text):
        return list(_ancient_years(text)) or list(_years(text))
    return list(_years(text)) or (list(_ancient_years(text)) if _COMMON_ERA.search(text) else [])


def _years(text: str) -> Iterator[_Mention]:
    for match in _YEAR.finditer(text):
        if stem := match["stem"]:
            first, last = int(stem.ljust(4, "0")), int(stem.ljust(4, "9"))
        elif match["round"]:
            first = int(match["round"])
            length = 100 if _means_century(match) else 10
            first, last = _part_of(first, length, match["part"])
            if match["until"]:
                last = first + (int(match["until"]) - first) % 100 + 9
        else:
            first = int(match["compact"] or match["year"])
            last = _short_end(match, first) if match["short"] else first
        # Year 1 is what several databases write for "no date".
        if first > 1 and last <= LATEST_YEAR:
            yield _Mention(first, last, *match.span())


def _means_century(match: re.Match[str]) -> bool:
    """Tell "1800s", the century, from the decade in "1790s-1800s"."""
    year = int(match["round"])
    if year % 100 or year >= 2000:
        return False
    nearby = match.string[max(0, match.start() - 12) : match.end() + 12]
    return not re.search(r"\d\d(?!00)\d\d", nearby) and (year < 1900 or bool(match["part"]))


def _part_of(first: int, length: int, part: str | None) -> tuple[int, int]:
    low, high = _PERCENT_OF_PERIOD[part]
    return first + round(low * length / 100), first + high * length // 100


def _short_end(match: re.Match[str], first: int) -> int:
    """Complete the end of "1828–9" or "1969-70". "2014-11" is a month and ends in its year."""
    short, unit = int(match["short"]), 10 ** len(match["short"])
    last: int = first - first % unit + short
    if match["joint"] in {"-", "/"} and 1 <= short <= 12 and not match["decade"]:
        estimated = _LOOSE.search(match.string[max(0, match.start() - 7) : match.start()])
        is_range = estimated or unit == 10 or (match["joint"] == "/" and last == first + 1)
        if not is_range or last <= first:
            return first
    if last < first:
        last += unit
        if last - first > 30:
            return first
    return last + 9 if match["decade"] else last


def _centuries(text: str, *, ordinals_only: bool) -> Iterator[_Mention]:
    era = _BEFORE_COMMON_ERA.search(text)
    for match in _ORDINAL.finditer(text):
        if roman := match["roman"]:
            units = roman.lstrip("x")
            number = 10 * (len(roman) - len(units)) + _ROMAN_UNITS.index(units)
        else:
            number = int(match["number"])
        if ordinals_only and not _CENTURY_WORD.search(text[match.end() : match.end() + 14]):
            continue
        if 1 <= number <= LATEST_YEAR // 100:
            first = -100 * number if era and match.start() < era.start() else 100 * (number - 1)
            yield _Mention(*_part_of(first, 100, match["part"]), *match.span())


def _ancient_years(text: str) -> Iterator[_Mention]:
    """Read numbers of any length as years, which only an era or a bare range makes safe."""
    eras = [era.start() for era in _BEFORE_COMMON_ERA.finditer(text)]
    # "B.C." also follows places in British Columbia, so it must come right after a number.
    if eras and not text[max(0, eras[-1] - 2) : eras[-1]].strip().isdigit():
        return
    for match in _NUMBER.finditer(text):
        year = -int(match[0]) if eras and match.start() < eras[-1] else int(match[0])
        if year and year <= LATEST_YEAR:
            yield _Mention(year, year, *match.span())


def _corrected(mentions: list[_Mention], position: int) -> list[_Mention]:
    """Drop the year that "i.e." corrects."""
    before = [mention for mention in mentions if mention.begins < position]
    after = mentions[len(before) :]
    return before[:-1] + after if after else mentions


def _gregorian(text: str, mentions: list[_Mention]) -> list[_Mention]:
    """Prefer Gregorian years to the Hijri years beside them, and convert those that stand alone."""
    early = [mention for mention in mentions if mention.first < 1500]
    if not early:
        return mentions
    late = [mention for mention in mentions if mention.first >= 1500]
    marked = _HIJRI.search(text)
    if not late:
        return [_from_hijri(mention) for mention in early] if marked else mentions
    one, other = sorted([early[0], late[0]], key=lambda mention: mention.begins)
    between = text[one.ends : other.begins]
    gap = late[0].first - early[0].first
    # The solar Hijri year runs 621 or 622 behind. "1400/1980" is a round range, not a match.
    same_year = abs(_from_hijri(early[0]).first - late[0].first) <= 2 or gap in {621, 622}
    same_year = same_year and early[0].first % 50 != 0
    is_range = one is early[0] and between.strip(" ?") in {"-", "–", "to"}
    is_gloss = gap > 450 and (one is late[0] or bool(_GLOSS.fullmatch(between)))
    return late if marked or (not is_range and (same_year or is_gloss)) else mentions


def _from_hijri(mention: _Mention) -> _Mention:
    # The lunar year is 0.970224 of ours, and year 1 began in July 622.
    first, last = (int(year * 0.970224 + 621.5774) for year in (mention.first, mention.last + 1))
    return mention._replace(first=first, last=last)
