"""Translations of tool descriptions and errors, one TOML file a language."""
