"""The entry point. A command's module is imported only when it runs, so that help is instant."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated, Any
lazy from difflib import get_close_matches
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from index.errors import SheafError, UsageError
from serve.cli.output import complain

COMMANDS = {
    "demo": "Try Sheaf on a small invented archive, with no internet.",
    "add": "Add a catalogue by its address.",
    "harvest": "Bring the mirror up to date.",
    "search": "Search the records.",
    "pages": "Search inside documents, page by page.",
    "show": "Show one record or authority.",
    "status": "Show each catalogue's size, freshness and last error.",
    "changes": "List what is new since a date.",
    "export": "Write records as citations or data.",
    "snapshot": "Write a portable SQLite file for Datasette.",
    "sql": "Run a read-only SQL query on the mirror.",
    "mcp": "Serve an assistant over standard input and output.",
    "connect": "Print the configuration for an assistant.",
    "serve": "Serve the website and MCP over HTTP, and run the schedule.",
    "schedule": "Run harvests on a schedule, or print cron or systemd text.",
    "audit": "Check held records against the catalogue, as a visitor.",
    "withdraw": "Take a record down at once, and keep it down.",
    "remove": "Remove a catalogue and all that was harvested from it.",
    "reindex": "Rebuild the search index from the mirror.",
    "ocr": "Read scanned pages that have no text.",
    "proposals": "List and export proposals.",
    "retention": "Ask a records database what is due for archiving.",
    "backup": "Write a consistent copy of this home to a folder.",
    "restore": "Put a backup back, keeping later takedowns.",
    "migrate": "Move this mirror into PostgreSQL, for several machines.",
    "doctor": "Check this installation, or a deployed server.",
}

PLAIN: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            near = get_close_matches(cmd_name, COMMANDS, n=1)
            hint = f"Did you mean `sheaf {near[0]}`?" if near else "See `sheaf --help`."
            raise UsageError(f"There is no command {cmd_name!r}. {hint}")
        command = import_module(f"serve.cli.commands.{cmd_name}").command
        holder = typer.Typer(**PLAIN)
        if isinstance(command, typer.Typer):
            holder.add_typer(command, name=cmd_name)
        else:
            holder.command(cmd_name)(command)
        return typer.main.get_group(holder).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


cli = typer.Typer(cls=LazyCommands, no_args_is_help=True, **PLAIN)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sheaf {version('sheaf-mirror')}")
        raise typer.Exit


@cli.callback()
def sheaf(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A local, searchable mirror of archive and library catalogues.

    Data lives in SHEAF_HOME, or else in your user data folder.
    """


def main(arguments: list[str] | None = None) -> int:
    """Run one command and give its exit code: 0 done, 1 failed or incomplete, 2 wrong usage."""
    try:
        # On Windows, Click would turn the query `har*` into the names of files.
        cli(arguments, prog_name="sheaf", windows_expand_args=False)
    except SystemExit as exit:
        return int(exit.code or 0)
    except (SheafError, OSError) as error:
        complain(str(error))
        return 2 if isinstance(error, UsageError) else 1
    return 0


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Under cron, or piped on Windows, the default encoding cannot write most catalogues.
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Start-up and harvests make many objects and hardly any cycles.
    gc.set_threshold(200_000, 20, 100)
    # httpx would import its own command line, with Rich and Pygments, and manages without.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    # Looking for Pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    code = main()
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Spares the interpreter a last collection of every imported module.
    gc.freeze()
    sys.exit(code)
