"""What a fake catalogue offers so that the contract suite and the no-leak test can drive it.

Each fake's module has a subclass of `Stage`, named in `STAGES`. It wraps the fake, which goes on
leaking wherever the real platform does.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module

STAGES = {
    "oai": "oai_stage.OaiStage",
    "atom": "atom.AtomStage",
    "atom-ahg": "atom_ahg.AhgStage",
    "openric": "openric.OpenRicStage",
    "dspace": "dspace.DSpaceStage",
    "dspace-legacy": "dspace_legacy.LegacyDSpaceStage",
    "invenio": "invenio.InvenioStage",
}


@dataclass
class Placed:
    upstream_id: str
    page: str
    """A page of the site from which `sheaf add` must work out the platform."""
    native: object = None
    """The fake's own object for it."""


class Stage(AbstractContextManager):
    """Starts an empty catalogue, with the real platform's page sizes."""

    hierarchy = True
    """Whether `group` and `parent` exist."""
    authorities = True
    """Whether a creator becomes an authority."""
    files = True
    """Whether the source reports a record's PDF."""

    def __init__(self, server):
        self.server = server
        """The `FakeServer`."""
        self.add_options = []
        """What `sheaf add` needs beyond the address, such as `--key-env`. Never `--kind`."""
        self.environment = {}

    def group(self, title) -> Placed:
        """Publish a top-level record that holds others: a fonds, a collection, a community."""
        raise NotImplementedError

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None) -> Placed:
        """Publish a record, last changed at least a week ago, after its earlier siblings.

        `parent` is a `Placed` from `group`, `creator` a person's name, and `pdf` the bytes of an
        open file. `private` goes into every field that the platform hides from a visitor's page,
        and leaks wherever it does.
        """
        raise NotImplementedError

    def retitle(self, placed, title):
        """Edit it now, as staff would."""
        raise NotImplementedError

    def hide(self, placed):
        """Hide a record or a group in the platform's quietest way.

        A group's children may stay public or go with it: `is_public` says which.
        """
        raise NotImplementedError

    def show(self, placed):
        """Undo `hide`."""
        raise NotImplementedError

    def is_public(self, placed) -> bool:
        raise NotImplementedError

    def close_file(self, placed):
        """Take a record's PDF from visitors in the quietest way. The record stays."""
        raise NotImplementedError

    def __exit__(self, *_):
        self.server.stop()


def stage_class(kind) -> type[Stage]:
    module, name = STAGES[kind].split(".")
    return getattr(import_module(f"tests.upstreams.{module}"), name)


def staged(kind, monkeypatch):
    stage = stage_class(kind)()
    for name, value in stage.environment.items():
        monkeypatch.setenv(name, value)
    return stage


def add_and_harvest(sheaf, stage, page):
    """Add the stage's site as `town`, and return the first harvest's report."""
    sheaf.add(page, *stage.add_options)
    return night(sheaf)


def night(sheaf, *options, code=0):
    return sheaf.json("harvest", *options, code=code)["catalogues"][0]


def record_ids(*placed):
    return {f"town:{each.upstream_id}" for each in placed}
