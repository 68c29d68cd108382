"""A home whose catalogue has personal keys, and tools that show what a caller was given."""

from harvest.catalogue import Catalogue
from serve.auth.caller import staff_key
from serve.settings_file import save_catalogue
from tests.serve.web.serving import start_site
from tests.upstreams.atom_ahg import FakeAhg, key_of

EDITOR, READER = key_of("editor"), key_of("visitor")
ALL_TOOLSETS = ["read", "propose", "deposit", "curate", "retention"]


def list_catalogue(sheaf, url, name="town", kind="atom-ahg", **keys):
    catalogue = Catalogue(name=name, url=url, kind=kind, rate=0, **keys)
    save_catalogue(sheaf.home, catalogue, replace=True)


def keyed_catalogue(sheaf, name="town", **keys):
    fake = sheaf.enter_context(FakeAhg())
    list_catalogue(sheaf, fake.url, name, **keys)
    return fake


def key_site(sheaf, toolsets=("propose",), **settings):
    return start_site(sheaf, **{"auth": "catalogue-key", "toolsets": list(toolsets)} | settings)


def shown_key(app, catalogue: str = "town") -> dict[str, str]:
    """The key that a live tool would send."""
    return staff_key(app, catalogue)._asdict()


def note(number: str) -> str:
    """A resource with a template."""
    return f"Note {number}"


def advice() -> str:
    """A prompt."""
    return "Read the series."


def register_probes(registry, app):
    registry.tool(shown_key, app)
    registry.resource("note://{number}", note, mime_type="text/plain")
    registry.prompt(advice)
