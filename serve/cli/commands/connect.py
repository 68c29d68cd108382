import json
import os
import shlex
import subprocess
import sys
from typing import Annotated, Literal

import typer

from serve.app import App
from serve.auth.caller import key_variable
from serve.cli.launcher import sheaf_command
from serve.cli.output import AsJson

ClientName = Literal["claude-code", "claude-desktop", "cursor", "vscode", "vs-code"]

WHERE = {
    "claude-code": "Run this command:",
    "claude-desktop": "In Claude Desktop, open Settings > Developer > Edit Config, add this, "
    "and restart:",
    "cursor": "Add this to ~/.cursor/mcp.json:",
    "vscode": "In VS Code, run `MCP: Open User Configuration` and add this:",
}


def command(
    client: Annotated[
        ClientName, typer.Argument(metavar="CLIENT", case_sensitive=False, help="The assistant.")
    ],
    as_json: AsJson = False,
) -> None:
    """Print the configuration that connects an assistant to this mirror.

    Example: sheaf connect claude-desktop
    """
    name = client.replace("vs-code", "vscode")
    program, *arguments = [*sheaf_command(), "mcp"]
    app = App()
    environment = {"SHEAF_HOME": str(app.home)}
    if toolsets := os.environ.get("SHEAF_TOOLSETS"):
        environment["SHEAF_TOOLSETS"] = toolsets
    server = {"command": program, "args": arguments, "env": environment}
    if not as_json:
        print(WHERE[name], file=sys.stderr)
        if {"propose", "deposit", "curate"} & set(app.settings.toolsets):
            keys = [key_variable(catalogue) for catalogue in app.catalogues()]
            keys += [entry.key_env for entry in app.catalogues().values() if entry.key_env]
            print(f"(Add your keys to its environment: {', '.join(keys)}.)", file=sys.stderr)
        # They may hold passwords, so only their names are printed.
        others = sorted(v for v in os.environ.keys() - environment if v.startswith("SHEAF_"))
        if others:
            names = ", ".join(others)
            print(f"(It will not inherit {names}. Add those that it needs.)", file=sys.stderr)
    if name == "claude-code" and not as_json:
        variables = [word for pair in environment.items() for word in ("--env", "=".join(pair))]
        words = ["claude", "mcp", "add", "sheaf", "--scope", "user", *variables, "--", program]
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        print(join([*words, *arguments]))
    elif name == "vscode":
        print(json.dumps({"servers": {"sheaf": {"type": "stdio", **server}}}, indent=2))
    else:
        print(json.dumps({"mcpServers": {"sheaf": server}}, indent=2))
