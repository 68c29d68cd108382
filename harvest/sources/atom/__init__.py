"""Stock AtoM, read from the pages that a visitor gets."""

from harvest.sources.atom.source import AtomSource

__all__ = ["AtomSource"]
