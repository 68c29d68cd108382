"""Every way in: the command line, MCP and the web."""
