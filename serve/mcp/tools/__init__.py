"""One module a group of tools. Each has a function `register(registry, app)`."""
