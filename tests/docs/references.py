"""Writes the reference pages from the code: python -m tests.docs.references"""

import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import anyio
import typer

from harvest.catalogue import Catalogue
from serve.app import App
from serve.cli.main import COMMANDS, cli
from serve.mcp.server import TOOLSETS, SheafServer
from serve.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = "<!-- Written from the code by `python -m tests.docs.references`. -->"


def cell(text):
    return " ".join(str(text).split()).replace("|", r"\|")


def commands():
    yield "# Commands\n"
    yield "Exit codes: 0 done, 1 failed or incomplete, 2 wrong usage. With `--json`, a command prints"
    yield "the same model as its MCP tool."
    group = typer.main.get_group(cli)
    for name in COMMANDS:
        command = group.get_command(None, name)
        for leaf_name, leaf in getattr(command, "commands", {"": command}).items():
            yield from _command(f"{name} {leaf_name}".strip(), leaf)


def _command(path, command):
    assert command.help, f"sheaf {path} has no help"
    yield f"\n## sheaf {path}\n"
    yield "\n\n".join(
        f"    {paragraph.removeprefix('Example: ')}" if "Example: " in paragraph else paragraph
        for paragraph in command.help.strip().split("\n\n")
    )
    if command.params:
        yield "\n| Argument or option | Meaning |\n|---|---|"
    for parameter in command.params:
        assert parameter.help, f"sheaf {path} does not explain {parameter.name}"
        usage, meaning = parameter.get_help_record(typer.Context(command))
        yield f"| `{cell(usage)}` | {cell(meaning)} |"


def settings():
    yield """# Settings

`sheaf.toml` lives in `SHEAF_HOME`. `sheaf add` writes to it and keeps your comments; you can edit it
too, as UTF-8. A running server picks up changes to catalogues, and needs a restart for the rest.

```toml
contact = "you@example.org"

[catalogues.example]
url = "https://repository.example.org/oai"
files = "on-demand"
```

## General

Each key also has a variable, which outranks the file: `max_age` is `SHEAF_MAX_AGE`. In a variable,
a list is comma-separated."""
    yield from _fields(Settings, "catalogues")
    yield "\n## For each catalogue\n\nThe table's name starts its records' ids."
    yield from _fields(Catalogue, "name")
    yield """
## Variables with no key

| Variable | Meaning |
|---|---|
| `SHEAF_HOME` | Where everything is kept. Default: the platform's user data folder; `sheaf status` prints it |
| `SHEAF_STAFF_KEY_<CATALOGUE>` | Your own key, for proposing and depositing over stdio. Never used to harvest |"""


def _fields(model, left_out):
    yield "\n| Key | Default | Meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        if name != left_out:
            assert field.description, f"{name} has no description"
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            shown = "" if default in (None, "", []) else f"`{json.dumps(default, default=str)}`"
            yield f"| `{name}` | {shown} | {cell(field.description)} |"


def tools():
    yield "# MCP tools\n"
    yield "[Toolsets](assistants.md) turn these on. Arguments in italics are optional; each tool's"
    yield "schema describes them. Coming from another server? See [the table of names](other-servers.md)."
    for toolset in TOOLSETS:
        with tempfile.TemporaryDirectory() as home:
            with mock.patch.dict(os.environ, SHEAF_TOOLSETS=toolset, SHEAF_LANG="en"):
                app = App(Path(home))
                server = SheafServer(app)
            yield f"\n## {toolset}\n\n| Tool | Arguments | What it does |\n|---|---|---|"
            for tool in anyio.run(server.list_tools):
                required = tool.input_schema.get("required", ())
                arguments = [
                    a if a in required else f"*{a}*" for a in tool.input_schema["properties"]
                ]
                summary = tool.description.split("\n\n")[0]
                yield f"| `{tool.name}` | {', '.join(arguments)} | {cell(summary)} |"
            uris = [str(resource.uri) for resource in anyio.run(server.list_resources)]
            uris += [each.uri_template for each in anyio.run(server.list_resource_templates)]
            prompts = [prompt.name for prompt in anyio.run(server.list_prompts)]
            for label, names in {"Resources": uris, "Prompts": prompts}.items():
                if names:
                    yield f"\n{label}: {', '.join(f'`{name}`' for name in names)}."
            app.mirror.close()


PAGES = {"commands.md": commands, "settings.md": settings, "tools.md": tools}


def page(name):
    return "\n".join([GENERATED, *PAGES[name](), ""])


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(page(name), encoding="utf-8")
