"""Reading a TOML file that a person has edited, and naming the usual slips."""

import re
import tomllib
from pathlib import Path
from typing import Any

from index.errors import UsageError

MAX_FILE_BYTES = 4 * 2**20
WINDOWS_PATH_ADVICE = "Put a Windows path in 'single quotes'."

_ODD_SPACE_OUTSIDE_TEXT = re.compile(
    r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|#.*)|[\u00a0\u200b\u202f\u3000\ufeff]"""
)
_SLIPS = {
    r"^\s*```": "Take out the lines of ``` around it.",
    r"[=\[,]\s*[“”„‘’«]": 'Use straight "quotes", not curly ones.',
    r'"[^"]*\\': WINDOWS_PATH_ADVICE,
    r"^\s*[\w-]+\s*:": "Write `key = value`, with no colon.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*\d+,\d": "Write a number with a decimal point and no commas.",
    r"""=\s*[^\s"'\[{][^"']*$""": 'Put text in "quotes".',
    r"^\{\\rtf": "Save it as plain text.",
}


def read_settings_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large for settings.")
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        # Notepad and TextEdit add this ending, and then hide it.
        if (misnamed := path.with_name(f"{path.name}.txt")).exists():
            raise UsageError(f"Rename {misnamed} to {path.name}.") from None
        return ""
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    # Text copied from a web page brings spaces that TOML does not know.
    return text if text.isascii() else _ODD_SPACE_OUTSIDE_TEXT.sub(lambda m: m[1] or " ", text)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_settings_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path} nests its values too deep for settings.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.{_advice(text, error)}") from None


def _advice(text: str, error: ValueError) -> str:
    """The line itself is never quoted, since it may hold a password."""
    if "overwrite" in str(error) or "twice" in str(error):
        return " Give each key and each catalogue once."
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1][:500]
    return next((f" {advice}" for slip, advice in _SLIPS.items() if re.search(slip, line)), "")
