"""The one read API. Each operation takes the mirror and returns the model that the command
line, MCP and the website all show. Its docstring and argument descriptions are the MCP tool's.
"""
