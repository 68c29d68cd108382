"""Adding a catalogue: from an address as typed to a table in `sheaf.toml`."""

from itertools import count
from typing import Any

from pydantic import BaseModel, ValidationError

from harvest.catalogue import Catalogue, Kind
from harvest.detection import detect, name_for
from harvest.pasting import tidy_address
from harvest.upkeep import remove_catalogue
from index.errors import UsageError
from index.store.catalogues import enrol
from serve.app import App
from serve.demo.home import DEMO_NAME, holds_demo
from serve.settings import why
from serve.settings_file import delete_catalogue, save_catalogue


class Added(BaseModel):
    name: str
    title: str
    url: str
    kind: Kind
    platform: str
    format: str
    sets: list[str]
    needs: str | None
    notes: list[str]
    updated: bool


def wanted_catalogue(address: str, name: str | None = None, **options: Any) -> Catalogue:
    """`options` are `Catalogue` fields. None means not given."""
    given = {key: value for key, value in options.items() if value is not None}
    try:
        wanted = Catalogue(name=(name or "new").lower(), url=tidy_address(address), **given)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        what = "That address" if key == "url" else f"--{key.replace('_', '-')}"
        raise UsageError(f"{what} will not do: {why(problem)}.") from None
    return wanted if name else wanted.model_copy(update={"name": name_for(wanted.url)})


def add_catalogue(
    app: App, address: str, name: str | None = None, kind: Kind | None = None, **options: Any
) -> Added:
    """Nothing is written unless the address answers as a catalogue.

    Adding a known catalogue again, with options, changes those options.
    """
    wanted, known = wanted_catalogue(address, name, **options), app.catalogues()
    # A trial is added by staff, who may change none of the operator's catalogues.
    changes = {k: v for k, v in {**options, "kind": kind}.items() if v is not None and k != "sets"}
    may_update = bool(changes) and wanted.trial_until is None
    name_taken = UsageError(f"There is already a catalogue {wanted.name!r}. Choose another --name.")
    if name and wanted.name in known and not may_update:
        raise name_taken
    kind, found = detect(wanted, app.settings, kind)
    twins = [c for c in known.values() if (c.url, c.sets) == (found.url, wanted.sets)]
    twin = next((c for c in twins if not name or c.name == wanted.name), None)
    if twin:
        catalogue = Catalogue.model_validate(twin.model_dump() | changes)
        if catalogue == twin or not may_update:
            raise UsageError(f"{found.url} is already the catalogue {twin.name!r}.")
    elif name and wanted.name in known:
        raise name_taken
    else:
        numbered = (f"{wanted.name}-{n}" if n > 1 else wanted.name for n in count(1))
        catalogue = Catalogue.model_validate(
            wanted.model_dump()
            | found.settings
            | {"url": found.url, "kind": kind, "title": found.title}
            | {"name": next(free for free in numbered if free not in known)}
        )
    title = catalogue.title or catalogue.name
    database, notes = app.mirror.database, list(found.notes)
    if twin is None and holds_demo(app):
        remove_catalogue(app.mirror, DEMO_NAME)
        delete_catalogue(app.home, DEMO_NAME)
        notes.append("The demo's invented records were removed, so that they do not mix with it.")
    save_catalogue(app.home, catalogue, replace=twin is not None)
    enrol(database, catalogue.name, title, catalogue.url, catalogue.kind)
    return Added(
        **catalogue.model_dump(include={"name", "url", "kind", "format", "sets"}),
        title=title,
        platform=found.platform,
        needs=found.needs or None,
        notes=notes,
        updated=twin is not None,
    )
