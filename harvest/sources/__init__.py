"""One module for each platform, behind `harvest.source.Source`."""

from importlib import import_module

from harvest.catalogue import Kind
from harvest.source import Source

SOURCES: dict[Kind, tuple[str, str]] = {
    # `sheaf add` tries them in this order: the more particular first.
    "invenio": ("invenio", "InvenioSource"),
    "dspace": ("dspace", "DSpaceSource"),
    "dspace-legacy": ("dspace_legacy", "LegacyDSpaceSource"),
    "atom-ahg": ("atom_ahg", "AhgSource"),
    "openric": ("openric", "OpenRicSource"),
    "atom": ("atom", "AtomSource"),
    "oai": ("oai.source", "OaiSource"),
}


def source_class(kind: Kind) -> type[Source]:
    """Import a platform only when a catalogue needs it."""
    module, name = SOURCES[kind]
    found: type[Source] = getattr(import_module(f"{__name__}.{module}"), name)
    return found
