"""One module a command. Each has a function `command`, or a Typer group of that name."""
