"""Pages for the staff of the institution that runs the server."""
