"""The reading room: the website, IIIF, Datasette and MCP over HTTP."""
