"""How numbers, times and addresses read on a page."""

import re
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from html import escape

from markupsafe import Markup

from index.languages import language_name, read_languages
from serve.cli.output import count

WEB_ADDRESS = re.compile(r"https?://[^\s/?#]\S*", re.IGNORECASE)


def web_address(text: str) -> str:
    """The text if a link may point to it, and otherwise nothing."""
    return text if WEB_ADDRESS.fullmatch(text) else ""


def title(text: str) -> str:
    return text if text.strip() else "[Untitled]"


def language(text: str) -> str:
    """Name a language that the catalogue gives as a code."""
    codes = read_languages([text]) if len(text) <= len("en-GB") else ()
    return language_name(codes[0]) if len(codes) == 1 else text


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Escape a text, and mark these parts of it."""
    pieces, done = [], 0
    for start, end in spans:
        pieces.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return Markup("".join(pieces) + escape(text[done:]))


def facts(values: Iterable[str | list[str]]) -> Markup:
    """A line of short facts. Each keeps its own direction, as does each name in a list."""
    lists = ([value] if isinstance(value, str) else value for value in values if value)
    spans = ("; ".join(f"<bdi>{escape(text)}</bdi>" for text in texts) for texts in lists)
    return Markup(f'<p class="facts">{" ".join(f"<span>{span}</span>" for span in spans)}</p>')


def day(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return f"{moment.day} {moment:%B %Y}"


def ago(seconds: float) -> str:
    passed = time.time() - seconds
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if passed >= length:
            return f"{count(int(passed // length), unit)} ago"
    return "just now"


def year(number: int) -> str:
    return str(number) if number >= 0 else f"{-number} BC"


def file_size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(round(size / 1e3), 1)} kB"


FILTERS: dict[str, Callable[..., str]] = {
    "ago": ago,
    "counted": count,
    "day": day,
    "facts": facts,
    "file_size": file_size,
    "language": language,
    "marked": marked,
    "title": title,
    "number": "{:,}".format,
    "web_address": web_address,
    "year": year,
}
