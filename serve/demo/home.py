"""Keeping the demo's invented records apart from anyone's real catalogues."""

import os
from contextlib import suppress

from platformdirs import user_data_path

from harvest.catalogue import Catalogue
from index.errors import UsageError
from serve.app import App

DEMO_NAME = "demo"
DEMO_TITLE = "Saltmere Town Archive (invented for the demo)"


def demo_catalogue(url: str) -> Catalogue:
    return Catalogue(
        name=DEMO_NAME, url=url, title=DEMO_TITLE, format="oai_ead", rate=0, schedule="off"
    )


def holds_demo(app: App) -> bool:
    found = app.catalogues().get(DEMO_NAME)
    return found is not None and found.title == DEMO_TITLE


def demo_app() -> App:
    """Use SHEAF_HOME if it is set and holds no other catalogue, and else a home of its own.

    It never joins a cluster, and nor do the processes that it starts.
    """
    for variable in ("SHEAF_DATABASE_URL", "SHEAF_SEARCH_URL"):
        os.environ.pop(variable, None)
    if os.environ.get("SHEAF_HOME", "").strip():
        with suppress(UsageError):
            chosen = App()
            if not (chosen.settings.database_url or chosen.settings.search_url or _others(chosen)):
                return chosen
    own = App(user_data_path("sheaf-demo", appauthor=False))
    if others := _others(own):
        raise UsageError(
            f"The demo's home, {own.home}, holds {others[0]}. Set SHEAF_HOME to an empty folder."
        )
    return own


def _others(app: App) -> list[str]:
    stored = app.mirror.catalogues() if (app.home / "mirror.db").exists() else {}
    titles = [(name, state.title) for name, state in stored.items()]
    titles += [(name, catalogue.title) for name, catalogue in app.catalogues().items()]
    return [name for name, title in titles if (name, title) != (DEMO_NAME, DEMO_TITLE)]
