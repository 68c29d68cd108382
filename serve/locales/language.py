"""The language that tools speak. English is in the code, and a file translates what it can."""

import locale
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from index.errors import UsageError
from serve.settings import why
from serve.settings_text import read_toml

HERE = Path(__file__).parent
GAP = re.compile(r"\{(\d?)\}")
MAX_NESTING = 3


class Language(BaseModel):
    model_config = ConfigDict(extra="forbid")

    note: str = ""
    """Who or what made the translation. It is added to the server's instructions."""
    instructions: str = ""
    tools: dict[str, str] = {}
    """Descriptions, by the name of a tool or a prompt, or the URI of a resource."""
    arguments: dict[str, str] = {}
    """Descriptions of arguments, by their English wording."""
    messages: dict[str, str] = {}
    """Errors by their English wording, with `{}` for each value. `{0}` and `{1}` reorder them."""

    def message(self, english: str, depth: int = MAX_NESTING) -> str:
        """A value may be a message in its own right, such as the cause of an outage."""
        matches = [
            (template, values)
            for template in (self.messages if depth else ())
            if (values := _values_in(english, template)) is not None
        ]
        if not matches:
            return english
        template, values = max(matches, key=lambda match: len(match[0]))
        worded = [self.message(value, depth - 1) for value in values]
        turns = iter(range(len(self.messages[template])))

        def fill(gap: re.Match[str]) -> str:
            place = int(gap[1]) if gap[1] else next(turns)
            return worded[place] if place < len(worded) else ""

        return GAP.sub(fill, self.messages[template])


def _values_in(message: str, template: str) -> list[str] | None:
    first, *others = template.split("{}")
    if not others:
        return [] if message == template else None
    *middles, last = others
    fits = len(message) >= len(first) + len(last)
    if not (fits and message.startswith(first) and message.endswith(last)):
        return None
    rest, values = message[len(first) : len(message) - len(last)], []
    for middle in middles:
        value, found, rest = rest.partition(middle) if middle else ("", " ", rest)
        if not found:
            return None
        values.append(value)
    return [*values, rest]


def load_language(home: Path, chosen: str, environment: Mapping[str, str] = os.environ) -> Language:
    """A file in the home's `locales` folder outranks one that came with Sheaf."""
    names = (environment.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    wanted = chosen or next(filter(None, names), None) or locale.setlocale(locale.LC_CTYPE)
    for tag in _tags(wanted):
        for path in (home / "locales" / f"{tag}.toml", HERE / f"{tag}.toml"):
            if path.is_file():
                return _read(path)
    return Language()


def _tags(name: str) -> Iterator[str]:
    """`pt_BR.UTF-8` gives `pt-br`, then `pt`. Windows says `Japanese_Japan.932`."""
    if match := re.match(r"([a-z]{2,20})(?:[-_]([a-z]{2,20}))?", name.strip().lower()):
        language = locale.normalize(match[1]).partition("_")[0] if match[1][3:] else match[1]
        yield from [f"{language}-{match[2]}", language] if match[2] else [language]


def _read(path: Path) -> Language:
    try:
        return Language.model_validate(read_toml(path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{path}: {problem['loc'][-1]}: {why(problem)}.") from None
