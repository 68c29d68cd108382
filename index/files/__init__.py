"""The file cache: which files records have, their bytes and their text."""
