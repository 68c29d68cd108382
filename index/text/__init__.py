"""Folding, stemming and snippets: what every search engine and every query share."""
