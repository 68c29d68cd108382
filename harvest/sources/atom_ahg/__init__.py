"""AtoM with the AHG Extensions, and Heratio, through their REST API v2."""

from harvest.sources.atom_ahg.source import AhgSource

__all__ = ["AhgSource"]
