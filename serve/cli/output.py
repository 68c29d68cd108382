"""Printing, so that a catalogue's text stays text on a terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

import typer
lazy from pydantic import BaseModel
lazy from rich.cells import cell_len

from index.export.text import CONTROLS, one_line, printable

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]


def marked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Embolden the matches, on a terminal."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return one_line(text)
    pieces, done = [], 0
    for start, end in spans:
        pieces += [printable(text[done:start]), typer.style(printable(text[start:end]), bold=True)]
        done = end
    return " ".join("".join([*pieces, printable(text[done:])]).split())


def say(text: str = "") -> None:
    print(printable(text))


def complain(message: str, lead: str = "Error") -> None:
    print(f"{lead}: {one_line(message)}", file=sys.stderr)


def emit[Model: BaseModel](
    result: Model, as_json: bool, lines: Callable[[Model], Iterable[str]]
) -> None:
    """Print a result as its MCP tool gives it, or as the lines that `lines` makes of it."""
    if as_json:
        print(CONTROLS.sub(lambda m: f"\\u{ord(m[0]):04x}", result.model_dump_json(indent=2)))
    else:
        for line in lines(result):
            say(line)


def table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Line up columns."""
    cells = [[one_line(str(value)) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def how_to_set(variable: str, value: str) -> str:
    """The command that sets an environment variable, in a POSIX shell or in PowerShell."""
    if os.name == "nt":
        escaped = re.sub(r'["$`]', r"`\g<0>", value)
        return f'$env:{variable} = "{escaped}"'
    escaped = re.sub(r'["$`\\]', r"\\\g<0>", value)
    return f'export {variable}="{escaped}"'
