"""Fetching and rechecking the files that records list."""
