"""How numbers, times and addresses read on a page."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime

from serve.cli.output import count

WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+[^\x00-\x1f]*", re.IGNORECASE)


def web_address(text: str) -> str:
    """The text if a link may point to it, and otherwise nothing."""
    return text if WEB_ADDRESS.fullmatch(text) else ""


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
    "file_size": file_size,
    "number": "{:,}".format,
    "web_address": web_address,
    "year": year,
}
